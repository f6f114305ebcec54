// A plan: what would happen to each target and why, and the button that runs it.

import { get, path, post } from "../api.js";
import { fill, h, newId, slot } from "../dom.js";
import { button, confirm, toast } from "../parts/buttons.js";
import { targetTable } from "../parts/calls.js";
import { icon } from "../parts/icons.js";
import { ticked } from "../parts/inputs.js";
import { card, empty, heading, notice, sentence } from "../parts/layout.js";
import { startingWith } from "../parts/paged.js";
import { verbatim, when } from "../parts/values.js";
import { watch } from "../watch.js";
import { actionName, counted } from "../words.js";

/** @param {Plan} plan */
const hasExpired = (plan) => plan.expires_at !== null && Date.parse(plan.expires_at) < Date.now();

/** @param {Me} me @param {Plan} plan */
function next(me, plan) {
  if (plan.run) return h("a", { class: "button", href: path`#/runs/${plan.run}` }, "Open its run");
  if (!plan.ready || plan.allowed === 0 || hasExpired(plan) || plan.requested_by !== me.sub) return null;
  const execute = async () => {
    location.hash = path`#/runs/${(await post(path`v1/plans/${plan.id}/execute`, {})).id}`;
  };
  const text = plan.needs_approval ? "Send for approval" : `Run on ${counted(plan.allowed, "target")}`;
  const ask = () =>
    confirm(
      "This can't be undone",
      h("p", {}, "One of its steps is final, so the run can't be cancelled afterwards."),
      text,
      execute,
    );
  return button([text, icon("arrow")], plan.irreversible && !plan.needs_approval ? ask : execute, "primary");
}

/** @param {Plan} plan */
function standing(plan) {
  if (plan.run) return notice("plain", "This plan has been run.");
  if (!plan.expires_at)
    return notice("busy", `Still working it out: ${counted(plan.allowed + plan.denied, "target")} so far.`);
  if (plan.allowed === 0) return notice("warn", "No target is allowed, so there is nothing to run.");
  if (hasExpired(plan)) return notice("warn", "This plan has expired. Make it again.");
  const approval = plan.needs_approval && "It needs approval before anything is sent. ";
  return [
    notice("busy", "Nothing has happened yet. ", approval, "The plan expires ", when(plan.expires_at), "."),
    plan.irreversible && notice("warn", "Once this has run, it can't be undone."),
  ];
}

/** @param {Me} me @param {Plan} plan */
async function targets(me, plan) {
  const [place, name] = [h("div"), newId()];
  const nothing = empty("search", "No targets", "Nothing that you may see fits.");
  /** @type {boolean | undefined} */
  let wanted;
  /** @param {boolean} [allowed] */
  async function show(allowed) {
    wanted = allowed;
    /** @param {string | undefined} cursor @returns {Promise<Page<PlanTarget>>} */
    const load = (cursor) => get(path`v1/plans/${plan.id}/targets`, { allowed, cursor });
    const all = startingWith(plan.targets, plan.allowed + plan.denied, load);
    const list = await targetTable(me, plan.action, allowed === undefined ? all : load, { nothing });
    if (allowed === wanted) fill(place, list);
  }
  /** @type {[string, number, boolean?][]} */
  const views = [
    ["All", plan.allowed + plan.denied],
    ["Allowed", plan.allowed, true],
    ["Denied", plan.denied, false],
  ];
  const options = views.map(([text, count, allowed]) => {
    const radio = h("input", { type: "radio", name, checked: allowed === undefined });
    radio.addEventListener("change", () => show(allowed).catch((error) => toast("bad", sentence(error))));
    return ticked(`${text} ${count.toLocaleString()}`, radio);
  });
  await show();
  return card("Targets", h("div", { class: "segments", role: "radiogroup", "aria-label": "Verdict" }, options), place);
}

/** @param {Visit} visit */
export async function page({ id, me, signal }) {
  const all = slot();
  await watch(signal, async () => {
    /** @type {Plan} */
    const plan = await get(path`v1/plans/${id}`);
    const name = actionName(plan.action);
    const below = `${plan.allowed.toLocaleString()} allowed and ${plan.denied.toLocaleString()} denied. Made by ${plan.requested_by}.`;
    await all.show(plan, async () => [
      heading(`Plan: ${name}`, {
        above: plan.requested_by === me.sub ? [name, path`#/actions/${plan.action}`] : undefined,
        below,
        beside: next(me, plan),
      }),
      standing(plan),
      Object.keys(plan.payload).length > 0 && card("Input", verbatim(plan.payload)),
      plan.ready && (await targets(me, plan)),
    ]);
    return plan.ready ? undefined : 700;
  });
  return all.node;
}
