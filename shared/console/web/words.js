// Turns names, counts and times into the words that people read.

export const ASK_AND_ACT = "rars-os:DoWork";

/** The end of an IRI or a CURIE. @param {string} name */
export function localName(name) {
  const last = name.split(/[/#:]/).findLast(Boolean) ?? name;
  try {
    return decodeURIComponent(last);
  } catch {
    return last;
  }
}

/** `ship_status` and `shipStatus` become `ship status`. An acronym keeps its capitals. @param {string} name */
export function spaced(name) {
  const apart = name.replace(/(\p{Ll}|\d)(\p{Lu})/gu, "$1 $2").replace(/(\p{Lu})(\p{Lu}\p{Ll})/gu, "$1 $2");
  const words = apart.split(/[\s_-]+/).filter(Boolean);
  return words.map((word) => (/^\p{Lu}{2,}$/u.test(word) ? word : word.toLowerCase())).join(" ");
}

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} name */
export const fieldName = (name) => capital(name.split(".").map(spaced).join(" › "));

/** @param {string} name */
export const className = (name) => capital(spaced(localName(name)));

/** `scm:PurchaseOrder.hold` becomes `Hold purchase order`. @param {string} name */
export function actionName(name) {
  return name === ASK_AND_ACT ? "Ask & Act" : capital(localName(name).split(".").reverse().map(spaced).join(" "));
}

/** The server's sentence, with the action's name in words. @param {string} text @param {string} action */
export const withActionName = (text, action) =>
  text
    .replace("The agent rars-os:DoWork", "The agent")
    .split(action)
    .join(`“${actionName(action)}”`);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** @param {Run} run */
export const targetCount = (run) => Object.values(run.counts).reduce((sum, count) => sum + count, 0);

/** @param {string[]} names */
export const anyOf = (names) => new Intl.ListFormat("en", { type: "disjunction" }).format(names);

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["year", 31536e6],
  ["month", 2592e6],
  ["day", 864e5],
  ["hour", 36e5],
  ["minute", 6e4],
];
const RELATIVE = new Intl.RelativeTimeFormat("en");

/** @param {string} time */
export function relative(time) {
  const ahead = Date.parse(time) - Date.now();
  const [unit, size] = UNITS.find(([, size]) => Math.abs(ahead) >= size) ?? [];
  if (!unit || !size) return ahead > 5000 ? "in under a minute" : "just now";
  return RELATIVE.format(Math.round(ahead / size), unit);
}

/** @param {string} from @param {string} to */
export const between = (from, to) => lasting(Math.max(0, Date.parse(to) - Date.parse(from)));

/** @param {number} ms */
export function lasting(ms) {
  const [unit, size] = UNITS.find(([, size]) => ms >= 2 * size) ?? [];
  if (unit && size) return counted(Math.round(ms / size), unit);
  return ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/** @type {Record<string, [string, Tone]>} */
export const STATUSES = {
  succeeded: ["Succeeded", "good"],
  running: ["Running", "busy"],
  compensating: ["Undoing", "busy"],
  waiting: ["Waiting", "warn"],
  needs_attention: ["Needs attention", "bad"],
  partial: ["Partly done", "warn"],
  failed: ["Failed", "bad"],
  cancelled: ["Cancelled", "plain"],
  skipped: ["Skipped", "plain"],
  pending: ["Pending", "plain"],
};

/** @type {Record<string, string>} */
export const HANDLERS = { script: "Script", human: "Asks a person", agent: "AI agent" };
