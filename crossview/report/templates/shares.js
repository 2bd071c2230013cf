// Topic shares: in the table of topics, and on a topic's page with their differences and their course over time.

const MOST_SHARES_IN_ROW = 6;
const sharesOfTopic = Map.groupBy(data.shares, (row) => row.topic);
const shareRows = (topic, kind) => (sharesOfTopic.get(topic) ?? []).filter((row) => row.kind === kind);
const ofChosenPair = (rows) => rows.filter((row) => isChosen(row.community));
const points = (share) => (100 * share).toLocaleString("en", { maximumSignificantDigits: 2 }).replace("-", "−");
const shareInterval = (row) => percent(row.estimate) + (row.low === null ? "" : ` (${percent(row.low)} to ${percent(row.high)})`);
const largestGap = (topic) => Math.max(0, ...amongChosen(shareRows(topic, "difference")).map((row) => Math.abs(row.estimate)));

// A difference, turned so that its `community` is the one with the larger share.
const fromLarger = (row) => row.estimate >= 0 ? row
  : { ...row, community: row.versus, versus: row.community, estimate: -row.estimate, low: row.high && -row.high, high: row.low && -row.low };

function shareWhisker(row, largest) {
  const place = (share) => Math.min(100, (100 * share) / largest);
  const label = `${titleOf(row.community)} ${shareInterval(row)}`;
  return el("span.track.share", { style: tint(row.community), role: "img", ariaLabel: label, title: label },
    el("i.interval", { style: `left: ${place(row.low)}%; width: ${place(row.high) - place(row.low)}%` }),
    el("i.estimate", { style: `left: ${place(row.estimate)}%` }));
}

const largestShare = (rows) => rows.reduce((most, row) => Math.max(most, row.high ?? row.estimate), 0);
const hasShareColumn = () => data.shares.length > 0 && [...communities.keys()].filter(isChosen).length <= MOST_SHARES_IN_ROW;

// On a scale that all topics have in common. Topics that were merged only in the page have no joint interval yet.
function shareCell(group, largest) {
  if (group.length > 1) return el("span.muted", {}, "run --labels to pool");
  const [differs] = chosenPair() ? amongChosen(shareRows(group[0], "difference")).filter(isFinding).map(fromLarger) : [];
  return [
    ofChosenPair(shareRows(group[0], "share")).map((row) => el("span.share-line", {}, shareWhisker(row, largest), el("small", {}, percent(row.estimate)))),
    differs && el("small.muted", {}, "more in ", communityName(differs.community)),
  ];
}

function shareEffect(row) {
  const subject = {
    difference: () => [communityName(row.community), ` above ${titleOf(row.versus)}`],
    trend: () => [communityName(row.community), `, per ${data.steps[data.over]}`],
    "gap trend": () => `${titleOf(row.community)} minus ${titleOf(row.versus)}, per ${data.steps[data.over]}`,
    covariate: () => (Object.hasOwn(data.steps, row.term) ? `All sides, per ${data.steps[row.term]}` : `${row.term}, against the commonest category`),
  }[row.kind]();
  const verdict = isFinding(row) ? el("span.badge.good", {}, row.change ? `the gap ${row.change}` : "significant") : el("span.muted", {}, row.doubt || "could be chance");
  return el("p.effect", {}, subject, `: ${points(row.estimate)} percentage points`,
    row.low !== null && ` (${points(row.low)} to ${points(row.high)}; ${qClause(row.q)})`, " ", verdict);
}

function topicShares(topic) {
  const shares = ofChosenPair(shareRows(topic, "share"));
  const effects = [
    ...amongChosen(shareRows(topic, "difference")).map(fromLarger).sort((a, b) => isFinding(b) - isFinding(a)),
    ...amongChosen(shareRows(topic, "gap trend")), ...ofChosenPair(shareRows(topic, "trend")), ...shareRows(topic, "covariate")];
  const line = (row) => el("div.share-row", {}, communityName(row.community), shareWhisker(row, largestShare(shares)), el("span.number", {}, shareInterval(row)));
  return shares.length > 0 && [
    headingRow(el("h2", {}, "How much they talk about it"),
      figureButton(`time-${topic}`), tableButton(`topic-${topic}-shares`, [...shares, ...effects], "Save shares as CSV")),
    el("p.muted", {}, "The topic's mean share of a document, with 95% intervals", data.adjusted && `, adjusted for ${data.adjusted}`, "."),
    el("div.card", {}, shares.map(line), paged(effects, shareEffect, 6), drawing(`time-${topic}`)),
  ];
}
