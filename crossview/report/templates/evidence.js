// What an opened contrast shows: its claim in a sentence, and each side's nouns and concordance lines.

const isRelative = (row) => data.relative && Boolean(row.translations);

function statement(row) {
  const place = {
    corpus: "In the whole corpus, comparing like with like",
    subject: ["In text related to ", inLanguage("em", row.community, row.subject)],
    topic: "In this topic",
  }[row.scope];
  return el("p.statement", {},
    place, ", ", communityName(row.community), " uses ", inLanguage("em", row.community, row.word),
    " ", el("strong", {}, `${times(row.ratio)} times as often`), " as ", communityName(row.versus), " uses ",
    row.translations ? inLanguage("em", row.versus, row.translations.includes(", ") ? translations(row).join(", ") : row.translations) : row.pos ? "it" : "these words",
    isRelative(row) && ", relative to their ratio in the whole corpus",
    row.low !== null && ` (95% interval ${interval(row)})`, ". ",
    row.q !== null && !isFinding(row) && el("strong", {}, `This is not a finding: it ${row.doubt || "could well be chance"}.`));
}

const periods = (row) => row.periods?.length > 0 && el("p.chips", {}, el("span.muted", {}, `Ratio by ${data.over}`),
  row.periods.map((period) => el("span.chip", {}, `${period.label}: `, el("strong", {}, `${times(period.ratio)}×`), gloss(interval(period)))));

function evidence(row) {
  const exact = (value) => (value < 0.001 ? value.toExponential(1) : value.toFixed(3));
  const facts = [
    ["Topic ", topicLink(row.topic)],
    row.p !== null && `p = ${exact(row.p)}, q = ${exact(row.q)}`,
    row.topic_share !== null && `${percent(row.topic_share)} of this side's uses are in topic ${row.model_topic}`,
    data.chains > 1 && row.p !== null && row.chains_agreeing !== null && `${row.chains_agreeing} of ${data.chains} chains agree`,
  ];
  const lines = [row.community, row.versus].flatMap((community, side) => row.sides[side].lines.map(([document, left, token, right]) => {
    const [id, title, date, source] = data.documents[document];
    return { topic: row.topic, community, id, left, token, right, title, date, source };
  }));
  return el("div.evidence", {},
    statement(row), el("p.muted", {}, joined(facts, " · ")),
    !row.pos && row.members && el("p", {}, "Its words: ", inLanguage("em", row.community, row.members), ". ",
      row.leaning && ["Those that lean most this way: ", inLanguage("em", row.community, row.leaning), "."]),
    periods(row),
    row.versus_count < 2 && el("p.note.warning", {},
      "The other side's count is close to zero, so the size of the ratio says little.",
      row.translations && " Check whether that language says this with a word that the translations lack."),
    sideEvidence(row.community, row.sides[0], plural(row.count, "use"), row.documents, row.rate),
    sideEvidence(row.versus, row.sides[1], plural(row.versus_count, isRelative(row) ? "expected use" : "use"), row.versus_documents, row.versus_rate),
    tableButton(`topic-${row.topic}-${row.word}`, lines, "Save these lines as CSV"));
}

// A document's title, date and source, as far as the corpus has them, and its id.
function citation(document) {
  const [id, title, date, source] = data.documents[document];
  return joined([title && el("cite", { dir: "auto" }, title), date, source, id], " · ");
}

function sideEvidence(community, { nouns, lines }, uses, documents, rate) {
  const partner = ([noun, meaning, count]) =>
    el("span.chip", { title: `In ${plural(count, "sampled document")}` }, nounLink(community, noun), gloss(meaning));
  const line = ([document, left, token, right]) =>
    el("li", {},
      inLanguage("span.line", community, el("span.left", {}, el("span", {}, left)), el("span.right", {}, el("mark", {}, token), right)),
      el("span.source", {}, citation(document)));
  return el("section.side", { style: tint(community) },
    el("h4", {}, communityName(community), el("span.muted", {}, ` ${uses}`,
      documents !== null && ` in about ${plural(documents, data.unit)}`,
      rate !== null && `, ${figures(rate)} per 1,000 ${data.classes.perspective.toLowerCase()}`)),
    nouns.length > 0 && el("p.chips", {}, el("span.muted", {}, "Goes with"), nouns.map(partner)),
    lines.length ? el("ul.concordance", {}, lines.map(line)) : el("p.muted", {}, "There is no use to show."));
}
