"""Reads the manual's pages, and follows their instructions as a reader would."""

import os
import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hosts import BINARY, environment
from loopback import free_ports

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
FENCE = re.compile(r"^```(\w*) *(.*)\n((?s:.*?))^```\n", re.MULTILINE)
# Long enough to install the emulators and build the functions.
PATIENCE = 3600
END_OF_BLOCK = "\x1e"


@dataclass(frozen=True)
class Block:
    language: str
    # What follows the language, which no renderer shows: the sample project that an example belongs in.
    sample: str
    text: str

    @property
    def file(self) -> str | None:
        """A whole file has its name on its first line."""
        named = re.match(r"# ([\w/-]+\.\w+)\n", self.text)
        return named[1] if named else None


def blocks(markdown: str) -> list[Block]:
    return [Block(*fence.groups()) for fence in FENCE.finditer(markdown)]


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text())


def section(page: str, heading: str) -> str:
    """What is under a heading, down to the next one of any level."""
    return re.split(r"^#+ ", prose(DOCS / page).split(f"# {heading}\n", 1)[1], flags=re.MULTILINE)[0]


def first_column(markdown: str) -> set[str]:
    """The code spans in the first cell of each row."""
    cells = re.findall(r"^\|(.*?)\|", markdown, re.MULTILINE)
    return {span for cell in cells for span in re.findall(r"`([^`]+)`", cell)}


def fits(shown: str, printed: str) -> bool:
    """`…` is any text within a line. Columns may be padded to any width."""
    words = [" +".join(map(re.escape, re.split(" +", part))) for part in shown.strip().split("…")]
    return re.fullmatch(".*".join(words), re.sub(r" +$", "", printed.strip(), flags=re.MULTILINE)) is not None


def follow(markdown: str, folder: Path, given: dict[str, str] | None = None) -> None:
    """Saves the files and runs the commands in one shell. A `text` block is what the commands above it must print.

    Only the numbers of the ports are changed, since those on the page may be taken.
    """
    given = given or {}
    ports = [port for port in free_ports(2 + len(given)) if str(port) not in given.values()]
    for shown, free in zip(("8080", "7878"), ports):
        markdown = re.sub(rf"\b{shown}\b", str(free), markdown)
    script = ["set -euo pipefail"]
    commands: list[str] = []
    outputs: dict[int, str] = {}
    for block in blocks(markdown):
        if block.file:
            script.append(f"cat >{block.file} <<'END_OF_FILE'\n{block.text}END_OF_FILE")
        elif block.language == "sh":
            script.append(f"{block.text}printf '{END_OF_BLOCK}'")
            commands.append(block.text)
        elif block.language == "text":
            outputs[len(commands) - 1] = block.text
    assert outputs, "the page shows no output to compare"

    status, printed = run("\n".join(script), folder, given)
    assert status == 0, f"this failed:\n{commands[len(printed) - 1]}\nafter printing:\n{printed[-1]}"
    for index, shown in outputs.items():
        assert fits(shown, printed[index]), f"{commands[index]}\nprinted:\n{printed[index]}\nand not:\n{shown}"


def run(script: str, folder: Path, given: dict[str, str]) -> tuple[int, list[str]]:
    # The output goes to a file, since a server that is left in the background would keep a pipe open.
    with tempfile.TemporaryDirectory() as programs, tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        Path(programs, "ontact").symlink_to(BINARY)
        env = environment({}, {}) | given | {"PATH": f"{programs}:{os.environ['PATH']}", "no_proxy": "127.0.0.1"}
        shell = subprocess.Popen(
            ["bash", "-c", script],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            status = shell.wait(PATIENCE)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
        output.seek(0)
        return status, output.read().split(END_OF_BLOCK)
