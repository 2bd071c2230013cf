// The run's data, and the small parts that every view is built from. Text only ever enters the page as text.

const data = JSON.parse(document.getElementById("data").textContent);
const { communities, topics, contrasts } = data;
const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// `tag` may carry classes, as in "div.card". Children that are null, false or empty are left out.
function el(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes);
  element.append(...present(children));
  return element;
}
const fill = (selector, ...children) => $(selector).replaceChildren(...present(children));

const whole = (value) => Math.round(value).toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(share !== 0 && Math.abs(share) < 0.0995 ? 1 : 0)}%`;
const figures = (value) => (value >= 10 ? whole(value) : value.toFixed(1));
const plural = (count, noun) => `${whole(count)} ${noun}${Math.round(count) === 1 ? "" : "s"}`;
const probability = (value) => (value === null ? "–" : value < 0.001 ? "< 0.001" : value.toFixed(3));
const qClause = (q) => `q ${q !== null && q < 0.001 ? "" : "= "}${probability(q)}`;
const times = (ratio) => (ratio >= data.endless ? "∞" : ratio >= 1 || ratio === 0 ? figures(ratio) : ratio.toPrecision(2));
const interval = (row) => `${times(row.low)} to ${times(row.high)}`;
const isFinding = (row) => row.q !== null && row.q <= data.findingLevel;
const joined = (items, separator) => items.filter(Boolean).flatMap((item, index) => (index ? [separator, item] : [item]));
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const tint = (community) => `--side: ${communities[community].colour};`;
const titleOf = (community) => communities[community].title;

// Words without accents or capitals, as a search compares them.
const terms = (text) => text.normalize("NFD").replace(/\p{Diacritic}/gu, "").toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];

// Given a Map from terms to weights for each item, scores the items for a query: 0 if they lack one of its words.
// A word that no item has is taken as the start of one, so that results come while it is being typed.
function searcher(indexes) {
  const weigh = (word) => indexes.some((index) => index.has(word))
    ? (index) => index.get(word) ?? 0
    : (index) => sum([...index], ([term, weight]) => (term.startsWith(word) ? weight : 0));
  return (query) => {
    const words = terms(query).map(weigh);
    return indexes.map((index) => words.reduce((score, weight) => score * weight(index), 1));
  };
}

function searchIndex(weightedTexts) {
  const index = new Map();
  for (const [text, weight = 1] of weightedTexts) {
    for (const term of terms(text ?? "")) index.set(term, (index.get(term) ?? 0) + weight);
  }
  return index;
}

const inLanguage = (tag, community, ...children) => el(tag, { lang: communities[community].language, dir: "auto" }, children);
const communityName = (community) => el("span.community", { style: tint(community) }, titleOf(community));
const gloss = (text) => text && el("span.gloss", {}, ` ${text}`);
const button = (label, onclick) => el("button.screen-only", { type: "button", onclick }, label);
const headingRow = (heading, ...controls) => el("div.heading-row", {}, heading, el("div.controls.screen-only", {}, controls));

const PARTS_OF_SPEECH = { VERB: "verb", ADJ: "adj.", ADV: "adv.", NOUN: "noun", PROPN: "name" };
const partOfSpeech = (pos) => pos && el("small.pos", {}, PARTS_OF_SPEECH[pos] ?? pos.toLowerCase());

// At least `first` items, and a button that adds `step` more and moves the focus to them.
function paged(items, draw, step, first = 0) {
  const list = el("div", {});
  const more = button("", () => extend(step)[0].querySelector("summary, a")?.focus());
  more.classList.add("more");
  function extend(count) {
    const rest = items.slice(list.children.length);
    const added = (rest.length < count + step / 2 ? rest : rest.slice(0, count)).map(draw);
    list.append(...added);
    more.hidden = list.children.length === items.length;
    more.textContent = `Show more (${whole(items.length - list.children.length)} left)`;
    return added;
  }
  extend(Math.max(step, first));
  more.addEventListener("print", () => extend(items.length));
  return [list, more];
}
addEventListener("beforeprint", () => $$(".more").forEach((more) => more.dispatchEvent(new Event("print"))));
