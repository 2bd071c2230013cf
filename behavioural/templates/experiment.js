// The sphere task. A session is written to localStorage after every step, and the screen is drawn from it alone.
const { stimuli } = study;
const address = new URLSearchParams(location.search);
const languages = Object.keys(study.wording);
const language = languages.length === 1 ? languages[0] : languages.find((code) => code === address.get("lang"));
const wording = study.wording[language];
const element = (id) => document.getElementById(id);
const form = document.forms[0];

// Sessions of earlier versions of the settings stay listed under ?saved, but are never resumed.
const SESSIONS = "crossview:session:";
const POINTERS = `crossview:current:${study.id}:`;
const pointer = `${POINTERS}${language}:${address.get("participant") ?? ""}`;
let session, shownAt;

function randomBelow(limit) {
  return Math.floor((crypto.getRandomValues(new Uint32Array(1))[0] / 2 ** 32) * limit);
}

function shuffled(items) {
  const result = [...items];
  for (let last = result.length - 1; last > 0; last--) {
    const other = randomBelow(last + 1);
    [result[last], result[other]] = [result[other], result[last]];
  }
  return result;
}

function newSession() {
  const id = `P${Array.from({ length: 10 }, () => randomBelow(36).toString(36)).join("")}`;
  return {
    key: SESSIONS + id,
    participant: address.get("participant") || id,
    language,
    study: study.id,
    instructed: false,
    questionnaire: null,
    firstAnswer: randomBelow(2) ? "positive" : "negative",
    order: shuffled(Array(stimuli.repeats).fill(study.conditions).flat()),
    viewings: 0,
    rows: [],
  };
}

function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    element("no-storage").hidden = false;
    onbeforeunload = (event) => event.preventDefault();
  }
}

function load() {
  session = withStorage((storage) => JSON.parse(storage.getItem(storage.getItem(pointer)))) ?? newSession();
}

function save() {
  withStorage((storage) => {
    storage.setItem(session.key, JSON.stringify(session));
    storage.setItem(pointer, session.key);
  });
}

function csvCell(value) {
  if (typeof value === "number") return value;
  // An apostrophe stops a spreadsheet from reading a participant's text as a formula.
  return `"${value.replace(/^(?=\s*[=+\-@]|[\t\r\n])/, "'").replaceAll('"', '""')}"`;
}

function download({ participant, language, rows, questionnaire, firstAnswer, study }) {
  const records = rows.map((row) => ({ participant, language, ...row, ...questionnaire, top_answer: firstAnswer, study }));
  const lines = [Object.keys(records[0]), ...records.map((record) => Object.values(record).map(csvCell))];
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" }));
  link.download = `responses-${language}-${participant.replace(/[^\w-]/g, "_")}.csv`;
  link.click();
}

function fill(text) {
  return text.replaceAll("{trials}", session.order.length).replaceAll("{trial}", session.rows.length + 1);
}

function show(id) {
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== id;
}

function frameScale() {
  return Math.min(1, innerWidth / stimuli.frame_width, innerHeight / stimuli.frame_height);
}

function draw() {
  if (!session.instructed) return show("instructions");
  if (!session.questionnaire) return show("questionnaire");
  if (session.rows.length === session.order.length) return show("finished");
  show("trial");
  for (const animation of element("sphere").getAnimations()) animation.cancel();
  element("progress").textContent = fill(wording.progress);
  element("answers").firstElementChild.after(element(session.firstAnswer));
  element("answers").hidden = true;
  element("start").hidden = false;
  element("start").focus();
}

function advance(change) {
  Object.assign(session, change);
  save();
  draw();
}

function animate() {
  const [displacement, size] = session.order[session.rows.length];
  session.viewings++;
  save();
  element("start").hidden = true;
  const end = `translateX(${(stimuli.frame_width * displacement) / 100}px) scale(${1 + size / 100})`;
  const timing = { duration: stimuli.duration_ms, fill: "forwards" };
  element("sphere").animate({ transform: ["translateX(0) scale(1)", end] }, timing).onfinish = () => {
    element("answers").hidden = false;
    element("answers").focus();
    shownAt = performance.now();
  };
}

function answer(event) {
  const [displacement, size] = session.order[session.rows.length];
  session.rows.push({
    trial: session.rows.length + 1,
    displacement,
    size,
    judgment: Number(event.currentTarget.value),
    displacement_sign: Math.sign(displacement),
    size_sign: Math.sign(size),
    conflict: Number(displacement * size < 0),
    response_ms: Math.round(performance.now() - shownAt),
    viewings: session.viewings,
    display_scale: Number(frameScale().toFixed(2)),
    answered_at: new Date().toISOString(),
  });
  advance({ viewings: 0 });
  if (session.rows.length === session.order.length) download(session);
}

function runTask() {
  load();
  document.documentElement.lang = language;
  document.title = wording.title;
  for (const node of document.querySelectorAll("[data-text]")) {
    node.textContent = fill(wording[node.dataset.text]);
    node.dir = "auto";
  }
  for (const [name, value] of Object.entries(session.draft ?? {})) form.elements[name].value = value;

  const answers = () => Object.fromEntries(new FormData(form));
  element("begin").onclick = () => advance({ instructed: true });
  form.oninput = () => advance({ draft: answers() });
  form.onsubmit = (event) => {
    event.preventDefault();
    advance({ questionnaire: answers(), draft: null });
  };
  element("start").onclick = animate;
  element("positive").onclick = element("negative").onclick = answer;
  element("download").onclick = () => download(session);
  // An id in the address belongs to one person.
  element("next-participant").hidden = address.has("participant");
  element("next-participant").onclick = () => {
    form.reset();
    withStorage((storage) => storage.removeItem(pointer));
    location.reload();
  };
  // A second tab follows the first, and so cannot overwrite its answers.
  onstorage = (event) => {
    if (event.key !== session.key && event.key !== pointer) return;
    load();
    draw();
  };
  onresize = () => (element("frame").style.scale = frameScale());
  onresize();
  draw();
}

function chooseLanguage() {
  for (const link of document.querySelectorAll("[data-language]")) {
    address.set("lang", link.dataset.language);
    link.href = `?${address}`;
  }
  show("languages");
}

// For the researcher: rescue an unfinished session or a lost download, and clear a shared computer.
function listSessions() {
  const keys = (prefix) => Object.keys(localStorage).filter((key) => key.startsWith(prefix));
  for (const kept of keys(SESSIONS).map((key) => JSON.parse(localStorage[key]))) {
    const row = element("saved").querySelector("tbody").insertRow();
    for (const text of [kept.participant, kept.language, `${kept.rows.length} of ${kept.order.length}`]) {
      row.insertCell().textContent = text;
    }
    const button = (textContent, onclick, disabled) =>
      Object.assign(document.createElement("button"), { textContent, onclick, disabled });
    const remove = () => {
      if (!confirm(`Delete the answers of ${kept.participant} from this browser?`)) return;
      localStorage.removeItem(kept.key);
      row.remove();
    };
    row.insertCell().append(button("Download", () => download(kept), !kept.rows.length), button("Delete", remove));
  }
  element("abandon").onclick = () => {
    for (const key of keys(POINTERS)) localStorage.removeItem(key);
    location.search = "";
  };
  show("saved");
}

if (address.has("saved")) listSessions();
else if (wording) runTask();
else chooseLanguage();
