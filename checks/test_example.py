"""The reference example, unchanged, against mocks of its systems and a scripted model. CHECK_HOST picks the host."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any
from urllib.parse import urlencode

import pytest

import hosts
from contract import Contract
from loopback import Mock, Reply, Request, mock
from pairs import basic

EXAMPLE = hosts.REFERENCE / "example"
SECRETS = {"wms-password": "dummy-wms", "erp-key": "dummy-erp", "anthropic-api-key": "dummy-anthropic"}
DELAYS = {"SHP-02": 4, "SHP-03": 9, "SHP-04": 1, "SHP-05": 7}
serial = count(1)


def warehouse(sent: Request) -> Reply:
    if sent.headers.get("authorization") != basic("ontact", SECRETS["wms-password"]):
        return 401, None
    match sent.method, sent.path.split("/")[1:]:
        case "GET", ["shipments", no] if no in DELAYS:
            return 200, {"no": no, "status": "IN_TRANSIT", "delay": DELAYS[no]}
        case "PUT", ["shipments", _, "priority"]:
            return 200, {"priority": sent.json["priority"]}
        case "POST", ["couriers"]:
            return 201, {"ref": f"COURIER-{next(serial)}"}
        case "DELETE", ["couriers", _]:
            return 204, None
    return 404, None


def purchasing(sent: Request) -> Reply:
    if sent.headers.get("x-api-key") != SECRETS["erp-key"] or not sent.headers.get("idempotency-key"):
        return 401, None
    if faults := Contract(EXAMPLE / "systems/erp.yaml").faults(sent):
        return 400, {"faults": faults}
    return (201, {"id": f"REQUEST-{next(serial)}"}) if sent.path == "/expedite-requests" else (204, None)


def model(sent: Request) -> Reply:
    """First finishes with a risk that the contract forbids, then with one that follows from the shipment it was shown."""
    chat = sent.json
    if (sent.path, sent.headers.get("x-api-key")) != ("/v1/messages", SECRETS["anthropic-api-key"]):
        return 401, None
    [delay] = (days for no, days in DELAYS.items() if no in json.dumps(chat["messages"][0]))
    risk = "severe" if len(chat["messages"]) == 1 else "high" if delay > 3 else "low"
    return 200, {
        "id": f"msg_{next(serial)}",
        "type": "message",
        "role": "assistant",
        "model": chat["model"],
        "content": [{"type": "tool_use", "id": f"toolu_{next(serial)}", "name": "finish", "input": {"risk": risk}}],
        "stop_reason": "tool_use",
        "usage": {"input_tokens": 900, "output_tokens": 20},
    }


@dataclass
class World:
    wms: Mock
    erp: Mock
    claude: Mock
    staff: hosts.Caller
    manager: hosts.Caller
    operators: list[hosts.Caller]


@pytest.fixture(scope="module")
def running(tmp_path_factory: pytest.TempPathFactory) -> Iterator[World]:
    start = {"embedded": hosts.embedded, "aws": hosts.aws}[os.environ["CHECK_HOST"]]
    with mock(warehouse) as wms, mock(purchasing) as erp, mock(model) as claude:
        env = hosts.environment({"wms": wms.url, "erp": erp.url, "anthropic": claude.url}, SECRETS)
        with start(EXAMPLE, tmp_path_factory.mktemp("state"), env) as host:
            operators = [host.caller(name, "scm_operator") for name in ("olga", "omar")]
            yield World(wms, erp, claude, host.caller("ana", "staff"), host.caller("max", "manager"), operators)


@pytest.fixture
def world(running: World) -> World:
    for system in running.wms, running.erp, running.claude:
        system.clear()
    return running


def calls(system: Mock) -> list[tuple[str, str, Any]]:
    assert all(status < 300 for status, _ in system.replies), system.replies
    return [(sent.method, sent.path, sent.json) for sent in system.requests]


def reroute(world: World, no: str, until: str) -> Any:
    return world.staff.run("/v1/actions/Reroute/invoke", {"payload": {"shipment_no": no}}, until)


def answer(caller: hosts.Caller, run: Any, choice: str) -> None:
    """Whoever answers needn't be allowed to read the run, so its starter is the one to follow it."""
    status, body = caller.request("POST", f"/v1/tasks/{run['tasks'][0]['id']}/answer", {"answer": choice})
    assert status in (200, 202), body


