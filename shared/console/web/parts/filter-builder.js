// Builds a plan's filter from the fields of the target's class.

import { fill, h } from "../dom.js";
import { fieldName } from "../words.js";
import { button } from "./buttons.js";
import { icon } from "./icons.js";
import { focusFirst, scalar, select, several } from "./inputs.js";

/** @param {Schema} schema @returns {[string, string][]} */
function tests(schema) {
  /** @type {[string, string][]} */
  let own = [];
  if (schema.format?.startsWith("date"))
    own = [
      [">", "is after"],
      [">=", "is on or after"],
      ["<", "is before"],
      ["<=", "is on or before"],
    ];
  else if (schema.type === "integer" || schema.type === "number")
    own = [
      [">", "is more than"],
      [">=", "is at least"],
      ["<", "is less than"],
      ["<=", "is at most"],
    ];
  else if (schema.type !== "boolean" && !schema.enum)
    own = [
      ["contains", "contains"],
      ["starts_with", "starts with"],
    ];
  return [
    ["=", "is"],
    ["!=", "is not"],
    ...own,
    ["in", "is one of"],
    ["not_null", "has a value"],
    ["is_null", "has no value"],
  ];
}

/** @param {Me} me @param {Record<string, Schema>} fields @returns {Control} */
function condition(me, fields) {
  const property = select(
    Object.keys(fields).map((name) => [name, fieldName(name)]),
    { "aria-label": "Property" },
  );
  const [op, place] = [select([], { "aria-label": "Test" }), h("div")];
  /** @type {Control | undefined} */
  let operand;
  let shape = "";
  function fitOperand() {
    const schema = { ...fields[property.value], default: undefined };
    const wanted = op.value.endsWith("null") ? "none" : `${property.value} ${op.value === "in"}`;
    if (wanted === shape) return;
    shape = wanted;
    operand = op.value === "in" ? several("Value", (first) => scalar(me, schema, first)) : scalar(me, schema, true);
    if (wanted === "none") operand = undefined;
    if (operand?.node.matches("input, select")) operand.node.ariaLabel = "Value";
    if (operand?.node instanceof HTMLInputElement) operand.node.placeholder = "Value";
    fill(place, operand?.node);
  }
  function fitTests() {
    fill(
      op,
      tests(fields[property.value] ?? {}).map(([value, text]) => h("option", { value }, text)),
    );
    fitOperand();
  }
  property.addEventListener("change", fitTests);
  op.addEventListener("change", fitOperand);
  fitTests();
  return {
    node: h("div", { class: "condition", role: "group", "aria-label": "Condition" }, property, op, place),
    read: () => ({ property: property.value, op: op.value, value: operand?.read() }),
  };
}

/** @param {Me} me @param {Record<string, Schema>} fields @param {string} noun @returns {Control} */
export function filterBuilder(me, fields, noun) {
  /** @type {Set<Control>} */
  const conditions = new Set();
  const [rows, reach] = [h("div", "rows"), h("small")];
  const describe = () =>
    fill(
      reach,
      conditions.size > 0
        ? `Every ${noun} for which all of these hold:`
        : `Every ${noun}, since there is no condition.`,
    );
  function add() {
    const own = condition(me, fields);
    const remove = () => {
      conditions.delete(own);
      row.remove();
      describe();
      more.focus();
    };
    const row = h("div", "row", own.node, button(icon("cross"), remove, "quiet", "Remove this condition"));
    conditions.add(own);
    rows.append(row);
    describe();
    return row;
  }
  const more = button([icon("plus"), "Add a condition"], () => focusFirst(add()), "quiet");
  add();
  return { node: h("div", "several", reach, rows, more), read: () => [...conditions].map((own) => own.read()) };
}
