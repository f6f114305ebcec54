// The list of runs, newest first.

import { get, path } from "../api.js";
import { h } from "../dom.js";
import { titleOf } from "../parts/action-list.js";
import { labelled, select, suggest } from "../parts/inputs.js";
import { empty, heading, statusBadge, table } from "../parts/layout.js";
import { filtered, paged, SCREENFUL } from "../parts/paged.js";
import { targetLink, when } from "../parts/values.js";
import { actionName, between, counted, localName, STATUSES, targetCount } from "../words.js";

/** @type {[string, string][]} */
const AGES = [
  ["", "Any time"],
  ["1", "The last hour"],
  ["24", "The last day"],
  ["168", "The last week"],
  ["720", "The last 30 days"],
];

/** @param {Me} me @param {Run} run */
function cells(me, run) {
  const [only] = run.targets;
  return [
    h("strong", {}, h("a", { href: path`#/runs/${run.id}` }, actionName(run.action))),
    statusBadge(run.status),
    only ? only.key !== null && targetLink(me, only) : counted(targetCount(run), "target"),
    run.requested_by,
    when(run.started_at),
    run.ended_at && between(run.started_at, run.ended_at),
  ];
}

/** @param {Visit} visit */
export async function page(visit) {
  const { me, query } = visit;
  const ofRuns = Object.entries(STATUSES).filter(([name]) => name !== "pending" && name !== "skipped");
  const action = h("input", { type: "search", name: "action", placeholder: "Any action" });
  suggest(action, async (q) => {
    /** @type {Page<Brief>} */
    const { items } = await get("v1/actions", { q, brief: true, built_in: false, limit: 10 });
    return items.map((found) => [found.name, titleOf(found)]);
  });
  const controls = [
    labelled("Action", action),
    labelled(
      "Status",
      select([["", "Any status"], ...ofRuns.map(([name, [text]]) => /** @type {[string, string]} */ ([name, text]))], {
        name: "status",
      }),
    ),
    labelled("Started", select(AGES, { name: "hours" })),
    h("input", { type: "hidden", name: "subject" }),
  ];
  const list = await filtered(visit, controls, async ({ hours, ...filter }) => {
    const since = hours && new Date(Date.now() - Number(hours) * 36e5).toISOString();
    const runs = table(["Action", "Status", "Target", "By", "Started", "Took"]);
    const isNarrowed = hours || Object.values(filter).some(Boolean);
    const nothing = isNarrowed
      ? empty("search", "No run matches")
      : empty("pulse", "No runs yet", h("a", { href: "#/actions" }, "Choose an action"));
    /** @param {string | undefined} cursor @returns {Promise<Page<Run>>} */
    const load = (cursor) => get("v1/runs", { ...filter, since, cursor, limit: SCREENFUL });
    return h("div", "card", await paged(load, runs, (run) => runs.row(cells(me, run)), nothing));
  });
  const [subject, below] = [
    query.get("subject"),
    me.may.operate ? "Everyone's, newest first." : "Yours, newest first.",
  ];
  return [
    subject
      ? heading(`Runs on ${localName(subject)}`, { above: ["Runs", "#/runs"], below })
      : heading("Runs", { below }),
    list,
  ];
}
