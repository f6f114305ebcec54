"""What several checks do in the console, or to the host behind it."""

import os
from pathlib import Path
from typing import Any, Literal

from playwright.sync_api import Locator, Page, expect

from browser import visit
from desk import Desk
from hosts import Caller

EVERY_ROLE = ("scm_operator", "buyer", "account_manager", "purchasing_manager", "dock", "admin")
LOOKS: list[tuple[int, Literal["light", "dark"]]] = [(1280, "light"), (1280, "dark"), (390, "light"), (390, "dark")]


def press(within: Page | Locator, name: str) -> None:
    within.get_by_role("button", name=name, exact=True).click()


def has_status(page: Page, status: str) -> None:
    expect(page.locator(".heading [role=status]")).to_have_text(status)


def invoke(caller: Caller, action: str, key: str, until: str, **payload: Any) -> Any:
    return caller.run(f"/v1/actions/{action}/invoke", {"key": key, "payload": payload}, until)


def execute(caller: Caller, action: str, keys: list[str], until: str, **payload: Any) -> Any:
    _, plan = caller.request("POST", f"/v1/actions/{action}/plan", {"keys": keys, "payload": payload})
    return caller.run(f"/v1/plans/{plan['id']}/execute", {}, until)


def approve(caller: Caller, run: Any, until: str) -> Any:
    return caller.run(f"/v1/tasks/{run['tasks'][0]['id']}/answer", {"answer": "approve"}, until)


def task_of(run: Any) -> str:
    return f"#/tasks/{run['tasks'][0]['id']}"


def settle(desk: Desk, key: str) -> None:
    event = {"specversion": "1.0", "type": "payment.settled", "source": "bank", "id": key, "data": {"no": key}}
    assert desk.host.caller("bank", "admin").request("POST", "/v1/events", event)[0] == 202


def ask_to_expedite(desk: Desk, page: Page, key: str, summary: str) -> None:
    desk.systems.scripts[f"Hurry {key}"] = [
        ("plan_action", {"action": "Shipment.expedite", "keys": [key], "payload": {"reason": summary}}),
        ("execute_plan", {"plan": "$last_id"}),
        ("finish", {"summary": summary}),
    ]
    visit(page, "#/ask").get_by_role("textbox", name="Message").fill(f"Hurry {key} along")
    press(page, "Send")
    expect(page.get_by_role("article")).to_contain_text(key)


def build(desk: Desk, page: Page, name: str, command: str, description: str) -> None:
    step = {"name": "erp", "system": "erp", "operation_id": "releasePurchaseOrder"}
    action: dict[str, Any]
    action = {"class_name": "PurchaseOrder", "action_name": name, "key_property": "po_no", "description": description}
    action |= {"steps": [step | {"arg_mapping": {"path.id": "$this.po_no"}}], "policy": [{"roles": ["buyer"]}]}
    on_hold = [{"property": "status", "op": "=", "value": "ON_HOLD"}]
    desk.systems.scripts[command] = [
        ("search_operations", {"query": description}),
        ("propose", {"action": action, "filter": on_hold, "payload": {}, "as": {"roles": ["buyer"]}}),
    ]
    visit(page, "#/golden").get_by_role("textbox", name="Command").fill(command)
    press(page, "Build")


def audit(page: Page, name: str) -> list[str]:
    """What axe finds serious, and any sideways scrolling. With CHECK_SCREENSHOTS, each look is saved there."""
    if page.evaluate("typeof axe") == "undefined":
        page.evaluate(Path(os.environ["CHECK_AXE"]).read_text())
    found = []
    for width, scheme in LOOKS:
        page.set_viewport_size({"width": width, "height": 760})
        page.emulate_media(color_scheme=scheme)
        if folder := os.environ.get("CHECK_SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{width}-{scheme}/{name}.png", full_page=True)
        if page.evaluate("document.documentElement.scrollWidth") > width:
            found.append(f"{name} scrolls sideways at {width}")
        # Each width and each scheme once, which is half the time of all four.
        if (width, scheme) in (LOOKS[0], LOOKS[-1]):
            violations = page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })")["violations"]
            serious = [one for one in violations if one["impact"] in ("serious", "critical")]
            found += [f"{name}, {scheme}: {one['id']} at {[node['html'] for node in one['nodes']]}" for one in serious]
    return found
