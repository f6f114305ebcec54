"""Markup stays text, other sites get nowhere, and everyone can use it."""

import pytest
from playwright.sync_api import expect

from browser import Tabs, visit
from desk import Desk
from loopback import Document, mock

from .steps import (
    EVERY_ROLE,
    approve,
    ask_to_expedite,
    audit,
    build,
    execute,
    has_status,
    invoke,
    press,
    settle,
    task_of,
)

MARKUP = "<img src=x onerror=alert(1)><b id=injected>bold</b>"


def test_markup_in_data_labels_and_model_output_is_text(tabs: Tabs, desk: Desk) -> None:
    [key], eve = desk.shipments(1), desk.host.caller(MARKUP, *EVERY_ROLE)
    desk.load(f'<javascript:alert(1)> a scm:Supplier ; scm:supplier_no "{key}" ; scm:name "{MARKUP}" .')
    run = invoke(eve, "AskTheDock", key, "waiting", label=MARKUP, choices=[MARKUP])
    page = tabs.signed_in(eve.token)

    def is_text(selector: str) -> None:
        expect(page.locator(selector).filter(has_text=MARKUP).first).to_be_attached()
        assert page.locator("#injected, img:not(.logo), a:not([href^='#/'])").count() == 0

    is_text(".who")
    for route, selector in [
        (task_of(run), "article h2"),
        (task_of(run), "article button"),
        (f"#/runs/{run['id']}", ".timeline"),
        ("#/runs", "td"),
        (f"#/entities?class=scm:Supplier&q={key}", "td a"),
        ("#/entities/javascript:alert(1)", "h1"),
    ]:
        visit(page, route)
        is_text(selector)
    ask_to_expedite(desk, page, key, MARKUP)
    is_text("article .facts")
    press(page, "Approve")
    is_text(".reply")
    build(desk, page, "resume", "Resume the held orders", MARKUP)
    expect(page.locator(".notice.good").filter(has_text="Resume purchase order")).to_be_visible()
    is_text(".log")
    eve.run(f"/v1/runs/{run['id']}/cancel", {}, "cancelled")
    # Even a mistake of ours could make no markup.
    assert "TrustedHTML" in page.evaluate(
        "() => { try { document.body.innerHTML = '' } catch (e) { return e.message } }"
    )
    page.close()
    tabs.faults[:] = [fault for fault in tabs.faults if "TrustedHTML" not in fault]


def test_another_site_can_neither_submit_a_form_nor_frame_the_console(tabs: Tabs, desk: Desk) -> None:
    [key], olga = desk.shipments(1), desk.host.caller("olga", "scm_operator")
    run = invoke(olga, "Shipment.expedite", key, "waiting", reason="late")
    page = tabs.signed_in(olga.token, task_of(run))
    answer = f"{tabs.url}/v1/tasks/{run['tasks'][0]['id']}/answer"
    html = f"""<iframe src="{tabs.url}/{task_of(run)}"></iframe><form method=post enctype=text/plain action="{answer}">
        <input name='{{"answer": "approve", "reason": "' value='"}}'><button>Win</button></form>"""
    with mock(lambda _: (200, Document(html, {"Content-Type": "text/html"}))) as site:
        with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
            page.goto(site.url)
        attempt = """([url, token]) => fetch(url, { method: "POST", body: '{"answer": "approve"}',
            headers: { Authorization: `Bearer ${token}` } }).then(() => "sent", () => "blocked")"""
        assert page.evaluate(attempt, [answer, olga.token]) == "blocked"
        with page.expect_response(answer) as refused:
            press(page, "Win")
        assert refused.value.status == 401
    assert olga.get(f"/v1/runs/{run['id']}")["status"] == "waiting"
    olga.run(f"/v1/runs/{run['id']}/cancel", {}, "cancelled")
    page.close()
    tabs.faults[:] = [fault for fault in tabs.faults if "frame-ancestors" not in fault and "CORS" not in fault]


def test_it_works_by_keyboard_alone(tabs: Tabs, desk: Desk) -> None:
    [key], page = desk.shipments(1), tabs.signed_in(desk.host.caller("kay", "scm_operator").token)

    def reach(role: str, name: str, then: str = "Enter") -> None:
        wanted = page.get_by_role(role, name=name, exact=True)
        expect(wanted).to_be_visible()
        for _ in range(60):
            if wanted.evaluate("element => element === document.activeElement"):
                return page.keyboard.press(then) if then == "Enter" else page.keyboard.type(then)
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {name}")

    reach("link", "Actions")
    expect(page.get_by_role("heading", name="Actions")).to_be_focused()
    reach("link", "Expedite shipment")
    page.get_by_role("button", name="Preview").wait_for()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.type(key)
    reach("textbox", "Reason", then="late\n")
    reach("button", "Send for approval")
    reach("button", "Approve")
    has_status(page, "Succeeded")
    reach("button", "Undo run")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Undo run")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_label("Reason")).to_be_focused()
    page.keyboard.type("a mistake\n")
    has_status(page, "Cancelled")


