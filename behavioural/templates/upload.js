// Sending a session's answers to the server or to DataPipe. Sending them twice is harmless, so any doubt is a retry.
const TIMEOUT_MS = 20_000;
const LONGEST_PAUSE_MS = 30_000;
const ANSWERS_AT_ONCE = 50;

async function post(body) {
  const response = await fetch(study.upload.url, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  return [response.status, await response.json()];
}

// Each of these returns how many of the session's answers are now safe, or throws.
const senders = {
  async server(kept) {
    const answers = kept.rows.slice(kept.sent, kept.sent + ANSWERS_AT_ONCE);
    const [, { stored }] = await post({ secret: kept.secret, details: details(kept), answers });
    if (!Number.isInteger(stored)) throw new Error("The server did not store the answers.");
    return stored;
  },
  // DataPipe takes one file for each session, and answers 202 if it has queued it. The name is this session's alone,
  // so a file that exists already is from an attempt whose reply was lost.
  async datapipe(kept) {
    const [status, { error }] = await post({ experimentID: study.upload.experiment, filename: fileName(kept), data: csv(kept) });
    if (![201, 202].includes(status) && error !== "OSF_FILE_EXISTS") throw new Error(error);
    return kept.rows.length;
  },
};

const upload = {
  failures: 0, // in a row
  busy: false,
  timer: null,

  waiting: () => Boolean(study.upload) && session.sent < session.rows.length,

  // Sends what is waiting, one request at a time, and calls `changed` after each attempt.
  async run(changed) {
    if (this.busy || !this.waiting() || (study.upload.kind === "datapipe" && !isComplete())) return;
    clearTimeout(this.timer);
    this.busy = true;
    const { key } = session;
    try {
      const sent = await senders[study.upload.kind](session);
      if (session.key === key) session.sent = sent;
      this.failures = 0;
    } catch {
      this.failures++;
    }
    this.busy = false;
    changed();
    if (!this.failures) return this.run(changed);
    // The pauses are uneven, so that a room full of participants does not come back at once.
    const pause = Math.min(LONGEST_PAUSE_MS, 500 * 2 ** this.failures) * (0.5 + Math.random() / 2);
    this.timer = setTimeout(() => this.run(changed), pause);
  },
};
