// One entity: its values, where each came from, and what can be done to it.

import { get, path } from "../api.js";
import { h } from "../dom.js";
import { actionTile, titleOf } from "../parts/action-list.js";
import { reasonText } from "../parts/calls.js";
import { icon } from "../parts/icons.js";
import { badge, card, columns, fold, heading, table } from "../parts/layout.js";
import { change, value, when } from "../parts/values.js";
import { actionName, className, counted, fieldName } from "../words.js";

/** @param {Change} made */
function origin({ action, run, undo, by, agent, reason, approved_by, decided_by, at }) {
  const what = action
    ? `${undo ? "Undo of " : ""}${undo ? actionName(action).toLowerCase() : actionName(action)}`
    : "Loaded";
  const people = [
    by && ` by ${by}${agent ? `'s agent ${agent}` : ""}`,
    approved_by.length > 0 && `, approved by ${approved_by.join(" and ")}`,
    decided_by.length > 0 && `, decided by ${decided_by.join(" and ")}`,
  ];
  return h(
    "p",
    {},
    run ? h("a", { href: path`#/runs/${run}` }, what) : what,
    h("span", "muted", people, ", ", when(at), reason && `: ${reason}`),
  );
}

/** @param {Me} me @param {Change[]} history */
function source(me, history) {
  const [latest] = history;
  if (!latest) return h("span", "muted", "As first loaded");
  const items = history.map((made) => h("li", {}, change(value(me, made.before), value(me, made.after)), origin(made)));
  return [
    origin(latest),
    fold(
      history.length === 1 ? "The change" : `The last ${counted(history.length, "change")}`,
      h("ol", "divided", items),
    ),
  ];
}

/** @param {GraphEntity} entity */
function actions(entity) {
  const tiles = entity.actions.map(({ action, allowed, reason }) => {
    if (allowed !== false) return actionTile(action, entity["@id"]);
    return h(
      "li",
      "tile closed",
      h("div", "spread", h("strong", {}, titleOf(action)), badge("Denied", "bad")),
      reasonText(reason, action.name),
    );
  });
  const more =
    entity.more_actions && h("a", { href: path`#/actions?class=${entity.classes[0] ?? ""}` }, "See all its actions");
  return card(
    "Actions",
    tiles.length > 0 ? h("ul", "tiles", tiles) : h("p", "muted", "None that you may use applies to it."),
    more,
  );
}

/** @param {Visit} visit */
export async function page({ id, me }) {
  /** @type {GraphEntity} */
  const entity = await get("v1/entity", { subject: id });
  const list = table(["Property", "Value", "Where it came from"]);
  for (const { name, values, count, history } of entity.properties) {
    const unlisted = count > values.length && h("small", {}, `${counted(count, "value")} in all`);
    list.body.append(list.row([h("strong", {}, fieldName(name)), [value(me, values), unlisted], source(me, history)]));
  }
  const below = h(
    "div",
    "line",
    entity.classes.map((name) => badge(className(name))),
    h("code", {}, entity["@id"]),
  );
  const runs = h("a", { class: "button", href: path`#/runs?subject=${entity["@id"]}` }, icon("pulse"), "See its runs");
  return [
    heading(entity.label, {
      above: ["Entities", path`#/entities?class=${entity.classes[0] ?? ""}`],
      below,
      beside: runs,
    }),
    columns(card("Values", list.node), actions(entity)),
  ];
}
