"""The whole tutorial and then docs/deploying.md, run as they are written, on the emulated stack."""

import subprocess

from hosts import STACK, environment
from loopback import free_ports
from manual import DOCS, ROOT, follow


def test_the_tutorials_action_is_deployed_undone_and_deployed_again_while_a_run_waits(tmp_path):
    folder = tmp_path / "my work"
    folder.mkdir()
    ports = {f"ONTACT_STACK_{name}_PORT": str(port) for name, port in zip(("AWS", "GRAPH", "ISSUER"), free_ports(3))}
    pages = (DOCS / "tutorial.md").read_text() + (DOCS / "deploying.md").read_text()
    try:
        follow(pages, folder, ports | {"CHECKOUT": str(ROOT)})
    finally:
        state = {"ONTACT_STACK_STATE": str(folder / "shop/.stack")}
        subprocess.run([STACK, "down"], env=environment({}, {}) | state, check=True)
