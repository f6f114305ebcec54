"""The console in Chromium, used as people would use it. CHECK_HOST picks the host."""

import os
import re
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Browser, Locator, Page, expect

import desk as desks
import hosts
from browser import Tabs, chromium, shown, visit
from desk import Desk
from hosts import Caller
from loopback import Document, mock

MARKUP = "<img src=x onerror=alert(1)><b id=injected>bold</b>"
EVERY_ROLE = ("scm_operator", "buyer", "account_manager", "purchasing_manager", "dock", "admin")
LOOKS = [(1280, "light"), (1280, "dark"), (390, "light"), (390, "dark")]


@pytest.fixture(scope="module")
def desk(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Desk]:
    with desks.serve(os.environ["CHECK_HOST"], tmp_path_factory.mktemp("desk")) as served:
        yield served


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with chromium() as launched:
        yield launched


@pytest.fixture
def tabs(browser: Browser, desk: Desk) -> Iterator[Tabs]:
    opened = Tabs(browser, desk.host.url)
    yield opened
    opened.close()
    assert opened.faults == []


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


def test_a_question_is_answered_by_a_choice_by_several_in_words_or_not_at_all(tabs: Tabs, desk: Desk) -> None:
    [key], olga = desk.shipments(1), desk.host.caller("olga", "scm_operator")
    page = tabs.signed_in(desk.host.caller("dora", "dock").token)

    def ask(**payload: Any) -> Any:
        run = invoke(olga, "AskTheDock", key, "waiting", label="Which gate?", **payload)
        visit(page, task_of(run))
        return run

    run = ask(choices=["North", "South"])
    page.get_by_label("Pallets").fill("41")
    press(page, "South")
    expect(page.get_by_label("Pallets")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Pallets").fill("12")
    press(page, "South")
    assert {"answer": ["South"], "pallets": 12}.items() <= olga.follow(run, "succeeded")["results"][0].items()

    run = ask(choices=["North", "South", "East"], allowMultiple=True)
    for gate in ("North", "East"):
        page.get_by_label(gate).check()
    press(page, "Send answer")
    assert sorted(olga.follow(run, "succeeded")["results"][0]["answer"]) == ["East", "North"]

    run = ask()
    page.get_by_label("Your answer").fill("Whichever is free")
    press(page, "Send answer")
    assert olga.follow(run, "succeeded")["results"][0]["answer"] == ["Whichever is free"]

    run = ask()
    press(page, "Decline")
    assert olga.follow(run, "failed")["error"]["code"] == "declined"


def test_an_operator_settles_a_doubt_and_an_undo_that_is_stuck(tabs: Tabs, desk: Desk) -> None:
    olga = desk.host.caller("olga", "scm_operator")
    desk.systems.faults["POST", "a doubtful notice"] = [500]
    desk.systems.faults["DELETE", "NOTICE-7"] = [400]
    run = invoke(olga, "Customer.notify", "CUS-1", "needs_attention", message="a doubtful notice")
    page = tabs.signed_in(desk.host.caller("otto", "admin").token, f"#/runs/{run['id']}")
    page.get_by_text("If it happened").click()
    page.get_by_label("The system's answer").fill('{"id": "NOTICE-7"}')
    press(page, "It happened")
    has_status(page, "Succeeded")

    press(page, "Undo run")
    press(page, "Yes, undo it")
    press(page, "Try again")
    has_status(page, "Cancelled")
    assert [len(desk.systems.about(text)) for text in ("a doubtful notice", "NOTICE-7")] == [1, 2]


def settle(desk: Desk, key: str) -> None:
    event = {"specversion": "1.0", "type": "payment.settled", "source": "bank", "id": key, "data": {"no": key}}
    assert desk.host.caller("bank", "admin").request("POST", "/v1/events", event)[0] == 202


def test_a_pivot_is_confirmed_first_and_a_step_that_fails_after_it_is_tried_again(tabs: Tabs, desk: Desk) -> None:
    [key], olga = desk.shipments(1), desk.host.caller("olga", "scm_operator", "admin")
    desk.systems.faults["PUT", f'/receipts{{"no":"{key}"'] = [400]
    page = tabs.signed_in(olga.token, "#/actions/Shipment.pay_for")
    told = ["Point of no return", "payment.settled", "PUT /receipts", re.compile("Only if params.tell.*May fail")]
    expect(page.locator(".steps > li")).to_contain_text(["Approval", *told])
    page.get_by_label("Shipment no", exact=True).fill(key)
    press(page, "Preview")
    expect(page.get_by_role("row").filter(has_text=key)).to_contain_text(re.compile("0 becomes 1.*Can't be undone"))
    press(page, "Run on 1 target")
    assert desk.systems.about(key) == []
    press(page.get_by_role("dialog"), "Run on 1 target")
    expect(page.get_by_text("Step settle waits for an event")).to_be_visible()
    settle(desk, key)
    press(page, "Try again")
    has_status(page, "Succeeded")
    expect(page.get_by_text("Step tell left out")).to_be_visible()
    expect(page.get_by_role("button", name="Undo run")).to_have_count(0)
    assert [sent.path for sent in desk.systems.about(key)] == ["/payments", "/receipts", "/receipts"]


def test_the_tasks_of_one_run_are_answered_together(tabs: Tabs, desk: Desk) -> None:
    keys, olga = desk.shipments(5), desk.host.caller("olga", "scm_operator")
    run = execute(olga, "AskTheDock", keys, "waiting", label="Is there room?", choices=["Yes", "No"])
    page = tabs.signed_in(desk.host.caller("dora", "dock").token, f"#/tasks?run={run['id']}")
    press(page, "Yes")
    expect(page.get_by_text("Select the tasks to answer first")).to_be_visible()
    page.get_by_label(keys[1]).check()
    press(page, "No")
    expect(page.get_by_text("0 of 4 selected")).to_be_visible()
    page.get_by_label("Select all").check()
    press(page, "Yes")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert [result["answer"][0] for result in olga.follow(run, "succeeded")["results"]] == ["Yes", "No", *["Yes"] * 3]


def places(page: Page) -> list[float]:
    return page.get_by_role("article").evaluate_all("all => all.map(one => one.getBoundingClientRect().y + scrollY)")


def test_no_click_lands_on_a_task_that_it_was_not_aimed_at(tabs: Tabs, desk: Desk) -> None:
    keys, lee = desk.shipments(5), desk.host.caller("lee", "labeller")
    runs = [invoke(lee, "Shipment.label", key, "waiting") for key in keys[:4]]
    page = tabs.signed_in(lee.token)
    cards = [page.get_by_role("article").filter(has_text=key) for key in keys]
    buttons = [card.get_by_role("button", name="Approve") for card in cards]
    expect(buttons[3]).to_be_enabled()
    # Lee may not read the graph.
    expect(cards[0]).to_contain_text("becomes URGENT")
    expect(cards[0]).not_to_contain_text("NORMAL")
    before, answers = places(page), []
    page.on("request", lambda sent: sent.method == "POST" and answers.append(sent.url.split("/")[-2]))

    buttons[0].click()
    expect(cards[0]).to_contain_text("You answered “Approve”")
    buttons[1].hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    # While the page is open, one task is answered elsewhere and another comes.
    approve(lee, runs[2], "succeeded")
    page.evaluate("""() => new MutationObserver((_, observer) => {
        const last = document.querySelectorAll("article")[4]?.querySelector("button.primary");
        if (last) observer.disconnect();
        last?.dispatchEvent(new MouseEvent("click", { detail: 1, bubbles: true, cancelable: true }));
    }).observe(document.body, { childList: true, subtree: true })""")
    runs.append(invoke(lee, "Shipment.label", keys[4], "waiting"))
    expect(cards[2]).to_contain_text("This no longer waits for you")
    expect(buttons[4]).to_be_enabled()
    assert places(page)[:4] == pytest.approx(before, abs=0.5)
    assert answers == [runs[0]["tasks"][0]["id"]]
    assert audit(page, "inbox-receipts") == []

    press(page, "Refresh")
    expect(page.get_by_role("article")).to_have_count(3)
    for run in (runs[1], *runs[3:]):
        approve(lee, run, "succeeded")


def test_doubts_are_settled_together_by_their_keys_and_with_no_shared_response(tabs: Tabs, desk: Desk) -> None:
    keys, olga = desk.shipments(2), desk.host.caller("olga", "account_manager", "admin")
    for number, key in enumerate(keys):
        desk.load(
            f'<urn:example:c{number}> a scm:Customer ; scm:customer_no "CUS-{key}" ; scm:name "A" ; scm:accepts_notices true .'
        )
    desk.systems.faults["POST", "two doubtful notices"] = [500, 500]
    run = execute(
        olga, "Customer.notify", [f"CUS-{key}" for key in keys], "needs_attention", message="two doubtful notices"
    )
    page = tabs.signed_in(olga.token, f"#/tasks?run={run['id']}")
    expect(page.locator(".picks .tick")).to_have_count(3)
    expect(page.get_by_text("answer it alone")).to_be_visible()
    expect(page.get_by_label("The system's answer")).to_have_count(0)
    place = page.get_by_role("article").bounding_box()["height"]
    page.get_by_label(f"CUS-{keys[0]}").check()
    press(page, "It happened")
    expect(page.get_by_text("0 of 1 selected")).to_be_visible()
    assert page.get_by_role("article").bounding_box()["height"] == pytest.approx(place, abs=0.5)
    assert audit(page, "inbox-doubts") == []
    page.get_by_label(f"CUS-{keys[1]}").check()
    press(page, "It happened")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    has_status(visit(page, f"#/runs/{run['id']}"), "Succeeded")


def test_an_approver_can_see_every_part_of_what_would_be_sent(tabs: Tabs, desk: Desk) -> None:
    [key], lee = desk.shipments(1), desk.host.caller("lee", "labeller")
    run = invoke(lee, "Shipment.label", key, "waiting", earlier="last week's")
    task = lee.get(f"/v1/tasks/{run['tasks'][0]['id']}")
    body = {"@context": "urn:labels", "payee": {"@id": "urn:someone", "iban": "NL-99"}}
    task["calls"][0]["body"] = body | {"pallets": [f"P{number}" for number in range(1, 61)]}
    page = tabs.signed_in(lee.token)
    page.route(f"**/v1/tasks/{task['id']}", lambda route: route.fulfill(json=task))
    card = visit(page, task_of(run)).get_by_role("article")
    for text in ("last week's", "@context", "urn:labels", "urn:someone", "NL-99", "P50"):
        expect(card.get_by_text(text, exact=True)).to_be_visible()
    assert audit(page, "task-long") == []
    press(card, "Show 10 more")
    expect(card.get_by_text("P60")).to_be_visible()
    expect(visit(page, f"#/runs/{run['id']}").locator("section").filter(has_text="Input")).to_contain_text(
        "last week's"
    )
    page.close()
    approve(lee, run, "succeeded")


def test_a_form_shows_its_defaults_and_says_what_an_empty_field_means(tabs: Tabs, desk: Desk) -> None:
    [key], page = (
        desk.shipments(1),
        tabs.signed_in(desk.host.caller("lee", "labeller").token, "#/actions/Shipment.label"),
    )
    shown_moment = page.get_by_label("Due").evaluate("input => new Date(input.value).toISOString()")
    assert shown_moment == "2030-02-03T04:05:06.000Z"
    expect(page.get_by_label("Copies")).to_have_value("2")
    page.get_by_label("Copies").clear()
    expect(page.get_by_label("Copies")).to_have_accessible_description("Left empty, it is 2.")
    page.get_by_label("Shipment no", exact=True).fill(key)
    assert audit(page, "action-defaults") == []
    press(page, "Preview")
    page.get_by_text("1 call to dock").click()
    expect(page.locator(".calls")).to_contain_text(re.compile("(?=.*Copies2)(?=.*2030-02-03T04:05:06Z)"))
    page = tabs.signed_in(desk.host.caller("olga", "scm_operator").token, "#/actions/Shipment.pay_for")
    expect(page.get_by_label("Tell").locator("option")).to_have_text(["Yes", "No"])


def test_someone_elses_link_replaces_a_session_only_after_a_yes(tabs: Tabs, desk: Desk) -> None:
    page, theirs = tabs.signed_in(desk.host.caller("olga", "buyer").token), desk.host.caller("mal", "buyer").token
    who = page.locator(".who")
    page.goto(f"{tabs.url}/#token={desk.host.caller('olga', 'dock').token}")
    expect(who).to_contain_text("dock")
    for token, title in [("spoiled", "This link doesn't work"), (theirs, "This link is someone else's")]:
        page.goto(f"{tabs.url}/#token={token}")
        expect(page.get_by_role("heading", name=title)).to_be_visible()
        assert "token" not in page.url
        assert audit(page, "switch") == []
        press(page, "Stay as olga")
        expect(who).to_contain_text("olga")
    page.goto(f"{tabs.url}/#token={theirs}")
    press(page, "Switch to mal")
    expect(who).to_contain_text("mal")


def test_a_search_of_a_large_class_goes_further_when_asked(tabs: Tabs, desk: Desk) -> None:
    for number in range(0, 600, 100):
        customer = '<urn:example:many:{0:03}> a scm:Customer ; scm:customer_no "M-{0}" ; scm:name "Firm {0} Ltd" .'
        desk.load("".join(customer.format(number + at) for at in range(100)))
    page = tabs.signed_in(desk.host.caller("bo", "buyer").token, "#/entities?class=scm:Customer&q=firm+599")
    expect(page.get_by_text("None so far, but there is more")).to_be_visible()
    assert audit(page, "entities-further") == []
    press(page, "Search further")
    expect(page.get_by_role("link", name="Firm 599 Ltd")).to_be_visible()
    expect(page.get_by_role("button", name="Search further")).to_be_hidden()
    expect(visit(page, "#/entities?class=scm:Customer&q=M-598").get_by_role("link", name="Firm 598")).to_be_visible()


def ask_to_expedite(desk: Desk, page: Page, key: str, summary: str) -> None:
    desk.systems.scripts[f"Hurry {key}"] = [
        ("plan_action", {"action": "Shipment.expedite", "keys": [key], "payload": {"reason": summary}}),
        ("execute_plan", {"plan": "$last_id"}),
        ("finish", {"summary": summary}),
    ]
    visit(page, "#/ask").get_by_role("textbox", name="Message").fill(f"Hurry {key} along")
    press(page, "Send")
    expect(page.get_by_role("article")).to_contain_text(key)


def test_an_agent_asks_before_it_acts_and_the_conversation_outlasts_a_reload(tabs: Tabs, desk: Desk) -> None:
    [key], page = desk.shipments(1), tabs.signed_in(desk.host.caller("olga", "scm_operator").token)
    ask_to_expedite(desk, page, key, "It is urgent now.")
    expect(page.get_by_role("article")).to_contain_text("An agent asks")
    assert desk.systems.about(key) == []
    page.reload()
    press(page, "Approve")
    expect(page.locator(".reply")).to_contain_text("It is urgent now.")
    page.get_by_role("link", name="See what it did").click()
    expect(page.get_by_text("Agent's turn")).to_have_count(3)
    assert len(desk.systems.about(key)) == 2


def test_a_form_is_made_from_the_shape_and_sends_every_digit(tabs: Tabs, desk: Desk) -> None:
    [key], page = desk.shipments(1), tabs.signed_in(desk.host.caller("olga", "scm_operator").token)
    visit(page, f"#/entities/https:%2F%2Fexample.org%2Fshipment%2F{key}").get_by_role("link", name="Book dock").click()
    expect(page.get_by_role("link", name="Book chilled dock")).to_be_visible()
    page.get_by_label("Day").fill("2030-02-03")
    page.get_by_label("Fee").fill("-1")
    page.get_by_label("Gate").select_option(label="SOUTH")
    page.get_by_label("Forklift").select_option(label="No")
    page.get_by_label("Carrier").fill("lakeside")
    expect(page.locator("datalist option")).to_have_text(["Lakeside Castings"])
    page.get_by_label("Carrier").fill("supplier:SUP-2")
    press(page, "Add another")
    for field, name in zip(page.get_by_label("Name").all(), ["Al", "Bea"], strict=True):
        field.fill(name)
    press(page, "Preview")
    expect(page.get_by_label("Fee")).to_be_focused()
    page.get_by_label("Fee").fill("12345678901234567.89")
    press(page, "Preview")
    expect(page.get_by_text("12345678901234567.89")).to_be_visible()
    press(page, "Run on 1 target")
    has_status(page, "Succeeded")
    [sent] = desk.systems.about(key)
    assert b":12345678901234567.89" in sent.body
    expected = {"day": "2030-02-03", "gate": "SOUTH", "forklift": False, "crew": [{"name": "Al"}, {"name": "Bea"}]}
    assert (expected | {"carrier": "https://example.org/supplier/SUP-2"}).items() <= sent.json.items()


def build(desk: Desk, page: Page, name: str, command: str, description: str) -> None:
    step = {"name": "erp", "system": "erp", "operation_id": "releasePurchaseOrder"}
    action = {"class_name": "PurchaseOrder", "action_name": name, "key_property": "po_no", "description": description}
    action |= {"steps": [step | {"arg_mapping": {"path.id": "$this.po_no"}}], "policy": [{"roles": ["buyer"]}]}
    on_hold = [{"property": "status", "op": "=", "value": "ON_HOLD"}]
    desk.systems.scripts[command] = [
        ("search_operations", {"query": description}),
        ("propose", {"action": action, "filter": on_hold, "payload": {}, "as": {"roles": ["buyer"]}}),
    ]
    visit(page, "#/golden").get_by_role("textbox", name="Command").fill(command)
    press(page, "Build")


def test_an_author_watches_a_build_and_reads_its_report(tabs: Tabs, desk: Desk) -> None:
    page = tabs.signed_in(desk.host.caller("al", "admin", "buyer").token)
    released = desk.systems.holds["tool_result"] = threading.Event()
    try:
        build(desk, page, "release", "Release the orders that are on hold", "release an order")
        expect(page.get_by_text("Searching the operations for: release an order")).to_be_visible()
        press(page, "Build")
        expect(page.get_by_text("A build by al is under way")).to_be_visible()
    finally:
        released.set()
    expect(page.get_by_text("The step erp has no undo.")).to_be_visible()
    assert "approval: true" in (desk.project / page.locator(".notice.good code").inner_text()).read_text()
    expect(page.get_by_role("listitem").filter(has_text="Release the orders that are on hold")).to_be_visible()
    press(page, "Check them all")
    expect(page.get_by_role("listitem").filter(has_text="Release the orders that")).to_contain_text("Holds")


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
