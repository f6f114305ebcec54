// The tasks that wait for this person, oldest first.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { button } from "../parts/buttons.js";
import { empty, heading } from "../parts/layout.js";
import { taskCard } from "../parts/task-card.js";
import { groupKey, taskGroup } from "../parts/task-group.js";
import { watch } from "../watch.js";

const LOOK_EVERY_MS = 4000;
/** A request's worth. The tasks of one run take a line each, so more of them fit. */
const [MIXED, OF_A_RUN] = [10, 100];

/** @param {Visit} visit */
export async function page({ me, query, signal }) {
  const [run, list, rest] = [query.get("run"), h("div", "stack"), h("div", "slot")];
  /** @type {Set<string>} */
  const chosen = new Set();
  /** By the ids of their tasks. A card stays as it is while they do. @type {Map<string, HTMLElement>} */
  let cards = new Map();
  let pages = 1;
  const more = button(
    "Show more",
    () => {
      pages++;
      return refresh();
    },
    "more",
  );

  async function look() {
    /** @type {Page<Task>} */
    const found = { items: [], next: null };
    // Pages that hold only other people's tasks don't count.
    for (let filled = 0, asked = 0; filled < pages && asked < pages + 10 && (asked === 0 || found.next); asked++) {
      /** @type {Page<Task>} */
      const { items, next } = await get("v1/tasks", { run, cursor: found.next, limit: run ? OF_A_RUN : MIXED });
      found.items.push(...items);
      found.next = next;
      filled += Math.sign(items.length);
    }
    const kept = new Map();
    for (const [first, ...others] of Map.groupBy(found.items, groupKey).values()) {
      if (!first) continue;
      const key = [first, ...others].map((task) => task.id).join();
      const draw = () =>
        others.length > 0
          ? taskGroup(me, [first, ...others], chosen, () => refresh())
          : taskCard(me, first, () => refresh());
      kept.set(key, cards.get(key) ?? (await draw()));
    }
    const hadFocus = list.contains(document.activeElement);
    for (const [key, card] of cards) if (!kept.has(key)) card.remove();
    for (const [at, card] of [...kept.values()].entries())
      if (!card.parentNode) list.insertBefore(card, list.children[at] ?? null);
    if (hadFocus && !list.contains(document.activeElement))
      document.querySelector("h1")?.focus({ preventScroll: true });
    cards = kept;
    more.hidden = !found.next;
    fill(
      rest,
      cards.size === 0 &&
        !found.next &&
        h("div", "card", empty("check", "Nothing needs you", "Approvals and questions appear here as they come.")),
    );
    return LOOK_EVERY_MS;
  }
  const refresh = await watch(signal, look);
  const top = run
    ? heading("Tasks of one run", { above: ["Inbox", "#/tasks"], below: "Those that you may answer." })
    : heading("Inbox", { below: "What waits for your answer, oldest first." });
  return h("div", "stack narrow", top, list, rest, more);
}
