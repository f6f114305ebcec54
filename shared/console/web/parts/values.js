// Shows data, whatever its shape, and links to what it names.

import { Exact, path } from "../api.js";
import { h } from "../dom.js";
import { actionName, fieldName, localName, relative } from "../words.js";
import { icon } from "./icons.js";
import { facts } from "./layout.js";

const SHOWN = 50;
const AGE_EVERY_MS = 30000;

/** A short word stays whole in a table's cell, and a long one may break. @param {string} text */
const fit = (text) => (text.length > 24 ? "long" : "short");

/** Only those who may read the graph get a link. @param {Me} me @param {string} iri @param {unknown} [label] */
export function entityLink(me, iri, label) {
  const text = String(label ?? localName(iri));
  return me.may.read_graph
    ? h("a", { href: path`#/entities/${iri}`, title: iri, class: fit(text) }, text)
    : h("span", { title: iri, class: fit(text) }, text);
}

/** @param {Me} me @param {Target} target */
export const targetLink = (me, { subject, key }) =>
  subject ? entityLink(me, subject, key) : String(key ?? "No subject");

/** @param {string} name */
export const actionLink = (name) => h("a", { href: path`#/actions/${name}` }, actionName(name));

/** @param {string} time */
export function when(time) {
  return h("time", { datetime: time, class: "age", title: new Date(time).toLocaleString() }, relative(time));
}

setInterval(() => {
  for (const age of document.querySelectorAll("time.age"))
    age.textContent = relative(age.getAttribute("datetime") ?? "");
}, AGE_EVERY_MS);

/** @param {unknown} value @returns {value is Fields} */
export const isObject = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Exact);

/** @param {Me} me @param {unknown} data @returns {Child} */
export function value(me, data) {
  if (data === null || data === undefined || data === "" || (Array.isArray(data) && data.length === 0)) {
    return h("span", "muted", "none");
  }
  if (typeof data === "boolean") return data ? "Yes" : "No";
  if (Array.isArray(data)) {
    const items = data.slice(0, SHOWN).map((item) => h("li", {}, value(me, item)));
    return h("ul", "values", items, data.length > SHOWN && h("li", "muted", `and ${data.length - SHOWN} more`));
  }
  if (!isObject(data)) return h("span", `text ${fit(String(data))}`, String(data));
  const id = data["@id"];
  if (typeof id === "string" && !("@type" in data)) return entityLink(me, id, data.label);
  const own = Object.entries(data).filter(([name]) => !name.startsWith("@"));
  /** @type {[string, Child][]} */
  const pairs = own.map(([name, member]) => [fieldName(name), value(me, member)]);
  const named = typeof id === "string" && !id.startsWith("urn:ontact:node:");
  return facts(named ? [["Entity", entityLink(me, id)], ...pairs] : pairs);
}

/** @param {Child} before @param {Child} after */
export function change(before, after) {
  return h(
    "div",
    "change",
    h("div", "before", before),
    icon("arrow"),
    h("span", "unseen", " becomes "),
    h("div", "after", after),
  );
}
