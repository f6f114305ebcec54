// Like tasks of one run over many targets, which are ticked and then answered together.

import { path } from "../api.js";
import { fill, fillInPlace, h } from "../dom.js";
import { actionName, counted, localName } from "../words.js";
import { answerForm, sendAnswer } from "./answer-form.js";
import { toast } from "./buttons.js";
import { recount } from "./frame.js";
import { ticked } from "./inputs.js";
import { fold, notice, sentence } from "./layout.js";
import { kindBadge, NO_LONGER, taskDetails, taskTitle } from "./task-card.js";
import { when } from "./values.js";

const AT_ONCE = 4;

/** @param {Task} task */
const nameOf = ({ key, subject }) => String(key ?? (subject ? localName(subject) : "No subject"));

/** Tasks with the same key can take the same answer. @param {Task} task */
export const groupKey = (task) =>
  JSON.stringify([task.run, task.action, task.purpose, task.kind, task.choices, task.allow_multiple, task.fields]);

/** @param {Task[]} tasks @param {Fields} reply @param {(task: Task, done: number) => void} progress */
async function answerAll(tasks, reply, progress) {
  /** @type {unknown[]} */
  const errors = [];
  const waiting = [...tasks];
  let done = 0;
  const work = async () => {
    for (let task = waiting.shift(); task; task = waiting.shift()) {
      await sendAnswer(task, reply, { Prefer: "respond-async" }).then(
        () => progress(task, ++done),
        (error) => errors.push(error),
      );
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return { done, errors };
}

/**
 * Nothing is ticked at first, so a task that has just arrived is never answered unseen.
 * @param {Me} me @param {[Task, ...Task[]]} tasks @param {Set<string>} chosen The ids that are ticked. @param {() => unknown} refresh
 * @returns {Promise<TaskCard>}
 */
export async function taskGroup(me, tasks, chosen, refresh) {
  const [[first], all, tally] = [tasks, h("input", { type: "checkbox" }), h("small", { role: "status" })];
  const rows = tasks.map((task) => ({
    task,
    box: h("input", { type: "checkbox", checked: chosen.has(task.id) }),
    node: h("li"),
  }));
  const open = () => rows.filter(({ box }) => !box.disabled);
  const selected = () => rows.filter(({ box }) => box.checked).map(({ task }) => task);
  function count() {
    for (const { task, box } of rows) chosen[box.checked ? "add" : "delete"](task.id);
    const [{ length }, left] = [selected(), open().length];
    [all.checked, all.indeterminate, all.disabled] = [
      length > 0 && length === left,
      length > 0 && length < left,
      !left,
    ];
    fill(tally, left > 0 ? `${length} of ${left} selected` : "None left");
  }
  /** Leaves a receipt in a row's place, and in the form's after the last. @param {string} id @param {string} [receipt] */
  function close(id, receipt) {
    const row = rows.find(({ task }) => task.id === id);
    if (!row || (row.box.disabled && !receipt)) return;
    [row.box.checked, row.box.disabled] = [false, true];
    fillInPlace(row.node, ticked(nameOf(row.task), row.box), h("span", "muted", receipt ?? NO_LONGER));
    if (open().length === 0) fillInPlace(foot, notice("plain", "None of these waits for you now."));
    count();
  }
  all.addEventListener("change", () => {
    for (const { box } of open()) box.checked = all.checked;
    count();
  });
  const items = rows.map(async ({ task, box, node }) => {
    box.addEventListener("change", count);
    const details = h(
      "div",
      "stack",
      await taskDetails(me, task),
      h("a", { href: path`#/tasks/${task.id}` }, "Answer this one alone"),
    );
    fill(node, ticked(nameOf(task), box), fold(taskTitle(task), details));
    return node;
  });
  /** @param {Fields} reply @param {string} said */
  async function send(reply, said) {
    const wanted = selected();
    if (wanted.length === 0) throw new Error("select the tasks to answer first");
    const { done, errors } = await answerAll(wanted, reply, (task, done) => {
      close(task.id, `You answered “${said}”.`);
      fill(tally, `Answered ${done} of ${wanted.length}`);
    });
    count();
    if (done === 0) throw errors[0];
    const failures = errors.length > 0 && ` ${errors.length} could not be answered. ${sentence(errors[0])}`;
    toast(failures ? "bad" : "good", `You answered “${said}” to ${counted(done, "task")}.`, failures);
    recount();
    await refresh();
  }
  count();
  const own = path`#/tasks?run=${first.run}`;
  const foot = answerForm(me, first, send, true);
  const node = h(
    "article",
    `card task ${first.kind}`,
    h(
      "div",
      "meta",
      kindBadge(first),
      h("span", {}, "From ", first.requested_by, ", ", when(first.opened_at)),
      location.hash !== own && h("a", { href: own }, "Only this run"),
    ),
    h("h2", {}, `${counted(tasks.length, "task")} from one run of “${actionName(first.action)}”`),
    h("ul", "divided picks", h("li", {}, ticked("Select all", all), tally), await Promise.all(items)),
    foot,
  );
  return { node, close };
}
