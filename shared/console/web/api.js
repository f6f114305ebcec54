// Calls the HTTP API. Paths are relative, since a gateway may serve it all under a prefix.

import { currentToken, expire } from "./token.js";

/** A number whose digits a JavaScript number might not keep. */
export class Exact {
  /** @param {string} digits */
  constructor(digits) {
    this.digits = digits;
  }
  toString() {
    return this.digits;
  }
  toJSON() {
    // The engine reads a quoted number exactly in a filter, and refuses it clearly elsewhere.
    const plain = Number(this.digits);
    return JSON.rawJSON?.(this.digits) ?? (this.digits.length <= 15 ? plain : this.digits);
  }
}

export class Refusal extends Error {
  /** @param {number} status @param {{detail?: string, violations?: Violation[]}} problem */
  constructor(status, problem) {
    super(problem.detail ?? `the server answered ${status}`);
    this.status = status;
    this.violations = problem.violations ?? [];
  }
}

/** @param {string} text */
export function parse(text) {
  /** @param {string} _ @param {unknown} value @param {{source?: string}} [context] */
  const keepDigits = (_, value, context) =>
    typeof value === "number" && context?.source && context.source !== String(value)
      ? new Exact(context.source)
      : value;
  return JSON.parse(text, keepDigits);
}

/** @param {string} path @param {RequestInit} request @param {Record<string, string>} headers @param {string} [tried] A token in place of the tab's. */
async function send(path, request, headers, tried) {
  const token = tried ?? currentToken();
  const response = await fetch(path, {
    ...request,
    credentials: "omit",
    headers: token ? { ...headers, Authorization: `Bearer ${token}` } : headers,
  }).catch(() => {
    throw new Refusal(0, { detail: "the server can't be reached" });
  });
  const text = await response.text();
  const body = response.headers.get("content-type")?.includes("json") ? parse(text) : {};
  // With a 424, the body is a run that failed.
  if (response.ok || response.status === 424) return body;
  if (response.status === 401 && token && !tried) expire(body.detail);
  throw new Refusal(response.status, body);
}

/** Leaves out the parameters that have no value. @param {string} path @param {Fields} parameters */
export function withQuery(path, parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value !== "" && value !== null && value !== undefined);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return query ? `${path}?${query}` : path;
}

/** A template tag that keeps each value within one segment. @param {TemplateStringsArray} parts @param {...string} values */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map((value) => encodeURIComponent(value).replaceAll("%3A", ":")));
}

/** @param {string} path @param {Fields} [parameters] */
export function get(path, parameters = {}) {
  return send(withQuery(path, parameters), {}, {});
}

/** Whose a token is. @param {string} token @returns {Promise<Me>} */
export const holderOf = (token) => send("v1/me", {}, {}, token);

/** It waits a second at most for a run, which the page then watches. @param {string} path @param {Fields} body @param {Record<string, string>} [headers] */
export function post(path, body, headers = {}) {
  const all = { "Content-Type": "application/json", Prefer: "wait=1", ...headers };
  return send(path, { method: "POST", body: JSON.stringify(body) }, all);
}

/** Unguessable, and safe in a URL. */
export function randomText() {
  return base64url(crypto.getRandomValues(new Uint8Array(32)));
}

/** @param {Uint8Array} bytes */
export function base64url(bytes) {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}
