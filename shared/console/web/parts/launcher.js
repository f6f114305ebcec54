// An action's form: its targets and its payload. A Mutation always goes through a plan.

import { path, post } from "../api.js";
import { fill, h, newId } from "../dom.js";
import { className, fieldName } from "../words.js";
import { form, submit } from "./buttons.js";
import { filterBuilder } from "./filter-builder.js";
import { icon } from "./icons.js";
import { entitiesOf, several, suggest, ticked } from "./inputs.js";
import { card } from "./layout.js";
import { results } from "./results.js";
import { shapeForm } from "./shape-form.js";
import { entityLink } from "./values.js";

/** @param {Me} me @param {string} subject @param {string | null} key */
function byName(me, subject, key) {
  const name = key ? fieldName(key) : "IRI";
  return several(name, (first) => {
    const node = h("input", { required: first, placeholder: name });
    if (me.may.read_graph) suggest(node, entitiesOf(subject, key));
    return { node, read: () => node.value.trim() || undefined };
  });
}

/** @param {Me} me @param {Action} action @param {string | null} given @returns {{node: Child, read(): Record<string, unknown>}} */
function targets(me, { subject, subject_required, key, target_fields }, given) {
  if (!subject || subject === "rars-ws:Workspace") return { node: null, read: () => ({}) };
  const noun = className(subject).toLowerCase();
  /** Each is its text, its key in the request and its control. @type {[string, string, Control][]} */
  const ways = [];
  if (given)
    ways.push([`This ${noun}`, "subjects", { node: h("p", "key", entityLink(me, given)), read: () => [given] }]);
  ways.push([
    key ? `By ${fieldName(key).toLowerCase()}` : "By IRI",
    key ? "keys" : "subjects",
    byName(me, subject, key),
  ]);
  if (target_fields && Object.keys(target_fields).length > 0)
    ways.push(["By filter", "filter", filterBuilder(me, target_fields, noun)]);
  if (!subject_required) ways.push(["None", "subjects", { node: h("div"), read: () => undefined }]);

  const [place, name] = [h("div"), newId()];
  let read = () => ({});
  const options = ways.map(([text, selector, control], at) => {
    const radio = h("input", { type: "radio", name, checked: at === 0 });
    const choose = () => {
      read = () => ({ [selector]: control.read() });
      fill(place, control.node);
    };
    radio.addEventListener("change", choose);
    if (at === 0) choose();
    return ticked(text, radio);
  });
  return {
    node: h("fieldset", {}, h("legend", {}, "Targets"), h("div", "segments", options), place),
    read: () => read(),
  };
}

/** @param {Me} me @param {Action} action @param {string | null} subject */
export function launcher(me, action, subject) {
  const [chosen, payload, outcome] = [
    targets(me, action, subject),
    shapeForm(me, action.payload_schema),
    h("div", { class: "slot", "aria-live": "polite" }),
  ];
  const isQuery = action.kind === "query";
  async function start() {
    fill(outcome);
    const [selector, given] = [chosen.read(), payload.read()];
    const named = /** @type {unknown[]} */ (selector.keys ?? selector.subjects ?? []);
    if (!isQuery || selector.filter || named.length > 1) {
      /** @type {Plan} */
      const plan = await post(path`v1/actions/${action.name}/plan`, { ...selector, payload: given });
      location.hash = path`#/plans/${plan.id}`;
      return;
    }
    const request = { [selector.keys ? "key" : "subject"]: named[0], payload: given };
    /** @type {Run} */
    const run = await post(path`v1/actions/${action.name}/invoke`, request, { Prefer: "wait=25" });
    if (run.status === "succeeded")
      fill(outcome, card(run.cached ? "Result, from the cache" : "Result", await results(me, run.results)));
    else location.hash = path`#/runs/${run.id}`;
  }
  const buttons = [
    submit([isQuery ? "Run" : "Preview", icon("arrow")]),
    !isQuery && h("small", {}, "Nothing happens until you run the plan."),
  ];
  return [
    card(isQuery ? "Look up" : "Make a plan", form([chosen.node, payload.node], buttons, start, payload.explain)),
    outcome,
  ];
}
