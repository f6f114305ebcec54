"""Signing in, and what each person is then shown."""

import re
import subprocess
import threading
from pathlib import Path

from playwright.sync_api import expect

import hosts
from browser import Tabs, shown, visit
from desk import Desk
from hosts import Caller

from .steps import has_status, invoke, press, task_of


def test_smoke_sign_in_plan_approve_watch_and_cancel(tabs: Tabs, desk: Desk) -> None:
    first, second, arrived = desk.shipments(3, delivered=1)
    desk.issuer.token = desk.host.caller("olga", "scm_operator").token
    page = tabs.blank()
    # With no last slash, as a gateway prints its URL.
    page.goto(f"{tabs.url}#/actions")
    press(page, "Sign in")
    shown(page, "#/actions")
    assert page.url == f"{tabs.url}/#/actions"
    assert page.context.cookies() == []

    page.get_by_label("Search").fill("urgent")
    expect(page.locator(".tile")).to_have_count(1)
    page.get_by_role("link", name="Expedite shipment").click()
    expect(page.locator(".backward").last).to_contain_text("Withdraw expedite request")
    page.get_by_label("By filter").check()
    page.get_by_label("Property").select_option(label="Order › po no")
    page.get_by_label("Value").fill(f"PO-{first}")
    page.get_by_label("Reason").fill("the line may stop")
    press(page, "Preview")
    expect(page.get_by_role("row").filter(has_text=first)).to_contain_text(re.compile("Allowed.*NORMAL becomes URGENT"))
    expect(page.get_by_role("row").filter(has_text=arrived)).to_contain_text(re.compile("Denied.*DELIVERED"))
    press(page, "Send for approval")
    has_status(page, "Waiting")
    assert desk.systems.about(first) == []

    released = desk.systems.holds[f"/shipments/{second}"] = threading.Event()
    try:
        approver = tabs.signed_in(desk.host.caller("ana", "scm_operator").token)
        press(approver.get_by_role("article").filter(has_text=first), "Approve")
        has_status(page, "Running")
    finally:
        released.set()
    has_status(page, "Succeeded")
    expect(page.locator(".legend")).to_have_text("2 succeeded")

    press(page, "Undo run")
    page.get_by_role("dialog").get_by_label("Reason").fill("found in stock")
    press(page, "Yes, undo it")
    has_status(page, "Cancelled")
    expect(page.get_by_text("Undo of wms done")).to_have_count(2)
    assert [sent.json["priority"] for sent in desk.systems.about(f"/shipments/{second}")] == ["URGENT", "NORMAL"]

    page.get_by_role("link", name=first).first.click()
    expect(page.get_by_role("row").filter(has_text="Priority")).to_contain_text("Undo of expedite shipment by olga")


def test_a_code_that_comes_back_with_another_state_is_never_redeemed(tabs: Tabs, desk: Desk) -> None:
    desk.issuer.token, desk.issuer.forged_state = desk.host.caller("mal", "admin").token, "someone else's"
    page = tabs.blank()
    try:
        page.goto(tabs.url)
        press(page, "Sign in")
        expect(page.get_by_text("This sign-in wasn't started in this tab")).to_be_visible()
    finally:
        desk.issuer.forged_state = None
    [(code, asked)] = desk.issuer.codes.items()
    grant = {"code": code, "code_verifier": "a guess", "redirect_uri": asked["redirect_uri"]}
    status, problem = Caller(tabs.url, "").request("POST", "/auth/token", grant)
    assert (status, problem["detail"]) == (401, "the issuer refused: invalid_grant")


def test_the_link_that_serve_prints_signs_in_and_leaves_the_address(tabs: Tabs, desk: Desk, tmp_path: Path) -> None:
    command = [hosts.BINARY, "serve", "--project", desk.project, "--data", tmp_path, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, env=hosts.environment({}, {}), stdout=subprocess.PIPE, text=True) as server:
        try:
            link = server.stdout.readline().split()[-1]
            assert link.startswith("http://127.0.0.1:")
            page = tabs.blank()
            page.goto(link)
            expect(page.get_by_role("link", name="Golden Commands")).to_be_visible()
            assert "token" not in page.url

            second = page.context.new_page()
            second.goto(link)
            shown(second, "#/")
            press(page, "Sign out")
            for tab in (page, second):
                expect(tab.get_by_role("heading", name="Sign in to Ontact")).to_be_visible()
            page.goto(link + "spoiled")
            expect(page.get_by_text("The token is not valid")).to_be_visible()
        finally:
            server.kill()


def test_a_person_is_shown_only_what_their_roles_allow(tabs: Tabs, desk: Desk) -> None:
    [key], buyer = desk.shipments(1), desk.host.caller("bo", "buyer")
    run = invoke(buyer, "PurchaseOrder.hold", f"PO-{key}", "waiting", reason="the price has changed")
    own = tabs.signed_in(buyer.token, task_of(run))
    expect(own.get_by_text("This task is for someone with the role purchasing_manager")).to_be_visible()
    expect(own.get_by_role("button", name="Approve")).to_have_count(0)

    page = tabs.signed_in(desk.host.caller("mia", "purchasing_manager").token, "#/actions")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text([re.compile("Inbox"), "Actions", "Runs"])
    expect(page.get_by_text("No actions for you")).to_be_visible()
    for route, title in [(f"#/runs/{run['id']}", "Not found"), ("#/entities", "Not for your roles")]:
        expect(visit(page, route).get_by_role("heading", level=1)).to_have_text(title)
    visit(page, task_of(run)).get_by_text("Add a reason").click()
    page.get_by_label("Reason").fill("we need these parts")
    press(page, "Reject")
    expect(own.get_by_text(re.compile("mia answered “Reject”.*we need these parts"))).to_be_visible()
    assert buyer.follow(run, "failed")["error"]["code"] == "rejected"
