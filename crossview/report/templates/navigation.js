// The overview's controls, the list of all findings, and the address that chooses a view.

function balanceBar({ sides }) {
  const label = sides.map((side) => `${communities[side.community].title} ${percent(side.share)}`).join(", ");
  return el("span.balance", { role: "img", ariaLabel: label, title: label },
    sides.map((side) => el("i", { style: `${tint(side.community)} width: ${100 * side.share}%` })));
}

function setUpTopicTable() {
  const PAGE = 25;
  const rows = [...$("#topic-table tbody").rows];
  const texts = topics.map((topic) => [topic.label, ...topic.sides.flatMap((side) => [...side.nouns, ...side.words].map(([word]) => word))]);
  for (const row of contrasts.filter(isFinding)) texts[row.topic].push(row.word);
  const index = texts.map((words) => searchable(words.join(" ")));
  let order = [...rows.keys()];
  let everything = false;
  rows.forEach((row, topic) => row.querySelector(".shares").append(balanceBar(topics[topic])));

  function update() {
    const query = $("#topic-search").value.trim();
    const found = order.filter((topic) => String(topic) === query || matches(index[topic], query));
    const visible = new Set(everything ? found : found.slice(0, PAGE));
    rows.forEach((row, topic) => { row.hidden = !visible.has(topic); });
    $("#topic-count").textContent = `Showing ${whole(visible.size)} of ${plural(found.length, query ? "matching topic" : "topic")}`;
    $("#all-topics").hidden = visible.size === found.length;
    return found;
  }
  for (const control of document.querySelectorAll("#topic-table [data-sort]")) {
    control.onclick = () => {
      const heading = control.parentElement;
      const sign = heading.ariaSort === "descending" ? 1 : -1;
      for (const other of heading.parentElement.cells) other.ariaSort = null;
      heading.ariaSort = sign < 0 ? "descending" : "ascending";
      const value = (topic) => topics[topic][control.dataset.sort];
      order = [...rows.keys()].sort((a, b) => sign * (value(a) - value(b) || b - a));
      $("#topic-table tbody").append(...order.map((topic) => rows[topic]));
      update();
    };
  }
  $("#topic-search").oninput = update;
  $("#all-topics").onclick = () => {
    everything = true;
    rows[update()[PAGE]].querySelector("a").focus();
  };
  update();
}

function setUpFindings() {
  const index = contrasts.map((row) => searchable(`${row.word} ${row.translations} ${topics[row.topic].label}`));
  const orders = { evidence: () => 0, ratio: (a, b) => b.log2_ratio - a.log2_ratio, uses: (a, b) => b.count - a.count, topic: (a, b) => a.topic - b.topic };
  let found;
  function update() {
    const query = $("#finding-search").value.trim();
    const chosen = (row) => ["community", "versus"].every((side) => ["", String(row[side])].includes($(`#finding-${side}`)?.value ?? ""));
    found = contrasts.filter((row, position) => !["near", "breakdown"].includes(row.section) && chosen(row) && matches(index[position], query)).sort(orders[$("#finding-order").value]);
    const pairs = data.groupPairs.filter((pair) => chosen(pair) && matches(searchable(`${pair.group} ${pair.against} ${topics[pair.topic].label}`), query));
    $("#finding-count").textContent = plural(found.filter(isFinding).length, "finding");
    $("#finding-list").replaceChildren(el("div", {}, contrastSections(found, pairs, { withTopic: true, step: 25 })));
  }
  $("#finding-controls").oninput = update;
  $("#save-findings").onclick = () => saveContrasts("findings", found.filter(isFinding));
  update();
}

// Each key's first row, then each key's second, and so on.
function inTurns(rows, key) {
  const turns = new Map();
  const turn = (row) => turns.set(key(row), (turns.get(key(row)) ?? 0) + 1).get(key(row));
  return rows.map((row) => [turn(row), row]).sort((a, b) => a[0] - b[0]).map(([, row]) => row);
}

// The best-supported findings, spread over the communities, topics and words.
function showStrongest() {
  let room = 10;
  for (const section of ["family", "topic", "overall"]) {
    const candidates = contrasts.filter((row) => row.section === section);
    const varied = inTurns(inTurns(candidates, (row) => row.word), (row) => `${row.community} ${row.topic}`);
    const rows = inTurns(varied, (row) => row.community).slice(0, section === "family" ? 4 : room).sort((a, b) => a.community - b.community);
    const { heading, meaning } = data.kinds[section];
    if (rows.length) $("#strongest").append(el("p.muted", {}, el("strong", {}, `${heading}. `), meaning), contrastPlot(rows, { withTopic: true }));
    room -= rows.length;
  }
}

// Going back from a topic returns to the link that led to it.
let lastLink = null;
addEventListener("click", ({ target }) => { lastLink = target.closest("a") ?? lastLink; });

function navigate(event) {
  const [place, number] = location.hash.slice(1).split("/");
  const view = place === "topic" && /^\d+$/.test(number) && topics[+number] ? "topic" : place === "findings" ? "findings" : "overview";
  if (view === "topic") $("#topic-view").replaceChildren(el("div", {}, topicView(+number)));
  for (const name of ["overview", "findings", "topic"]) $(`#${name}-view`).hidden = name !== view;
  const section = (view === "overview" && place && document.getElementById(place)) || null;
  const current = view === "topic" ? "#topics" : `#${place || "overview"}`;
  for (const link of document.querySelectorAll(".masthead a")) link.ariaCurrent = link.hash === current ? "page" : null;
  if (lastLink?.hash.startsWith("#topic/") && lastLink.closest(`#${view}-view`)) return lastLink.focus();
  if (event) (section ?? $(`#${view}-view h1`)).focus({ preventScroll: true });
  if (section) section.scrollIntoView();
  else scrollTo(0, 0);
}

for (const control of document.querySelectorAll("[data-figure]")) control.onclick = () => saveFigure(control.dataset.figure);
$("#select-methods").onclick = () => {
  getSelection().selectAllChildren($("#methods-text"));
  navigator.clipboard?.writeText($("#methods-text").innerText).catch(() => {});
};
setUpTopicTable();
setUpFindings();
showStrongest();
addEventListener("hashchange", navigate);
navigate();
