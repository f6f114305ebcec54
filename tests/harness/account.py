"""What a scenario does to the emulated account, with the client that a user would have. It prints JSON."""

import json
import os
import sys
from typing import Any

import boto3  # type: ignore[import-untyped, import-not-found, unused-ignore]


def client(service: str) -> Any:
    return boto3.client(service, endpoint_url=os.environ["AWS_ENDPOINT_URL"])


def rights() -> dict[str, list[Any]]:
    """Each deployed function's name, with the statements of its role."""
    iam, found = client("iam"), {}
    for function in client("lambda").list_functions()["Functions"]:
        role, documents = function["Role"].rsplit("/", 1)[-1], []
        for attached in iam.list_attached_role_policies(RoleName=role)["AttachedPolicies"]:
            arn = attached["PolicyArn"]
            version = iam.get_policy(PolicyArn=arn)["Policy"]["DefaultVersionId"]
            documents.append(iam.get_policy_version(PolicyArn=arn, VersionId=version)["PolicyVersion"]["Document"])
        for name in iam.list_role_policies(RoleName=role)["PolicyNames"]:
            documents.append(iam.get_role_policy(RoleName=role, PolicyName=name)["PolicyDocument"])
        found[function["FunctionName"]] = [one for document in documents for one in document["Statement"] if one]
    return found


def age(key: str, seconds: int) -> None:
    """Moves a record's times back, which is how it would look after that long."""
    shift = seconds * 1_000_000

    def earlier(value: Any) -> Any:
        if isinstance(value, dict):
            times = {name: value[name] - shift for name in ("due", "not_before", "time") if value.get(name)}
            return {name: earlier(member) for name, member in value.items()} | times
        return value

    table, dynamodb = os.environ["ONTACT_TABLE"], client("dynamodb")
    row = dynamodb.get_item(TableName=table, Key={"pk": {"S": f"item/{key}"}}, ConsistentRead=True)["Item"]
    body = row["body"]["B"]
    row["body"]["B"] = body[:1] + json.dumps(earlier(json.loads(body[1:]))).encode()
    if "due_order" in row:
        due, rest = row["due_order"]["S"].split(" ", 1)
        row["due_order"]["S"] = f"{int(due, 16) - shift:016x} {rest}"
    dynamodb.put_item(TableName=table, Item=row)


def perform(arguments: list[str]) -> Any:
    match arguments:
        case ["rights"]:
            return rights()
        case ["age", key, seconds]:
            age(key, int(seconds))
        case ["stored", text]:
            pages = client("dynamodb").get_paginator("scan").paginate(TableName=os.environ["ONTACT_TABLE"])
            return any(text in repr(page["Items"]) for page in pages)
        case ["dispatch", payload]:
            answer = client("lambda").invoke(FunctionName=os.environ["ONTACT_DISPATCH_FUNCTION"], Payload=payload)
            return json.load(answer["Payload"])
        case ["call", part, payload]:
            [name] = (name for name in rights() if part in name)
            return json.load(client("lambda").invoke(FunctionName=name, Payload=payload)["Payload"])
        case ["queue", *bodies]:
            for body in bodies:
                client("sqs").send_message(QueueUrl=os.environ["ONTACT_EVENTS_QUEUE_URL"], MessageBody=body)
        case ["publish", source, kind, detail]:
            client("events").put_events(Entries=[{"Source": source, "DetailType": kind, "Detail": detail}])
        case _:
            sys.exit("This is a part of the scenarios; tests/README.md says how to run them.")
    return None


if __name__ == "__main__":
    print(json.dumps(perform(sys.argv[1:])))
