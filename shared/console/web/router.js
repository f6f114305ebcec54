// Shows the page that the address names. A page's module is fetched when it is first needed.

import { Refusal } from "./api.js";
import { fill } from "./dom.js";
import { problem } from "./parts/layout.js";

/** @typedef {() => Promise<{page: (visit: Visit) => Promise<Child>}>} Loader */

/** Each section's entry in the menu, its list, and its page for one thing. @type {Record<string, [string, Loader | null, Loader?]>} */
const SECTIONS = {
  tasks: ["tasks", () => import("./pages/inbox.js"), () => import("./pages/task.js")],
  actions: ["actions", () => import("./pages/actions.js"), () => import("./pages/action.js")],
  plans: ["actions", null, () => import("./pages/plan.js")],
  runs: ["runs", () => import("./pages/runs.js"), () => import("./pages/run.js")],
  entities: ["entities", () => import("./pages/entities.js"), () => import("./pages/entity.js")],
  ask: ["ask", () => import("./pages/ask.js")],
  golden: ["golden", () => import("./pages/golden.js")],
};

/** @param {Me} me @param {HTMLElement} main @param {(section: string) => void} mark */
export function follow(me, main, mark) {
  let leaving = new AbortController();
  /** @param {boolean} moved */
  async function show(moved) {
    leaving.abort();
    leaving = new AbortController();
    const [signal, hash] = [leaving.signal, location.hash];
    const [, name = "", id = "", query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/.exec(hash) ?? [];
    const [section, list, one] = (Object.hasOwn(SECTIONS, name || "tasks") && SECTIONS[name || "tasks"]) || [""];
    mark(section);
    main.ariaBusy = "true";
    /** @type {Child} */
    let content;
    try {
      const load = id ? one : list;
      if (!load) throw new Refusal(404, { detail: "the console has no such page" });
      content = await (await load()).page({
        id: decodeURIComponent(id),
        query: new URLSearchParams(query),
        me,
        signal,
      });
    } catch (error) {
      content = problem(error);
    }
    if (signal.aborted) return;
    fill(main, content);
    main.ariaBusy = "false";
    main.dataset.shows = hash;
    const title = main.querySelector("h1");
    document.title = `${title?.textContent} · ${me.project}`;
    if (moved) {
      scrollTo(0, 0);
      title?.focus({ preventScroll: true });
    }
  }
  addEventListener("hashchange", () => show(true));
  show(false);
}
