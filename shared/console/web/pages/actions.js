// The catalog of the actions that this person may use.

import { get } from "../api.js";
import { h } from "../dom.js";
import { actionTile } from "../parts/action-list.js";
import { labelled } from "../parts/inputs.js";
import { empty, heading } from "../parts/layout.js";
import { filtered, paged } from "../parts/paged.js";
import { className } from "../words.js";

/** It fills rows of two, three or four. */
const TILES = 24;

/** @param {Visit} visit */
export async function page(visit) {
  const kind = visit.query.get("class");
  const search = labelled(
    "Search",
    h("input", { type: "search", name: "q", placeholder: "A name, a description or a class" }),
  );
  const list = await filtered(visit, [search, h("input", { type: "hidden", name: "class" })], (values) => {
    const nothing = values.q
      ? empty("search", "No action matches", "Try fewer words.")
      : empty("bolt", "No actions for you", "None of your roles may use one.");
    /** @param {string | undefined} cursor @returns {Promise<Page<Brief>>} */
    const load = (cursor) => get("v1/actions", { ...values, brief: true, built_in: false, limit: TILES, cursor });
    return paged(load, { node: h("ul", "tiles") }, (action) => actionTile(action), h("div", "card", nothing), TILES);
  });
  const top = kind
    ? heading(`Actions on ${className(kind).toLowerCase()}`, { above: ["Actions", "#/actions"] })
    : heading("Actions", { below: "What your roles let you do." });
  return [top, list];
}
