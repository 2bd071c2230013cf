// The address holds the view and every choice made in it, as in #topic/10?search=bank&open=…
// So reload, Back and a copied link all return to the same place.

const address = {
  read() {
    const [path, query] = location.hash.slice(1).split(/\?(.*)/);
    this.path = path;
    this.choices = new URLSearchParams(query);
  },
  get(name) {
    return this.choices.get(name) ?? "";
  },
  set(name, ...values) {
    this.choices.delete(name);
    for (const value of values.filter(Boolean)) this.choices.append(name, value);
    history.replaceState(null, "", this.of(this.path, this.choices));
  },
  of: (path, choices) => `#${path}${choices.size ? `?${choices}` : ""}`,
  // Choices follow the reader to another view, but rows that were opened stay behind.
  next(path) {
    return this.of(path, new URLSearchParams([...this.choices].filter(([name]) => name !== "open")));
  },
};

// Each control in `container` keeps its value in the address, under its name.
function bindControls(container, onchange) {
  for (const control of $$(`${container} [name]`)) {
    control.addEventListener(control.matches("select") ? "change" : "input", () => {
      address.set(control.name, control.type === "checkbox" ? control.checked && "on" : control.value);
      onchange();
    });
  }
}

function restoreControls() {
  for (const control of $$("main [name]")) {
    if (control.type === "checkbox") control.checked = address.get(control.name) !== "";
    else control.value = address.get(control.name);
  }
}

// The communities that the reader chose: none, one or two. A run with only two always has both chosen.
function chosenSides() {
  if (communities.length === 2) return [0, 1];
  const sides = ["side", "other"].map(address.get, address).filter((side) => /^\d+$/.test(side) && communities[Number(side)]);
  return [...new Set(sides.map(Number))].sort((a, b) => a - b);
}

const chosenPair = () => (chosenSides().length === 2 ? chosenSides() : null);

// Whether a community is on either side of the chosen pair, as every one is if that has "the rest".
function isChosen(community) {
  const pair = chosenPair();
  return !pair || pair.includes(community) || Boolean(communities[pair[1]].pooled);
}

function amongChosen(rows) {
  const sides = chosenSides();
  return rows.filter((row) => sides.every((side) => side === row.community || side === row.versus));
}

// A note to show in place of results, if the chosen communities were not tested against each other.
function notCompared() {
  const sides = chosenSides();
  if (data.pairs.some((pair) => sides.every((side) => pair.includes(side)))) return null;
  return el("p.note.warning", {}, `${sides.map(titleOf).join(" and ")} ${sides.length > 1 ? "were" : "was"} not compared in this run. `,
    "To compare every pair, run ", el("code", {}, "crossview contrasts"), " without ", el("code", {}, "--pair"), ".");
}
