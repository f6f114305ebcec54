"""The commands of docs/deploying.md, run as they are written."""

import re
import subprocess

from hosts import STACK, environment
from loopback import free_ports, mock

ROOT = STACK.parent.parent


def test_a_project_is_deployed_again_while_one_of_its_runs_waits(tmp_path):
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs/deploying.md").read_text(), re.DOTALL | re.MULTILINE)
    ports = {f"ONTACT_STACK_{name}_PORT": str(port) for name, port in zip(("AWS", "GRAPH", "ISSUER"), free_ports(3))}
    with mock(lambda _: (201, {"id": "h-1"})) as shop:
        given = {"PROJECT": str(tmp_path / "my shop"), "SHOP_URL": shop.url, "SHOP_KEY": "the-shop-key"}
        env = environment({}, {}) | ports | given | {"ONTACT_STACK_STATE": str(tmp_path / "state")}
        try:
            script = "set -euo pipefail\n" + "\n".join(blocks)
            done = subprocess.run(["bash", "-c", script], cwd=ROOT, env=env, text=True, stdout=subprocess.PIPE, check=False)
        finally:
            subprocess.run([STACK, "down"], env=env, check=True)

    assert done.returncode == 0, done.stdout
    assert re.findall(r"Order\.hold, run \w+: (\w+)", done.stdout) == ["waiting", "succeeded", "succeeded"]
    assert "is now asked when target.total > 2000" in done.stdout
    assert [(sent.path, sent.json["order"]) for sent in shop.requests] == [("/holds", "A-2"), ("/v2/holds", "A-1")]
    assert {sent.headers["authorization"] for sent in shop.requests} == {"Bearer the-shop-key"}
