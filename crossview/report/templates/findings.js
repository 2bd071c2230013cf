// The list of all findings with its filters, and the overview's choice among them.

const FINDING_SECTIONS = ["family", "topic", "overall"];
const largestFirst = (column) => (a, b) => b[column] - a[column];
const ORDERS = {
  ratio: largestFirst("ratio"),
  low: largestFirst("low"),
  uses: largestFirst("count"),
  documents: largestFirst("documents"),
  sources: largestFirst("sources_agreeing"),
  doubt: (a, b) => a.caution.length - b.caution.length,
  topic: (a, b) => a.topic - b.topic,
};

let searchFindings;

function filteredFindings() {
  const scores = searchFindings(address.get("word"));
  const filters = {
    more: (row, community) => String(row.community) === community,
    kind: (row, section) => row.section === section,
    documents: (row, least) => row.documents >= Number(least),
    sources: (row, least) => row.sources_agreeing >= Number(least),
    sure: (row) => !row.caution,
  };
  const passes = (row) => Object.entries(filters).every(([name, test]) => !address.get(name) || test(row, address.get(name)));
  const rows = contrasts.filter((row, position) => scores[position] > 0 && !["near", "breakdown"].includes(row.section) && passes(row));
  const order = address.get("order");
  return amongChosen(inShownTopics(rows)).sort(Object.hasOwn(ORDERS, order) ? ORDERS[order] : () => 0);
}

function listFindings() {
  const rows = filteredFindings();
  const found = rows.filter(isFinding);
  const groups = found.filter((row) => row.section === "group").length;
  const pairs = data.groupPairs.filter((pair) => rows.some((row) => row.section === "group" && [pair.group, pair.against].includes(row.word)));
  fill("#finding-count", notCompared() ? "not compared" : [plural(found.length, "finding"), groups > 0 && `, ${whole(groups)} of them for your word groups`]);
  fill("#save-findings", tableButton("findings", found));
  fill("#finding-list", notCompared() ?? [
    rows.length === 0 && contrasts.some(isFinding) && el("p", {}, "No finding fits these choices."),
    contrastSections(rows, amongChosen(inShownTopics(pairs)), { withTopic: true, step: 25 }),
  ]);
}

function drawFindings() {
  searchFindings = searcher(contrasts.map((row) => searchIndex([...rowTexts(row), topicName(row.topic)].map((text) => [text]))));
  listFindings();
  return "Findings";
}

// Each key's first row, then each key's second, and so on.
function inTurns(rows, key) {
  const turns = new Map();
  const turn = (row) => turns.set(key(row), (turns.get(key(row)) ?? 0) + 1).get(key(row));
  return rows.map((row) => [turn(row), row]).sort((a, b) => a[0] - b[0]).map(([, row]) => row);
}

// The best-supported findings, spread over the communities, topics and words.
function strongestFindings() {
  const shown = amongChosen(inShownTopics(contrasts));
  let room = 12;
  const sections = FINDING_SECTIONS.map((section) => {
    const candidates = shown.filter((row) => row.section === section);
    const varied = inTurns(inTurns(candidates, (row) => row.word), (row) => `${row.community} ${row.topic}`);
    const rows = inTurns(varied, (row) => row.community).slice(0, section === "family" ? 4 : room);
    const { heading, meaning } = data.kinds[section];
    room -= rows.length;
    return rows.length > 0 && [
      el("h3", {}, heading), el("p.muted", {}, meaning), contrastPlot(rows.sort((a, b) => a.community - b.community), { withTopic: true })];
  });
  const none = !sections.some(Boolean) && contrasts.some(isFinding);
  return notCompared() ?? (none ? el("p", {}, "No word was shown to differ between the chosen communities, in the topics that are shown.") : sections);
}

bindControls("#finding-controls", listFindings);
