"""Reads timing.py's lines for two sizes, and prints how each feature's CPU time grew on each graph."""

import json
import sys
from collections import defaultdict
from typing import Any

# Ratios above these are marked, for work that should stay level and for work that grows tenfold.
LEVEL, LINEAR = 2.5, 15


def cpu_ms(line: Any) -> float:
    return float(line["host_cpu_ms"] + line["graph_cpu_ms"] + line["command_cpu_ms"])


def columns(lines: list[Any]) -> str:
    if not lines:
        return " " * 26
    if any("timed_out" in line for line in lines):
        return (
            "".join(f"{'timeout':>9}" if "timed_out" in line else f"{cpu_ms(line):9.1f}" for line in lines)
            + f"{'!':>8}"
        )
    usual, large = map(cpu_ms, lines)
    mark = "!" if large / usual > (LINEAR if lines[0]["should_grow"] else LEVEL) else " "
    return f"{usual:9.1f}{large:9.1f}{large / usual:7.1f}{mark}"


def main() -> None:
    measured: dict[tuple[str, str, bool], list[Any]] = defaultdict(list)
    for line in map(json.loads, sys.stdin):
        measured[line["feature"], line["interface"], line["should_grow"]].append(line)
    print("Milliseconds of CPU: the host's, the graph's and the command's. A ! marks what outgrows its work.")
    print(f"{'':41}{'embedded':>25}{'remote':>26}")
    print(f"{'feature':30}{'by':5}{'grows':6}" + f"{'1x':>9}{'10x':>9}{'ratio':>7} " * 2)
    for (feature, interface, grows), lines in measured.items():
        graphs = (columns([line for line in lines if line["graph"] == graph]) for graph in ("embedded", "remote"))
        print(f"{feature:30}{interface:5}{'yes' if grows else 'no':6}{''.join(graphs)}".rstrip())


if __name__ == "__main__":
    main()
