// One action: its form, how it works, who may use it, and its overloads.

import { get, path } from "../api.js";
import { h } from "../dom.js";
import { actionBadges, titleOf } from "../parts/action-list.js";
import { icon } from "../parts/icons.js";
import { launcher } from "../parts/launcher.js";
import { card, heading } from "../parts/layout.js";
import { stepsPicture } from "../parts/steps.js";
import { actionLink } from "../parts/values.js";
import { anyOf, className, counted } from "../words.js";

/** The form that was last shown, so that going back from a plan finds it as it was left. @type {{key: string, form: Child} | undefined} */
let draft;

/** @param {import("../parts/icons.js").Icon} sign @param {...Child} words */
const rule = (sign, ...words) => h("li", {}, icon(sign), h("div", {}, words));

/** @param {Policy} policy @param {boolean} inherited */
function rules({ action, rules, approval, approvers }, inherited) {
  const from = inherited && h("small", {}, " From ", actionLink(action), ".");
  const approver =
    approvers.length > 0 ? `a second person with the role ${anyOf(approvers)}` : "someone who is allowed too";
  return [
    rules.map(({ roles, when }) =>
      rule("person", "For ", h("strong", {}, anyOf(roles)), when ? [", if ", h("code", {}, when)] : ".", from),
    ),
    approval &&
      rule(
        "shield",
        `Needs approval by ${approver}`,
        approval === true ? "." : [", if ", h("code", {}, approval)],
        from,
      ),
  ];
}

/** @param {Brief} other @param {Action} action */
function relative(other, action) {
  const role = other.name === action.overloads ? "The general form, for" : "For";
  return h(
    "li",
    {},
    h("strong", {}, actionLink(other.name)),
    h("p", "muted", `${role} any ${className(other.subject ?? "subject").toLowerCase()}`),
  );
}

/** @param {Visit} visit */
export async function page({ id, me, query }) {
  /** @type {Action} */
  const action = await get(path`v1/actions/${id}`);
  const key = JSON.stringify([action, query.get("subject")]);
  if (draft?.key !== key) draft = { key, form: launcher(me, action, query.get("subject")) };
  const limit = action.subject && rule("flag", `At most ${counted(action.max_targets, "target")} in a plan.`);
  const policy = card(
    "Policy",
    h(
      "ul",
      "rules",
      action.policy.map((own, at) => rules(own, at > 0)),
      limit,
    ),
  );
  const overloads =
    action.family.length > 0 &&
    card(
      "Overloads",
      h("p", "muted", "The one that best fits a target's class runs."),
      h(
        "ul",
        "divided",
        action.family.map((other) => relative(other, action)),
      ),
    );
  const runs = h("a", { class: "button", href: path`#/runs?action=${action.name}` }, icon("pulse"), "See its runs");
  return [
    heading(titleOf(action), {
      above: ["Actions", "#/actions"],
      below: [action.description && h("p", {}, action.description), actionBadges(action)],
      beside: runs,
    }),
    h(
      "div",
      "columns even",
      h("div", "stack", draft.form),
      h("div", "stack", card("How it works", stepsPicture(action)), policy, overloads),
    ),
  ];
}
