"""The supply-chain sample with desk-project/ over it, on either host, with mocks of its systems, its model and its OIDC issuer."""

import hashlib
import itertools
import json
import re
import shutil
import threading
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

import hosts
from loopback import Document, Reply, Request, free_ports, mock

CHECKS = Path(__file__).resolve().parent
SECRETS = dict.fromkeys(("wms-password", "erp-key", "crm-client-secret", "anthropic-api-key"), "a-dummy-secret")
SETTINGS = """
[systems.dock]

[webhooks.dock]
verify = { scheme = "github", secret = "erp-key" }
type = "$event.type"
id = "$event.id"

[models]
default = "claude:Sonnet"

[limits]
undo_attempts = 2
"""
CLIENT = "the-console"
Turn = tuple[str, Any]


@dataclass
class Systems:
    """Every system and the model. Faults, holds and scripts are found by a text that is in the request."""

    faults: dict[tuple[str, str], list[int]] = field(default_factory=dict)
    holds: dict[str, threading.Event] = field(default_factory=dict)
    scripts: dict[str, list[Turn]] = field(default_factory=dict)
    requests: list[Request] = field(default_factory=list)

    def about(self, text: str) -> list[Request]:
        return [sent for sent in self.requests if text in sent.path + sent.body.decode()]

    def answer(self, sent: Request) -> Reply:
        said = sent.path + sent.body.decode()
        for text, released in list(self.holds.items()):
            if text in said:
                released.wait(hosts.PATIENCE)
        if sent.path == "/v1/messages":
            return self.complete(sent.json["messages"])
        if sent.path == "/oauth/token":
            return 200, {"access_token": "a-dummy-token", "token_type": "Bearer"}
        self.requests.append(sent)
        for (method, text), statuses in list(self.faults.items()):
            if method == sent.method and text in said and statuses:
                return statuses.pop(0), {"error": "it can't be done now"}
        if sent.method == "GET":
            return 200, {"no": sent.path.split("/")[-1], "status": "IN_TRANSIT", "priority": "NORMAL", "delayDays": 2}
        if sent.path.endswith("/hold"):
            return 200, {"status": "ON_HOLD"}
        return 200, sent.json if sent.method == "PUT" else {"id": "REQUEST-1"}

    def complete(self, messages: list[Any]) -> Reply:
        """The latest script wins, since a conversation's first message recalls the earlier ones."""
        scripts = [turns for text, turns in self.scripts.items() if text in json.dumps(messages[0])]
        if not scripts:
            return 400, {"error": "no script is about this"}
        number = sum(message["role"] == "assistant" for message in messages)
        tool, arguments = scripts[-1][min(number, len(scripts[-1]) - 1)]
        last_id = re.search(r"[0-9a-f]{30}", json.dumps(messages[-1]))
        arguments = json.loads(json.dumps(arguments).replace("$last_id", last_id[0] if last_id else ""))
        call = {"type": "tool_use", "id": f"call_{number}", "name": tool, "input": arguments}
        usage = {"input_tokens": 1200, "output_tokens": 40}
        return 200, {"role": "assistant", "content": [call], "stop_reason": "tool_use", "usage": usage}


