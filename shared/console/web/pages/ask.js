// Ask & Act: a conversation, in which each message is a run.

import { get, path, post, randomText } from "../api.js";
import { fill, h, slot } from "../dom.js";
import { button, form, submit } from "../parts/buttons.js";
import { icon } from "../parts/icons.js";
import { labelled } from "../parts/inputs.js";
import { empty, heading, notice, sentence, statusBadge } from "../parts/layout.js";
import { tasksOfRun } from "../parts/task-card.js";
import { isObject } from "../parts/values.js";
import { keyFor } from "../token.js";
import { pauseFor, watch } from "../watch.js";

/** As many as the agent is told of. */
const REMEMBERED = 12;

/** @param {Run} run */
function reply(run) {
  const [report] = run.results;
  const said = isObject(report) && h("p", "text", String(report.summary));
  const state = run.status !== "succeeded" && statusBadge(run.status);
  const foot = h("div", "meta", state, h("a", { href: path`#/runs/${run.id}` }, "See what it did"));
  return h("div", "card reply", said, run.error && notice("bad", sentence(run.error.message)), foot);
}

/** @param {Visit} visit @param {string} id */
async function turn({ me, signal }, id) {
  const [asked, task, answered] = [slot(), slot(), slot()];
  /** @type {() => Promise<void>} */
  const refresh = await watch(signal, async () => {
    /** @type {Run} */
    const run = await get(path`v1/runs/${id}`);
    await asked.show(id, () => h("p", "said text", String(run.payload.message)));
    await task.show(run.tasks, () => tasksOfRun(me, run, () => refresh()));
    await answered.show([run.status, run.tasks], () => run.tasks.length === 0 && reply(run));
    return run.ended_at ? undefined : pauseFor(run);
  });
  return { node: h("div", "stack", asked.node, task.node, answered.node), refresh };
}

/** @param {Visit} visit */
export async function page(visit) {
  /** @type {{conversation?: string, runs: string[]}} */
  let kept = JSON.parse(sessionStorage.getItem(keyFor("ask")) ?? '{"runs": []}');
  const turns = await Promise.all(kept.runs.map((id) => turn(visit, id)));
  const [log, hint] = [
    h(
      "div",
      { class: "stack", role: "log", "aria-label": "Conversation" },
      turns.map(({ node }) => node),
    ),
    h("div", "slot"),
  ];
  const message = h("textarea", { rows: 2, required: true, placeholder: "Ask a question, or say what to do" });
  /** @param {typeof kept} now */
  function keep(now) {
    kept = now;
    sessionStorage.setItem(keyFor("ask"), JSON.stringify(kept));
    const advice = "The agent can use only what you may use, and asks before it changes anything.";
    fill(hint, kept.runs.length === 0 && h("div", "card", empty("chat", "What would you like done?", advice)));
  }
  // The same text under the same key can't start a second run, if the first reply was lost.
  let key = randomText();
  message.addEventListener("input", () => {
    key = randomText();
  });
  async function send() {
    /** @type {Run} */
    const run = await post(
      "v1/ask",
      { message: message.value, conversation: kept.conversation },
      { "Idempotency-Key": key },
    );
    composer.reset();
    if (kept.runs.includes(run.id)) return turns.at(-1)?.refresh();
    keep({ conversation: run.conversation, runs: [...kept.runs, run.id].slice(-REMEMBERED) });
    const next = await turn(visit, run.id);
    turns.push(next);
    log.append(next.node);
    composer.scrollIntoView({ block: "nearest" });
  }
  const composer = form(
    labelled("Message", message),
    [submit(["Send", icon("arrow")]), h("small", {}, "Enter sends. Shift and Enter make a new line.")],
    send,
  );
  message.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    composer.requestSubmit();
  });
  const restart = () => {
    keep({ runs: [] });
    fill(log);
    message.focus();
  };
  keep(kept);
  const top = heading("Ask & Act", {
    below: "Use the actions by asking.",
    beside: button([icon("plus"), "New conversation"], restart),
  });
  const unready =
    !visit.me.has_model &&
    notice(
      "warn",
      "This project names no model, so the agent can't answer yet. Its author sets one under ",
      h("code", {}, "[models]"),
      ".",
    );
  return h("div", "stack narrow", top, unready, hint, log, h("div", "card", composer));
}
