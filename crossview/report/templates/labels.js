// The reader's names for the topics, as `--labels` takes them: equal names merge, and "-" hides.
// `topics` has the topics of this report by number. Those that `--labels` already merged or hid are null.

const HIDDEN = "-";
const labels = [...data.labels];

// The names last in this browser, unless it gives local files no storage.
function withStorage(action) {
  try {
    action(`crossview-labels-${data.fingerprint}`);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}
withStorage((key) => Object.assign(labels, JSON.parse(localStorage.getItem(key))));

const topicName = (topic) => (labels[topic] !== HIDDEN && labels[topic]) || data.nouns[topic];
const isShown = (topic) => Boolean(topics[topic]) && labels[topic] !== HIDDEN;
const sameName = (topic) => (labels[topic] ? [...labels.keys()].filter((other) => labels[other] === labels[topic]) : [topic]);
const groupOf = (topic) => sameName(topic).filter(isShown);
const shownGroups = () => [...topics.keys()].filter((topic) => groupOf(topic)[0] === topic).map(groupOf);
const inShownTopics = (rows) => rows.filter((row) => isShown(row.topic));
const topicTitle = (topic) => `${groupOf(topic)[0]} · ${topicName(topic)}`;
const topicLink = (topic) => el("a", { href: `#topic/${groupOf(topic)[0]}` }, topicTitle(topic));

function labelInput(members, onchange) {
  const oninput = ({ target }) => {
    for (const topic of members) labels[topic] = target.value.trim().replace(/\s+/g, " ");
    withStorage((key) => localStorage.setItem(key, JSON.stringify(labels)));
    onchange();
  };
  return el("input", { type: "text", maxLength: data.longestLabel, value: labels[members[0]], ariaLabel: `Name of topic ${members[0]}`, oninput });
}

function labelEffect(topic) {
  if (labels[topic] === HIDDEN) return "hidden";
  const others = sameName(topic).filter((other) => other !== topic);
  if (others.length) return `merged with ${others.slice(0, 8).join(", ")}${others.length > 8 ? " and others" : ""}`;
  return topics[topic] ? "" : "comes back with --labels";
}

function drawLabels() {
  const effects = labels.map(() => el("span.muted", {}));
  const update = () => effects.forEach((effect, topic) => { effect.textContent = labelEffect(topic); });
  fill("#label-list", labels.map((_, topic) =>
    el("label.label-row", {}, el("span.muted.number", {}, topic), el("span", {}, data.nouns[topic]), labelInput([topic], update), effects[topic])));
  update();
  return "Name the topics";
}

$("#save-labels").onclick = () =>
  saveTable("labels", [["topic", "label", "nouns"], ...labels.map((label, topic) => [topic, label, data.nouns[topic]])]);
