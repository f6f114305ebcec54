// One run, live: its progress, its open task, its timeline, and the way to cancel it.

import { get, path, post } from "../api.js";
import { h, slot } from "../dom.js";
import { button, confirm } from "../parts/buttons.js";
import { reasonText } from "../parts/calls.js";
import { icon } from "../parts/icons.js";
import { labelled } from "../parts/inputs.js";
import { card, columns, facts, heading, notice, statusBadge } from "../parts/layout.js";
import { paged, startingWith } from "../parts/paged.js";
import { results } from "../parts/results.js";
import { tasksOfRun } from "../parts/task-card.js";
import { timeline } from "../parts/timeline.js";
import { actionLink, inputOf, targetLink, verbatim, when } from "../parts/values.js";
import { pauseFor, watch } from "../watch.js";
import { actionName, between, capital, STATUSES, targetCount } from "../words.js";

/** @param {Run} run */
function progress({ counts }) {
  const present = Object.entries(STATUSES).filter(([status]) => counts[status]);
  const parts = present.map(([status, [, tone]]) => {
    const part = h("span", `${tone} ${status}`);
    part.style.flexGrow = String(counts[status]);
    return part;
  });
  const legend = present.map(([status, [text, tone]]) =>
    h("li", {}, h("i", `dot ${tone}`), h("strong", {}, counts[status]?.toLocaleString()), ` ${text.toLowerCase()}`),
  );
  return h("div", {}, h("div", "progress", parts), h("ul", "legend", legend));
}

/** @param {Me} me @param {Run} run */
function targets(me, run) {
  /** @param {RunTarget} target */
  const item = (target) =>
    h(
      "li",
      {},
      h("div", "spread", h("strong", "key", targetLink(me, target)), statusBadge(target.status)),
      reasonText(target.reason, run.action),
    );
  /** @param {string | undefined} cursor @returns {Promise<Page<RunTarget>>} */
  const load = (cursor) => get(path`v1/runs/${run.id}/targets`, { cursor });
  return paged(
    startingWith(run.targets, targetCount(run), load),
    { node: h("ul", "divided") },
    item,
    h("p", "muted", "The plan allowed none."),
    10,
  );
}

/** @param {Me} me @param {Run} run */
function details(me, run) {
  const payload = inputOf(run);
  const [only] = run.plan ? [] : run.targets;
  const about = facts([
    ["Action", actionLink(run.action)],
    ["Target", only?.key !== null && only && targetLink(me, only)],
    ["By", run.requested_by],
    ["Started", when(run.started_at)],
    ["Took", run.ended_at && between(run.started_at, run.ended_at)],
    ["Plan", run.plan && h("a", { href: path`#/plans/${run.plan}` }, "See the plan")],
    ["Id", h("code", {}, run.id)],
  ]);
  return [card("Details", about), Object.keys(payload).length > 0 && card("Input", verbatim(payload))];
}

/** @param {Run} run */
function trouble({ error, healed, action, plan, targets, tasks }) {
  const aside = !plan && !error && tasks.length === 0 && targets[0]?.reason;
  return [
    aside && notice("plain", reasonText(aside, action)),
    error && notice("bad", reasonText(error.message, action), error.diagnosis && h("p", {}, capital(error.diagnosis))),
    healed && notice("warn", "A response didn't fit its mapping, and was read another way. Tell the action's author."),
  ];
}

/** @param {Run} run @param {() => Promise<void>} refresh */
function cancelButton(run, refresh) {
  const [verb, reason] = [run.ended_at ? "Undo" : "Cancel", h("input")];
  const content = [
    h("p", "muted", "What it has done is undone, last step first. That may need someone's approval."),
    labelled("Reason", reason, "The systems may be told this."),
  ];
  const cancel = async () => {
    await post(path`v1/runs/${run.id}/cancel`, { reason: reason.value });
    await refresh();
  };
  return button(
    [icon("undo"), `${verb} run`],
    () => confirm(`${verb} this run?`, content, `Yes, ${verb.toLowerCase()} it`, cancel),
    "danger",
  );
}

/** @param {Visit} visit */
export async function page({ id, me, signal }) {
  const [status, cancel, top, task, story, members, about, returned] = [
    slot(),
    slot(),
    slot(),
    slot(),
    slot(),
    slot(),
    slot(),
    slot(),
  ];
  status.node.role = "status";
  const opened = new Map();
  let name = "";
  /** @type {() => Promise<void>} */
  const refresh = await watch(signal, async () => {
    /** @type {Run} */
    const run = await get(path`v1/runs/${id}`);
    const mayCancel = run.cancellable && (me.may.operate || run.requested_by === me.sub);
    const isMoving = run.status === "running" || run.status === "compensating";
    // A step can come and go with no change to the run itself.
    const events = isMoving && (await get(path`v1/runs/${id}/events`)).items.length;
    name = actionName(run.action);
    await Promise.all([
      status.show(run.status, () => statusBadge(run.status)),
      cancel.show([mayCancel, run.ended_at], () => mayCancel && cancelButton(run, () => refresh())),
      top.show([run.error, run.healed, run.counts, run.targets[0]?.reason], () => [
        run.plan && progress(run),
        trouble(run),
      ]),
      task.show(run.tasks, () => tasksOfRun(me, run, () => refresh())),
      story.show([run, events], async () => card("Timeline", await timeline(run, opened))),
      members.show([run.counts, run.targets], async () => run.plan && card("Targets", await targets(me, run))),
      about.show(run.ended_at, () => details(me, run)),
      returned.show(run.results, async () => run.results.length > 0 && card("Results", await results(me, run.results))),
    ]);
    return pauseFor(run);
  });
  return [
    heading(name, { above: ["Runs", "#/runs"], below: status.node, beside: cancel.node }),
    top.node,
    columns([task.node, story.node, returned.node], [members.node, about.node]),
  ];
}
