// What surrounds every page: the menu, the count of waiting tasks, and who is signed in.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { signOut } from "../token.js";
import { watch } from "../watch.js";
import { button, toasts } from "./buttons.js";
import { icon } from "./icons.js";
import { notice } from "./layout.js";

const COUNTED = 9;
const COUNT_EVERY_MS = 20000;

export const logo = () => h("img", { src: new URL("../icon.svg", import.meta.url).href, alt: "", class: "logo" });

/** Says that tasks have come or gone. */
export const recount = () => dispatchEvent(new Event("tasks"));

function waitingCount() {
  const count = h("span", "count");
  const look = async () => {
    /** @type {Page<Task>} */
    const { items, next } = await get("v1/tasks", { limit: COUNTED });
    fill(count, items.length > 0 && `${items.length}${next ? "+" : ""}`);
    return COUNT_EVERY_MS;
  };
  // A count that can't be had is no reason to withhold the page.
  watch(new AbortController().signal, () => look().catch(() => COUNT_EVERY_MS)).then((again) =>
    addEventListener("tasks", again),
  );
  return count;
}

/** @param {Me} me */
export function frame(me) {
  /** @type {[string, string, import("./icons.js").Icon, boolean][]} */
  const sections = [
    ["tasks", "Inbox", "inbox", true],
    ["actions", "Actions", "bolt", true],
    ["runs", "Runs", "pulse", true],
    ["entities", "Entities", "box", me.may.read_graph],
    ["ask", "Ask & Act", "chat", me.may.ask],
    ["golden", "Golden Commands", "star", me.may.author],
  ];
  const links = sections
    .filter(([, , , open]) => open)
    .map(([name, text, sign]) =>
      h(
        "a",
        { href: `#/${name}` },
        icon(sign),
        h("span", {}, name === "golden" ? ["Golden", h("span", "roomy", " Commands")] : text),
        name === "tasks" && waitingCount(),
      ),
    );
  const main = h("main", { tabindex: -1 });
  const who = h(
    "div",
    { title: me.roles.join(", ") },
    h("strong", {}, me.name),
    h("small", {}, me.roles.join(", ") || "No roles"),
  );
  const side = h(
    "header",
    "side",
    button("Skip to the page", () => main.focus(), "skip"),
    h("div", "brand", logo(), h("div", {}, h("strong", {}, "Ontact"), h("small", {}, me.project))),
    h("nav", { "aria-label": "Sections" }, links),
    h("div", "who", who, button(icon("exit"), signOut, "quiet", "Sign out")),
  );
  const stale = h("div", "stale", notice("warn", "The server isn't answering, so this may be out of date."));
  return {
    node: [side, main, h("aside", { "aria-label": "Messages", class: "messages" }, stale, toasts)],
    main,
    /** @param {string} section */
    mark(section) {
      for (const link of links) link.ariaCurrent = link.hash === `#/${section}` ? "page" : null;
    },
  };
}
