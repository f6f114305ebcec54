// The form by which a task is answered. Where there are choices, each is one click.

import { parse, path, post } from "../api.js";
import { h } from "../dom.js";
import { form, ignoreEarlyClicks, submit } from "./buttons.js";
import { labelled, ticked } from "./inputs.js";
import { fold } from "./layout.js";
import { shapeForm } from "./shape-form.js";

/** The engine's own choices, each with its words and its look. @type {Record<string, [string, string]>} */
const CHOICES = {
  approve: ["Approve", "primary"],
  reject: ["Reject", "danger"],
  happened: ["It happened", ""],
  did_not_happen: ["It didn't happen", ""],
  retry: ["Try again", "primary"],
  accept: ["Leave it as it is", "danger"],
};

/** A question's choices are its author's words. @param {Task} task @param {string} choice @returns {[string, string]} */
export const choiceOf = (task, choice) => {
  if (task.purpose === "halted" && choice === "did_not_happen")
    return ["The final step came to nothing: undo the rest", ""];
  return (task.kind !== "question" && CHOICES[choice]) || [choice, ""];
};

/** @param {string} text */
function systemResponse(text) {
  try {
    return text.trim() ? parse(text) : undefined;
  } catch {
    throw new Error("the system's answer must be JSON");
  }
}

/** @param {Task} task @param {Fields} reply @param {Record<string, string>} [headers] */
export const sendAnswer = (task, reply, headers) => post(path`v1/tasks/${task.id}/answer`, reply, headers);

/**
 * @param {Me} me @param {Task} task @param {(reply: Fields, said: string) => unknown} send
 * @param {boolean} [forSeveral] What a system answered belongs to one call, so it can't be given for several.
 */
export function answerForm(me, task, send, forSeveral = false) {
  const [fields, reason, response] = [
    shapeForm(me, task.fields ?? {}),
    h("textarea", { rows: 2 }),
    h("textarea", { rows: 3, class: "code" }),
  ];
  const boxes = task.allow_multiple ? task.choices.map((value) => h("input", { type: "checkbox", value })) : [];
  const text = task.choices.length === 0 && h("textarea", { rows: 2, required: true });
  const content = [
    boxes.length > 0 &&
      h(
        "fieldset",
        {},
        h("legend", {}, "Choose one or more"),
        boxes.map((box) => ticked(box.value, box)),
      ),
    text && labelled("Your answer", text),
    fields.node,
    task.purpose === "doubt" &&
      forSeveral &&
      h("small", {}, "To add what the system answered, which an undo may need, open a task and answer it alone."),
    task.purpose === "doubt" &&
      !forSeveral &&
      fold(
        "If it happened, add what the system answered",
        labelled("The system's answer", response, "As JSON. Later steps and an undo may need it."),
      ),
    fold("Add a reason", labelled("Reason", reason, "It goes on the run's record.")),
  ];
  const choices =
    text || boxes.length > 0
      ? submit("Send answer")
      : task.choices.map((choice, at) => submit(...choiceOf(task, choice), String(at)));
  const decline = task.kind === "question" && submit("Decline", "quiet", "decline");
  if (decline) decline.formNoValidate = true;
  /** @param {string} pressed */
  function answer(pressed) {
    const because = reason.value.trim() || undefined;
    if (pressed === "decline") return send({ decline: true, reason: because }, "Decline");
    const chosen =
      boxes.length > 0 ? boxes.filter((box) => box.checked).map((box) => box.value) : task.choices[Number(pressed)];
    const given = text ? text.value : chosen;
    const known = given === "happened" ? systemResponse(response.value) : undefined;
    return send(
      { answer: given, reason: because, fields: fields.read(), response: known },
      choiceOf(task, String(given))[0],
    );
  }
  const element = form(content, [choices, decline], answer, fields.explain);
  // Enter in a field would press the first choice, which nobody has chosen.
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target instanceof HTMLInputElement) event.preventDefault();
  });
  ignoreEarlyClicks(element);
  return element;
}
