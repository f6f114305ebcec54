// Actions in brief, as tiles that lead to their pages.

import { path, withQuery } from "../api.js";
import { h } from "../dom.js";
import { actionName, className, HANDLERS } from "../words.js";
import { badge } from "./layout.js";

/** @param {Brief} action */
export const titleOf = (action) => action.label ?? actionName(action.name);

/** @param {Brief} action */
export function actionBadges({ kind, subject, handler, approval }) {
  return h(
    "div",
    "line",
    kind === "query" ? badge("Only reads", "good") : badge("Makes changes", "busy"),
    approval && badge("Approval", "warn"),
    subject && badge(className(subject)),
    handler && handler in HANDLERS && badge(HANDLERS[handler]),
  );
}

/** @param {Brief} action @param {string} [subject] */
export function actionTile(action, subject) {
  const link = h("a", { href: withQuery(path`#/actions/${action.name}`, { subject }) }, titleOf(action));
  return h("li", "tile", h("strong", {}, link), h("p", "muted", action.description), actionBadges(action));
}
