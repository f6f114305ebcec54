"""The official MCP SDK's client, against the supply-chain sample and mocks of its systems. CHECK_HOST picks the host."""

import asyncio
import json
import os
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
import pytest
from jsonschema import Draft202012Validator
from mcp import Client, StdioServerParameters
from mcp.client.auth.utils import extract_resource_metadata_from_www_auth
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import ProtectedResourceMetadata

import hosts
from loopback import Mock, Reply, Request, free_ports, mock

SAMPLE = Path(__file__).resolve().parent.parent / "ontologies/samples/supply-chain"
SECRETS = {"wms-password": "dummy-wms", "erp-key": "dummy-erp", "crm-client-secret": "dummy-crm"}
METADATA = "/.well-known/oauth-protected-resource/mcp"
NEEDS_NOBODY = ("running", "compensating")


def systems(sent: Request) -> Reply:
    return 200, sent.json if sent.method == "PUT" else {"id": "REQUEST-1"}


@dataclass
class World:
    systems: Mock
    person: hosts.Caller
    agent: hosts.Caller


@pytest.fixture(scope="module")
def world(tmp_path_factory: pytest.TempPathFactory) -> Iterator[World]:
    start = {"embedded": hosts.embedded, "aws": hosts.aws}[os.environ["CHECK_HOST"]]
    # The stack has an issuer of its own. The embedded host only names this one, and never has to ask it.
    issuer = {"ONTACT_AUTH_ISSUER": f"http://127.0.0.1:{free_ports(1)[0]}", "ONTACT_AUTH_AUDIENCE": "ontact"}
    with mock(systems) as seen:
        env = hosts.environment(dict.fromkeys(("wms", "erp", "crm"), seen.url), SECRETS)
        with start(SAMPLE, tmp_path_factory.mktemp("state"), env | (issuer if start is hosts.embedded else {})) as host:
            yield World(seen, host.caller("olga", "scm_operator"), host.caller("olga", "scm_operator", agent="desk"))


@asynccontextmanager
async def connect(transport: str, caller: hosts.Caller) -> AsyncIterator[Client]:
    if transport == "stdio":
        env = {"ONTACT_URL": caller.url, "ONTACT_TOKEN": caller.token}
        async with Client(StdioServerParameters(command=hosts.BINARY, args=["mcp"], env=env)) as client:
            yield client
        return
    headers = {"Authorization": f"Bearer {caller.token}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=hosts.PATIENCE, trust_env=False) as http,
        Client(streamable_http_client(f"{caller.url}/mcp", http_client=http)) as client,
    ):
        yield client


async def use(client: Client, tool: str, **arguments: Any) -> Any:
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.structured_content


async def follow(client: Client, run: Any, status: str) -> Any:
    for _ in range(20):
        run = await use(client, "get_run", run=run["id"])
        if run["status"] not in NEEDS_NOBODY:
            break
    assert run["status"] == status, run
    return run


def approve(caller: hosts.Caller, run: Any) -> int:
    return caller.request("POST", f"/v1/tasks/{run['tasks'][0]['id']}/answer", {"answer": "approve"})[0]


async def from_listing_to_undo(world: World, transport: str) -> None:
    sent = world.systems.requests
    async with connect(transport, world.agent) as client:
        tools = (await client.list_tools()).tools
        assert not [tool.name for tool in tools if "answer" in tool.name or "approve" in tool.name]
        names = [action["name"] for action in (await use(client, "list_actions"))["items"]]
        assert "scm:Shipment.expedite" in names and "scm:PurchaseOrder.hold" not in names
        action = await use(client, "describe", name="Shipment.expedite")
        for schema in [tool.input_schema for tool in tools] + [action["payload_schema"], action["result_schema"]]:
            Draft202012Validator.check_schema(schema)
            assert "$ref" not in json.dumps(schema)

        late = [{"property": "delay_days", "op": ">", "value": 3}]
        plan = await use(client, "plan_action", action=action["name"], filter=late, payload={"reason": "late"})
        assert (plan["allowed"], plan["denied"], plan["needs_approval"]) == (2, 1, True)
        run = await follow(client, await use(client, "execute_plan", plan=plan["id"]), "waiting")
        assert approve(world.agent, run) == 403
        assert not sent

        assert approve(world.person, run) in (200, 202)
        run = await follow(client, run, "succeeded")
        assert {(result["shipment_no"], result["priority"]) for result in run["results"]} == {
            ("SHP-02", "URGENT"),
            ("SHP-03", "URGENT"),
        }
        assert len(sent) == 4
        urgent = "SELECT ?s { ?s scm:priority 'URGENT' }"
        assert (await use(client, "query_graph", sparql=urgent))["total"] == 2

        run = await follow(client, await use(client, "cancel_run", run=run["id"], reason="a mistake"), "waiting")
        assert approve(world.person, run) in (200, 202)
        await follow(client, run, "cancelled")
        assert len(sent) == 8
        assert (await use(client, "query_graph", sparql=urgent))["total"] == 0


@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_a_plan_waits_for_a_person_gives_its_result_and_is_undone(world: World, transport: str) -> None:
    world.systems.clear()
    asyncio.run(from_listing_to_undo(world, transport))


def test_a_persons_token_is_refused_with_the_way_to_the_issuer(world: World) -> None:
    headers = {"Authorization": f"Bearer {world.person.token}"}
    refused = httpx2.post(f"{world.person.url}/mcp", json={}, headers=headers, timeout=hosts.PATIENCE, trust_env=False)
    assert refused.status_code == 401
    # The emulator serves an API below a path of its own, and doesn't tell the function of it.
    public = re.sub(r"/_aws/execute-api/[^/]+", "", world.person.url)
    assert extract_resource_metadata_from_www_auth(refused) == public + METADATA
    status, body = hosts.send("GET", world.person.url + METADATA, {})
    assert status == 200, body
    metadata = ProtectedResourceMetadata.model_validate(body)
    assert str(metadata.resource) == f"{public}/mcp"
    assert len(metadata.authorization_servers) == 1
