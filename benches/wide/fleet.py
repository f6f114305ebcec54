"""Adds data and scenarios to a copy of project/: fleet.py PROJECT ASSETS.

Ten assets share a site and a lot, whatever the size. There are always 20 regions, so each grows with the fleet.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

FLEET = "https://example.org/fleet#"
XSD = "http://www.w3.org/2001/XMLSchema#"
REGIONS = 20
VENDORS = 7
SCENARIOS = 20


def iri(kind: str, n: int) -> str:
    return f"<https://example.org/{kind}/{n}>"


def entity(kind: str, n: int, class_name: str, **properties: str) -> Iterator[str]:
    yield f"{iri(kind, n)} <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <{FLEET}{class_name}> .\n"
    for name, value in properties.items():
        yield f"{iri(kind, n)} <{FLEET}{name}> {value} .\n"


def typed(value: object, datatype: str) -> str:
    return f'"{value}"^^<{XSD}{datatype}>'


def triples(size: int) -> Iterator[str]:
    for n in range(REGIONS):
        yield from entity("region", n, "Region", name=f'"Region {n}"')
    for n in range(VENDORS):
        yield from entity("vendor", n, "Vendor", name=f'"Vendor {n}"')
    for n in range(size // 10):
        yield from entity("site", n, "Site", code=f'"S-{n}"', region=iri("region", n % REGIONS))
    for n in range(size):
        yield from entity(
            "asset",
            n,
            ("Van", "Truck", "Pump", "Crane")[n % 4],
            tag=f'"A-{n}"',
            name=f'"Unit {n} of the fleet"',
            lot=f'"L-{n // 10}"',
            state='"READY"',
            hours=typed(n, "integer"),
            worth=typed(f"{1000 + n % 977}.5", "decimal"),
            bought=typed(f"20{10 + n % 15}-03-{10 + n % 19}", "date"),
            site=iri("site", n // 10),
            vendor=iri("vendor", n % VENDORS),
            **{"axles" if n % 4 < 2 else "kilowatts": typed(2 + n % 3, "integer")},
        )
        for step in (3, 5):
            yield f'{iri("asset", n)} <{FLEET}feature> "option {step}.{n % step}" .\n'
    for n in range(size // 2):
        passed = typed("true" if n % 10 else "false", "boolean")
        yield from entity("inspection", n, "Inspection", inspected=iri("asset", n * 2), passed=passed)


def scenario(n: int) -> object:
    invoke = {"action": "Asset.ground", "key": f"A-{n}", "payload": {"reason": "worn"}, "as": {"roles": ["clerk"]}}
    return {
        "name": f"grounding {n:02}",
        "stubs": [{"step": "claim", "reply": {"body": {"id": "c-1"}}}],
        "script": [{"invoke": invoke, "expect": {"status": "succeeded", "calls": ["state", "claim"]}}],
    }


def generate(project: Path, size: int) -> None:
    for folder in ("data", "tests"):
        (project / folder).mkdir()
    (project / "data/fleet.nt").write_text("".join(triples(size)))
    (project / "tests/ground.yaml").write_text(json.dumps([scenario(n) for n in range(SCENARIOS)]))


if __name__ == "__main__":
    generate(Path(sys.argv[1]), int(sys.argv[2]))
