// Shows what a plan or a task would send, and to which targets.

import { h } from "../dom.js";
import { capital, counted, fieldName, withActionName } from "../words.js";
import { badge, fold, table } from "./layout.js";
import { paged } from "./paged.js";
import { change, targetLink, value, verbatim } from "./values.js";

/** @type {Record<string, string>} */
const VERBS = {
  GET: "Read from",
  HEAD: "Read from",
  POST: "Send to",
  PUT: "Update in",
  PATCH: "Update in",
  DELETE: "Delete from",
};

/** @param {Route} route */
export const routeText = ({ method, path }) =>
  h(
    "code",
    {},
    `${method} ${path}`.split(/(?<=\S)(?=[/?&])/).map((part) => [part, h("wbr")]),
  );

/** @param {{pivot?: boolean, optional?: boolean}} step */
export function stepBadges({ pivot, optional }) {
  return [pivot && badge("Can't be undone", "bad"), optional && badge("May fail")];
}

/** @param {Call[]} calls */
export function callList(calls) {
  /** @param {Call} call */
  const item = (call) =>
    h(
      "li",
      {},
      h(
        "div",
        "line",
        h("strong", {}, `${VERBS[call.method ?? ""] ?? "Call"} ${call.system}`),
        routeText(call),
        stepBadges(call),
      ),
      call.when && h("div", "muted", "Only if ", h("code", {}, call.when)),
      call.body !== null && call.body !== undefined && verbatim(call.body),
      call.headers && fold("Headers", verbatim(call.headers)),
    );
  return h("ol", "calls", calls.map(item));
}

/** @param {Me} me @param {PlanTarget["changes"]} changes */
export function changeList(me, changes = []) {
  return changes.map(({ property, before, after }) => {
    const coming = after === null ? h("em", {}, "as the system answers") : value(me, after);
    const stays = after !== null && JSON.stringify(before) === JSON.stringify(after);
    // Only those who may read the graph are told the value before.
    const shown =
      stays || before === undefined
        ? h("div", "change", stays ? "stays " : "becomes ", h("div", stays ? "before" : "after", coming))
        : change(value(me, before), coming);
    return h("div", "line", h("span", "muted", fieldName(property)), shown);
  });
}

/** @param {Me} me @param {PlanTarget} target */
function effects(me, { calls, changes }) {
  const changed = changeList(me, changes);
  if (calls.length === 0) return changed.length > 0 && changed;
  const systems = [...new Set(calls.map((call) => call.system))].join(", ");
  const sent = fold([
    `${counted(calls.length, "call")} to ${systems} `,
    calls.some((call) => call.pivot) && badge("Can't be undone", "bad"),
  ]);
  sent.addEventListener("toggle", () => sent.append(callList(calls)), { once: true });
  return [changed, sent];
}

/** Conditions come between backticks. @param {string | null} reason @param {string} action */
export function reasonText(reason, action) {
  const parts = capital(withActionName(reason ?? "", action)).split("`");
  return (
    reason &&
    h(
      "span",
      "reason",
      parts.map((part, at) => (at % 2 ? h("code", {}, part) : part)),
    )
  );
}

/**
 * @param {Me} me
 * @param {string} action
 * @param {(cursor: string | undefined) => Page<PlanTarget> | Promise<Page<PlanTarget>>} load
 * @param {{verdicts?: boolean, nothing?: Child, atOnce?: number}} [options]
 */
export function targetTable(me, action, load, { verdicts = true, nothing, atOnce } = {}) {
  const list = table(verdicts ? ["Target", "Verdict", "Reason", "What changes"] : ["Target", "What changes"]);
  /** @param {PlanTarget} target */
  const row = (target) => {
    const verdict = [
      target.allowed ? badge("Allowed", "good") : badge("Denied", "bad"),
      reasonText(target.reason, action),
    ];
    return list.row([h("strong", "key", targetLink(me, target)), ...(verdicts ? verdict : []), effects(me, target)]);
  };
  return paged(load, list, row, nothing, atOnce);
}
