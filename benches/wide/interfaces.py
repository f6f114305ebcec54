"""One request as each interface spells it, and a client that sends it through any of them."""

import json
import os
import subprocess
import threading
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

TIMEOUT = 120


@dataclass(frozen=True)
class Request:
    """`http` is a path, a body (or None for a GET) and its type. `mcp` is a method and its parameters."""

    http: tuple[str, str | None, str] | None = None
    cli: list[str] | None = None
    mcp: tuple[str, object] | None = None
    caller: str = "clerk"


def get(path: str, **query: object) -> tuple[str, None, str]:
    return f"{path}?{urlencode(query)}", None, "application/json"


def post(path: str, **body: object) -> tuple[str, str, str]:
    return path, json.dumps(body), "application/json"


def tool(tool_name: str, **arguments: object) -> tuple[str, object]:
    return "tools/call", {"name": tool_name, "arguments": arguments}


def invoke(action: str, key: str | None = None, **payload: str) -> Request:
    body = {"payload": payload, **({"key": key} if key else {})}
    return Request(
        post(f"/v1/actions/{action}/invoke", **body),
        ["invoke", action, "--payload", json.dumps(payload), *(["--key", key] if key else [])],
        tool("invoke_action", action=action, **body),
    )


def plan(options: list[str], **selector: object) -> Request:
    action, payload = "Asset.ground", {"reason": "recall"}
    return Request(
        post(f"/v1/actions/{action}/plan", payload=payload, **selector),
        ["plan", action, "--payload", json.dumps(payload), *options],
        tool("plan_action", action=action, payload=payload, **selector),
    )


def plan_keys(keys: list[str]) -> Request:
    return plan(["--key", *keys], keys=keys)


def plan_filter(path: str, op: str, value: object) -> Request:
    return plan(["--filter", f"{path} {op} {value}"], filter=[{"property": path, "op": op, "value": value}])


def plan_select(query: str) -> Request:
    return plan(["--select", query], select=query)


def execute(plan_id: str) -> Request:
    return Request(post(f"/v1/plans/{plan_id}/execute"), ["execute", plan_id], tool("execute_plan", plan=plan_id))


def cancel(run: str) -> Request:
    return Request(
        post(f"/v1/runs/{run}/cancel", reason="mistake"),
        ["cancel", run, "--reason", "mistake"],
        tool("cancel_run", run=run, reason="mistake"),
    )


def sparql(query: str) -> Request:
    return Request(
        ("/v1/sparql", query, "application/sparql-query"), ["query", query], tool("query_graph", sparql=query)
    )


def runs(**filters: str) -> Request:
    options = [f"--{name}={value}" for name, value in filters.items()]
    return Request(get("/v1/runs", **filters), ["runs", *options], tool("list_runs", **filters))


class TooSlow(Exception):
    """The host gave a query up at the project's `query_time`."""


class PerThread(threading.local):
    def __init__(self) -> None:
        self.connection = HTTPConnection(urlsplit(os.environ["ONTACT_URL"]).netloc, timeout=TIMEOUT)


class Client:
    def __init__(self, project: Path, data: Path) -> None:
        self.thread = PerThread()
        self.project = project
        # The generated actions have a role for every ten.
        roles = ["clerk", *(f"role{n}" for n in range(len(list(project.glob("actions/change*0.yaml")))))]
        callers = {
            "clerk": ["--sub", "clerk", "--role", "clerk"],
            "manager": ["--sub", "manager", "--role", "manager"],
            "visitor": ["--sub", "visitor", "--role", "visitor"],
            "everything": ["--sub", "everything", "--role", *roles],
        }
        self.tokens = {
            (caller, bool(agent)): self.command(["token", "--data", str(data), *claims, *agent]).strip()
            for caller, claims in callers.items()
            for agent in ([], ["--agent", "desk", "--agent-role", "clerk"])
        }

    def command(self, arguments: list[str], token: str = "") -> str:
        program = [os.environ["ONTACT_BIN"], *arguments]
        variables = {**os.environ, "ONTACT_TOKEN": token}
        done = subprocess.run(
            program, cwd=self.project, env=variables, capture_output=True, text=True, timeout=TIMEOUT, check=False
        )
        if done.returncode:
            raise SystemExit(f"ontact {arguments} failed: {done.stdout[:2000]}{done.stderr[:2000]}")
        return done.stdout

    def exchange(self, path: str, body: str | None, content_type: str, token: str) -> Any:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": content_type}
        self.thread.connection.request("GET" if body is None else "POST", path, body, headers)
        response = self.thread.connection.getresponse()
        answer = response.read()
        if response.status == 413 and b"query_time" in answer:
            raise TooSlow
        if response.status >= 300:
            raise SystemExit(f"{path} answered {response.status}: {answer[:2000]!r}")
        return json.loads(answer)

    def send(self, request: Request, interface: str = "http") -> Any:
        token = self.tokens[request.caller, interface == "mcp"]
        if interface == "http" and request.http:
            return self.exchange(*request.http, token)
        if interface == "cli" and request.cli:
            return json.loads(self.command([*request.cli, "--json"], token))
        if interface == "mcp" and request.mcp:
            message = post("/mcp", jsonrpc="2.0", id=1, method=request.mcp[0], params=request.mcp[1])
            result = self.exchange(*message, token)["result"]
            return result.get("structuredContent", result)
        raise SystemExit(f"{request} has no form for {interface}")
