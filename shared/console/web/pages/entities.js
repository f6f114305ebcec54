// The graph's entities, a class at a time.

import { get } from "../api.js";
import { h } from "../dom.js";
import { labelled, select } from "../parts/inputs.js";
import { empty, heading, table } from "../parts/layout.js";
import { filtered, paged, SCREENFUL } from "../parts/paged.js";
import { entityLink, value } from "../parts/values.js";
import { className, fieldName } from "../words.js";

const COLUMNS = 5;

/** Those with a key and a description come first: the others are mostly results and subclasses. */
async function allClasses() {
  /** @type {EntityClass[]} */
  const classes = [];
  /** @type {string | null} */
  let cursor = null;
  do {
    /** @type {Page<EntityClass>} */
    const { items, next } = await get("v1/classes", { cursor });
    classes.push(...items);
    cursor = next;
  } while (cursor);
  /** @param {EntityClass} one */
  const rank = (one) => (one.key.length > 0 ? 2 : 0) + (one.description ? 1 : 0);
  return classes.sort((a, b) => rank(b) - rank(a));
}

/** @param {Visit} visit */
export async function page(visit) {
  const [classes, top] = [await allClasses(), heading("Entities", { below: "What the graph knows now." })];
  if (classes.length === 0) return [top, h("div", "card", empty("box", "The project declares no classes"))];
  const controls = [
    labelled(
      "Class",
      select(
        classes.map(({ name }) => [name, className(name)]),
        { name: "class" },
      ),
    ),
    labelled("Search", h("input", { type: "search", name: "q", placeholder: "Any value" })),
  ];
  const list = await filtered(visit, controls, async (values) => {
    const own = classes.find(({ name }) => name === values.class);
    if (!own) return h("div", "card", empty("box", "Choose a class"));
    // The first column shows this one already.
    const label = own.fields.find((name) => name === "name" || name === "label") ?? own.key[0];
    const fields = own.fields.filter((name) => name !== label).slice(0, COLUMNS);
    const rows = table([className(own.name), ...fields.map(fieldName)]);
    /** @param {EntityRow} entity */
    const row = (entity) =>
      rows.row([
        h("strong", "key", entityLink(visit.me, entity["@id"], entity.label)),
        ...fields.map((name) => value(visit.me, entity.values[name])),
      ]);
    const nothing = values.q ? empty("search", "No entity matches") : empty("box", "There are none yet");
    const found = await paged(
      (cursor) => get("v1/entities", { ...values, cursor, limit: SCREENFUL }),
      rows,
      row,
      nothing,
      SCREENFUL,
      Boolean(values.q),
    );
    return h("div", "card", own.description && h("p", "muted", own.description), found);
  });
  return [top, list];
}
