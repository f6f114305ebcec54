// Keeps a page up to date by asking again, which works the same on both hosts.

const AFTER_A_FAILURE_MS = 3000;

/** @type {Set<unknown>} */
const failing = new Set();

/**
 * Calls `look` now, and again after the milliseconds that it returns, until it returns none. Looks never overlap.
 * Only the first one's failure is thrown. Later, the page says that it is out of date until a look succeeds.
 * @param {AbortSignal} signal
 * @param {() => Promise<number | undefined>} look
 * @returns {Promise<() => Promise<void>>} Looks again at once.
 */
export async function watch(signal, look) {
  let [timer, latest] = [0, Promise.resolve()];
  /** @param {boolean} failed */
  function report(failed) {
    failing[failed && !signal.aborted ? "add" : "delete"](look);
    document.body.classList.toggle("offline", failing.size > 0);
  }
  /** @param {number | undefined} pause */
  function later(pause) {
    clearTimeout(timer);
    if (pause && !signal.aborted) timer = setTimeout(() => (document.hidden ? later(pause) : again()), pause);
  }
  function again() {
    latest = latest.then(async () => {
      if (signal.aborted) return;
      try {
        later(await look());
        report(false);
      } catch {
        later(AFTER_A_FAILURE_MS);
        report(true);
      }
    });
    return latest;
  }
  signal.addEventListener("abort", () => report(false));
  later(await look());
  return again;
}

/** How long to leave a run before the next look. @param {Run} run */
export function pauseFor(run) {
  if (["pending", "running", "compensating"].includes(run.status)) {
    // One that has gone on for minutes may be waiting hours for an event.
    return Date.now() - Date.parse(run.started_at) < 120000 ? 700 : 2500;
  }
  return run.ended_at ? 15000 : 2500;
}
