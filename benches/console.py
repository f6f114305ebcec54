"""What console.sh runs. Both hosts stay up and are timed in turn, so that the machine's noise falls on both."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any

import desk
import hosts
from browser import Tabs, chromium, shown
from loopback import Reply, Request, mock
from playwright.sync_api import Page

CLIENTS = 8
MOST = 3
# It calls no system, so a hundred thousand runs of it are soon made.
TOUCH = """
scm:Touch a rars-act:Action ; rars-act:isClassifiedAs rars-act:Mutation ; rars-act:subjectScheme scm:Shipment ;
    rars-act:handler [ a rars-act:ScriptHandler ; rars-act:script [ rars-os:ask "ASK {}" ] ] .
"""
# Notes when the page was first ready, and times a move to another up to its layout.
STOPWATCH = """
let ready;
const next = () => new Promise((resolve) => { ready = resolve });
window.loaded = next();
window.move = async (route) => {
  const [began, done] = [performance.now(), next()];
  location.hash = route;
  return (await done) - began;
};
new MutationObserver(() => {
  document.body.getBoundingClientRect();
  ready(performance.now());
}).observe(document, { subtree: true, attributeFilter: ["data-shows"] });
"""


def systems(sent: Request) -> Reply:
    if sent.path.endswith("/hold"):
        return 422, None
    return 200, sent.json if sent.method == "PUT" else {"id": "REQUEST-1"}


def write_project(folder: Path, actions: int, targets: int) -> None:
    desk.write_project(folder)
    with (folder / "model/desk.ttl").open("a") as model:
        model.write(TOUCH)
    with (folder / "actions/expedite-shipment.yaml").open("a") as expedite:
        expedite.write(f"max_targets: {targets}\n")
    pattern = (folder / "actions/expedite-shipment.yaml").read_text()
    for number in range(actions):
        variant = pattern.replace("action_name: expedite", f"action_name: reroute_{number}")
        (folder / f"actions/reroute-{number}.yaml").write_text(variant)
    with (folder / "data/instances.ttl").open("a") as data:
        for number in range(targets):
            data.write(f'shipment:B-{number} a scm:Shipment ; scm:shipment_no "B-{number}" ; scm:order order:PO-002 ;')
            data.write(' scm:ship_status "IN_TRANSIT" ; scm:priority "NORMAL" ; scm:delay_days 30 .\n')


def make_runs(caller: hosts.Caller, runs: int, targets: int) -> None:
    def client(first: int) -> None:
        connection = HTTPConnection(caller.url.removeprefix("http://"), timeout=hosts.PATIENCE)
        for number in range(first, runs, CLIENTS):
            body = json.dumps({"key": f"B-{number % targets}"}).encode()
            connection.request("POST", "/v1/actions/Touch/invoke", body, {"Authorization": f"Bearer {caller.token}"})
            run = json.load(connection.getresponse())
            assert run["status"] == "succeeded", run

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, range(CLIENTS)))


def populate(ana: hosts.Caller, runs: int, targets: int) -> dict[str, str]:
    """Each page's route. The runs that filters look for are the oldest, so all the others lie in the way."""

    def plan() -> Any:
        request = {"filter": [{"property": "delay_days", "op": "=", "value": 30}], "payload": {"reason": "late"}}
        _, made = ana.request("POST", "/v1/actions/Shipment.expedite/plan", request)
        assert made["ready"] and made["allowed"] == targets, "the plan wasn't ready in time; lower TARGETS"
        return made["id"]

    failed = ana.run("/v1/actions/PurchaseOrder.hold/invoke", {"key": "PO-002", "payload": {"reason": "no"}}, "failed")
    done = ana.run(f"/v1/plans/{plan()}/execute", {}, "waiting")
    ana.run(f"/v1/tasks/{done['tasks'][0]['id']}/answer", {"answer": "approve"}, "succeeded")
    make_runs(ana, runs, targets)
    waiting = ana.run(f"/v1/plans/{plan()}/execute", {}, "waiting")
    return {
        "Inbox": "#/tasks",
        "Task": f"#/tasks/{waiting['tasks'][0]['id']}",
        "Actions": "#/actions",
        "Actions, searched": "#/actions?q=hold+purchase",
        "Action": "#/actions/Shipment.expedite",
        "Plan": f"#/plans/{plan()}",
        "Runs": "#/runs",
        "Runs by status": "#/runs?status=failed",
        "Runs by action": "#/runs?action=PurchaseOrder.hold",
        "Runs by both": "#/runs?action=Touch&status=failed",
        "Runs by subject": "#/runs?subject=order:PO-002",
        "Run of one": f"#/runs/{failed['id']}",
        "Run of many": f"#/runs/{done['id']}",
        "Entities": "#/entities?class=scm:Shipment",
        "Entities by key": "#/entities?class=scm:Shipment&q=SHP-03",
        "Entities by text": "#/entities?class=scm:Shipment&q=delivered",
        "Entity": "#/entities/shipment:B-0",
        "Ask & Act": "#/ask",
        "Golden Commands": "#/golden",
    }


@contextmanager
def site(actions: int, runs: int, targets: int) -> Iterator[tuple[hosts.Caller, dict[str, str]]]:
    with tempfile.TemporaryDirectory() as scratch, mock(systems) as seen:
        project = Path(scratch) / "project"
        write_project(project, actions, targets)
        env = hosts.environment(dict.fromkeys(("wms", "erp", "crm", "dock"), seen.url), desk.SECRETS)
        with hosts.embedded(project, Path(scratch) / "data", env | {"ONTACT_LOG": "warn"}) as host:
            ana = host.caller("ana", "scm_operator", "buyer", "admin")
            yield ana, populate(ana, runs, targets)


def timings(page: Page, route: str) -> tuple[float, float]:
    """The milliseconds to move there within the console, and to load it from its address."""
    page.evaluate("move('#/nowhere')")
    moved = page.evaluate("route => move(route)", route)
    page.reload()
    loaded = page.evaluate("loaded")
    shown(page, route)
    assert page.locator("h1").inner_text() not in ("Not found", "This can't be shown"), route
    assert page.locator(".filters ~ div > .notice").count() == 0, route
    return loaded, moved


def main() -> bool:
    # A run over every target takes minutes on a debug build.
    hosts.PATIENCE = 1200
    actions, runs, targets, rounds = (int(os.environ[name]) for name in ("ACTIONS", "RUNS", "TARGETS", "ROUNDS"))
    with site(0, 10, 5) as sample, site(actions, runs, targets) as large, chromium() as browser:
        pages = []
        for caller, routes in (sample, large):
            page = Tabs(browser, caller.url).signed_in(caller.token)
            page.add_init_script(STOPWATCH)
            page.reload()
            shown(page, "#/")
            pages.append((page, routes))
        print(f"The sample against {actions} actions, {runs} runs and {targets} targets; medians of {rounds}, in ms\n")
        print(f"{'':20}{'load':>8}{'large':>8}{'ratio':>7}{'move':>10}{'large':>8}{'ratio':>7}")
        worst = [0.0, 0.0]
        for name in sample[1]:
            turns = [[timings(page, routes[name]) for page, routes in pages] for _ in range(rounds)]
            line = f"{name:20}"
            for way in (0, 1):
                small, big = (median(turn[host][way] for turn in turns) for host in (0, 1))
                worst[way] = max(worst[way], big / small)
                line += f"{small:8.0f}{big:8.0f}{big / small:7.2f}  "
            print(line, flush=True)
        print(f"\nThe worst ratio is {worst[0]:.2f} to load and {worst[1]:.2f} to move.")
        return max(worst) <= MOST


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
