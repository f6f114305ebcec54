// Inputs for one value, or for a list of them, as a JSON Schema describes it.

import { Exact, get, parse } from "../api.js";
import { fill, h, newId } from "../dom.js";
import { localName } from "../words.js";
import { button } from "./buttons.js";
import { icon } from "./icons.js";

const SUGGESTED = 10;
/** A request searches only a part of a large class. */
const TRIES = 10;
const TYPING_MS = 200;
/** @type {Record<string, string>} */
const PATTERNS = { integer: "-?(0|[1-9][0-9]*)", number: "-?(0|[1-9][0-9]*)([.][0-9]+)?" };

/** @param {string} text @param {HTMLElement} input @param {Child} [hint] */
export function labelled(text, input, hint) {
  input.id ||= newId();
  const described = hint && h("small", { id: newId() }, hint);
  if (described) input.setAttribute("aria-describedby", described.id);
  return h("div", "field", h("label", { for: input.id }, text), input, described);
}

/** @param {[string, string][]} options Each is a value and its text. @param {Record<string, string | boolean>} [attributes] */
export function select(options, attributes = {}) {
  return h(
    "select",
    attributes,
    options.map(([value, text]) => h("option", { value }, text)),
  );
}

/** @param {string} text @param {HTMLInputElement} input */
export const ticked = (text, input) => h("label", "tick", input, text);

/**
 * Offers what `find` gives for the text so far. The list joins the input's parent when it is first needed.
 * @param {HTMLInputElement} input @param {(text: string) => Promise<[string, string][]>} find
 */
export function suggest(input, find) {
  const list = h("datalist", { id: newId() });
  let timer = 0;
  const look = async () => {
    // Suggestions are a courtesy: without them, the value can still be typed.
    const text = input.value;
    const found = await find(text.trim()).catch(() => []);
    if (text !== input.value) return;
    fill(
      list,
      found.map(([value, label]) => h("option", { value }, label)),
    );
    input.after(list);
    input.setAttribute("list", list.id);
  };
  input.autocomplete = "off";
  input.addEventListener("focus", look, { once: true });
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(look, TYPING_MS);
  });
}

/** A class's entities, each by its `key` field or else by its IRI. @param {string} name @param {string | null} [key] */
export function entitiesOf(name, key) {
  /** @param {string} q @returns {Promise<[string, string][]>} */
  return async (q) => {
    /** @type {Page<EntityRow>} */
    let page = { items: [], next: "" };
    for (let tries = 0; page.items.length === 0 && page.next !== null && tries < TRIES; tries++)
      page = await get("v1/entities", { class: name, q, limit: SUGGESTED, cursor: page.next });
    return page.items.map((row) => [String(key ? row.values[key]?.[0] : row["@id"]), row.label]);
  };
}

/** @param {Schema} schema @param {boolean} required @returns {Control} */
function choice(schema, required) {
  const members = schema.enum ?? [true, false];
  /** @param {unknown} member */
  const text = (member) => {
    if (typeof member === "boolean") return member ? "Yes" : "No";
    return schema.format === "iri" ? localName(String(member)) : String(member);
  };
  // Sending nothing would give the default, so a field that has one can't be unset.
  const node = select(schema.default === undefined ? [["", required ? "Choose…" : "Not set"]] : [], { required });
  node.append(
    ...members.map((member, at) =>
      h("option", { value: at, selected: String(member) === String(schema.default) }, text(member)),
    ),
  );
  return { node, read: () => (node.value === "" ? undefined : members[Number(node.value)]) };
}

/** A default as its input holds it. A moment is in the browser's time zone. @param {Schema} schema */
function defaultText({ default: given = "", format }) {
  const [text, moment] = [String(given), new Date(String(given))];
  if (format === "date") return text.replace(/(Z|[+-]\d\d:\d\d)$/, "");
  if (format !== "date-time" || Number.isNaN(moment.getTime())) return text;
  return new Date(moment.getTime() - moment.getTimezoneOffset() * 6e4).toISOString().replace(/\.\d+Z$/, "");
}

/** What a field that can be emptied then stands for, if not for nothing. @param {Schema} schema @returns {string} */
export function whenEmpty(schema) {
  if (schema.items) return whenEmpty(schema.items);
  if (schema.enum || schema.type === "boolean" || !defaultText(schema)) return "";
  const text = String(schema.default);
  if (schema.format === "date-time")
    return `Left empty, it is ${new Date(text).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" })}.`;
  return `Left empty, it is ${schema.type === "string" ? `“${text}”` : text}.`;
}

/** @param {Me} me @param {Schema} schema @param {boolean} required @returns {Control} */
export function scalar(me, schema, required) {
  if (schema.enum || schema.type === "boolean") return choice(schema, required);
  const pattern = PATTERNS[schema.type ?? ""];
  const type = { date: "date", "date-time": "datetime-local" }[schema.format ?? ""] ?? "text";
  const node = h("input", {
    type,
    required,
    pattern,
    step: type === "datetime-local" && schema.default !== undefined && "any",
    title: pattern && (schema.type === "integer" ? "A whole number" : "A number, such as 12.50"),
  });
  node.value = defaultText(schema);
  const prefilled = node.value;
  if (schema["x-class"] && me.may.read_graph) suggest(node, entitiesOf(schema["x-class"]));
  const read = () => {
    if (node.value.trim() === "") return undefined;
    // A date's input keeps no time zone.
    if (type !== "text" && node.value === prefilled) return schema.default;
    if (pattern) return new Exact(node.value);
    if (schema.type === "object") return parse(node.value);
    return type === "datetime-local" ? new Date(node.value).toISOString() : node.value;
  };
  return { node, read };
}

/** Any number of something. Lines pasted into one of its text inputs each get their own. @param {string} name @param {(first: boolean) => Control} make @returns {Control} */
export function several(name, make) {
  /** @type {Set<Control>} */
  const members = new Set();
  const rows = h("div", "rows");
  const more = button([icon("plus"), "Add another"], () => focusFirst(add()), "quiet");
  function add() {
    const [first, member] = [members.size === 0, make(members.size === 0)];
    const remove = () => {
      members.delete(member);
      row.remove();
      more.focus();
    };
    const row = h(
      "div",
      "row",
      member.node,
      !first && button(icon("cross"), remove, "quiet", `Remove this ${name.toLowerCase()}`),
    );
    if (member.node.matches("input, select")) member.node.ariaLabel = name;
    members.add(member);
    rows.append(row);
    return row;
  }
  rows.addEventListener("paste", (event) => {
    const lines = (event.clipboardData?.getData("text") ?? "").split(/[\r\n]+/).filter((line) => line.trim());
    const input = event.target;
    if (lines.length < 2 || !(input instanceof HTMLInputElement) || input.parentElement?.parentElement !== rows) return;
    event.preventDefault();
    for (const [at, line] of lines.entries()) {
      const next = at === 0 ? input : add().querySelector("input");
      if (next) next.value = line.trim();
    }
  });
  add();
  const read = () => {
    const values = [...members].map((member) => member.read()).filter((value) => value !== undefined);
    return values.length > 0 ? values : undefined;
  };
  return { node: h("div", "several", rows, more), read };
}

/** @param {Element} within */
export function focusFirst(within) {
  const first = within.querySelector("input, select, textarea");
  if (first instanceof HTMLElement) first.focus();
}
