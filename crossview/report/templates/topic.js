// One topic: its words in each community, its contrasts and its typical documents.

function wordList(heading, community, words) {
  const item = ([word, pos, gloss, chance]) =>
    el("li", { style: `--bar: ${(100 * chance) / words[0][3]}%`, title: `${word} (${pos}): ${(100 * chance).toPrecision(2)}%` },
      inLanguage("span", community, word), gloss && el("span.gloss", {}, ` ${gloss}`));
  return el("div", {}, el("h4", {}, heading), words.length ? el("ol.words", {}, words.map(item)) : el("p.muted", {}, "None"));
}

function communityCard({ community, share, nouns, words }) {
  return el("section.card.side-card", { style: tint(community) },
    el("h3", {}, communityName(community), el("span.muted", {}, ` ${percent(share)} of the topic`)),
    el("div.word-lists", {}, wordList(data.classes.topic, community, nouns), wordList(data.classes.perspective, community, words)));
}

function topicWords(topic) {
  const cards = el("div.columns.short", {}, topic.sides.map(communityCard));
  const crowded = cards.classList.toggle("crowded", topic.sides.length > 6);
  const label = crowded ? "Show more communities and words" : "Show more words";
  const toggle = button(label, () => { toggle.textContent = cards.classList.toggle("short") ? label : "Show fewer"; });
  toggle.hidden = !crowded && topic.sides.every((side) => Math.max(side.nouns.length, side.words.length) <= 10);
  const omitted = communities.length - topic.sides.length;
  return [cards, toggle, omitted > 0 && el("span.muted", {}, ` The other ${omitted} use this topic less; their words are in topics.csv.`)];
}

function topicContrasts(number) {
  const topic = topics[number];
  const rows = contrasts.filter((row) => row.topic === number);
  const findings = rows.filter((row) => ["family", "topic", "overall"].includes(row.section));
  return [
    el("div.heading-row", {}, el("h2", {}, "Where they differ"), findings.length > 0 && el("div.controls", {},
      button("Save plot as SVG", () => saveFigure(`topic-${number}`)),
      button("Save as CSV", () => saveContrasts(`topic-${number}`, findings)))),
    topic.untested && el("p.note.warning", {}, topic.untested),
    topic.findings === 0 && el("p", {},
      `No word was shown to differ most in this topic. That does not show that the communities are alike: a difference may be too small or too rare for this much text.`),
    findings.length < topic.findings && el("p.note", {},
      `This page holds ${whole(findings.length)} of this topic's ${whole(topic.findings)} findings. All are in contrasts.csv.`),
    contrastSections(rows, data.groupPairs.filter((pair) => pair.topic === number), { step: 12 }),
  ];
}

function sideBySide(heading, meaning, sides, key, draw) {
  const cards = sides.filter((side) => side[key].length).map((side) =>
    el("section.card", { style: tint(side.community) }, el("h3", {}, communityName(side.community)), draw(side[key], side.community)));
  return cards.length > 0 && [el("h2", {}, heading), el("p.muted", {}, meaning), el("div.columns", {}, cards)];
}

function topicView(number) {
  const topic = topics[number];
  const neighbour = (other, label) => topics[other] && el("a.button", { href: `#topic/${other}` }, label);
  const facts = [
    `${percent(topic.share)} of the text`, plural(topic.findings, "finding"),
    topic.stability !== null && `stability across chains ${topic.stability.toFixed(2)}`,
  ];
  return [
    el("div.heading-row.topic-top", {},
      el("span.eyebrow", {}, `Topic ${number}`, el("span.muted", {}, facts.filter(Boolean).map((fact) => ` · ${fact}`))),
      el("nav.controls.screen-only", { ariaLabel: "Other topics" },
        el("a.button", { href: "#topics" }, "All topics"), neighbour(number - 1, "← Previous"), neighbour(number + 1, "Next →"))),
    el("h1", { tabIndex: -1 }, topic.label),
    topicWords(topic),
    topicContrasts(number),
    sideBySide("Words with no counterpart",
      "No translation of these occurs in the other language's text, so they were not tested. The numbers count their uses in the whole corpus.",
      topic.sides, "untranslated", (words, community) =>
        el("p.chips", {}, words.map(([word, count]) => el("span.chip", {}, inLanguage("span", community, word), el("span.gloss", {}, ` ${whole(count)}`))))),
    sideBySide("Typical documents", "The openings of documents that belong most to this topic.", topic.sides, "documents", (documents, community) =>
      documents.map(([id, text, share]) =>
        el("blockquote", {}, inLanguage("p", community, text), el("footer.muted", {}, `${id} · ${percent(share)} in this topic`)))),
  ];
}
