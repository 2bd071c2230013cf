// The overview's table of topics, with its search and its sorting. A row is a group: topics that have the same name.

const TOPICS_AT_FIRST = 12;
// A word that a topic's page shows outside its word lists counts about as much as the last word of those lists.
const ASIDE_WEIGHT = 0.002;

const groupTotal = (group, name) => sum(group, (topic) => topics[topic][name]);

function groupFindings(group) {
  const counts = group.flatMap((topic) => topics[topic].counts);
  return { all: sum(amongChosen(counts), (count) => count.all), particular: sum(amongChosen(counts), (count) => count.particular) };
}

// Each community's part of the group's tokens.
function groupSides(group) {
  const shares = new Map();
  for (const { share, sides } of group.map((topic) => topics[topic])) {
    for (const side of sides) shares.set(side.community, (shares.get(side.community) ?? 0) + (share * side.share) / (groupTotal(group, "share") || 1));
  }
  return [...shares].sort(([a], [b]) => a - b);
}

const TOPIC_ORDERS = {
  share: (group) => groupTotal(group, "share"),
  balance: (group) => sum(groupSides(group), ([, share]) => (share ? -share * Math.log(share) : 0)),
  difference: (group) => Math.max(...group.map(largestGap)),
  stability: (group) => Math.min(...group.map((topic) => topics[topic].stability)),
  findings: (group) => groupFindings(group).all,
  particular: (group) => groupFindings(group).particular,
};

function topicIndex(group, rowsOfTopic) {
  return searchIndex(group.flatMap((topic) => [
    [labels[topic], 1],
    ...topics[topic].sides.flatMap((side) => [
      ...[...side.nouns, ...side.words].flatMap(([word, , meaning, chance]) => [[word, chance * side.share], [meaning, chance * side.share]]),
      ...side.untranslated.map(([word]) => [word, ASIDE_WEIGHT]),
    ]),
    ...(rowsOfTopic.get(topic) ?? []).flatMap(rowTexts).map((text) => [text, ASIDE_WEIGHT]),
  ]));
}

function balanceBar(group) {
  const sides = groupSides(group);
  const label = sides.map(([community, share]) => `${titleOf(community)} ${percent(share)}`).join(", ");
  return el("span.balance", { role: "img", ariaLabel: label, title: label },
    sides.map(([community, share]) => el("i", { style: `${tint(community)} width: ${100 * share}%` })));
}

function topicRow(group, largest) {
  const [first] = group;
  const [found, stability] = [groupFindings(group), TOPIC_ORDERS.stability(group)];
  const untested = notCompared() ? "not compared" : !found.all && group.every((topic) => scarceSides(topic).length > 0 && chosenPair()) && "one-sided";
  return el("tr", {},
    el("th.number", { scope: "row" }, first),
    el("td", {}, el("a", { href: `#topic/${first}` }, labels[first] && el("strong", {}, labels[first]), topics[first].lines.map((line) => [el("span", {}, line), " "]))),
    el("td.number", {}, percent(groupTotal(group, "share"))),
    el("td.shares", {}, hasShareColumn() ? shareCell(group, largest) : balanceBar(group)),
    data.chains > 1 && el("td.number.wide", {}, stability < data.stable && el("span.badge.warning", {}, "unstable"), " ", stability.toFixed(2)),
    el("td.number", {}, untested ? el("span.muted", {}, untested) : whole(found.all)),
    $("[data-sort=particular]") && el("td.number.wide", {}, !untested && whole(found.particular)));
}

let topicTable;

function listTopics() {
  const query = address.get("search").trim();
  const [, rising, key] = address.get("sort").match(/^(-?)(.*)/s);
  const sorted = Object.hasOwn(TOPIC_ORDERS, key) ? key : query ? null : "share";
  const scores = query ? (topicTable.search ??= topicTable.index())(query) : [];
  const found = topicTable.groups
    .map((group, place) => ({ group, place, score: !query || group.includes(Number(query)) ? Infinity : scores[place] }))
    .filter(({ score }) => score > 0)
    .map((item) => ({ ...item, value: sorted ? TOPIC_ORDERS[sorted](item.group) : item.score }))
    .sort((a, b) => (rising ? -1 : 1) * (b.value - a.value || a.place - b.place));
  const visible = address.get("all") || found.length < 1.5 * TOPICS_AT_FIRST ? found.length : TOPICS_AT_FIRST;
  const rows = found.map(({ place }) => topicTable.rows[place]);
  rows.forEach((row, place) => row.classList.toggle("print-only", place >= visible));
  fill("#topic-table tbody", rows);
  fill("#topic-count", `Showing ${whole(visible)} of ${plural(found.length, query ? "matching topic" : "topic")}`);
  $("#all-topics").hidden = visible === found.length;
  for (const { parentElement, dataset } of $$("[data-sort]")) {
    parentElement.ariaSort = dataset.sort !== sorted ? null : rising ? "ascending" : "descending";
  }
}

function drawTopicTable() {
  const groups = shownGroups();
  const rowsOfTopic = Map.groupBy(contrasts, (row) => row.topic);
  const largest = largestShare(ofChosenPair(data.shares.filter((row) => row.kind === "share")));
  for (const part of $$("[data-with]")) part.hidden = part.dataset.with !== (hasShareColumn() ? "shares" : "balance");
  fill("#save-topics", figureButton(hasFigure(forPair("shares")) ? forPair("shares") : "topics", "Save chart as SVG"), tableButton("topic-shares", inShownTopics(data.shares)));
  topicTable = { groups, rows: groups.map((group) => topicRow(group, largest)), index: () => searcher(groups.map((group) => topicIndex(group, rowsOfTopic))) };
  listTopics();
}

bindControls("#topic-controls", listTopics);
for (const control of $$("[data-sort]")) {
  control.onclick = () => {
    address.set("sort", `${control.parentElement.ariaSort === "descending" ? "-" : ""}${control.dataset.sort}`);
    listTopics();
  };
}
$("#all-topics").onclick = () => {
  address.set("all", "on");
  listTopics();
  $$("#topic-table tbody a")[TOPICS_AT_FIRST].focus();
};
