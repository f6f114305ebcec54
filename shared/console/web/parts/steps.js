// A picture of how an action works: its steps going forward, and beside each what undoes it.

import { h } from "../dom.js";
import { anyOf, capital, lasting, localName, spaced } from "../words.js";
import { routeText, stepBadges } from "./calls.js";
import { icon } from "./icons.js";
import { actionLink } from "./values.js";

/** @param {Route} route @param {string} fallback */
const operation = (route, fallback) => capital(spaced(localName(route.operation_id ?? fallback)));

/** @param {Child} mark @param {Child} forward @param {Child} [backward] */
const rung = (mark, forward, backward) => h("li", {}, h("span", "mark", mark), h("div", "forward", forward), backward);

/** @param {Step} step @param {boolean} changes Whether it is a Mutation's, with no pivot before it. */
function undo(step, changes) {
  const { compensation } = step;
  if (compensation) {
    return h(
      "div",
      "backward",
      h("small", {}, icon("undo"), "To undo"),
      h("strong", {}, operation(compensation, `undo ${step.name}`)),
      routeText(compensation),
    );
  }
  if (!changes || step.await || (step.method === "GET" && !step.pivot)) return null;
  const text = step.pivot
    ? "From here it only goes forward, and can't be cancelled."
    : "To take it back, a person would be asked.";
  return h("div", "backward none", h("small", {}, icon("alert"), step.pivot ? "Point of no return" : "No undo"), text);
}

/** @param {Step} step @param {number} at @param {boolean} changes */
function saga(step, at, changes) {
  const forward = step.await
    ? [
        h("small", {}, icon("clock"), "Waits for an event"),
        h("strong", {}, capital(spaced(step.name))),
        h("code", {}, step.await.event),
      ]
    : [
        h("small", {}, step.system),
        h("strong", {}, operation(step, step.name === "call" ? "one call" : step.name)),
        routeText(step),
      ];
  const notes = [
    step.when && h("div", "muted", "Only if ", h("code", {}, step.when)),
    step.await?.timeout_seconds && h("div", "muted", `For at most ${lasting(step.await.timeout_seconds * 1000)}`),
    step.paged && h("div", "muted", "Page by page"),
  ];
  return rung(
    at + 1,
    [forward, notes, (step.pivot || step.optional) && h("div", "line", stepBadges(step))],
    undo(step, changes),
  );
}

/** @param {Action} action */
function rungs({ handler, steps, work, kind }) {
  /** @param {string} title @param {Child} text */
  const said = (title, text) => [h("strong", {}, title), h("span", "muted", text)];
  if (steps.length > 0)
    return steps.map((step, at) =>
      saga(step, at, kind === "mutation" && !steps.slice(0, at).some((earlier) => earlier.pivot)),
    );
  if (work.calls?.length)
    return work.calls.map((name, at) =>
      rung(at + 1, [h("small", {}, "The script calls"), h("strong", {}, actionLink(name))]),
    );
  if (handler === "script")
    return rung(icon("search"), said("Runs a script", "It works on the graph, and calls no action."));
  if (handler === "human") {
    return rung(
      icon("person"),
      said(
        "Asks a person",
        work.assignees?.length ? `Someone with the role ${anyOf(work.assignees)}.` : "Whoever started the run.",
      ),
    );
  }
  if (handler !== "agent") return rung(icon("arrow"), said("Chooses an overload", "The target's class decides which."));
  const model = work.model ? localName(work.model) : "The project's model";
  return rung(icon("star"), said("An AI agent works on it", `${model}, for at most ${work.max_iterations} turns.`));
}

/** @param {Action} action */
export function stepsPicture(action) {
  const gate =
    action.approval &&
    rung(icon("shield"), [h("strong", {}, "Approval"), h("span", "muted", "Nothing is sent before it.")]);
  const undoes = action.steps.length > 1 && action.steps.some((step) => step.compensation);
  return [
    h("ol", "steps", gate, rungs(action)),
    undoes && h("small", {}, "If a step fails, or the run is cancelled, what was done is undone from the bottom up."),
    Boolean(action.work.grants?.length) &&
      h("small", {}, `It holds roles of its own: ${action.work.grants?.join(", ")}.`),
  ];
}
