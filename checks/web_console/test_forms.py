"""Forms, searches, conversations and builds."""

import re
import threading

from playwright.sync_api import expect

from browser import Tabs, visit
from desk import Desk

from .steps import ask_to_expedite, audit, build, has_status, press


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
