// Golden Commands: those that the project keeps, and the building of an action for a new one.

import { get, post } from "../api.js";
import { fill, h, slot } from "../dom.js";
import { button, form, submit } from "../parts/buttons.js";
import { targetTable } from "../parts/calls.js";
import { icon } from "../parts/icons.js";
import { labelled, ticked } from "../parts/inputs.js";
import { badge, card, empty, fold, heading, notice, sentence } from "../parts/layout.js";
import { actionLink } from "../parts/values.js";
import { watch } from "../watch.js";
import { capital, counted } from "../words.js";

/** @param {DryRun} run */
const tally = (run) => `${run.allowed} allowed and ${run.denied} denied${run.needs_approval ? ", with approval" : ""}`;

/** @param {Me} me @param {DryRun} run */
const dryRun = (me, run) => targetTable(me, run.action, () => ({ items: run.targets, next: null }));

/** @param {Me} me @param {Build} build */
async function report(me, { command, by, running, progress, report, error }) {
  const state = running
    ? badge([h("i", "dot"), "Building"], "busy")
    : report
      ? badge("Built", "good")
      : badge("Failed", "bad");
  const steps = h(
    "ol",
    "log",
    progress.map((line) => h("li", "text", capital(line))),
  );
  const written = report?.file
    ? [
        "Wrote ",
        h("code", {}, report.file),
        " and its entry in golden.yaml. Review both: ",
        actionLink(report.dry_run.action),
        " can be used at once.",
      ]
    : report && [actionLink(report.dry_run.action), " meets it already, so only its entry in golden.yaml was written."];
  return card(
    "Latest build",
    h("div", "spread", h("strong", "text", command), h("div", { class: "meta", role: "status" }, state, `by ${by}`)),
    running ? steps : progress.length > 0 && fold(`What the model did, in ${counted(progress.length, "step")}`, steps),
    error && notice("bad", h("span", "text", sentence(error))),
    written && notice("good", written),
    report?.steps_without_undo.map((step) => notice("warn", `The step ${step} has no undo.`)),
    report && [h("h3", {}, `Dry run: ${tally(report.dry_run)}`), await dryRun(me, report.dry_run)],
  );
}

/** @param {Me} me @param {GoldenCommand[]} commands */
function kept(me, commands) {
  if (commands.length === 0)
    return card(
      "Kept commands",
      empty("star", "None yet", "Each command that you build is kept, and can be checked again."),
    );
  const rows = commands.map((entry) => ({ entry, verdict: h("div", "slot"), detail: h("div", "slot") }));
  async function check() {
    /** @type {{commands: Checked[]}} */
    const checked = await post("v1/golden/check", {});
    for (const { entry, verdict, detail } of rows) {
      const { error, dry_run: run } = checked.commands.find(({ command }) => command === entry.command) ?? {
        error: "it is no longer kept",
      };
      fill(verdict, error ? badge("Fails", "bad") : badge("Holds", "good"));
      fill(detail, error && notice("bad", sentence(error)), run && fold(capital(tally(run)), await dryRun(me, run)));
    }
  }
  const items = rows.map(({ entry, verdict, detail }) =>
    h(
      "li",
      {},
      h(
        "div",
        "spread",
        h("div", {}, h("strong", "text", entry.command), h("p", {}, actionLink(entry.action))),
        verdict,
      ),
      detail,
    ),
  );
  const buttons = h(
    "div",
    "buttons",
    button([icon("check"), "Check them all"], check),
    h("small", {}, "Plans each over the project's own data."),
  );
  return card("Kept commands", h("ul", { class: "divided", "aria-live": "polite" }, items), buttons);
}

/** @param {Visit} visit */
export async function page({ me, signal }) {
  const [latest, list] = [slot(), slot()];
  /** @type {string[]} */
  let systems = [];
  const refresh = await watch(signal, async () => {
    /** The list is read second, so that it has the entry of a build that has ended. @type {{build: Build | null}} */
    const { build } = await get("v1/golden/build");
    /** @type {{commands: GoldenCommand[], systems: string[]}} */
    const found = await get("v1/golden");
    systems = found.systems;
    await latest.show(build, () => build && report(me, build));
    await list.show(found.commands, () => kept(me, found.commands));
    return build?.running ? 600 : 10000;
  });
  const command = h("textarea", { rows: 2, required: true, placeholder: "Put this supplier's open orders on hold" });
  const boxes = systems.map((value) => h("input", { type: "checkbox", value }));
  const choice =
    boxes.length > 0 &&
    h(
      "fieldset",
      {},
      h("legend", {}, "Systems that it may call"),
      h(
        "div",
        "line",
        boxes.map((box) => ticked(box.value, box)),
      ),
      h("small", {}, "With none ticked, all that have an OpenAPI document."),
    );
  const start = async () => {
    await post("v1/golden/build", {
      command: command.value,
      systems: boxes.filter((box) => box.checked).map((box) => box.value),
    });
    await refresh();
  };
  const builder = form(
    [labelled("Command", command), choice],
    [submit([icon("star"), "Build"]), h("small", {}, "It calls no system, and writes the project's files.")],
    start,
  );
  const unready =
    !me.has_model &&
    notice("warn", "Building needs a model. Name one under ", h("code", {}, "[models]"), " in ontact.toml.");
  return h(
    "div",
    "stack narrow",
    heading("Golden Commands", { below: "Say what someone would ask for, and a model drafts the action." }),
    unready,
    card("Build an action", builder),
    latest.node,
    list.node,
  );
}
