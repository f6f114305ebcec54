"""The command line at a terminal, and the schemas as an editor would use them."""

import json
import shutil
import subprocess
import threading

import jsonschema
import pexpect
import pytest
import tomllib
import yaml
from hosts import BINARY, REFERENCE, STACK, embedded, environment
from loopback import mock

ROOT = STACK.parent.parent
DOWN, COLOUR = "j", "\x1b[32m"


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """The starter and facilities projects together. The shop holds its answers until `release` is set."""
    folder, release = tmp_path_factory.mktemp("terminal"), threading.Event()
    subprocess.run([BINARY, "init", folder / "shop"], check=True)
    shutil.copytree(ROOT / "ontologies/samples/facilities", folder / "facilities")
    settings = folder / "shop/ontact.toml"
    settings.write_text(settings.read_text().replace("[project]", '[project]\nimports = ["../facilities"]'))
    with mock(lambda _: (201, {"id": "h-1", "released": release.wait(60)})) as shop:
        env = environment({"shop": shop.url, "facilities": shop.url}, {"shop-key": "key"})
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
    session = terminal(host.caller("max", "manager"), "answer")
    session.expect_exact("shop POST /holds")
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


def test_without_a_terminal_nobody_is_asked():
    assert subprocess.run([BINARY, "answer"], stdin=subprocess.DEVNULL, check=False).returncode == 2


@pytest.mark.parametrize(("kind", "pattern"), [("project", "ontact.toml"), ("action", "actions/*"), ("test", "tests/*")])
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
