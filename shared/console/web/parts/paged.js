// Shows a list of any length a screenful at a time, so that no page is slower for there being more.

import { withQuery } from "../api.js";
import { fill, h } from "../dom.js";
import { button } from "./buttons.js";
import { notice, sentence } from "./layout.js";

export const SCREENFUL = 20;
/** A page can be empty and still have a next one. This many are tried before the person is asked. */
const TRIES = 5;
/** A search costs more, so it makes one request by itself, and this many each time that it is told to go on. */
const SEARCHES = 20;
const TYPING_MS = 200;

/**
 * @template T
 * @param {(cursor: string | undefined) => Page<T> | Promise<Page<T>>} load
 * @param {{node: HTMLElement, body?: HTMLElement}} list
 * @param {(item: T) => HTMLElement} draw
 * @param {Child} nothing
 * @param {number} [atOnce]
 * @param {boolean} [isSearch]
 */
export async function paged(load, { node, body = node }, draw, nothing, atOnce = SCREENFUL, isSearch = false) {
  /** @type {T[]} */
  const unshown = [];
  /** @type {string | null | undefined} */
  let cursor;
  const none = h("div", "slot");
  const more = button(
    isSearch ? "Search further" : "Show more",
    async () => {
      const [first] = await extend(isSearch ? SEARCHES : TRIES);
      first?.setAttribute("tabindex", "-1");
      first?.focus({ preventScroll: true });
    },
    "more",
  );
  /** @param {number} most */
  async function extend(most) {
    for (let tries = 0; unshown.length === 0 && cursor !== null && tries < most; tries++) {
      const page = await load(cursor);
      unshown.push(...page.items);
      cursor = page.next;
    }
    const drawn = unshown.splice(0, atOnce).map(draw);
    body.append(...drawn);
    more.hidden = unshown.length === 0 && cursor === null;
    node.hidden = body.childElementCount === 0;
    const soFar = `${node.hidden ? "None" : "No others"} so far, but there is more to look through.`;
    fill(none, more.hidden ? node.hidden && nothing : drawn.length === 0 && h("p", "muted", soFar));
    return drawn;
  }
  await extend(isSearch ? 1 : TRIES);
  return h("div", "paged", node, none, more);
}

/**
 * For a list whose first page came with its owner, though not the cursor after it.
 * @template T
 * @param {T[]} first
 * @param {number} total
 * @param {(cursor: string | undefined) => Promise<Page<T>>} load
 * @returns {(cursor: string | undefined) => Promise<Page<T>>}
 */
export function startingWith(first, total, load) {
  return async (cursor) => {
    if (cursor === undefined) return { items: first, next: total > first.length ? "" : null };
    return cursor === "" ? { items: [], next: (await load(undefined)).next } : load(cursor);
  };
}

/**
 * A list under controls that narrow it. Their values are kept in the address, so a link shows the same list.
 * @param {Visit} visit
 * @param {HTMLElement[]} controls Each holds an input whose name is its parameter's.
 * @param {(values: Record<string, string>) => Promise<Child>} draw
 */
export async function filtered({ query, signal }, controls, draw) {
  const bar = h("form", { class: "filters", role: "search" }, controls);
  const [results, page] = [h("div"), location.hash.split("?")[0] ?? ""];
  const inputs = [...bar.querySelectorAll("input"), ...bar.querySelectorAll("select")];
  for (const input of inputs) input.value = query.get(input.name) ?? input.value;
  let [timer, latest] = [0, 0];
  async function show() {
    if (signal.aborted) return;
    const [values, own] = [Object.fromEntries(inputs.map((input) => [input.name, input.value.trim()])), ++latest];
    if (own > 1) history.replaceState(null, "", withQuery(page, values));
    const drawn = await draw(values).catch((error) => notice("bad", sentence(error)));
    if (own === latest) fill(results, drawn);
  }
  bar.addEventListener("submit", (event) => event.preventDefault());
  bar.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(show, TYPING_MS);
  });
  await show();
  return [bar, results];
}
