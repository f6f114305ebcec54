"""The calls that stack.sh makes to the emulated AWS, which it names in the environment."""

import json
import os
import re
import sys
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

import boto3  # type: ignore[import-untyped, import-not-found, unused-ignore]

STACK = "ontact"


def client(service: str) -> Any:
    return boto3.client(service, endpoint_url=os.environ["AWS_ENDPOINT_URL"])


def variables(pattern: str) -> dict[str, str]:
    matches = ((re.fullmatch(pattern, name), value) for name, value in sorted(os.environ.items()))
    return {match[1]: value for match, value in matches if match and value}


def put_secrets(project: Path) -> None:
    """A variable doesn't tell `erp-key` from `erp_key`, so each spelling in the project is set."""
    files = (path for path in project.rglob("*") if path.suffix in {".toml", ".yaml", ".yml", ".json", ".ttl"})
    words = {word for path in files for word in re.findall(rb"[A-Za-z0-9_-]+", path.read_bytes())}
    secrets = client("secretsmanager")
    for name, value in variables("ONTACT_SECRET_(.+)").items():
        spellings = {word.decode() for word in words if word.decode().upper().replace("-", "_") == name}
        for spelling in spellings | {name.lower().replace("_", "-")}:
            secret = f"ontact/{STACK}/{spelling}"
            try:
                secrets.create_secret(Name=secret, SecretString=value)
            except secrets.exceptions.ResourceExistsException:
                secrets.put_secret_value(SecretId=secret, SecretString=value)


def parameters() -> dict[str, str]:
    systems = variables("ONTACT_SYSTEM_(.+)_URL")
    graph = os.environ.get("ONTACT_STACK_GRAPH_VIA")
    given = {
        "GraphQueryUrl": f"{graph}/query" if graph else os.environ.get("ONTACT_GRAPH_QUERY_URL"),
        "GraphUpdateUrl": f"{graph}/update" if graph else os.environ.get("ONTACT_GRAPH_UPDATE_URL"),
        "EventSources": os.environ.get("ONTACT_EVENT_SOURCES"),
        "AuthIssuer": os.environ.get("ONTACT_AUTH_ISSUER"),
        "AuthAudience": os.environ.get("ONTACT_AUTH_AUDIENCE"),
        "AuthClientId": os.environ.get("ONTACT_AUTH_CLIENT_ID"),
        "AuthRolesClaim": os.environ.get("ONTACT_AUTH_ROLES_CLAIM"),
        "SystemUrls": ",".join(f"{name}={url}" for name, url in systems.items()),
    }
    return {name: value for name, value in given.items() if value}


def describe() -> Any:
    return client("cloudformation").describe_stacks(StackName=STACK)["Stacks"][0]


def outputs() -> dict[str, str]:
    found = {output["OutputKey"]: output["OutputValue"] for output in describe()["Outputs"]}
    return {
        "ONTACT_URL": f"{os.environ['AWS_ENDPOINT_URL']}/_aws/execute-api/{found['ApiId']}/api",
        "ONTACT_TABLE": found["TableName"],
        "ONTACT_EVENTS_QUEUE_URL": found["EventsQueueUrl"],
        "ONTACT_LOG_GROUP": found["LogGroup"],
        "ONTACT_DISPATCH_FUNCTION": found["DispatchFunction"],
    }


def wait(what: str, is_done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 60
    while not is_done():
        if time.monotonic() > deadline:
            sys.exit(f"error: {what} took more than a minute; see ministack.log in the state folder")
        time.sleep(0.05)


def is_served(snapshot: Path) -> bool:
    """Asks invoke and dispatch which snapshot they hold. Its id is the start of the hash in its header."""
    wanted, stack = snapshot.read_bytes()[12:24].hex(), outputs()
    swept = client("lambda").invoke(FunctionName=stack["ONTACT_DISPATCH_FUNCTION"], Payload=b'{"sweep": true}')
    answer = json.load(swept["Payload"])
    if "FunctionError" in swept:
        sys.exit(f"error: dispatch failed: {answer}")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"{stack['ONTACT_URL']}/healthz", timeout=60) as health:
        return bool(health.headers["ontact-snapshot"] == answer["snapshot"] == wanted)


def update(snapshot: Path) -> None:
    """Emulated functions see this machine's files, so a new path saves uploading them again."""
    old = {parameter["ParameterKey"]: parameter["ParameterValue"] for parameter in describe()["Parameters"]}
    new = old | parameters() | {"SnapshotPath": str(snapshot)}
    if new == old:
        return
    client("cloudformation").update_stack(
        StackName=STACK,
        UsePreviousTemplate=True,
        Capabilities=["CAPABILITY_IAM", "CAPABILITY_AUTO_EXPAND"],
        Parameters=[{"ParameterKey": name, "ParameterValue": value} for name, value in new.items()],
    )
    wait("updating the stack", lambda: not describe()["StackStatus"].endswith("IN_PROGRESS"))
    stack = describe()
    if stack["StackStatus"] != "UPDATE_COMPLETE":
        sys.exit(f"error: the stack is {stack['StackStatus']}: {stack.get('StackStatusReason')}")


def main() -> None:
    match sys.argv[1:]:
        case ["prepare"]:
            client("s3").create_bucket(Bucket=STACK)
            print("\n".join(f'{name}="{value}"' for name, value in parameters().items()))
        case ["outputs", project, snapshot]:
            put_secrets(Path(project))
            wait("serving the snapshot", lambda: is_served(Path(snapshot)))
            print("\n".join(f"{name}={value}" for name, value in outputs().items()))
        case ["update", project, snapshot]:
            put_secrets(Path(project))
            update(Path(snapshot))
            wait("serving the snapshot", lambda: is_served(Path(snapshot)))
        case _:
            sys.exit("This is a part of stack.sh; run that instead.")


if __name__ == "__main__":
    main()
