// Shows the view that the address names. Each view's function draws it and returns its title.

const REPORT_TITLE = document.title;

function drawOverview(_, section) {
  drawTopicTable();
  fill("#strongest-list", strongestFindings());
  fill("#overview-keywords", notCompared() ?? keywordPlot());
  fill("#save-trace", figureButton("trace"));
  return section?.querySelector("h2")?.textContent;
}

function chooseView() {
  const [name, argument = ""] = address.path.split(/\/(.*)/);
  if (name === "topic" && /^\d+$/.test(argument) && groupOf(Number(argument)).length) return ["topic", drawTopic, argument];
  const draw = new Map(Object.entries({ findings: drawFindings, keywords: drawKeywords, noun: drawNoun, labels: drawLabels })).get(name);
  return draw ? [name, draw, argument] : ["overview", drawOverview];
}

// Returns the section of the overview that the address names, or else the view.
function drawView() {
  const [name, draw, argument] = chooseView();
  const section = $$("#overview-view > section").find(({ id }) => id === address.path);
  for (const view of $$("main > [id$='-view']")) view.hidden = view.id !== `${name}-view`;
  const pair = communities.length > 2 && chosenSides().map(titleOf).join(" and ");
  document.title = joined([draw(argument, section), pair ? `${pair} · crossview` : REPORT_TITLE], " · ").join("");
  const current = { topic: "topics", labels: "topics", overview: section?.id }[name] ?? name;
  for (const link of $$(".masthead a")) link.ariaCurrent = link.hash === `#${current}` ? "page" : null;
  return section ?? $(`#${name}-view`);
}

// Going back to a view returns to the link that led away from it.
const linkLeftBy = new Map();
let followingLink = false;

addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  linkLeftBy.set(address.path, link.hash);
  const next = address.next(link.hash.slice(1));
  followingLink = true;
  if (next === location.hash) navigate(event);
  else location.hash = next;
});

function navigate(event) {
  address.read();
  restoreControls();
  const place = drawView();
  const shown = "main > [id$='-view']:not([hidden])";
  const link = !followingLink && $$(`${shown} a`).find(({ hash }) => hash === linkLeftBy.get(address.path));
  const opened = $$(`${shown} .contrast[open] summary`).at(-1);
  followingLink = false;
  if (link) return link.focus();
  if (event || opened) (opened ?? place.querySelector("h1") ?? place).focus({ preventScroll: true });
  if (opened || place.matches("section")) (opened ?? place).scrollIntoView();
  else scrollTo(0, 0);
}

$("#copy-methods").onclick = async () => {
  getSelection().selectAllChildren($("#methods-text"));
  const copied = await navigator.clipboard?.writeText($("#methods-text").innerText).then(() => true, () => false);
  fill("#copy-status", copied ? "Copied." : "The text is selected. Press Ctrl+C or ⌘C to copy it.");
};
bindControls("#pair", drawView);
addEventListener("hashchange", navigate);
navigate();
