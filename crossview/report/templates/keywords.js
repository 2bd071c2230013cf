// Keywords, as a plot and as a list, and the nouns that each side prefers among those of like meaning.

// The plot of the chosen pair or, until one is chosen, of the first that has keywords.
function keywordPlot() {
  const sides = chosenSides();
  const pair = data.pairs.find((each) => sides.every((side) => each.includes(side)) && hasFigure(forPair("keywords", each)));
  if (!pair) return !amongChosen(data.keywords).length && el("p", {}, "No word is used more by one side than chance allows.");
  return el("figure", {}, drawing(forPair("keywords", pair)),
    el("figcaption", {}, !chosenPair() && "Choose two communities at the top of the page to see another pair. ", figureButton(forPair("keywords", pair))));
}

function keywordRow(row, axis) {
  const remains = row.remains !== null && `${Math.round(100 * row.remains)}% of the difference remains when like is compared with like`;
  const notes = [joined([plural(row.documents, data.unit), remains, changeBadge(row)], " · ")];
  const uses = (side, community, count, documents) => sideEvidence(community, row.sides[side], plural(count, "use"), documents, null);
  return openingRow(row, ratioCells(row, axis, comparedWith(row), notes), () => el("div.evidence", {},
    el("p", {}, `${figures(row.rate)} against ${figures(row.versus_rate)} for each 1,000 tagged words. `,
      sketchOf(row.word) && el("a", { href: nounAddress(row.word) }, "See the words that go with it.")),
    periods(row),
    row.sides && [uses(0, row.community, row.count, row.documents), uses(1, row.versus, row.versus_count, row.versus_documents)],
    el("p.muted", {}, "For every use, run ", el("code", {}, "crossview concordance RUN WORD"), ".")));
}

let searchKeywords;

function listKeywords() {
  searchKeywords ??= searcher(data.keywords.map((row) => searchIndex([[row.word], [row.translations]])));
  const scores = searchKeywords(address.get("keyword"));
  const rows = amongChosen(data.keywords.filter((row, place) => scores[place] > 0 && ["", row.pos].includes(address.get("pos"))));
  const axis = axisFor(rows);
  fill("#keyword-count", notCompared() ? "not compared" : plural(rows.length, "keyword"));
  fill("#save-keywords", tableButton("keywords", rows));
  fill("#keyword-list", rows.length > 0 && el("div.card.plot", {}, plotHeading(axis, "Word. Open a row for its uses."),
    paged(rows, (row) => keywordRow(row, axis), 20, rows.findLastIndex(isOpen) + 1)));
}

function choiceCard(rows) {
  const pair = [rows[0].community, rows[0].versus].sort((a, b) => a - b);
  const share = (row, side) => el(row.community === side && isFinding(row) ? "td.number.found" : "td.number", { style: tint(side) },
    percent(row.community === side ? row.share : row.versus_share));
  const line = (row) => el("tr", {}, el("th", { scope: "row" }, nounLink(row.community, row.word), gloss(row.translations)),
    pair.map((side) => share(row, side)), el("td.number", {}, probability(row.q)));
  return el("section.card", {}, el("table.pairs", {},
    el("thead", {}, el("tr", {}, el("td", {}), pair.map((side) => el("th.number", { scope: "col" }, communityName(side))), el("th.number", { scope: "col" }, "q"))),
    el("tbody", {}, rows.map(line))));
}

function drawKeywords() {
  const choices = amongChosen(data.choices);
  const sets = [...Map.groupBy(choices, (row) => `${row.nouns} ${[row.community, row.versus].sort()}`).values()];
  fill("#keyword-plot", notCompared() ?? keywordPlot());
  listKeywords();
  fill("#choices", sets.length > 0 && [
    headingRow(el("h2", {}, "Choice of noun"), tableButton("noun-choice", choices)),
    el("p.muted", {}, "Each noun's share of a set of nouns of like meaning, so it does not matter how often a side raises the subject. Marked shares are significantly larger."),
    el("div.choices", {}, paged(sets, choiceCard, 6)),
  ]);
  return "Keywords";
}

bindControls("#keyword-controls", listKeywords);
