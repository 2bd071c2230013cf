// Figures and tables as downloads.

function save(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// With many communities, a figure has a version for each pair that has something to show.
const forPair = (name, pair = chosenPair()) => (pair && communities.length > 2 ? `${name}-pair-${pair.join("-")}` : name);

const hasFigure = (name) => document.getElementById(`figure-${name}`) !== null;

// One of the stored figures, with the topics' present names.
function figure(name) {
  const svg = document.getElementById(`figure-${name}`).content.firstElementChild.cloneNode(true);
  for (const text of svg.querySelectorAll("[data-topic]")) {
    const topic = text.dataset.topic;
    if (labels[topic] !== data.labels[topic]) text.textContent = topicName(topic);
  }
  return svg;
}

const drawing = (name) => hasFigure(name) && el("div.drawing", { tabIndex: 0 }, figure(name));

function figureButton(name, label = "Save plot as SVG") {
  const saveFigure = () => save(`${name}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(figure(name)));
  return hasFigure(name) && button(label, saveFigure);
}

function saveTable(name, rows) {
  // An apostrophe stops a spreadsheet from reading a user's text as a formula.
  const quoted = (text) => `"${text.replace(/^(?='*(?: *[=+\-@]|[\t\r\n]))/, "'").replaceAll('"', '""')}"`;
  const number = (value) => (Math.abs(value) >= data.endless ? `${value < 0 ? "-" : ""}inf` : (value ?? ""));
  const line = (row) => row.map((cell) => (typeof cell === "string" ? quoted(cell) : number(cell))).join(",");
  save(`${name}.csv`, "text/csv", `\ufeff${rows.map(line).join("\n")}\n`);
}

// Rows of results with all their plain columns, and with names for their communities and topics.
function tableButton(name, rows, label = "Save as CSV") {
  function cell(row, column) {
    if (column === "community" || column === "versus") return communities[row[column]]?.name;
    if (column === "topic") return groupOf(row.topic)[0];
    return column === "label" ? topicName(row.topic) : row[column];
  }
  return rows.length > 0 && button(label, () => {
    const columns = Object.keys(rows[0]).filter((column) => !Array.isArray(rows[0][column]));
    saveTable(name, [columns, ...rows.map((row) => columns.map((column) => cell(row, column)))]);
  });
}
