// One task, as a notification links to it.

import { get, path } from "../api.js";
import { h, slot } from "../dom.js";
import { heading } from "../parts/layout.js";
import { loneTaskCard } from "../parts/task-card.js";
import { watch } from "../watch.js";

/** @param {Visit} visit */
export async function page({ id, me, signal }) {
  const card = slot();
  /** @type {() => Promise<void>} */
  const refresh = await watch(signal, async () => {
    /** @type {Task} */
    const task = await get(path`v1/tasks/${id}`);
    await card.show(task, () => loneTaskCard(me, task, () => refresh()));
    return task.open ? 4000 : undefined;
  });
  return h("div", "stack narrow", heading("Task", { above: ["Inbox", "#/tasks"] }), card.node);
}
