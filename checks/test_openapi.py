"""/openapi.json, held to the standard by openapi-spec-validator and to the running host by schemathesis."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from openapi_spec_validator import OpenAPIV31SpecValidator

import desk as desks
import hosts
from desk import Desk

ROLES = ("scm_operator", "buyer", "account_manager", "purchasing_manager", "dock", "admin")
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
ROUTERS = Path(__file__).resolve().parent.parent / "shared/api/src"


@pytest.fixture(scope="module")
def desk(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Desk]:
    with desks.serve("embedded", tmp_path_factory.mktemp("desk")) as served:
        yield served


def test_the_document_is_valid_with_a_token_and_without(desk: Desk) -> None:
    typed = desk.host.caller("ana", *ROLES).get("/openapi.json")
    _, public = hosts.send("GET", f"{desk.host.url}/openapi.json", {})
    for document in (typed, public):
        OpenAPIV31SpecValidator(document).validate()
    assert "/v1/actions/scm:BookDock/invoke" in typed["paths"].keys() - public["paths"].keys()


def test_every_route_is_in_it(desk: Desk) -> None:
    source = "".join(file.read_text() for file in ROUTERS.rglob("*.rs"))
    routed = set(re.findall(r'\.route\(\s*"([^"]+)"', source)) - {"/console/{version}/{*path}"}
    assert len(routed) > 25
    assert routed <= desk.host.caller("ana", "guest").get("/openapi.json")["paths"].keys()


def things_to_ask_about(desk: Desk, ana: hosts.Caller) -> dict[str, list[Any]]:
    """Made-up names only ever meet a 404, so the fuzzer is also given some that exist."""
    keys = desk.shipments(4, delivered=1)
    request = {"keys": keys, "payload": {"reason": "late"}}
    plans = [ana.request("POST", "/v1/actions/Shipment.expedite/plan", request)[1]["id"] for _ in range(2)]
    done = ana.run(f"/v1/plans/{plans[0]}/execute", {}, "waiting")
    ana.run(f"/v1/tasks/{done['tasks'][0]['id']}/answer", {"answer": "approve"}, "succeeded")
    asked = ana.run("/v1/actions/AskTheDock/invoke", {"key": keys[0], "payload": {"label": "Room?"}}, "waiting")
    return {
        "plans": plans,
        "runs": [done["id"], asked["id"]],
        "tasks": [done["tasks"][0]["id"], asked["tasks"][0]["id"]],
        "actions": [action["name"] for action in ana.get("/v1/actions")["items"]],
        "subjects": [f"shipment:{key}" for key in keys],
    }


def give_examples(document: Any, things: dict[str, list[Any]]) -> None:
    def examples(values: list[Any]) -> Any:
        return {str(number): {"value": value} for number, value in enumerate(values)}

    shared = document["components"]["parameters"]
    for path, item in document["paths"].items():
        known = {"subject": things["subjects"], "class": ["scm:Shipment"], "name": ["dock"]}
        known |= dict.fromkeys(("id", "action"), things.get(path.removeprefix("/v1/").split("/")[0], []))
        for operation in item.values():
            own = [shared[one["$ref"].split("/")[-1]] if "$ref" in one else one for one in operation["parameters"]]
            operation["parameters"] = [
                one | {"examples": examples(known[one["name"]])} if known.get(one["name"]) else one for one in own
            ]
    payloads = {
        "Shipment.expedite": {"reason": "late"},
        "BookDock": {"day": "2030-02-03", "fee": 1.5, "crew": [{"name": "Al"}]},
        "AskTheDock": {"label": "Room?", "choices": ["Yes"]},
    }
    for name, payload in payloads.items():
        one, many = {"subject": things["subjects"][0]}, {"subjects": things["subjects"]}
        for verb, target in [("invoke", one), ("validate", one), ("plan", many)]:
            body = document["paths"][f"/v1/actions/scm:{name}/{verb}"]["post"]["requestBody"]
            body = body["content"]["application/json"]
            body["example"] = target | {"payload": payload}
            # Made-up payloads then get as far as the contract and the handler.
            real = {name: {"const": value} for name, value in target.items()}
            body["schema"]["properties"] = real | {"payload": body["schema"]["properties"]["payload"]}
            body["schema"]["required"] += list(target)


@pytest.mark.parametrize("agent", [None, "desk"], ids=["person", "agent"])
def test_schemathesis_finds_no_server_error_and_no_undocumented_answer(
    desk: Desk, tmp_path: Path, agent: str | None
) -> None:
    ana = desk.host.caller("ana", *ROLES)
    document = ana.get("/openapi.json")
    give_examples(document, things_to_ask_about(desk, ana))
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    token = desk.host.caller("ana", *ROLES, agent=agent).token
    command = [Path(sys.executable).with_name("schemathesis"), "run", "openapi.json", "--url", desk.host.url]
    command += ["--header", f"Authorization: Bearer {token}", "--checks", CHECKS, "--mode", "all", "--no-color"]
    command += ["--phases", "examples,fuzzing", "--max-examples", "10", "--seed", "1", "--no-shrink"]
    command += ["--generation-database", "none", "--suppress-health-check", "all", "--max-redirects", "0"]
    command += ["--request-timeout", str(hosts.PATIENCE), *(["--include-path", "/mcp"] if agent else [])]
    subprocess.run(command, cwd=tmp_path, env=hosts.environment({}, {}), check=True, timeout=900)
