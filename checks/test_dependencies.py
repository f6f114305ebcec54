"""Every dependency is used, and has a licence that asks no more of a user than to keep its notices."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from license_expression import Licensing

ROOT = Path(__file__).resolve().parent.parent
PERMISSIVE = {
    "Apache-2.0",
    "Apache-2.0 WITH LLVM-exception",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "CDLA-Permissive-2.0",
    "ISC",
    "MIT",
    "NCSA",
    "Unicode-3.0",
    "Zlib",
}


def is_permissive(licence):
    """An SPDX expression, in which older crates write `/` for OR."""

    def holds(term):
        if term.isliteral:
            return str(term) in PERMISSIVE
        return (all if isinstance(term, spdx.AND) else any)(map(holds, term.args))

    spdx = Licensing()
    return bool(licence) and holds(spdx.parse(licence.replace("/", " OR ")))


@pytest.mark.parametrize(
    "licence", [None, "GPL-3.0-only", "MIT AND GPL-3.0-only", "(MIT OR ISC) AND (MPL-2.0 OR LGPL-2.1-only)"]
)
def test_a_missing_licence_or_unavoidable_copyleft_is_refused(licence):
    assert not is_permissive(licence)


def test_every_crate_for_any_platform_and_feature_has_a_permissive_licence():
    command = ["cargo", "metadata", "--locked", "--all-features", "--format-version", "1"]
    metadata = json.loads(subprocess.check_output(command, cwd=ROOT))
    assert len(metadata["packages"]) > len(metadata["workspace_members"])
    refused = {crate["id"]: crate["license"] for crate in metadata["packages"] if not is_permissive(crate["license"])}
    assert not refused, "replace these crates, or read their licences and add them to PERMISSIVE"


def test_no_dependency_is_unused():
    subprocess.run([Path(sys.executable).with_name("cargo-shear"), "--locked"], cwd=ROOT, check=True)
