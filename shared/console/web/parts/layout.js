// The blocks that every page is built from.

import { Refusal } from "../api.js";
import { h } from "../dom.js";
import { capital, STATUSES } from "../words.js";
import { icon } from "./icons.js";

/** @param {Child} title @param {{above?: [string, string], below?: Child, beside?: Child}} [parts] `above` is a link back. */
export function heading(title, { above, below, beside } = {}) {
  const back = above && h("a", { class: "back", href: above[1] }, above[0]);
  const words = h("div", {}, back, h("h1", { tabindex: -1 }, title), below && h("div", "lead", below));
  return h("header", "heading", words, beside);
}

/** @param {string} title @param {...Child} children */
export const card = (title, ...children) => h("section", "card", h("h2", {}, title), children);

/** @param {Child} wide @param {Child} narrow */
export const columns = (wide, narrow) => h("div", "columns", h("div", "stack", wide), h("div", "stack", narrow));

/** @param {Child} text @param {Tone} [tone] */
export const badge = (text, tone = "plain") => h("span", `badge ${tone}`, text);

/** @param {string} status */
export function statusBadge(status) {
  const [text, tone] = STATUSES[status] ?? [status, "plain"];
  return badge([h("i", "dot"), text], tone);
}

/** @param {Tone} tone @param {...Child} children */
export function notice(tone, ...children) {
  const sign = tone === "good" ? "check" : tone === "bad" || tone === "warn" ? "alert" : "info";
  return h("div", `notice ${tone}`, icon(sign), h("div", {}, children));
}

/** @param {import("./icons.js").Icon} sign @param {string} title @param {Child} [text] */
export function empty(sign, title, text) {
  return h("div", "empty", h("span", "emblem", icon(sign)), h("strong", {}, title), text && h("p", {}, text));
}

/** Pairs with no value are left out. @param {[string, Child][]} pairs */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value || value === 0);
  return h(
    "dl",
    "facts",
    given.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );
}

/** @param {Child} summary @param {...Child} children */
export const fold = (summary, ...children) => h("details", {}, h("summary", {}, summary), children);

/** On a phone each row becomes a block, whose cells carry their own headings. @param {string[]} headings */
export function table(headings) {
  const body = h("tbody");
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      headings.map((name) => h("th", { scope: "col" }, name)),
    ),
  );
  /** @param {Child[]} cells */
  const row = (cells) =>
    h(
      "tr",
      {},
      cells.map((cell, at) => h("td", { "data-heading": headings[at] }, cell && h("div", {}, cell))),
    );
  return { node: h("table", {}, head, body), body, row };
}

/** @param {unknown} error */
export const sentence = (error) => capital(error instanceof Error ? error.message : String(error));

/** Stands in place of a page that can't be shown. @param {unknown} error */
export function problem(error) {
  const status = error instanceof Refusal ? error.status : 0;
  const title = status === 404 ? "Not found" : status === 403 ? "Not for your roles" : "This can't be shown";
  const advice =
    status === 404 ? "It may be gone, or not be yours to see." : status !== 403 && "Load the page again to retry.";
  return [heading(title), h("div", "card", empty("alert", sentence(error), advice))];
}