@dataclass
class Issuer:
    """Signs in the holder of `token` without asking, and gives it out only for a code's own PKCE verifier."""

    keys_url: str
    url: str = ""
    token: str = ""
    forged_state: str | None = None
    codes: dict[str, dict[str, str]] = field(default_factory=dict)

    def answer(self, sent: Request) -> Reply:
        if sent.path == "/.well-known/openid-configuration":
            endpoints = {"authorization_endpoint": f"{self.url}/authorize", "token_endpoint": f"{self.url}/token"}
            return 200, {"issuer": self.url, "jwks_uri": self.keys_url} | endpoints
        if sent.path == "/authorize":
            asked = dict(parse_qsl(sent.query))
            code = hashlib.sha256(sent.query.encode()).hexdigest()
            self.codes[code] = asked
            back = urlencode({"code": code, "state": self.forged_state or asked["state"]})
            return 302, Document("", {"Location": f"{asked['redirect_uri']}?{back}"})
        grant = dict(parse_qsl(sent.body.decode()))
        asked = self.codes.pop(grant.get("code", ""), {})
        digest = hashlib.sha256(grant.get("code_verifier", "").encode()).digest()
        expected = {
            "response_type": "code",
            "client_id": CLIENT,
            "redirect_uri": grant.get("redirect_uri"),
            "code_challenge": urlsafe_b64encode(digest).decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        if grant.get("client_id") == CLIENT and expected.items() <= asked.items():
            return 200, {"access_token": self.token, "token_type": "Bearer"}
        return 400, {"error": "invalid_grant"}


@dataclass
class Desk:
    host: hosts.Host
    project: Path
    systems: Systems
    issuer: Issuer
    numbers: Iterator[int] = field(default_factory=lambda: itertools.count(100))

    def load(self, turtle: str) -> None:
        headers = {"Authorization": f"Bearer {self.host.caller('admin', 'admin').token}", "Content-Type": "text/turtle"}
        prefix = "@prefix scm: <https://example.org/supply-chain#> ."
        status, body = hosts.send("POST", f"{self.host.url}/v1/data", headers, (prefix + turtle).encode())
        assert status == 200, body

    def shipments(self, count: int, delivered: int = 0) -> list[str]:
        """The keys of new shipments. They share the order `PO-` and the first key, and the last ones have arrived."""
        keys = [f"SHP-{next(self.numbers)}" for _ in range(count)]
        order = f"<https://example.org/order/PO-{keys[0]}>"
        turtle = f'{order} a scm:PurchaseOrder ; scm:po_no "PO-{keys[0]}" ; scm:status "OPEN" ; scm:amount 72000.50 .'
        for number, key in enumerate(keys):
            status = "IN_TRANSIT" if number < count - delivered else "DELIVERED"
            turtle += f"""<https://example.org/shipment/{key}> a scm:Shipment ; scm:shipment_no "{key}" ;
                scm:order {order} ; scm:ship_status "{status}" ; scm:priority "NORMAL" ; scm:delay_days {number} ."""
        self.load(turtle)
        return keys


def write_project(folder: Path) -> None:
    shutil.copytree(CHECKS.parent / "ontologies/samples/supply-chain", folder, ignore=shutil.ignore_patterns(".ontact"))
    shutil.copytree(CHECKS / "desk-project", folder, dirs_exist_ok=True)
    settings = (folder / "ontact.toml").read_text().replace("[access]", '[access]\nsend_events = ["admin"]')
    # A check holds a call for as long as it needs.
    (folder / "ontact.toml").write_text(settings.replace('timeout = "5s"', 'timeout = "60s"') + SETTINGS)


@contextmanager
def serve(kind: str, folder: Path) -> Iterator[Desk]:
    write_project(folder / "project")
    systems, [port], keys = Systems(), free_ports(1), str(folder / "keys")
    issuer = Issuer(f"http://127.0.0.1:{port}/keys")
    with ExitStack() as stack:
        publisher = [hosts.BINARY, "issuer", "--listen", f"127.0.0.1:{port}", "--data", keys]
        stack.enter_context(hosts.process(publisher, hosts.environment({}, {}), port))
        issuer.url, url = (stack.enter_context(mock(answer)).url for answer in (issuer.answer, systems.answer))
        env = hosts.environment(dict.fromkeys(("wms", "erp", "crm", "dock", "anthropic"), url), SECRETS) | {
            "ONTACT_AUTH_ISSUER": issuer.url,
            "ONTACT_AUTH_AUDIENCE": "ontact",
            "ONTACT_AUTH_CLIENT_ID": CLIENT,
            "ONTACT_ISSUER_DATA": keys,
        }
        start = {"embedded": hosts.embedded, "aws": hosts.aws}[kind]
        host = stack.enter_context(start(folder / "project", folder / "state", env))
        yield Desk(hosts.Host(host.url, ["--data", keys, "--issuer", issuer.url]), folder / "project", systems, issuer)
