// Buttons and forms that start something: each does it once at a time, and says when it failed.

import { fill, h, newId } from "../dom.js";
import { notice, sentence } from "./layout.js";

const SHOWN_MS = 6000;
/** Longer than a person takes to stop a click that they have begun. */
const NOTICED_MS = 700;

// Neither a double click's second half nor a click on a button that has only just appeared was aimed at that button.
// A key's click has no count.
addEventListener(
  "click",
  (event) => {
    const pressed = event.target instanceof Element && event.target.closest("button");
    if (!pressed || event.detail <= (pressed.ariaDisabled === "true" ? 0 : 1)) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

/** For buttons that may appear by themselves, under the pointer. @param {HTMLElement} within */
export function ignoreEarlyClicks(within) {
  for (const element of within.querySelectorAll("button")) {
    element.ariaDisabled = "true";
    setTimeout(() => element.removeAttribute("aria-disabled"), NOTICED_MS);
  }
}

export const toasts = h("div", { class: "toasts", role: "status" });

/** @param {Tone} tone @param {...Child} children */
export function toast(tone, ...children) {
  const shown = notice(tone, children);
  fill(toasts, shown);
  setTimeout(() => shown.remove(), tone === "bad" ? 3 * SHOWN_MS : SHOWN_MS);
}

/** A disabled button would lose the keyboard's focus, so it is only marked. @param {HTMLElement} element @param {() => unknown} work @param {(error: unknown) => void} failed */
async function once(element, work, failed) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    failed(error);
  } finally {
    element.ariaBusy = null;
  }
}

/** @param {Child} text @param {() => unknown} work @param {string} [look] @param {string} [label] For one with only an icon. */
export function button(text, work, look = "", label = undefined) {
  const element = h("button", { type: "button", class: look, "aria-label": label, title: label }, text);
  element.addEventListener("click", () => once(element, work, (error) => toast("bad", sentence(error))));
  return element;
}

/** @param {Child} text @param {string} [look] @param {string} [value] */
export const submit = (text, look = "primary", value = undefined) =>
  h("button", { type: "submit", class: look, value }, text);

/**
 * @param {Child} content
 * @param {Child} buttons
 * @param {(pressed: string) => unknown} work Is given the value of the button that was pressed.
 * @param {(error: unknown) => boolean} [explain] Shows an error beside its field, if it can.
 */
export function form(content, buttons, work, explain) {
  const alert = h("div", { role: "alert", class: "slot" });
  const element = h("form", "stack", content, alert, h("div", "buttons", buttons));
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    const attempt = () => {
      fill(alert);
      explain?.(null);
      return work(event.submitter?.getAttribute("value") ?? "");
    };
    once(element, attempt, (error) => explain?.(error) || fill(alert, notice("bad", sentence(error))));
  });
  return element;
}

/** Asks before something that is hard to take back. @param {string} title @param {Child} content @param {string} yes @param {() => unknown} work */
export function confirm(title, content, yes, work) {
  const id = newId();
  const dialog = h("dialog", { "aria-labelledby": id }, h("h2", { id }, title));
  const buttons = [button("Go back", () => dialog.close()), submit(yes, "danger")];
  dialog.append(
    form(content, buttons, async () => {
      await work();
      dialog.close();
    }),
  );
  dialog.addEventListener("close", () => dialog.remove());
  document.querySelector("main")?.append(dialog);
  dialog.showModal();
}
