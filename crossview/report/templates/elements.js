// The run's data, and the small parts that every view is built from. Text only ever enters the page as text.

const data = JSON.parse(document.getElementById("data").textContent);
const { communities, topics, contrasts } = data;
const $ = (selector) => document.querySelector(selector);

// `tag` may carry classes, as in "div.card". Children that are null, false or empty are left out.
function el(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes);
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const whole = (value) => Math.round(value).toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;
const figures = (value) => (value >= 10 ? whole(value) : value.toFixed(1));
const plural = (count, noun) => `${whole(count)} ${noun}${Math.round(count) === 1 ? "" : "s"}`;
const probability = (value) => (value < 0.001 ? "< 0.001" : value.toFixed(3));
const joined = (items, separator) => items.flatMap((item, index) => (index ? [separator, item] : [item]));
const tint = (community) => `--side: ${communities[community].colour};`;
const searchable = (text) => text.normalize("NFD").replace(/\p{Diacritic}/gu, "").toLowerCase();
const matches = (text, query) => searchable(query).split(/\s+/).every((term) => text.includes(term));

const inLanguage = (tag, community, ...children) =>
  el(tag, { lang: communities[community].language, dir: "auto" }, children);
const communityName = (community) => el("span.community", { style: tint(community) }, communities[community].title);
const topicLink = (topic) => el("a", { href: `#topic/${topic}` }, `${topic} · ${topics[topic].label}`);
const button = (label, onclick) => el("button.screen-only", { type: "button", onclick }, label);

function save(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function saveFigure(name) {
  const svg = document.getElementById(`figure-${name}`).content.firstElementChild;
  save(`${name}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(svg));
}

function saveTable(name, rows) {
  // An apostrophe stops a spreadsheet from reading a user's text as a formula.
  const quoted = (text) => `"${text.replace(/^(?='*(?: *[=+\-@]|[\t\r\n]))/, "'").replaceAll('"', '""')}"`;
  const line = (row) => row.map((cell) => (typeof cell === "string" ? quoted(cell) : (cell ?? ""))).join(",");
  save(`${name}.csv`, "text/csv", `\ufeff${rows.map(line).join("\n")}\n`);
}

// The first `step` items, and a button that adds more and moves the focus to them.
function paged(items, draw, step) {
  const list = el("div", {});
  const more = button("", () => extend()[0].querySelector("summary").focus());
  more.classList.add("more");
  function extend() {
    const rest = items.slice(list.children.length);
    const added = (rest.length < 1.5 * step ? rest : rest.slice(0, step)).map(draw);
    list.append(...added);
    more.hidden = list.children.length === items.length;
    more.textContent = `Show more (${whole(items.length - list.children.length)} left)`;
    return added;
  }
  extend();
  return [list, more];
}
