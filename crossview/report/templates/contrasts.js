// A plot of contrasts, each row of which says enough to be judged by. A row opens to show its evidence.

// For a pair of communities the first one's words go to the left. Otherwise every word goes to the right.
function axisFor(rows) {
  const pair = chosenPair();
  const largest = rows.reduce((most, row) => Math.max(most, row.log2_ratio ?? 0), 0);
  const reach = Math.min(6, 2 * Math.ceil((largest + 0.5) / 2));
  const start = pair ? -reach : -reach / 4;
  const place = (log2) => (100 * (Math.max(start, Math.min(reach, log2)) - start)) / (reach - start);
  const ticks = (pair ? [-1, -0.5, 0, 0.5, 1] : [0, 0.5, 1]).map((part) => part * reach);
  return { pair, place, ticks, reach };
}

function whisker(row, axis) {
  const sign = row.community === axis.pair?.[0] ? -1 : 1;
  const [from, to] = [row.log2_low, row.log2_high].map((end) => axis.place(sign * end)).sort((a, b) => a - b);
  const beyond = (log2) => log2 > axis.reach ? (sign < 0 ? ".before" : ".after") : "";
  return el("span.track", { ariaHidden: "true" },
    axis.ticks.map((tick) => el(tick ? "i.tick" : "i.tick.zero", { style: `left: ${axis.place(tick)}%` })),
    row.log2_low !== null && el(`i.interval${beyond(row.log2_high)}`, { style: `left: ${from}%; width: ${to - from}%` }),
    el(`i.estimate${beyond(row.log2_ratio)}`, { style: `left: ${axis.place(sign * row.log2_ratio)}%` }));
}

function plotHeading({ pair, ticks, place }, heading) {
  const sides = pair
    ? [el("span", {}, "◂\u00a0", communityName(pair[0])), el("span", {}, communityName(pair[1]), "\u00a0▸")]
    : el("span", {}, "How many times as often");
  const marks = ticks.map((tick) => el("span", { style: `left: ${place(tick)}%` }, tick ? `${2 ** Math.abs(tick)}×` : "same"));
  return el("div.contrast-grid.plot-heading", { ariaHidden: "true" },
    el("span.term", {}, heading), el("span.axis", {}, el("span.sides", {}, sides), el("span.ticks", {}, marks)),
    el("span.number.ratio", {}, "Ratio"), el("span.number.wide", {}, "Uses"), el("span.number.wide", {}, "q"));
}

// The cells of any row that compares a word's rates. `notes` are lines to go under the word.
function ratioCells(row, axis, headword, notes) {
  const uses = [el("span.community", {}, whole(row.count)), whole(row.versus_count)];
  const lines = [!axis.pair && [communityName(row.community), ` against ${titleOf(row.versus)}`], ...notes];
  return [
    el("span.term", {},
      el("span.headword", {}, inLanguage("strong", row.community, row.word), " ", partOfSpeech(row.pos), " ", headword),
      lines.map((line) => present([line]).length > 0 && el("span.where", {}, line))),
    whisker(row, axis),
    el("span.number.ratio", {}, `${times(row.ratio)}×`, el("span.spoken", {}, ` as often in ${titleOf(row.community)}`),
      row.low !== null && el("small", {}, interval(row))),
    el("span.number.wide", {}, joined(row.community === axis.pair?.[1] ? uses.reverse() : uses, " : ")),
    el("span.number.wide", {}, probability(row.q)),
  ];
}

// What the word was compared with, as in "expect 62%", "hope 30%".
function translations(row) {
  const shares = row.translation_shares ? row.translation_shares.split(", ") : [];
  return row.translations.split(", ").map((word, place) => (shares[place] ? `${word} ${Math.round(100 * shares[place])}%` : word));
}

const comparedWith = (row) => row.translations && el("span.gloss", {},
  "against ", inLanguage("span", row.versus, translations(row).slice(0, 5).join(", ")), translations(row).length > 5 && " and others");

