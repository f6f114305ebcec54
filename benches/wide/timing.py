"""Times each feature against a running host, checks every answer, and prints a JSON line for each measurement."""

import argparse
import itertools
import json
import re
import resource
import statistics
import time
from pathlib import Path

from features import Feature, Features, offline
from interfaces import Client, TooSlow
from stand_ins import PAGE, StandIns

# A measurement is the median of this many rounds, or of as many as begin within the time.
ROUNDS = 5
SECONDS = 0.2


def cpu_seconds(pid: int | None) -> float:
    """Linux's clock for a whole process, as clock_getcpuclockid names it. /proc counts only in hundredths."""
    return time.clock_gettime(~pid << 3 | 2) if pid else 0.0


class Stopwatch:
    def __init__(self, client: Client, stand_ins: StandIns, host: int, graph: int | None) -> None:
        self.client, self.stand_ins, self.host, self.graph = client, stand_ins, host, graph

    def read(self) -> dict[str, float]:
        commands = resource.getrusage(resource.RUSAGE_CHILDREN)
        return {
            "wall_ms": time.perf_counter(),
            "host_cpu_ms": cpu_seconds(self.host),
            "graph_cpu_ms": cpu_seconds(self.graph),
            "command_cpu_ms": commands.ru_utime + commands.ru_stime,
        }

    def round(self, feature: Feature, interface: str) -> dict[str, float]:
        request = feature.request(interface) if callable(feature.request) else feature.request
        calls, before = self.stand_ins.calls, self.read()
        answer = self.client.send(request, interface)
        after, calls = self.read(), self.stand_ins.calls - calls
        try:
            is_right = feature.is_right(answer) and calls == feature.calls
        except LookupError:
            is_right = False
        if not is_right:
            raise SystemExit(
                f"{feature.name} by {interface} is wrong, after {calls} calls: {json.dumps(answer)[:2000]}"
            )
        return {name: (after[name] - before[name]) * 1000 for name in after}

    def measure(self, feature: Feature, interface: str) -> dict[str, float]:
        deadline = time.monotonic() + SECONDS
        try:
            rounds = [self.round(feature, interface)]
            while not feature.once and len(rounds) < ROUNDS and time.monotonic() < deadline:
                rounds.append(self.round(feature, interface))
        except TooSlow:
            return {"timed_out": True}
        medians = {name: round(statistics.median_low(one[name] for one in rounds), 3) for name in rounds[0]}
        return {**medians, "rounds": len(rounds)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("size", "systems-port", "host-pid", "graph-pid"):
        parser.add_argument(f"--{name}", type=int, required=name != "graph-pid")
    for name in ("project", "data"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--only", default="")
    options = parser.parse_args()

    client = Client(options.project, options.data)
    stand_ins = StandIns(options.systems_port, trackers=options.size // 10 // PAGE * PAGE)
    stopwatch = Stopwatch(client, stand_ins, options.host_pid, options.graph_pid)
    graph = "remote" if options.graph_pid else "embedded"
    served = Features(client, stand_ins, options.size).all()
    for feature in itertools.chain(served, () if options.graph_pid else offline()):
        for interface in feature.interfaces.split() if re.search(options.only, feature.name) else ():
            what = {"feature": feature.name, "interface": interface, "graph": graph, "size": options.size}
            print(
                json.dumps({**what, "should_grow": feature.grows, **stopwatch.measure(feature, interface)}), flush=True
            )


if __name__ == "__main__":
    main()
