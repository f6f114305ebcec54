// A run's timeline: each decision, attempt, answer and undo, indented under whatever called it.

import { get, path } from "../api.js";
import { h } from "../dom.js";
import { actionName, capital, counted, localName, STATUSES, spaced, targetCount, withActionName } from "../words.js";
import { icon } from "./icons.js";
import { badge, fold, statusBadge } from "./layout.js";
import { paged } from "./paged.js";

const DEEPEST = 5;
/** With no more targets than this, each one's part starts open. */
const FEW = 3;
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

/** @typedef {[import("./icons.js").Icon, Tone, string, string?]} Telling An icon, a tone, a title and a detail. */

/** @param {Happening} event @returns {Telling} */
function attempt({ kind, step, setback, detail }) {
  const name = spaced(step ?? "");
  const title = kind === "compensation" ? `Undo of ${name}` : name === "call" ? "Call" : `Step ${name}`;
  if (setback === "retry") return ["retry", "warn", `${title} will be tried again`, detail];
  if (setback === "unknown") return ["alert", "bad", `${title} is in doubt`, detail];
  if (setback === "failed") return ["cross", "bad", `${title} failed`, detail];
  return [
    kind === "compensation" ? "undo" : "check",
    kind === "compensation" ? "busy" : "good",
    `${title} done`,
    detail,
  ];
}

/** Many details start with what they are about, and a colon. @param {Happening} event @returns {Telling} */
function tell(event) {
  const { kind, by, detail } = event;
  const [, about = "", rest = detail] = /^(.*?): (.*)$/s.exec(detail) ?? [];
  const [status, tone] = STATUSES[detail] ?? [detail, "plain"];
  const [, action] = / (?:run|of|cancel) ([\w-]*:[\w.-]*\w)/.exec(rest) ?? [];
  switch (kind) {
    case "attempt":
    case "compensation":
      return attempt(event);
    case "allowed":
      return ["shield", "plain", actionName(about), capital(rest)];
    case "started":
      return ["flag", "plain", `${by} ran the plan`, rest];
    case "cached":
      return ["bolt", "plain", actionName(detail), "Answered from the cache"];
    case "completion":
      return ["star", "busy", "Agent's turn", capital(rest)];
    case "tool":
      return ["alert", "warn", "The agent was sent back", detail];
    case "asked":
      // Its label repeats the error above it.
      if (about.startsWith("attention")) return ["clock", "warn", "Waiting for an operator"];
      return ["clock", "warn", "Waiting for a person", action ? withActionName(rest, action) : rest];
    case "answered":
      return ["person", "busy", `${by} answered`, capital(rest)];
    case "closed":
      return ["clock", "plain", "The task closed", capital(rest)];
    case "cancel":
      return about === "not cancelled"
        ? ["alert", "warn", "Not cancelled", rest]
        : ["undo", "warn", `${by} cancelled it`, detail];
    case "skipped":
      return ["arrow", "plain", `Step ${spaced(event.step ?? "")} left out`, capital(detail)];
    case "event":
      return detail.startsWith("waiting")
        ? ["clock", "warn", `Step ${spaced(event.step ?? "")} waits for an event`, capital(detail)]
        : ["check", "good", `Step ${spaced(event.step ?? "")} got its event`, capital(detail)];
    case "listed":
      return ["box", "good", "The listing is complete", rest];
    case "error":
      return ["cross", "bad", "Error", capital(detail)];
    case "ended":
      return ["flag", tone, status];
    default:
      return ["info", "plain", capital(spaced(kind)), capital(detail)];
  }
}

/** @param {Happening[]} events */
function list(events) {
  let [tries, depth] = [0, 0];
  /** @param {Happening} event */
  const item = (event) => {
    const [sign, tone, title, detail] = tell(event);
    const { at, tokens, step, setback } = event;
    const number = step && tries > 0 && badge(`Attempt ${tries + 1}`);
    if (step) tries = setback === "retry" ? tries + 1 : 0;
    const cost = tokens && badge(`${counted(tokens.input ?? 0, "token")} in, ${tokens.output ?? 0} out`);
    const time = h("time", { datetime: at, title: new Date(at).toLocaleString() }, CLOCK.format(new Date(at)));
    const words = h(
      "div",
      {},
      h("div", "line", h("strong", {}, title), number, cost),
      detail && h("p", "muted text", detail),
    );
    const row = h("li", {}, h("span", `mark ${tone}`, icon(sign)), words, time);
    // An answer comes from outside the run, and belongs where its question was.
    if (event.kind !== "answered") depth = Math.min(event.depth, DEEPEST);
    row.style.setProperty("--depth", String(depth));
    return row;
  };
  return h("ol", "timeline", events.map(item));
}

/** @param {Run} run @param {Map<string, boolean>} opened The targets that the person has opened or closed. */
export function timeline(run, opened) {
  /** @param {string | undefined} cursor @returns {Promise<Page<[string | null, Happening[]]>>} */
  async function load(cursor) {
    /** @type {Page<Happening>} */
    const { items, next } = await get(path`v1/runs/${run.id}/events`, { cursor });
    return { items: [...Map.groupBy(items, (event) => (run.plan ? event.subject : null))], next };
  }
  /** @param {[string | null, Happening[]]} part */
  function draw([subject, events]) {
    if (!subject) return list(events);
    const target = run.targets.find((target) => target.subject === subject);
    const part = fold([
      h("strong", {}, String(target?.key ?? localName(subject))),
      " ",
      target && statusBadge(target.status),
    ]);
    const show = () => part.open && part.childElementCount === 1 && part.append(list(events));
    part.open = opened.get(subject) ?? targetCount(run) <= FEW;
    part.addEventListener("toggle", () => {
      opened.set(subject, part.open);
      show();
    });
    show();
    return part;
  }
  return paged(load, { node: h("div", "parts") }, draw, h("p", "muted", "Nothing has happened yet."), 10);
}
