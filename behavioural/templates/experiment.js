// The sphere task. A session is written to localStorage after every step, and the screen is drawn from it alone.
const { stimuli } = study;
const address = new URLSearchParams(location.search);
const languages = Object.keys(study.wording);
const language = languages.length === 1 ? languages[0] : languages.find((code) => code === address.get("lang"));
const wording = study.wording[language];
const element = (id) => document.getElementById(id);
const form = document.forms[0];

// Prolific's and MTurk's ids. A placeholder that the platform did not fill in, as in a preview, is no id.
const platformIds = {};
for (const name of ["PROLIFIC_PID", "STUDY_ID", "SESSION_ID", "workerId", "assignmentId", "hitId"]) {
  const value = [...address].findLast(([key, text]) => key.toLowerCase() === name.toLowerCase() && /^[\w-]{1,200}$/.test(text));
  if (value) platformIds[name] = value[1];
}
const typedId = [...(address.get("participant") ?? "").trim()].slice(0, 200).join("");
const givenId = (/[{}]/.test(typedId) ? "" : typedId) || platformIds.PROLIFIC_PID || platformIds.workerId || "";

// A session whose stimuli, question or answers have since been edited stays listed under ?saved, but is not resumed.
const SESSIONS = "crossview:session:";
const POINTERS = `crossview:current:${location.pathname.replace(/index\.html$/, "")}:`;
const pointer = `${POINTERS}${study.upload ? "online" : "offline"}:${study.designs[language]}:${language}:${givenId}`;
// At the end, an upload has this many tries or this long before the answers are downloaded instead.
const LAST_TRIES = 3;
const PATIENCE_MS = 25_000;
let session, shownAt, shownScale, patience;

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

function randomText(length) {
  return Array.from({ length }, () => randomBelow(36).toString(36)).join("");
}

function newSession() {
  const id = `s${randomText(15)}`;
  return {
    key: SESSIONS + id,
    participant: givenId || `P${randomText(10)}`,
    language,
    study: study.id,
    about: {
      sitting_id: id,
      question: wording.question,
      positive_answer: wording.positive,
      negative_answer: wording.negative,
      ...platformIds,
    },
    secret: randomText(32), // proves to the server that later answers come from the same browser
    instructed: false,
    questionnaire: null,
    firstAnswer: randomBelow(2) ? "positive" : "negative",
    order: shuffled(Array(stimuli.repeats).fill(study.conditions).flat()),
    viewings: 0,
    rows: [],
    sent: 0, // how many of the rows have been acknowledged
    downloaded: false,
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

function details({ participant, language, questionnaire, firstAnswer, study, about }) {
  return { participant, language, ...questionnaire, top_answer: firstAnswer, study, ...about };
}

function csv(kept) {
  const { participant, language, ...rest } = details(kept);
  const records = kept.rows.map((row) => ({ participant, language, ...row, ...rest }));
  return [Object.keys(records[0]), ...records.map((record) => Object.values(record).map(csvCell)), []].join("\r\n");
}

// Online, two sittings under one id must not share a name.
function fileName({ language, participant, about }) {
  const parts = ["responses", language, participant.slice(0, 60), study.upload && about?.sitting_id];
  return `${parts.filter(Boolean).join("-").replace(/[^\w-]/g, "_")}.csv`;
}

function download(kept) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", csv(kept)], { type: "text/csv" }));
  link.download = fileName(kept);
  link.click();
}

function fill(text) {
  const values = { trials: session.order.length, trial: session.rows.length + 1, question: wording.question };
  return text.replace(/\{(trials|trial|question)\}/g, (_, name) => values[name]);
}

function isComplete() {
  return session.rows.length === session.order.length;
}

function show(id) {
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== id;
}

function frameScale() {
  return Math.min(1, innerWidth / stimuli.frame_width, innerHeight / stimuli.frame_height);
}

// On an upright phone, the sphere would change by a pixel or two.
function mustTurn() {
  return innerHeight > innerWidth && frameScale() < 0.5 && !session.cannotTurn;
}

function draw() {
  if (isComplete()) return finish();
  if (wording.consent && !session.instructed && !session.about.consented_at) return show("consent");
  if (!session.instructed) return show("instructions");
  if (!session.questionnaire) return show("questionnaire");
  for (const animation of element("sphere").getAnimations()) animation.cancel();
  if (mustTurn()) return show("turn");
  show("trial");
  element("progress").textContent = fill(wording.progress);
  element("answers").firstElementChild.after(element(session.firstAnswer));
  element("answers").hidden = true;
  element("start").hidden = false;
  element("start").focus();
}

// The completion code appears only once the answers are safe: acknowledged, or else downloaded.
function finish(outOfPatience = false) {
  const failed = upload.waiting() && (outOfPatience || upload.failures >= LAST_TRIES);
  if (!session.downloaded && (failed || !study.upload)) {
    session.downloaded = true;
    save();
    download(session);
  }
  const online = upload.waiting() ? (session.downloaded ? "not_sent" : "sending") : "sent";
  const outcome = study.upload ? online : "finished";
  if (outcome === "sending") patience ??= setTimeout(() => isComplete() && finish(true), PATIENCE_MS);
  element("outcome").textContent = fill(wording[outcome]);
  element("completion").hidden = outcome === "sending";
  element("download").hidden = outcome === "sending" || outcome === "sent";
  // An id in the address, like a completion code, belongs to one person.
  element("next-participant").hidden = outcome === "sending" || Boolean(givenId || study.completion.code || study.completion.url);
  show("finished");
}

function send() {
  upload.run(() => {
    save();
    if (isComplete()) finish();
  });
}

function advance(change) {
  Object.assign(session, change);
  save();
  draw();
}

function animate() {
  const [displacement, size] = session.order[session.rows.length];
  session.viewings++;
  shownScale = frameScale();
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
    display_scale: Number(shownScale.toFixed(2)),
    diameter_px: Number((stimuli.diameter * shownScale).toFixed(1)),
    size_change_px: Number(((stimuli.diameter * shownScale * size) / 100).toFixed(1)),
    answered_at: new Date().toISOString(),
  });
  if (isComplete()) upload.failures = 0;
  advance({ viewings: 0 });
  send();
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
  element("agree").onclick = () => advance({ about: { ...session.about, consented_at: new Date().toISOString() } });
  element("disagree").onclick = () => show("declined");
  element("cannot-turn").onclick = () => advance({ cannotTurn: true });
  element("begin").onclick = () => advance({ instructed: true });
  form.oninput = () => advance({ draft: answers() });
  form.onsubmit = (event) => {
    event.preventDefault();
    advance({ questionnaire: answers(), draft: null });
  };
  element("start").onclick = animate;
  element("positive").onclick = element("negative").onclick = answer;
  element("download").onclick = () => download(session);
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
  onresize = () => {
    element("frame").style.scale = frameScale();
    // Turning the phone upright during a trial starts that trial again.
    if (!element(mustTurn() ? "trial" : "turn").hidden) draw();
  };
  addEventListener("online", send);
  addEventListener("beforeunload", (event) => isComplete() && upload.waiting() && !session.downloaded && event.preventDefault());
  onresize();
  draw();
  send();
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
