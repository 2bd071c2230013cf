// A plot of contrasts. Each row opens to show its evidence.

const twoSided = communities.length === 2;
const isFinding = (row) => row.q !== null && row.q <= data.findingLevel;
const times = (log2) => (log2 === null ? "?" : log2 > 1e9 ? "∞" : log2 >= Math.log2(10) ? whole(2 ** log2) : (2 ** log2).toPrecision(2));
const PARTS_OF_SPEECH = { VERB: "verb", ADJ: "adj.", ADV: "adv.", NOUN: "noun", PROPN: "name" };
const partOfSpeech = (pos) => el("small.pos", {}, PARTS_OF_SPEECH[pos] ?? pos.toLowerCase());

// With two communities the first one's words go to the left. With more, every word goes to the right.
function axisFor(rows) {
  const largest = rows.reduce((most, row) => Math.max(most, row.log2_ratio ?? 0), 0);
  const reach = Math.min(6, 2 * Math.ceil((largest + 0.5) / 2));
  const start = twoSided ? -reach : -reach / 4;
  const place = (log2) => (100 * (Math.max(start, Math.min(reach, log2)) - start)) / (reach - start);
  const ticks = (twoSided ? [-1, -0.5, 0, 0.5, 1] : [0, 0.5, 1]).map((part) => part * reach);
  return { place, ticks, reach };
}

function whisker(row, axis) {
  const sign = twoSided && row.community === 0 ? -1 : 1;
  const [from, to] = [row.log2_low, row.log2_high].map((end) => axis.place(sign * end)).sort((a, b) => a - b);
  const beyond = (log2) => log2 > axis.reach ? (sign < 0 ? ".before" : ".after") : "";
  return el("span.track", { ariaHidden: "true" },
    axis.ticks.map((tick) => el(tick ? "i.tick" : "i.tick.zero", { style: `left: ${axis.place(tick)}%` })),
    row.log2_low !== null && el(`i.interval${beyond(row.log2_high)}`, { style: `left: ${from}%; width: ${to - from}%` }),
    el(`i.estimate${beyond(row.log2_ratio)}`, { style: `left: ${axis.place(sign * row.log2_ratio)}%` }));
}

function plotHeading(axis) {
  const sides = twoSided
    ? [el("span", {}, "◂ ", communityName(0)), el("span", {}, communityName(1), " ▸")]
    : el("span", {}, "How many times as often");
  const ticks = axis.ticks.map((tick) =>
    el("span", { style: `left: ${axis.place(tick)}%` }, tick ? `${2 ** Math.abs(tick)}×` : "same"));
  return el("div.contrast-grid.plot-heading", { ariaHidden: "true" },
    el("span.term", {}, "Word [a noun it goes with]. Open a row for the evidence."),
    el("span.axis", {}, el("span.sides", {}, sides), el("span.ticks", {}, ticks)),
    el("span.number.ratio", {}, "Ratio"), el("span.number.wide", {}, "Uses"), el("span.number.wide", {}, "q"));
}

// What the word was compared with, as in "expect 62%, hope 30%".
function translations(row) {
  const shares = row.translation_shares.split(", ");
  return row.translations.split(", ").map((word, place) => (shares[place] ? `${word} ${Math.round(100 * shares[place])}%` : word)).join(", ");
}

function support(row) {
  return [
    row.documents !== null && plural(row.documents, data.unit),
    row.sources !== null && `${row.sources_agreeing} of ${plural(row.sources, "source")}`,
  ].filter(Boolean).join(" · ");
}

