// Shows data, whatever its shape, and links to what it names.

import { Exact, path } from "../api.js";
import { h } from "../dom.js";
import { ASK_AND_ACT, actionName, fieldName, localName, relative } from "../words.js";
import { button } from "./buttons.js";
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

/** @param {unknown[]} items @param {(item: unknown) => Child} draw */
function list(items, draw) {
  /** @param {unknown} item */
  const row = (item) => h("li", {}, draw(item));
  const showRest = () => {
    const rows = items.slice(SHOWN).map(row);
    rest.replaceWith(...rows);
    rows[0]?.setAttribute("tabindex", "-1");
    rows[0]?.focus({ preventScroll: true });
  };
  const rest = h(
    "li",
    {},
    items.length > SHOWN && button(`Show ${(items.length - SHOWN).toLocaleString()} more`, showRest),
  );
  return h("ul", "values", items.slice(0, SHOWN).map(row), items.length > SHOWN && rest);
}

/** @param {unknown} data @param {(member: unknown) => Child} draw For what it holds. @returns {Child} */
function plain(data, draw) {
  const members = Array.isArray(data) ? data : isObject(data) && Object.keys(data);
  if (data === null || data === undefined || data === "" || (members && members.length === 0)) {
    return h("span", "muted", "none");
  }
  if (typeof data === "boolean") return data ? "Yes" : "No";
  if (Array.isArray(data)) return list(data, draw);
  if (!isObject(data)) return h("span", `text ${fit(String(data))}`, String(data));
  return facts(
    Object.entries(data).map(([name, member]) => [name.startsWith("@") ? name : fieldName(name), draw(member)]),
  );
}

/** What is given or sent, of which no key is left out or taken for a link. @param {unknown} data @returns {Child} */
export const verbatim = (data) => plain(data, verbatim);

/** What the graph holds or a run returned. @param {Me} me @param {unknown} data @returns {Child} */
export function value(me, data) {
  /** @param {unknown} member */
  const draw = (member) => value(me, member);
  if (!isObject(data)) return plain(data, draw);
  const { "@id": id, "@type": _, ...own } = data;
  if (typeof id !== "string" || id.startsWith("urn:ontact:node:")) return plain(own, draw);
  if (Object.keys(own).every((name) => name === "label")) return entityLink(me, id, own.label);
  return facts([
    ["Entity", entityLink(me, id)],
    ...Object.entries(own).map(([name, member]) => /** @type {[string, Child]} */ ([fieldName(name), draw(member)])),
  ]);
}

/** Ask & Act's payload also holds what its agent is told of earlier messages, which nobody typed. @param {Run | Task} of */
export function inputOf({ action, payload }) {
  const { earlier: _, ...typed } = payload;
  return action === ASK_AND_ACT ? typed : payload;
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
