// The tasks that wait for this person, oldest first. The list only ever grows at its end by itself: a task that has
// closed leaves a receipt of the same height, so no button moves under the pointer.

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
  /** The card of each task that has been drawn, by the task's id. @type {Map<string, TaskCard>} */
  const cards = new Map();
  let [pages, afresh] = [1, false];
  const redraw = button("Refresh", () => {
    afresh = true;
    return refresh();
  });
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
    if (afresh) {
      cards.clear();
      fill(list);
      afresh = false;
    }
    const listed = new Set(found.items.map((task) => task.id));
    // Tasks are listed in the order of their ids, and nothing is known of those past the cursor.
    for (const [id, card] of cards) if (!listed.has(id) && (!found.next || id <= found.next)) card.close(id);
    const unseen = found.items.filter((task) => !cards.has(task.id));
    for (const [first, ...others] of Map.groupBy(unseen, groupKey).values()) {
      if (!first) continue;
      const card = await (others.length > 0
        ? taskGroup(me, [first, ...others], chosen, () => refresh())
        : taskCard(me, first, () => refresh()));
      for (const task of [first, ...others]) cards.set(task.id, card);
      list.append(card.node);
    }
    more.hidden = !found.next;
    fill(
      rest,
      listed.size === 0 &&
        !found.next &&
        h("div", "card", empty("check", "Nothing needs you", "Approvals and questions appear here as they come.")),
    );
    return LOOK_EVERY_MS;
  }
  const refresh = await watch(signal, look);
  const top = run
    ? heading("Tasks of one run", { above: ["Inbox", "#/tasks"], below: "Those that you may answer.", beside: redraw })
    : heading("Inbox", { below: "What waits for your answer, oldest first.", beside: redraw });
  return h("div", "stack narrow", top, list, rest, more);
}