function contrastRow(row, axis, withTopic) {
  const [noun] = row.sides[0].nouns;
  const notes = [
    !twoSided && el("span", {}, communityName(row.community), ` against ${communities[row.versus].title}`),
    row.translations && inLanguage("span", row.versus, translations(row)),
  ].filter(Boolean);
  const topic = withTopic && `${row.topic} · ${topics[row.topic].label}`;
  const place = {
    corpus: `In the whole corpus${topic ? `, most in topic ${topic}` : ""}`,
    subject: `In text related to ${row.subject}${topic ? `, under topic ${topic}` : ""}`,
    topic: topic && `Topic ${topic}`,
  }[row.scope];
  const uses = [el("span.community", {}, whole(row.count)), whole(row.versus_count)];
  const summary = el("summary.contrast-grid", {},
    el("span.term", {},
      el("span.headword", {},
        inLanguage("strong", row.community, row.word), " ", partOfSpeech(row.pos), " ",
        noun && inLanguage("span.partner", row.community, `[${noun[0]}]`), " ",
        notes.length > 0 && el("span.gloss", {}, joined(notes, " · "))),
      place && el("span.where", {}, place),
      el("span.where", {}, support(row), " ", row.caution && el("span.badge.warning", {}, row.caution))),
    whisker(row, axis),
    el("span.number.ratio", {}, `${times(row.log2_ratio)}×`, el("span.spoken", {}, ` as often in ${communities[row.community].title}`)),
    el("span.number.wide", {}, joined(twoSided && row.community ? uses.reverse() : uses, " : ")),
    el("span.number.wide", {}, row.q === null ? "–" : probability(row.q)));
  const details = el(isFinding(row) ? "details.contrast" : "details.contrast.unproven", { style: tint(row.community) }, summary);
  details.addEventListener("toggle", () => details.append(evidence(row, withTopic)), { once: true });
  return details;
}

function contrastPlot(rows, { withTopic = false, step = 20, axis = axisFor(rows) } = {}) {
  return el("div.card.plot", {}, plotHeading(axis), paged(rows, (row) => contrastRow(row, axis, withTopic), step));
}

const isRelative = (row) => data.relative && row.translations !== "";

function statement(row) {
  const [name, other] = [row.community, row.versus].map((community) => communities[community].title);
  const interval = row.log2_low === null ? "" : ` (95% interval ${times(row.log2_low)} to ${times(row.log2_high)})`;
  const counterpart = row.translations ? [" ", inLanguage("em", row.versus, row.translations)] : " it";
  const place = {
    corpus: "In the whole corpus, comparing like with like",
    subject: ["In text related to ", inLanguage("em", row.community, row.subject)],
    topic: "In this topic",
  }[row.scope];
  return el("p.statement", {},
    place,
    `, the ${name} documents use `, inLanguage("em", row.community, row.word),
    " ", el("strong", {}, `${times(row.log2_ratio)} times as often`), ` as the ${other} documents use`, counterpart, isRelative(row) && ", relative to their ratio in the whole corpus", `${interval}. `,
    row.q !== null && !isFinding(row) && el("strong", {}, `This is not a finding: it ${row.doubt || "could well be chance"}.`));
}

function evidence(row, withTopic) {
  const exact = (value) => (value < 0.001 ? value.toExponential(1) : value.toFixed(3));
  const facts = [
    withTopic && el("span", {}, "Topic ", topicLink(row.topic)),
    row.p !== null && `p = ${exact(row.p)}, q = ${exact(row.q)}`,
    row.topic_share !== null && `${percent(row.topic_share)} of its ${communities[row.community].title} uses are in topic ${row.topic}`,
    data.chains > 1 && row.p !== null && row.chains_agreeing !== null && `${row.chains_agreeing} of ${data.chains} chains agree`,
  ].filter(Boolean);
  const lines = [row.community, row.versus].flatMap((community, side) =>
    row.sides[side].lines.map((line) => [row.topic, communities[community].name, ...line]));
  const saveLines = () => saveTable(`topic-${row.topic}-${row.word}`, [["topic", "community", "id", "left", "token", "right"], ...lines]);
  return el("div.evidence", {},
    statement(row), el("p.muted", {}, joined(facts, " · ")),
    row.pos === "" && row.members && el("p", {}, "Its words: ", inLanguage("em", row.community, row.members), ". ",
      row.leaning && ["Those that lean most this way: ", inLanguage("em", row.community, row.leaning), "."]),
    row.instead && el("p", {}, `In its place, the ${communities[row.versus].title} documents use `, inLanguage("em", row.versus, row.instead), "."),
    row.versus_count < 2 && el("p.note.warning", {},
      `The ${communities[row.versus].title} count is close to zero, so the size of the ratio says little.`,
      row.translations && " Check whether that language says this with a word that the translations lack."),
    sideEvidence(row.community, row.sides[0], row.count, row.documents, row.rate),
    sideEvidence(row.versus, row.sides[1], row.versus_count, row.versus_documents, row.versus_rate, isRelative(row) ? "expected use" : "use"),
    lines.length > 0 && button("Save these lines as CSV", saveLines));
}