@pytest.mark.parametrize(("no", "booking"), [("SHP-03", {}), ("SHP-02", {"chilled": True})])
def test_service_agent_person_and_service_run_in_one_script_and_a_cancel_undoes_it(
    world: World, no: str, booking: dict[str, Any]
) -> None:
    run = reroute(world, no, until="waiting")
    lookup = ("GET", f"/shipments/{no}", None)
    assert calls(world.wms) == [lookup]

    first, second = (chat for _, _, chat in calls(world.claude))
    assert "haiku" in first["model"]
    assert "Rate the risk that this delay stops production." in json.dumps(first)
    [finish] = (tool for tool in first["tools"] if tool["name"] == "finish")
    assert finish["input_schema"]["properties"]["risk"]["enum"] == ["low", "high"]
    [refusal] = second["messages"][-1]["content"]
    assert (refusal["tool_use_id"], refusal["is_error"]) == (world.claude.replies[0][1]["content"][0]["id"], True)
    assert "risk" in refusal["content"]
    assert not any(secret in json.dumps(second) for secret in SECRETS.values())

    [task] = world.manager.get("/v1/tasks")["items"]
    assert (task["id"], task["label"]) == (run["tasks"][0]["id"], "Send it by courier?")
    assert sorted(task["choices"]) == ["No", "Yes"]
    answer(world.manager, run, "Yes")
    run = world.staff.follow(run, until="succeeded")
    booked = [lookup, ("POST", "/couriers", {"shipment": no} | booking)]
    assert calls(world.wms) == booked
    ref = world.wms.replies[1][1]["ref"]
    assert [result["ref"] for result in run["results"]] == [ref]

    world.staff.run(f"/v1/runs/{run['id']}/cancel", {"reason": "The ship came in"}, until="cancelled")
    assert calls(world.wms) == [*booked, ("DELETE", f"/couriers/{ref}", None)]
    assert (len(calls(world.claude)), calls(world.erp)) == (2, [])


def test_a_low_risk_asks_nobody_and_books_nothing(world: World) -> None:
    run = reroute(world, "SHP-04", until="succeeded")
    assert (run["results"], world.manager.get("/v1/tasks")["items"]) == ([], [])
    assert calls(world.wms) == [("GET", "/shipments/SHP-04", None)]


def test_a_managers_no_books_nothing(world: World) -> None:
    run = reroute(world, "SHP-05", until="waiting")
    answer(world.manager, run, "No")
    assert world.staff.follow(run, until="succeeded")["results"] == []
    assert calls(world.wms) == [("GET", "/shipments/SHP-05", None)]


def test_an_approved_saga_changes_both_systems_and_the_graph_and_a_cancel_restores_them(world: World) -> None:
    def priority() -> list[str]:
        query = "SELECT ?p { <https://example.org/shipment/SHP-03> <https://example.org/ops#priority> ?p }"
        rows = world.staff.get(f"/v1/sparql?{urlencode({'query': query})}")["results"]["bindings"]
        return [row["p"]["value"] for row in rows]

    olga, omar = world.operators
    order = {"key": "SHP-03", "payload": {"reason": "The line stops"}}
    run = olga.run("/v1/actions/Shipment.expedite/invoke", order, until="waiting")
    assert calls(world.wms) == calls(world.erp) == []
    answer(omar, run, "approve")
    olga.follow(run, until="succeeded")
    assert priority() == ["URGENT"]

    olga.run(f"/v1/runs/{run['id']}/cancel", {"reason": "Found stock"}, until="cancelled")
    assert priority() == ["NORMAL"]
    assert calls(world.wms) == [
        ("PUT", "/shipments/SHP-03/priority", {"priority": "URGENT", "requestedBy": "olga"}),
        ("PUT", "/shipments/SHP-03/priority", {"priority": "NORMAL"}),
    ]
    assert calls(world.erp) == [
        ("POST", "/expedite-requests", {"poId": "PO-002", "reason": "The line stops"}),
        ("POST", f"/expedite-requests/{world.erp.replies[0][1]['id']}/withdraw", {"reason": "Found stock"}),
    ]
