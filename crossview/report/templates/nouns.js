// A page for a noun: its sketch with the sides next to each other, and the topics and findings that it is in.

const RELATIONS = { adjective: "Adjectives", "verb before": "Verbs before it", "verb after": "Verbs after it" };
const sketchOf = (noun) => data.sketches.find(({ nouns }) => nouns.includes(noun));
const nounAddress = (noun) => `#noun/${encodeURIComponent(noun)}`;
const nounLink = (community, noun) =>
  sketchOf(noun) ? el("a", { href: nounAddress(noun) }, inLanguage("span", community, noun)) : inLanguage("span", community, noun);

// A row as the other side sees it. Across languages each side has only its own words.
const turned = (row) => ({
  ...row, community: row.versus, versus: row.community, count: row.versus_count, versus_count: row.count,
  ratio: 1 / row.ratio, low: row.high < data.endless ? 1 / row.high : 0, high: 1 / row.low,
});
const isPreferred = (row) => isFinding(row) && row.ratio > 1;

function sketchCard(rows, side, other) {
  const uses = rows[0].community === side ? [rows[0].noun, rows[0].uses] : [rows[0].versus_noun, rows[0].versus_uses];
  const line = (row) => el(isPreferred(row) ? "tr.found" : "tr", {},
    el("th", { scope: "row" }, inLanguage("span", side, row.word), gloss(row.gloss)),
    el("td.number", {}, `${whole(row.count)} : ${whole(row.versus_count)}`),
    el("td.number.ratio", {}, row.p !== null && [`${times(row.ratio)}×`, el("small", {}, interval(row))]), el("td.number", {}, probability(row.q)));
  const oneLanguage = rows[0].noun === rows[0].versus_noun && !rows.some((row) => row.translations);
  const listed = rows.map((row) => (row.community !== side && oneLanguage ? turned(row) : row))
    .filter((row) => row.community === side && row.count > 0).sort((a, b) => isPreferred(b) - isPreferred(a) || b.count - a.count);
  const tables = Object.entries(RELATIONS).map(([relation, heading]) => {
    const own = listed.filter((row) => row.relation === relation).slice(0, data.wordsInRelation);
    const headings = [heading, "Uses", "Ratio", "q"].map((text, place) => el(place ? "th.number" : "th", { scope: "col" }, text));
    return el("table.pairs", {}, el("thead", {}, el("tr", {}, headings)), el("tbody", {}, own.map(line)));
  });
  return el("section.card.side-card.sketch", { style: tint(side) },
    el("h3", {}, communityName(side), el("span.muted", {}, " ", inLanguage("em", side, uses[0]), `, ${plural(uses[1], "use")}, against ${titleOf(other)}`)), tables);
}

function drawNoun(argument) {
  const sketch = data.sketches.find(({ nouns }) => nouns.some((noun) => nounAddress(noun) === `#noun/${argument}`)) ?? data.sketches[0];
  const rows = amongChosen(sketch?.rows ?? []);
  const pair = data.pairs.find((each) => rows.some((row) => each.includes(row.community) && each.includes(row.versus)));
  const own = rows.filter((row) => pair.includes(row.community) && pair.includes(row.versus));
  const name = sketch?.nouns.join(", ") ?? "Nouns";
  const isOwn = ([noun]) => sketch?.nouns.includes(noun);
  const groups = shownGroups().filter((group) => group.some((topic) => topics[topic].sides.some((side) => side.nouns.some(isOwn))));
  const found = amongChosen(inShownTopics(contrasts)).filter((row) => isFinding(row) && row.sides[0].nouns.some(isOwn));
  fill("#noun-view",
    el("nav.chips.topic-top.screen-only", { ariaLabel: "Nouns" },
      data.sketches.map((each) => el("a.chip", { href: nounAddress(each.nouns[0]), ariaCurrent: each === sketch ? "page" : null }, each.nouns.join(", ")))),
    el("p.muted.screen-only", {}, "For another noun, run ", el("code", {}, "crossview report RUN --noun NOUN"), "."),
    headingRow(el("h1", { tabIndex: -1 }, name), tableButton(`sketch-${sketch?.nouns[0]}`, own)),
    notCompared() ?? (pair ? [
      el("p.muted", {}, "The words that each side uses with the noun, with its count against the other side's. The ratio allows for how often each uses the noun. ",
        "Marked words are significantly commoner on that side. A word with no ratio was not tested. ",
        !chosenPair() && "Choose two communities at the top of the page to see another pair."),
      el("div.columns.sketches", {}, sketchCard(own, ...pair), sketchCard(own, ...pair.toReversed())),
    ] : el("p", {}, "There is no sketch to show.")),
    groups.length > 0 && [el("h2", {}, "Its topics"), el("ul", {}, groups.map(([topic]) => el("li", {}, topicLink(topic))))],
    found.length > 0 && [el("h2", {}, "Findings that go with it"), contrastPlot(found, { withTopic: true })]);
  return `Noun: ${name}`;
}