function sideEvidence(community, { nouns, lines }, count, documents, rate, use = "use") {
  const amount = plural(count, use) + (documents === null ? "" : ` in about ${plural(documents, data.unit)}`);
  const partner = ([noun, gloss, documents]) =>
    el("span.chip", { title: `In ${plural(documents, "sampled document")}` },
      inLanguage("span", community, noun), gloss && el("span.gloss", {}, ` ${gloss}`));
  const line = ([id, left, token, right]) =>
    el("li", {},
      inLanguage("span.line", community, el("span.left", {}, el("span", {}, left)), el("span.right", {}, el("mark", {}, token), right)),
      el("span.source", { title: `Document ${id}` }, id));
  return el("section.side", { style: tint(community) },
    el("h4", {}, communityName(community), el("span.muted", {}, ` ${amount}`, rate !== null && `, ${figures(rate)} per 1,000 ${data.classes.perspective.toLowerCase()}`)),
    nouns.length > 0 && el("p.chips", {}, el("span.muted", {}, "Goes with"), nouns.map(partner)),
    lines.length ? el("ul.concordance", {}, lines.map(line)) : el("p.muted", {}, "There is no use to show."));
}

function saveContrasts(name, rows) {
  const cell = (row, column) => (["community", "versus"].includes(column) ? communities[row[column]].name : row[column]);
  saveTable(name, [data.columns, ...rows.map((row) => data.columns.map((column) => cell(row, column)))]);
}

function groupComparisons(pairs, withTopic) {
  const item = (pair) => el("li", {},
    withTopic && ["Topic ", topicLink(pair.topic), ": "], communityName(pair.community),
    " prefers ", el("em", {}, pair.group), " to ", el("em", {}, pair.against),
    ` ${times(pair.log2_ratio)} times as strongly as ${communities[pair.versus].title} does`,
    ` (95% interval ${times(pair.log2_low)} to ${times(pair.log2_high)}; q ${pair.q < 0.001 ? "" : "= "}${probability(pair.q)}). `,
    el(isFinding(pair) ? "span.badge.good" : "span.badge.warning", {}, isFinding(pair) ? "finding" : "could be chance"));
  return pairs.length > 0 && el("ul.comparisons", {}, pairs.map(item));
}

// One section for each kind of contrast among `rows`, on one scale.
function contrastSections(rows, pairs, { withTopic = false, step = 20 } = {}) {
  const axis = axisFor(rows);
  return Object.entries(data.kinds).map(([kind, { heading, meaning }]) => {
    const chosen = rows.filter((row) => row.section === kind);
    const comparisons = kind === "group" && groupComparisons(pairs, withTopic);
    return (chosen.length > 0 || comparisons) && el("section", {},
      el("h3", {}, heading, " ", chosen.length > 0 && el("span.count", {}, whole(chosen.length))), el("p.muted", {}, meaning),
      chosen.length > 0 && contrastPlot(chosen, { withTopic, step, axis }), comparisons);
  });
}
