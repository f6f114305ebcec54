"""Starts each function afresh, in turn, and prints the median time to its first answer. See ../start.sh."""

import json
import os
import ssl
import statistics
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from typing import Any

from services import Account, Runtime, serve

ROUNDS = 15
WARM_REQUESTS = 20


def event(method: str, path: str, token: str, body: Any = None) -> Any:
    return {
        "httpMethod": method,
        "path": path,
        "headers": {"Host": "api.test", "Authorization": f"Bearer {token}"},
        "requestContext": {"httpMethod": method, "path": path, "identity": {}, "requestTimeEpoch": 1},
        "body": json.dumps(body),
    }


def start(command: list[str], env: dict[str, str], events: list[Any], status: int) -> tuple[float, float]:
    """Milliseconds to the first answer, and the peak memory in MB after the last."""
    runtime = Runtime(list(events))
    began = time.perf_counter()
    env = env | {"AWS_LAMBDA_RUNTIME_API": runtime.address}
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as function:
        try:
            answers = [runtime.answers.get(timeout=60) for _ in events]
            peak = Path(f"/proc/{function.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        finally:
            function.kill()
    if wrong := [answer for _, answer in answers if answer.get("statusCode") != status]:
        sys.exit(f"{command[-1]} answered {wrong[0]}")
    return (answers[0][0] - began) * 1000, int(peak) / 1024


def main(work: Path, invoke: str, graph: str, keys_url: str) -> None:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(keys_url) as published:
        keys = json.load(published)
    issuer: str = serve(lambda *_: keys | {"issuer": issuer, "jwks_uri": f"{issuer}/keys"}, work)
    account, erp = serve(Account().answer, work), serve(lambda *_: {"status": "OPEN"}, work)
    mint = [os.environ["ONTACT_BIN"], "token", "--data", str(work / "issuer"), "--issuer", issuer]
    token = subprocess.check_output([*mint, "--sub", "bo", "--role", "buyer"], text=True).strip()
    roots = work / "roots.pem"
    roots.write_text(Path(ssl.get_default_verify_paths().openssl_cafile).read_text() + (work / "ca.pem").read_text())
    env = {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": account,
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_LAMBDA_FUNCTION_NAME": "invoke",
        "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": "1024",
        "AWS_LAMBDA_FUNCTION_VERSION": "1",
        "ONTACT_TABLE": "table",
        "ONTACT_SECRETS_PREFIX": "ontact/",
        "ONTACT_WORKER_TIMEOUT": "300",
        "ONTACT_AUTH_ISSUER": issuer,
        "ONTACT_AUTH_AUDIENCE": "ontact",
        "ONTACT_SYSTEM_ERP_URL": erp,
        "ONTACT_GRAPH_QUERY_URL": f"{graph}/query",
        "ONTACT_GRAPH_UPDATE_URL": f"{graph}/update",
    } | {f"ONTACT_QUEUE_{lane}_URL": account for lane in ("WORK", "HUMAN", "HEALING", "COMPENSATION")}
    small, large = (
        env | {"SSL_CERT_FILE": str(roots), "ONTACT_SNAPSHOT": str(work / f"{name}.snapshot")}
        for name in ("sample", "large")
    )
    read = [event("GET", "/v1/runs/1", token)]
    saga = [event("POST", "/v1/actions/PurchaseOrder.hold/invoke", token, {"key": "PO-002", "payload": {"reason": "x"}})]
    node = [os.environ["NODE"], str(work / "function.cjs")]
    cases = {
        "node_read": (node, env | {"NODE_EXTRA_CA_CERTS": str(work / "ca.pem")}, read, 404),
        "read": ([invoke], small, read, 404),
        "large_read": ([invoke], large, read, 404),
        "saga": ([invoke], small, saga, 200),
        "large_saga": ([invoke], large, saga, 200),
    }
    # The first round also stores each snapshot, which happens once for a deployment.
    rounds = [{name: start(*case)[0] for name, case in cases.items()} for _ in range(ROUNDS + 1)][1:]
    times = {f"{name}_ms": round(statistics.median(one[name] for one in rounds), 1) for name in cases}
    peak = start([invoke], small, saga * WARM_REQUESTS, 200)[1]
    print(json.dumps({"bench": "start", **times, "peak_mb": round(peak, 1)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
