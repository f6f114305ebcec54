"""The command line at a terminal, and the schemas as an editor would use them."""

import json
import queue
import shutil
import subprocess
import threading
import tomllib

import jsonschema
import pexpect
import pytest
import yaml

from hosts import BINARY, REFERENCE, STACK, embedded, environment
from loopback import mock

ROOT = STACK.parent.parent
DOWN, COLOUR = "j", "\x1b[32m"
NOTIFY = """
[systems.chat]

[notify]
on = ["approval"]
action = "Order.tell"
roles = ["staff"]
key = "A-1"
"""
TELL = """
class_name: Order
action_name: tell
key_property: number
parameters: { link: { type: string } }
steps: [{ name: tell, system: chat, method: POST, path: /messages, arg_mapping: { body.link: $params.link } }]
"""
NOTICES = queue.Queue()


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """The starter and facilities projects together. The shop holds its answers until `release` is set."""
    folder, release = tmp_path_factory.mktemp("terminal"), threading.Event()
    subprocess.run([BINARY, "init", folder / "shop"], check=True)
    shutil.copytree(ROOT / "ontologies/samples/facilities", folder / "facilities")
    settings = folder / "shop/ontact.toml"
    settings.write_text(settings.read_text().replace("[project]", '[project]\nimports = ["../facilities"]'))
    settings.write_text(settings.read_text() + NOTIFY)
    (folder / "shop/actions/tell.yaml").write_text(TELL)
    with (
        mock(lambda _: (201, {"id": "h-1", "released": release.wait(60)})) as shop,
        mock(lambda sent: (200, NOTICES.put(sent.json))) as chat,
    ):
        env = environment({"shop": shop.url, "facilities": shop.url, "chat": chat.url}, {"shop-key": "key"})
        with embedded(folder / "shop", folder / "state", env) as host:
            yield host, release


def terminal(caller, *arguments, **variables):
    env = {"ONTACT_URL": caller.url, "ONTACT_TOKEN": caller.token, "TERM": "xterm"} | variables
    return pexpect.spawn(BINARY, list(arguments), env=env, encoding="utf-8", timeout=60)


def choose(session, item, presses):
    """Each key waits for the list to be drawn again."""
    session.expect_exact(item)
    for _ in range(presses):
        session.send(DOWN)
        session.expect_exact(item)
    session.send("\r")


def test_an_approval_is_answered_at_a_prompt_and_its_run_shows_progress(desk):
    host, release = desk
    staff = host.caller("ana", "staff")
    run = staff.run("/v1/actions/Order.hold/invoke", {"key": "A-2", "payload": {"reason": "x"}}, "waiting")
    assert NOTICES.get(timeout=60) == {"link": f"{host.url}/#/tasks/{run['tasks'][0]['id']}"}
    session = terminal(host.caller("max", "manager"), "answer")
    session.expect_exact("shop POST /holds")
    session.expect_exact("status: OPEN becomes HELD")
    choose(session, "(leave it open)", 1)
    session.expect_exact("Reason (optional)")
    session.send("fine\r")
    session.expect(r"running.* \d+s")
    release.set()
    session.expect_exact(f"{COLOUR}succeeded")
    assert session.expect(pexpect.EOF) == 0 and session.wait() == 0
    assert any("approve (fine)" in event["detail"] for event in staff.get(f"/v1/runs/{run['id']}/events")["items"])

    assert COLOUR in terminal(staff, "runs").read()
    plain = terminal(staff, "runs", NO_COLOR="1").read()
    assert "succeeded" in plain and "\x1b" not in plain


def test_a_question_is_answered_with_its_fields(desk):
    host, _ = desk
    asker = host.caller("cy", "coordinator")
    question = {"key": "WO-101", "payload": {"label": "Send a crew?", "choices": ["Yes"]}}
    run = asker.run("/v1/actions/RequestApproval/invoke", question, "waiting")
    session = terminal(host.caller("max", "facilities_manager"), "answer", run["tasks"][0]["id"])
    choose(session, "(decline)", 1)
    session.expect_exact("note (optional)")
    session.send("at once\r")
    session.expect(pexpect.EOF)
    assert asker.follow(run, "succeeded")["results"][0]["note"] == "at once"


def test_what_the_options_give_is_sent_and_not_asked_for(desk):
    host, _ = desk
    asker = host.caller("cy", "coordinator")
    question = {"key": "WO-101", "payload": {"label": "Send another?", "choices": ["Yes"]}}
    run = asker.run("/v1/actions/RequestApproval/invoke", question, "waiting")
    options = ["--reason", "it is urgent", "--fields", '{"note": "by noon"}']
    session = terminal(host.caller("max", "facilities_manager"), "answer", run["tasks"][0]["id"], *options)
    choose(session, "(decline)", 1)
    session.expect(pexpect.EOF)
    assert asker.follow(run, "succeeded")["results"][0]["note"] == "by noon"
    assert any("it is urgent" in event["detail"] for event in asker.get(f"/v1/runs/{run['id']}/events")["items"])


def test_one_response_is_never_given_to_every_task():
    refused = subprocess.run([BINARY, "answer", "--response", "{}"], capture_output=True, text=True, check=False)
    assert refused.returncode == 2 and "<TASK>" in refused.stderr


def test_without_a_terminal_nobody_is_asked():
    assert subprocess.run([BINARY, "answer"], stdin=subprocess.DEVNULL, check=False).returncode == 2


@pytest.mark.parametrize(
    ("kind", "pattern"), [("project", "ontact.toml"), ("action", "actions/*"), ("test", "tests/*")]
)
def test_a_schema_takes_every_sample_and_refuses_a_slip(kind, pattern):
    schema = json.loads(subprocess.check_output([BINARY, "schema", kind]))
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    projects = [*(ROOT / "ontologies/samples").iterdir(), ROOT / "tests/project", REFERENCE / "example"]
    files = [file for project in projects for file in project.glob(pattern)]
    assert len(files) >= 5
    for file in files:
        document = (tomllib.loads if kind == "project" else yaml.safe_load)(file.read_text())
        assert [error.message for error in validator.iter_errors(document)] == [], file
        assert not validator.is_valid((document[0] if isinstance(document, list) else document) | {"polcy": []})
