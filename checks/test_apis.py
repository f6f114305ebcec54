"""Each public API's pair is run against a mock that holds every request to the API's own document."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import pytest
import yaml

from contract import Contract
from hosts import REFERENCE, embedded, environment
from loopback import Reply, Request, mock
from pairs import FORM, ISSUED_TOKEN, NAME, PAIRS, REASON, SECRET, Call, Pair, basic

DOCUMENTS = REFERENCE / "suites/openapi"
TOKEN_PATH = "/v1/oauth2/token"

MODEL = """@prefix : <urn:check:> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:Order a owl:Class .
[] a sh:NodeShape ; sh:targetClass :Order ;
    sh:property [ sh:path :name ; sh:datatype xsd:string ; sh:minCount 1 ; sh:maxCount 1 ] .
"""


def write_project(folder: Path, document: Path, pair: Pair) -> None:
    def call(of: Call) -> dict[str, Any]:
        return {"system": "api", "operation_id": of.operation, "arg_mapping": of.arguments}

    action = {
        "class_name": "Order",
        "action_name": "place",
        "key_property": "name",
        "steps": [{"name": "do", **call(pair.do), "compensation": call(pair.undo)}],
        "policy": [{"roles": ["staff"]}],
    }
    files = {
        "ontact.toml": f"[project]\nnamespace = 'urn:check:'\n[systems.api]\nopenapi = '{document.name}'\n"
        + pair.settings,
        "model/order.ttl": MODEL,
        "data/order.ttl": f'<urn:check:one> a <urn:check:Order> ; <urn:check:name> "{NAME}" .',
        "actions/place.yaml": yaml.safe_dump(action),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    (folder / document.name).symlink_to(document)


@dataclass
class Ran:
    pair: Pair
    contract: Contract
    do: Request
    undo: Request


@pytest.fixture(scope="module", params=PAIRS)
def ran(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Ran]:
    pair, document = PAIRS[request.param], DOCUMENTS / request.param
    contract, project = Contract(document), tmp_path_factory.mktemp("project")
    write_project(project, document, pair)

    def answer(sent: Request) -> Reply:
        if sent.path == TOKEN_PATH:
            grant = sent.headers.get("authorization"), body(sent).get("grant_type")
            if grant != (basic("shop", SECRET), "client_credentials"):
                return 401, {"error": "invalid_client"}
            return 200, {"access_token": ISSUED_TOKEN, "token_type": "Bearer", "expires_in": 3600}
        if faults := contract.faults(sent):
            return 400, {"faults": faults}
        replies = {call.line: call.reply for call in (pair.do, pair.undo)}
        return replies.get(f"{sent.method} {sent.path}", (404, None))

    with mock(answer) as api:
        env = environment({"api": api.url + contract.server.path}, {"api": SECRET})
        with embedded(project, project / ".ontact", env) as host:
            ana = host.caller("ana", "staff")
            run = ana.run("/v1/actions/Order.place/invoke", {"key": NAME}, until="succeeded")
            ana.run(f"/v1/runs/{run['id']}/cancel", {"reason": REASON}, until="cancelled")
    do, undo = (sent for sent in api.requests if sent.path != TOKEN_PATH)
    yield Ran(pair, contract, do, undo)


def body(sent: Request) -> Any:
    return dict(parse_qsl(sent.body.decode())) if sent.headers.get("content-type") == FORM else sent.json


def without(sent: Request, header: str) -> Request:
    return replace(sent, headers={name: value for name, value in sent.headers.items() if name != header})


def test_every_document_has_a_pair() -> None:
    assert {file.name for file in DOCUMENTS.iterdir() if file.suffix in (".json", ".yaml", ".yml")} == set(PAIRS)


def test_both_requests_are_valid_and_the_undo_names_what_was_made(ran: Ran) -> None:
    header, credential = ran.pair.credential
    for sent, call in (ran.do, ran.pair.do), (ran.undo, ran.pair.undo):
        assert ran.contract.faults(sent) == []
        assert f"{sent.method} {sent.path}" == call.line
        assert (sorted(parse_qsl(sent.query)), body(sent)) == (sorted(call.query.items()), call.body)
        assert sent.headers[header] == credential


def test_the_validator_refuses_each_way_of_spoiling_a_request(ran: Ran) -> None:
    spoiled = [
        ("OperationNotFound", replace(ran.do, method="PATCH")),
        ("PathNotFound", replace(ran.do, path=f"{ran.do.path}/no/such/path/here")),
        ("Security", without(ran.do, ran.pair.credential[0])),
        ("RequestBody", replace(ran.do, headers=ran.do.headers | {"content-type": "text/csv"})),
        ("RequestBody", replace(ran.do, body=ran.do.body.replace(*ran.pair.spoil))),
    ]
    spoiled += [
        ("MissingRequiredParameter", without(ran.do, h)) for h in ("xero-tenant-id", "token") if h in ran.do.headers
    ]
    if "recursive" in ran.undo.query:
        spoiled.append(("Parameter", replace(ran.undo, query="recursive=perhaps")))
    for fault, request in spoiled:
        faults = ran.contract.faults(request)
        assert any(fault in found.split(":")[0] for found in faults), (fault, request, faults)
