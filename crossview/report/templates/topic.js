// One topic: its words in each community, its contrasts and its typical documents.

function wordList(heading, community, words, draw) {
  const item = ([word, pos, meaning, chance]) =>
    el("li", { style: `--bar: ${(100 * chance) / words[0][3]}%`, title: `${word} (${pos}): ${(100 * chance).toPrecision(2)}%` }, draw(word), gloss(meaning));
  return el("div", {}, el("h4", {}, heading), words.length ? el("ol.words", {}, words.map(item)) : el("p.muted", {}, "None"));
}

function communityCard({ community, share, nouns, words }) {
  return el("section.card.side-card", { style: tint(community) },
    el("h3", {}, communityName(community), el("span.muted", {}, ` ${percent(share)} of the topic`)),
    el("div.word-lists", {},
      wordList(data.classes.topic, community, nouns, (noun) => nounLink(community, noun)),
      wordList(data.classes.perspective, community, words, (word) => inLanguage("span", community, word))));
}

const shownSides = (topic) => topics[topic].sides.filter((side) => isChosen(side.community));

function topicWords(topic) {
  const sides = shownSides(topic);
  const cards = el("div.columns.short", {}, sides.map(communityCard));
  const crowded = cards.classList.toggle("crowded", sides.length > 6);
  const label = crowded ? "Show more communities and words" : "Show more words";
  const toggle = button(label, () => { toggle.textContent = cards.classList.toggle("short") ? label : "Show fewer"; });
  toggle.hidden = !crowded && sides.every((side) => Math.max(side.nouns.length, side.words.length) <= 10);
  const omitted = communities.filter((community) => !community.pooled).length - topics[topic].sides.length;
  return [cards, toggle, omitted > 0 && el("span.muted", {}, ` Another ${omitted} use this topic less; their words are in topics.csv.`)];
}

// The communities, among those chosen, that have too little of a topic for it to be compared.
const scarceSides = (topic) => [...new Set(amongChosen(topics[topic].scarce).map((pair) => pair.versus))];

function topicContrasts(group) {
  const inGroup = (rows) => amongChosen(rows.filter((row) => group.includes(row.topic)));
  const rows = inGroup(contrasts);
  const findings = rows.filter((row) => FINDING_SECTIONS.includes(row.section));
  const [found, scarce] = [groupFindings(group).all, [...new Set(group.flatMap(scarceSides))]];
  return [
    headingRow(el("h2", {}, "How they talk about it"),
      group.map((topic) => figureButton(forPair(`topic-${topic}`), group.length > 1 ? `Save plot of ${topic} as SVG` : undefined)),
      tableButton(`topic-${group[0]}`, findings)),
    notCompared() ?? [
      scarce.length > 0 && el("p.note.warning", {},
        `${scarce.length > 4 ? `${scarce.length} communities` : scarce.map(titleOf).join(", ")}: few documents deal with this topic, so little of it could be compared.`),
      found === 0 && el("p", {},
        "No word was shown to differ most in this topic. That does not show that the communities are alike: a difference may be too small or too rare for this much text."),
      findings.length < found && el("p.note", {}, `This page holds ${whole(findings.length)} of this topic's ${whole(found)} findings. All are in report/findings.csv.`),
      contrastSections(rows, inGroup(data.groupPairs), { step: 12 }),
    ],
  ];
}

function sideBySide(heading, meaning, group, key, draw) {
  const cards = [...Map.groupBy(group.flatMap(shownSides), (side) => side.community)].map(([community, sides]) => {
    const items = sides.flatMap((side) => side[key]);
    return items.length > 0 && el("section.card", { style: tint(community) }, el("h3", {}, communityName(community)), draw(items, community));
  });
  return cards.some(Boolean) && [el("h2", {}, heading), el("p.muted", {}, meaning), el("div.columns", {}, cards)];
}

function topicTop(group) {
  const firsts = shownGroups().map(([first]) => first);
  const neighbour = (step, label) => {
    const other = firsts[firsts.indexOf(group[0]) + step];
    return other !== undefined && el("a.button", { href: `#topic/${other}` }, label);
  };
  const members = sameName(group[0]);
  const facts = [
    members.length > 1 && `merges ${members.join(", ")}`,
    `${percent(groupTotal(group, "share"))} of the text`,
    notCompared() ? "not compared" : plural(groupFindings(group).all, "finding"),
    data.chains > 1 && `stability across chains ${TOPIC_ORDERS.stability(group).toFixed(2)}`,
  ];
  return el("div.heading-row.topic-top", {},
    el("span.eyebrow", {}, `Topic ${group[0]}`, el("span.muted", {}, " · ", joined(facts, " · "))),
    el("nav.controls.screen-only", { ariaLabel: "Other topics" }, el("a.button", { href: "#topics" }, "All topics"), neighbour(-1, "← Previous"), neighbour(1, "Next →")));
}

function drawTopic(number) {
  const group = groupOf(Number(number));
  const heading = el("h1", { tabIndex: -1 }, topicName(group[0]));
  const rename = labelInput(sameName(group[0]), () => { heading.textContent = topicName(group[0]); });
  fill("#topic-view",
    topicTop(group),
    headingRow(heading, el("label", {}, "Name ", rename), el("a", { href: "#labels" }, "Merge or save names")),
    group.map((topic) => [group.length > 1 && el("h3", {}, `${topic} · ${data.nouns[topic]}`), topicWords(topic), topicShares(topic)]),
    topicContrasts(group),
    sideBySide("Words with no counterpart",
      "No translation of these occurs in the other language's text, so they were not tested. The numbers count their uses in the whole corpus.",
      group, "untranslated", (words, community) =>
        el("p.chips", {}, words.map(([word, count]) => el("span.chip", {}, inLanguage("span", community, word), gloss(whole(count)))))),
    sideBySide("Typical documents", "The openings of documents that belong most to this topic.", group, "documents", (documents, community) =>
      documents.map(([document, text, share]) =>
        el("blockquote", {}, inLanguage("p", community, text), el("footer.muted", {}, citation(document), ` · ${percent(share)} in this topic`)))));
  return `Topic ${topicTitle(group[0])}`;
}
