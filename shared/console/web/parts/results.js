// Shows what a run returned.

import { h } from "../dom.js";
import { paged } from "./paged.js";
import { value } from "./values.js";

const AT_ONCE = 3;

/** @param {Me} me @param {unknown[]} items */
export function results(me, items) {
  const nothing = h("p", "muted", "It found nothing.");
  return paged(
    () => ({ items, next: null }),
    { node: h("ul", "divided") },
    (item) => h("li", {}, value(me, item)),
    nothing,
    AT_ONCE,
  );
}