def test_axe_finds_nothing_serious_on_any_page_empty_or_full(tabs: Tabs, desk: Desk) -> None:
    keys, ana = desk.shipments(6, delivered=1), desk.host.caller("ana", *EVERY_ROLE)
    bo = desk.host.caller("bo", "buyer", "scm_operator")
    desk.systems.faults["PUT", keys[0]] = [429]
    desk.systems.faults["POST", f"PO-{keys[0]}"] = [422]
    desk.systems.faults["POST", "Your pumps are late"] = [500]
    failed = approve(ana, invoke(bo, "RefreshAndExpedite", keys[0], "waiting"), "failed")
    done = approve(ana, execute(bo, "Shipment.expedite", keys[1:3], "waiting", reason="the line may stop"), "succeeded")
    waiting = execute(bo, "Shipment.expedite", keys[3:], "waiting", reason="a customer is waiting")
    hold = invoke(bo, "PurchaseOrder.hold", f"PO-{keys[0]}", "waiting", reason="the price has changed")
    execute(bo, "AskTheDock", keys[:3], "waiting", label="Is there room on Friday?", choices=["Yes", "No"])
    [paid] = desk.shipments(1)
    desk.systems.faults["PUT", paid] = [400]
    settle(desk, paid)
    halted = invoke(bo, "Shipment.pay_for", paid, "needs_attention")
    doubt = invoke(bo, "Customer.notify", "CUS-1", "needs_attention", message="Your pumps are late")
    _, plan = ana.request(
        "POST", "/v1/actions/Shipment.expedite/plan", {"keys": keys[2:], "payload": {"reason": "late"}}
    )
    _, no_plan = ana.request("POST", "/v1/actions/Shipment.expedite/plan", {"keys": [], "payload": {"reason": "late"}})

    page = tabs.blank()
    page.goto(tabs.url)
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    found = audit(page, "welcome")
    page = tabs.signed_in(desk.host.caller("nina", "guest").token)
    for name in ("tasks", "actions", "runs", "nowhere"):
        found += audit(visit(page, f"#/{name}"), f"empty-{name}")
    page = tabs.signed_in(ana.token)
    for name, route in {
        "inbox": "#/tasks",
        "task": task_of(hold),
        "task-pivot": task_of(invoke(bo, "Shipment.pay_for", keys[5], "waiting", tell=True)),
        "run-halted": f"#/runs/{halted['id']}",
        "action-pivot": "#/actions/scm:Shipment.pay_for",
        "actions": "#/actions",
        "action-form": "#/actions/scm:BookDock",
        "action-script": "#/actions/scm:RefreshAndExpedite",
        "plan": f"#/plans/{plan['id']}",
        "empty-plan": f"#/plans/{no_plan['id']}",
        "runs": "#/runs",
        "run-waiting": f"#/runs/{waiting['id']}",
        "run-doubt": f"#/runs/{doubt['id']}",
        "run-failed": f"#/runs/{failed['id']}",
        "entities": "#/entities?class=scm:Shipment",
        "empty-entities": "#/entities?q=nothing+has+this",
        "entity": f"#/entities/shipment:{keys[1]}",
        "empty-ask": "#/ask",
        "run-done": f"#/runs/{done['id']}",
    }.items():
        found += audit(visit(page, route), name)
    press(page, "Undo run")
    found += audit(page, "dialog")
    visit(page, "#/actions/scm:Shipment.expedite").get_by_label("By filter").check()
    found += audit(page, "action")
    ask_to_expedite(desk, page, keys[4], f"{keys[4]} is urgent now, and its supplier has been told.")
    found += audit(page, "ask")
    found += audit(visit(page, "#/golden"), "golden-commands")
    build(desk, page, "reopen", "Reopen every order that is on hold", "reopen an order")
    expect(page.locator(".notice.good").filter(has_text="Reopen purchase order")).to_be_visible()
    found += audit(page, "golden")
    assert not found, "\n".join(found)
