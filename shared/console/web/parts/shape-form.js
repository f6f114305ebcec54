// The fields of a form, made from a shape's JSON Schema.

import { Refusal } from "../api.js";
import { fill, h, newId } from "../dom.js";
import { capital, fieldName } from "../words.js";
import { focusFirst, labelled, scalar, several, whenEmpty } from "./inputs.js";

/** @param {Me} me @param {Schema} schema @param {string} name @param {boolean} required @returns {Control} */
function control(me, schema, name, required) {
  const { items } = schema;
  if (items) return several(name, (first) => control(me, items, name, required && first));
  return schema.properties ? shapeForm(me, schema, required) : scalar(me, schema, required);
}

/**
 * @param {Me} me
 * @param {Schema} schema
 * @param {boolean} [needed] False for a part that may be left out whole, whose own fields then can't be demanded.
 * @returns {Control & {explain(error: unknown): boolean}}
 */
export function shapeForm(me, schema, needed = true) {
  const fields = Object.entries(schema.properties ?? {}).map(([name, own]) => {
    const required = schema.required?.includes(name) ?? false;
    const { node: input, read } = control(me, own, fieldName(name), needed && required);
    const text = fieldName(name) + (required || (own.items ?? own).default !== undefined ? "" : " (optional)");
    const empty = !(needed && required) && whenEmpty(own);
    const hint = own.description && empty ? [own.description, h("br"), empty] : own.description || empty || null;
    const node = input.matches("input, select")
      ? labelled(text, input, hint)
      : h("fieldset", {}, h("legend", {}, text), input, hint && h("small", {}, hint));
    const error = h("small", { class: "error", id: newId(), role: "alert" });
    node.append(error);
    return { name, node, input, error, read };
  });
  return {
    node: h(
      "div",
      "stack",
      fields.map((field) => field.node),
    ),
    read() {
      const given = fields.map(({ name, read }) => [name, read()]).filter(([, value]) => value !== undefined);
      return given.length > 0 ? Object.fromEntries(given) : undefined;
    },
    /** Puts each violation beside its field. False unless all of them have one. */
    explain(error) {
      const violations = error instanceof Refusal ? error.violations : [];
      let placed = 0;
      for (const { name, node, input, error } of fields.toReversed()) {
        const own = violations.filter(({ path }) => path.replace(/^fields\./, "").split(/[.[]/)[0] === name);
        const said = own.map(({ path, message }) => (path.endsWith(name) ? capital(message) : `${path}: ${message}`));
        fill(error, said.join(". "));
        input.ariaInvalid = own.length > 0 ? "true" : null;
        if (own.length > 0) focusFirst(node);
        placed += own.length;
      }
      return placed > 0 && placed === violations.length;
    },
  };
}
