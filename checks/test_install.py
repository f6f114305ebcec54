"""`ontact` installs from its packages and from a git URL, and then works in an empty folder."""

import filecmp
import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import time
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
PATIENCE = 120
LICENCES = ("LICENSE-APACHE", "LICENSE-MIT")
# The project has no public address, and the scenarios need the repository.
KNOWN_WARNINGS = ("manifest has no documentation, homepage or repository", "ignoring test `scenarios`")
# A git hook's variables would point these commands at the checkout's own repository.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}


def git(*arguments):
    settings = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    author = ["-c", "user.name=check", "-c", "user.email=check@example.invalid"]
    return subprocess.check_output(["git", *author, *arguments], env=ENVIRONMENT | settings, text=True).strip()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout's files as they are now, committed or not, in a repository of their own."""
    folder = tmp_path_factory.mktemp("repository")
    git("init", "--quiet", "--bare", folder)
    tree = ["-C", ROOT, "--git-dir", folder, "--work-tree", ROOT]
    git(*tree, "add", "--all")
    git(*tree, "commit", "--quiet", "--message", "The checkout")
    return folder


@pytest.fixture(scope="module")
def packaging(repository, tmp_path_factory):
    """The unpacked crates by name, and what cargo said. The clone that they came from is gone."""
    clone, unpacked = tmp_path_factory.mktemp("clone"), tmp_path_factory.mktemp("crates")
    git("clone", "--quiet", repository, clone)
    subprocess.run(["cargo", "fetch", "--locked"], cwd=clone, env=ENVIRONMENT, check=True)
    # Verifying would build the dependencies again for each crate's own features. Installing builds them once.
    command = ["cargo", "package", "--workspace", "--frozen", "--no-verify", "--color=never", "--target-dir=target"]
    done = subprocess.run(command, cwd=clone, env=ENVIRONMENT, text=True, stderr=subprocess.PIPE, check=False)
    assert done.returncode == 0, done.stderr
    for crate in clone.glob("target/package/*.crate"):
        with tarfile.open(crate) as archive:
            archive.extractall(unpacked, filter="data")
    shutil.rmtree(clone)
    return {read_toml(crate / "Cargo.toml")["package"]["name"]: crate for crate in unpacked.iterdir()}, done.stderr


def read_toml(path):
    return tomllib.loads(path.read_text())


def install(source, place, folder):
    """Shares the checkout's compiled dependencies, but compiles each of our crates from a path that has `place`."""
    # Cargo would take the crates of the checkout, or of an earlier clone, for this clone's. But it hashes a wrapper's
    # path into their file names, so one that does nothing, at a new path, keeps them apart.
    wrapper = Path(tempfile.mkdtemp(dir=folder)) / "env"
    wrapper.symlink_to("/usr/bin/env")
    settings = {
        "CARGO_BUILD_BUILD_DIR": str(TARGET),
        "CARGO_INCREMENTAL": "0",
        "RUSTC_WORKSPACE_WRAPPER": str(wrapper),
        # As in the workspace's profile, which a package doesn't carry.
        "CARGO_PROFILE_DEV_DEBUG": "false",
    }
    command = ["cargo", "install", *source, "--locked", "--debug", "--message-format=json-render-diagnostics"]
    command += ["--root", folder, "--target-dir", folder / "target"]
    printed = subprocess.check_output(command, cwd=folder, env=ENVIRONMENT | settings, text=True)
    built = [message for message in map(json.loads, printed.splitlines()) if message["reason"] == "compiler-artifact"]
    ours = [unit for unit in built if not unit["package_id"].startswith(("registry+", "sparse+"))]
    assert "ontact_engine" in {unit["target"]["name"] for unit in ours}
    assert [unit["package_id"] for unit in ours if unit["fresh"] or place not in unit["manifest_path"]] == []

    locked = {f"{crate['name']}@{crate['version']}" for crate in read_toml(ROOT / "Cargo.lock")["package"]}
    assert {unit["package_id"].rpartition("#")[2] for unit in built if unit not in ours} <= locked
    # No later build can use these, and they are large.
    binary = folder / "bin/ontact"
    linked = [path for path in TARGET.glob("debug/deps/ontact-*") if filecmp.cmp(path, binary, shallow=False)]
    for path in linked + [Path(name) for unit in ours for name in unit["filenames"]]:
        path.unlink(missing_ok=True)
    return binary


@pytest.fixture(scope="module", params=["packages", "git"])
def ontact(request, repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    if request.param == "git":
        # Cargo checks a commit out into a folder that is named after it.
        commit = git("--git-dir", repository, "rev-parse", "--short=7", "HEAD")
        yield install(["--git", repository.as_uri(), "ontact"], f"/{commit}/", folder)
    else:
        crates = dict(request.getfixturevalue("packaging")[0])
        main = crates.pop("ontact")
        # The packages ask a registry for each other, and these stand in for it.
        patches = [f"--config=patch.crates-io.{name}.path={json.dumps(str(path))}" for name, path in crates.items()]
        yield install(["--path", main, *patches], f"{main.parent}/", folder)
    shutil.rmtree(folder)


def test_packaging_has_no_new_warning(packaging):
    warnings = re.findall(r"^warning: (.*)", packaging[1], re.MULTILINE)
    assert [text for text in warnings if not text.startswith(KNOWN_WARNINGS)] == []


def test_each_package_has_its_description_and_both_licences(packaging):
    assert "ontact-functions" in packaging[0]
    for name, crate in packaging[0].items():
        about = read_toml(crate / "Cargo.toml")["package"]
        assert about["description"] and about["license"] == "MIT OR Apache-2.0", name
        for licence in LICENCES:
            assert (crate / licence).read_text() == (ROOT / licence).read_text(), name


def test_the_demo_runs_to_its_end_and_stops_when_asked(ontact, tmp_path):
    log, empty = tmp_path / "log", tmp_path / "empty"
    empty.mkdir()
    command = [ontact, "demo", "--listen", "127.0.0.1:0"]
    with log.open("w") as out, subprocess.Popen(command, cwd=empty, env={"TMPDIR": tmp_path}, stdout=out) as demo:
        try:
            deadline = time.monotonic() + PATIENCE
            while "listening on http://127.0.0.1:" not in log.read_text():
                assert demo.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            assert re.findall(r"run \w+: (\w+)", log.read_text()) == ["succeeded", "cancelled", "failed"]
            demo.terminate()
            assert demo.wait(PATIENCE) == 0
        finally:
            demo.kill()


def test_a_new_project_passes_its_tests_and_is_packaged(ontact, tmp_path):
    def run(*arguments):
        return subprocess.check_output([ontact, *arguments], cwd=tmp_path, env={}, text=True, timeout=PATIENCE)

    run("init")
    assert re.search(r"\b([1-9]\d*) of \1 scenarios? passed", run("test"))
    run("test", "--faults")
    run("package", "--out", "dist")
    assert "AWS::Serverless::Function" in (tmp_path / "dist/template.yaml").read_text()