function whereFound(row, withTopic) {
  const topic = withTopic && topicTitle(row.topic);
  const part = sameName(row.topic).length > 1;
  return {
    corpus: `In the whole corpus${topic ? `, most in topic ${topic}` : ""}`,
    subject: `In text related to ${row.subject}${row.subject_gloss && ` (${row.subject_gloss})`}${topic ? `, under topic ${topic}` : ""}`,
    topic: joined([topic && `Topic ${topic}`, part && `Tested in its part on ${data.nouns[row.model_topic]}`], " · "),
  }[row.scope];
}

const wordsInstead = (row) => row.instead && [
  `In its place, ${titleOf(row.versus)} uses `, inLanguage("span", row.versus, row.instead), row.instead_gloss && ` (${row.instead_gloss})`];

const changeBadge = (row) => row.change && el("span.badge", {}, `the gap ${row.change} over ${data.over}`);

const support = (row) => [
  joined([row.documents !== null && plural(row.documents, data.unit), row.sources !== null && `${row.sources_agreeing} of ${plural(row.sources, "source")}`, changeBadge(row)], " · "),
  row.caution && row.caution.split("; ").map((reason) => [" ", el("span.badge.warning", {}, reason)]),
];

const rowKey = (row) => [row.word, row.pos, row.model_topic, row.community, row.versus, row.section].join("_");
const isOpen = (row) => address.choices.has("open", rowKey(row));

// A row that the address remembers as open. Its content is drawn when it is first needed.
function openingRow(row, cells, content) {
  const tag = isFinding(row) ? "details.contrast" : "details.contrast.unproven";
  const details = el(tag, { style: tint(row.community), open: isOpen(row) }, el("summary.contrast-grid", {}, cells));
  const addContent = () => details.open && details.children.length === 1 && details.append(content());
  details.ontoggle = () => {
    addContent();
    const others = address.choices.getAll("open").filter((key) => key !== rowKey(row));
    if (details.checkVisibility() && details.open !== isOpen(row)) address.set("open", ...others, details.open && rowKey(row));
  };
  addContent();
  return details;
}

// With two languages, what a word was compared with already translates it for every reader.
const glossesWords = new Set(communities.map(({ language }) => language).filter(Boolean)).size > 2;

function contrastRow(row, axis, withTopic) {
  const [noun] = row.sides[0].nouns;
  const headword = [
    glossesWords && row.word_gloss && [gloss(`(${row.word_gloss})`), " "],
    noun && el("span.partner", {}, "[", inLanguage("span", row.community, noun[0]), gloss(noun[1]), "] "), comparedWith(row)];
  return openingRow(row, ratioCells(row, axis, headword, [whereFound(row, withTopic), wordsInstead(row), support(row)]), () => evidence(row));
}

function contrastPlot(rows, { withTopic = false, step = 20, axis = axisFor(rows) } = {}) {
  return el("div.card.plot", {}, plotHeading(axis, "Word [a noun it goes with]. Open a row for the evidence."),
    paged(rows, (row) => contrastRow(row, axis, withTopic), step, rows.findLastIndex(isOpen) + 1));
}

function groupComparisons(pairs, withTopic) {
  const item = (pair) => el("p", {},
    withTopic && ["Topic ", topicLink(pair.topic), ": "], communityName(pair.community),
    " prefers ", el("em", {}, pair.group), " to ", el("em", {}, pair.against),
    ` ${times(pair.ratio)} times as strongly as ${titleOf(pair.versus)} does`,
    ` (95% interval ${interval(pair)}; ${qClause(pair.q)}). `,
    isFinding(pair) ? el("span.badge.good", {}, "significant") : el("span.badge.warning", {}, "could be chance"));
  return pairs.length > 0 && el("div.comparisons", {}, paged(pairs, item, 6));
}

// One section for each kind of contrast among `rows`, on one scale. `pairs` compare two word groups.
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

// Everything that a contrast's row shows in words, for searches.
const rowTexts = (row) => [
  row.word, row.word_gloss, row.members, row.translations, row.subject, row.subject_gloss, row.instead, row.instead_gloss, ...(row.sides[0].nouns[0] ?? []).slice(0, 2)];
