"""Answering each kind of task, alone and together."""

import re
from typing import Any

import pytest
from playwright.sync_api import Page, expect

from browser import Tabs, visit
from desk import Desk

from .steps import approve, audit, execute, has_status, invoke, press, settle, task_of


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
