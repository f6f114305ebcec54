// A task in plain words: who asks, about what, what would be sent, and how to answer.

import { get, path } from "../api.js";
import { fillInPlace, h } from "../dom.js";
import { counted, fieldName, withActionName } from "../words.js";
import { answerForm, choiceOf, sendAnswer } from "./answer-form.js";
import { toast } from "./buttons.js";
import { callList, changeList, targetTable } from "./calls.js";
import { recount } from "./frame.js";
import { badge, facts, notice, sentence } from "./layout.js";
import { entityLink, inputOf, verbatim, when } from "./values.js";

/** A halted task's label ends by naming its choices, which here are buttons. */
const SPELT_OUT = /\. Answer retry, .*$/;
const TARGETS_AT_ONCE = 5;
export const NO_LONGER = "This no longer waits for you.";
/** A question's payload repeats these, which the card shows in their own places. */
const SHOWN_ELSEWHERE = ["label", "choices", "allowMultiple"];

/** @type {Record<string, [string, Tone]>} */
const KINDS = {
  approval: ["Approval", "warn"],
  escalation: ["An agent asks", "warn"],
  question: ["Question", "busy"],
  attention: ["Needs attention", "bad"],
};
/** @type {Record<string, string>} */
const ADVICE = {
  cancel: "Approving undoes what the run did.",
  doubt: "The system gave no clear answer. Look there before you answer: the subject stays locked until then.",
  halted:
    "A step that can't be undone has happened, so the run can only go forward. Mend the cause and try again, or leave the step as it is.",
  stuck: "An effect still stands. Mend the cause and try again, or accept that it stays.",
};

/** @param {Task} task */
export const kindBadge = (task) => badge(...(KINDS[task.kind] ?? [task.kind, "plain"]));

/** @param {Task} task */
export const taskTitle = (task) => withActionName(task.label, task.action);

/** @param {Me} me @param {Task} task */
export async function taskDetails(me, task) {
  const payload = Object.entries(inputOf(task)).filter(
    ([name]) => !(task.kind === "question" && SHOWN_ELSEWHERE.includes(name)),
  );
  /** @type {[string, Child][]} */
  const given = payload.map(([name, data]) => [fieldName(name), verbatim(data)]);
  const { targets, subject, calls, plan } = task;
  const rest = task.target_count - targets.length;
  const about = subject && !subject.startsWith("urn:ontact:workspace") && entityLink(me, subject, task.key);
  return [
    task.irreversible && task.open && notice("warn", "Once this has run, it can't be undone."),
    facts([["Subject", targets.length === 0 && about], ...given]),
    changeList(me, task.changes),
    targets.length > 0 &&
      (await targetTable(me, task.action, () => ({ items: targets, next: null }), {
        verdicts: false,
        atOnce: TARGETS_AT_ONCE,
      })),
    targets.length > 0 &&
      rest > 0 &&
      plan &&
      h(
        "p",
        {},
        `Your answer covers ${counted(rest, "more target")}. `,
        h("a", { href: path`#/plans/${plan}` }, "See the whole plan"),
      ),
    targets.length === 0 &&
      calls.length > 0 &&
      h("div", {}, h("h3", {}, task.kind === "attention" ? "The call" : "What would be sent"), callList(calls)),
  ];
}

/** @param {Task} task */
function outcome(task) {
  const { answer } = task;
  if (task.open) return notice("plain", sentence(task.why_not), ".");
  if (!answer?.by) return notice("plain", `This task is closed: ${answer?.reason ?? "expired"}.`);
  const said = answer.answer === null ? "declined" : `answered “${choiceOf(task, String(answer.answer))[0]}”`;
  return notice("plain", `${answer.by} ${said} `, when(answer.at), answer.reason ? `: ${answer.reason}` : ".");
}

/** @param {Me} me @param {Task} task @param {(receipt: Child) => unknown} answered @returns {Promise<TaskCard>} */
export async function taskCard(me, task, answered) {
  /** @param {Fields} reply @param {string} said */
  async function send(reply, said) {
    /** @type {Run} */
    const run = await sendAnswer(task, reply);
    const isHere = location.hash.includes(run.id);
    const receipt = () => [
      `You answered “${said}”. `,
      !isHere && h("a", { href: path`#/runs/${run.id}` }, "Watch the run"),
    ];
    fillInPlace(foot, notice("good", receipt()));
    recount();
    await answered(receipt());
  }
  const foot = task.may_answer ? answerForm(me, task, send) : outcome(task);
  const meta = [
    h("span", {}, "From ", task.requested_by, ", ", when(task.opened_at)),
    task.open && task.expires_at && h("span", {}, "Expires ", when(task.expires_at)),
    task.may_see_run && !location.hash.includes(task.run) && h("a", { href: path`#/runs/${task.run}` }, "Open the run"),
  ];
  // A call for attention goes on to quote the system, which is no part of a title.
  const [, title = taskTitle(task), cause] =
    (task.kind === "attention" && /^(.*?)(?::|(?<=\?)) (.*)$/s.exec(taskTitle(task))) || [];
  const about = ADVICE[task.purpose] ?? (task.description !== task.label && task.description);
  const node = h(
    "article",
    `card task ${task.kind}`,
    h("div", "meta", kindBadge(task), meta),
    h("div", {}, h("h2", {}, title), about && h("p", "muted", about)),
    cause && notice("bad", h("span", "text", sentence(cause.replace(SPELT_OUT, ".")))),
    await taskDetails(me, task),
    foot,
  );
  return { node, close: () => foot.matches(".held") || fillInPlace(foot, notice("plain", NO_LONGER)) };
}

/** For a page that draws the card again once it is answered. @param {Me} me @param {Task} task @param {() => unknown} refresh */
export async function loneTaskCard(me, task, refresh) {
  const card = await taskCard(me, task, (receipt) => {
    toast("good", receipt);
    return refresh();
  });
  return card.node;
}

/** A run's open tasks: one in place, and several by way of the inbox. @param {Me} me @param {Run} run @param {() => unknown} refresh */
export async function tasksOfRun(me, { id, tasks }, refresh) {
  const [first] = tasks;
  if (!first) return null;
  recount();
  if (tasks.length === 1) return loneTaskCard(me, await get(path`v1/tasks/${first.id}`), refresh);
  return notice(
    "warn",
    "Several targets wait for a person. ",
    h("a", { href: path`#/tasks?run=${id}` }, "Answer them together"),
  );
}
