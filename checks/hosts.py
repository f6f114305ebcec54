"""Runs a project on either host, and calls it over HTTP."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from loopback import Reply, free_ports

BINARY = os.environ["ONTACT_BIN"]
REFERENCE = Path(os.environ["ONTACT_REFERENCE"])
STACK = Path(__file__).resolve().parent.parent / "localstack/stack.sh"
PATIENCE = 120
ENDED = ("succeeded", "partial", "failed", "cancelled", "needs_attention")


def send(method: str, url: str, headers: dict[str, str], body: bytes | None = None) -> Reply:
    target = urlsplit(url)
    assert target.hostname == "127.0.0.1", f"{url} is not on loopback"
    connection = HTTPConnection(target.netloc, timeout=PATIENCE)
    try:
        connection.request(method, url.split(target.netloc, 1)[1], body, headers)
        response = connection.getresponse()
        return response.status, json.load(response)
    finally:
        connection.close()


@dataclass
class Caller:
    url: str
    token: str

    def request(self, method: str, path: str, body: Any = None) -> Reply:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        return send(method, self.url + path, headers, None if body is None else json.dumps(body).encode())

    def get(self, path: str) -> Any:
        status, body = self.request("GET", path)
        assert status == 200, body
        return body

    def run(self, path: str, body: Any, until: str) -> Any:
        """Posts something that returns a run, and follows the run to the status `until`."""
        status, run = self.request("POST", path, body)
        assert status in (200, 202, 424), run
        return self.follow(run, until)

    def follow(self, run: Any, until: str) -> Any:
        deadline = time.monotonic() + PATIENCE
        while run["status"] not in (until, *ENDED) and time.monotonic() < deadline:
            time.sleep(0.2)
            run = self.get(f"/v1/runs/{run['id']}")
        assert run["status"] == until, json.dumps(run, indent=1)
        return run


@dataclass
class Host:
    url: str
    signing: list[str]

    def caller(self, name: str, *roles: str, agent: str | None = None) -> Caller:
        command = [BINARY, "token", *self.signing, "--sub", name, "--role", *roles]
        command += ["--agent", agent] if agent else []
        return Caller(self.url, subprocess.check_output(command, text=True, env=environment({}, {})).strip())


def environment(systems: dict[str, str], secrets: dict[str, str]) -> dict[str, str]:
    """The caller's own URLs and keys are dropped, so that no check can reach a real service."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("ONTACT_", "AWS_")) or name in ("ONTACT_BIN", "ONTACT_STACK_PROFILE")
    }
    urls = {"anthropic": "http://127.0.0.1:0", "openai": "http://127.0.0.1:0"} | systems
    assert all(urlsplit(url).hostname == "127.0.0.1" for url in urls.values()), urls
    return (
        kept
        | {"AWS_EC2_METADATA_DISABLED": "true", "NO_PROXY": "127.0.0.1"}
        | {f"ONTACT_SYSTEM_{name.upper()}_URL": url for name, url in urls.items()}
        | {f"ONTACT_SECRET_{name.upper().replace('-', '_')}": value for name, value in secrets.items()}
    )


@contextmanager
def process(command: list[str], env: dict[str, str], port: int) -> Iterator[None]:
    """A server, once it listens on that port of 127.0.0.1 and nowhere else."""
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL) as server:
        try:
            addresses: list[str] = []
            deadline = time.monotonic() + PATIENCE
            while not addresses and server.poll() is None and time.monotonic() < deadline:
                time.sleep(0.1)
                sockets = subprocess.check_output(["ss", "-Hltnp"], text=True).splitlines()
                addresses = [line.split()[3] for line in sockets if f"pid={server.pid}," in line]
            assert addresses == [f"127.0.0.1:{port}"], f"{command[0]} listens on {addresses}"
            yield
        finally:
            server.kill()


@contextmanager
def embedded(project: Path, state: Path, env: dict[str, str]) -> Iterator[Host]:
    [port] = free_ports(1)
    folders = ["--project", str(project), "--data", str(state)]
    with process([BINARY, "serve", *folders, "--no-link", "--listen", f"127.0.0.1:{port}"], env, port):
        yield Host(f"http://127.0.0.1:{port}", folders)


@contextmanager
def aws(project: Path, state: Path, env: dict[str, str]) -> Iterator[Host]:
    ports = zip(("AWS", "GRAPH", "ISSUER"), free_ports(3))
    env = env | {f"ONTACT_STACK_{name}_PORT": str(port) for name, port in ports} | {"ONTACT_STACK_STATE": str(state)}
    try:
        subprocess.run([STACK, "up", project], env=env, check=True)
        recorded = 'source "$0" && printenv ONTACT_URL ONTACT_ISSUER_DATA ONTACT_AUTH_ISSUER'
        printed = subprocess.check_output(["bash", "-c", recorded, state / "env"], env=env, text=True)
        url, data, issuer = printed.splitlines()
        yield Host(url, ["--data", data, "--issuer", issuer])
    finally:
        subprocess.run([STACK, "down"], env=env, check=True)
