"""The features that are timed, each with its request and what a right answer is."""

import itertools
import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import interfaces as ask
from fleet import FLEET, REGIONS, SCENARIOS, iri
from interfaces import Client, Request, get, post, tool
from stand_ins import PAGE, StandIns

ALL = "http cli mcp"
# One asset has a long history, and another was changed once.
BUSY, QUIET = (iri("asset", n).strip("<>") for n in (0, 1))


@dataclass(frozen=True)
class Feature:
    """A `request` that is a function of the interface prepares each round, untimed. The stand-ins must get `calls`."""

    name: str
    request: Request | Callable[[str], Request]
    is_right: Callable[[Any], object]
    interfaces: str = ALL
    grows: bool = False
    calls: int = 0
    once: bool = False


def succeeded(run: Any) -> object:
    return run["status"] == "succeeded"


def items(answer: Any) -> Any:
    return answer if isinstance(answer, list) else answer["items"]


def listed(count: int) -> Callable[[Any], object]:
    return lambda answer: len(items(answer)) == count


def having(**fields: object) -> Callable[[Any], object]:
    return lambda answer: fields.items() <= answer.items()


def rows(count: int, value: object = "") -> Callable[[Any], object]:
    """MCP gives only the first rows, and the total."""

    def is_right(answer: Any) -> object:
        found = answer.get("first") or answer["results"]["bindings"]
        return answer.get("total", len(found)) == count and str(value) in json.dumps(found[0])

    return is_right


class Features:
    def __init__(self, client: Client, stand_ins: StandIns, size: int) -> None:
        self.client, self.stand_ins, self.size = client, stand_ins, size
        self.untouched = (f"A-{n}" for n in range(100, size))
        self.reasons = (f"cause {n}" for n in itertools.count())

    def fresh(self, count: int) -> list[str]:
        return [next(self.untouched) for _ in range(count)]

    def ground(self, key: str) -> Request:
        return ask.invoke("Asset.ground", key, reason=next(self.reasons))

    def all(self) -> Iterator[Feature]:
        """Runs, tasks and one asset's history grow with the fleet too."""
        for _ in range(self.size // 40):
            self.client.send(self.ground("A-0"))
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(self.client.send, (ask.invoke("Asset.sell", key) for key in self.fresh(self.size // 20))))
        run = self.client.send(self.ground("A-1"))["id"]
        # The first query uploads the definitions to a remote graph.
        self.client.send(ask.sparql("SELECT * {}"))
        for features in (self.lists(run), self.queries(), self.entities(), self.plans(), self.runs(), self.handlers()):
            yield from features
        # Last, since a remote graph goes on with a query that the host has given up.
        yield Feature("plan 10, by linked filter", ask.plan_filter("site.code", "=", "S-7"), having(allowed=10), "http")

    def lists(self, run: str) -> Iterator[Feature]:
        yield Feature("runs, first page", ask.runs(), listed(100))
        yield Feature("runs, by status", ask.runs(status="waiting"), listed(100))
        yield Feature("runs, by subject", ask.runs(subject=QUIET), listed(1))
        yield Feature("one run", Request(get(f"/v1/runs/{run}"), ["runs", run], tool("get_run", run=run)), succeeded)
        timeline = Request(get(f"/v1/runs/{run}/events"), ["runs", run, "--events"])
        yield Feature("timeline", timeline, lambda events: "claim" in json.dumps(events), "http cli")
        tasks = Request(get("/v1/tasks"), ["tasks"], caller="manager")
        yield Feature("tasks, first page", tasks, listed(100), "http")
        yield Feature("tasks, all", tasks, listed(self.size // 20), "cli", grows=True)
        yield Feature("tasks, requester has none", replace(tasks, caller="clerk"), listed(0), "http cli")
        actions = Request(get("/v1/actions"), ["actions"], tool("list_actions"), "everything")
        yield Feature("actions, first page", actions, listed(100), "http mcp")
        yield Feature("actions, all", actions, lambda found: len(items(found)) > self.size // 20, "cli", grows=True)
        yield Feature("actions, caller has few", replace(actions, caller="clerk"), lambda found: len(items(found)) >= 8)
        search = Request(
            get("/v1/actions", q="ground"), mcp=tool("search_ontology", query="ground"), caller="everything"
        )
        yield Feature("actions, search", search, lambda found: "ground" in items(found)[0]["name"], "http mcp", True)
        name = "Asset.ground"
        one = Request(get(f"/v1/actions/{name}"), ["actions", name], tool("describe", name=name))
        yield Feature("one action", one, having(name=f"fleet:{name}"))
        document = Request(get("/openapi.json"), caller="everything")
        yield Feature("OpenAPI document", document, lambda api: len(api["paths"]) > self.size // 20, "http", True)
        yield Feature("MCP's tools", Request(mcp=("tools/list", {})), lambda found: found["tools"], "mcp")

    def queries(self) -> Iterator[Feature]:
        size = self.size
        for name, query, is_right, grows in (
            ("point", '?hours { ?a fleet:tag "A-77" ; fleet:hours ?hours }', rows(1, 77), False),
            ("point, typed", '?hours { ?a a fleet:Truck ; fleet:tag "A-77" ; fleet:hours ?hours }', rows(1, 77), False),
            ("point, by FILTER", '?a { ?a fleet:tag ?tag FILTER(?tag = "A-77") }', rows(1, 77), False),
            ("point, inbound", f"?s {{ ?s ?p {iri('site', 7)} }}", rows(10), False),
            ("first ten", "* { ?a a fleet:Van ; fleet:tag ?tag ; fleet:hours ?hours } LIMIT 10", rows(10), False),
            (
                "join from a point",
                '* { ?s fleet:code "S-7" . ?a fleet:site ?s OPTIONAL { ?i fleet:inspected ?a ; fleet:passed ?ok } }',
                rows(10),
                False,
            ),
            ("scan", "?a { ?a fleet:hours ?hours FILTER(?hours < 10) }", rows(10), True),
            (
                "join",
                "* { ?i fleet:passed false ; fleet:inspected ?a . ?a fleet:site/fleet:region/fleet:name ?region }",
                rows(size // 20),
                True,
            ),
            (
                "aggregate",
                "?r (COUNT(*) AS ?n) (SUM(?w) AS ?sum) { ?a fleet:site/fleet:region ?r ; fleet:worth ?w } GROUP BY ?r",
                rows(REGIONS, size // REGIONS),
                True,
            ),
            ("subclasses", "(COUNT(*) AS ?n) { ?a a/rdfs:subClassOf* fleet:Vehicle }", rows(1, size // 2), True),
            (
                "provenance of a value",
                f"""* {{ ?fact rdf:subject <{QUIET}> ; rdf:predicate fleet:state ; prov:generatedAtTime ?when ;
                    prov:wasGeneratedBy/ontact:requestedBy ?who }} ORDER BY DESC(?when)""",
                rows(1, "clerk"),
                False,
            ),
            ("runs of a subject", f"?run {{ ?run prov:used <{QUIET}> }}", rows(1), False),
        ):
            # The interfaces differ only in how they carry rows, which a few queries show.
            interfaces = ALL if name in ("point", "scan", "join", "aggregate") else "http"
            yield Feature(f"SPARQL {name}", ask.sparql(f"SELECT {query}"), is_right, interfaces, grows)

    def entities(self) -> Iterator[Feature]:
        def page(**query: object) -> Request:
            return Request(get("/v1/entities", **{"class": "fleet:Asset"}, **query))

        def changes(count: int) -> Callable[[Any], object]:
            return lambda entity: max(len(one["history"]) for one in entity["properties"]) == count

        yield Feature("classes", Request(get("/v1/classes")), items, "http")
        yield Feature("entities, first page", page(), listed(100), "http")
        yield Feature("entities, last page", page(cursor=self.size - 100), listed(100), "http")
        yield Feature("entities, by key", page(q="A-77"), listed(1), "http")
        yield Feature("entities, by text", page(q="of the fleet"), listed(100), "http")
        yield Feature("entity", Request(get("/v1/entity", subject=QUIET)), changes(1), "http")
        yield Feature("entity, long history", Request(get("/v1/entity", subject=BUSY)), changes(10), "http")

    def plans(self) -> Iterator[Feature]:
        ten, many = having(allowed=10), self.size // REGIONS
        yield Feature("plan 10, by key", ask.plan_keys([f"A-{n}" for n in range(70, 80)]), ten)
        yield Feature("plan 10, by filter", ask.plan_filter("lot", "=", "L-7"), ten)
        yield Feature("plan 10, by SPARQL", ask.plan_select('SELECT ?target { ?target fleet:lot "L-7" }'), ten)
        yield Feature("plan many, by range", ask.plan_filter("hours", "<", many), having(allowed=many), grows=True)

    def runs(self) -> Iterator[Feature]:
        many = self.size // 100

        def execution(interface: str) -> Request:
            return ask.execute(self.client.send(ask.plan_keys(self.fresh(many)), interface)["id"])

        def event(_: str) -> Request:
            data = {"tag": self.fresh(1)[0], "cause": "smoke"}
            sent = post(
                "/v1/events", specversion="1.0", type="asset.faulted", source="/depot", id=data["tag"], data=data
            )
            return Request(sent)

        def answer(_: str) -> Request:
            task = self.client.send(ask.invoke("Asset.sell", *self.fresh(1)))["tasks"][0]["id"]
            return Request(
                post(f"/v1/tasks/{task}/answer", answer="approve"), ["answer", task, "approve"], None, "manager"
            )

        def load(_: str) -> Request:
            text = "".join(f'{iri("asset", n)} <{FLEET}remark> "{next(self.reasons)}" .\n' for n in range(2, 52))
            file = self.client.project.with_suffix(".nt")
            file.write_text(text)
            return Request(("/v1/data", text, "application/n-triples"), ["load", str(file)])

        yield Feature("invoke a saga", lambda _: self.ground(*self.fresh(1)), succeeded, calls=2)
        yield Feature("invoke, long history", lambda _: self.ground("A-0"), succeeded, "http", calls=2)
        yield Feature("invoke a Query", ask.invoke("Asset.locate", "A-77"), succeeded, calls=1)
        self.client.send(ask.invoke("Asset.lastSeen", "A-77"))
        yield Feature("invoke, cached", ask.invoke("Asset.lastSeen", "A-77"), having(cached=True))
        yield Feature("event", event, lambda started: len(started["runs"]) == 1, "http", calls=2)
        yield Feature("answer a task", answer, succeeded, "http cli", calls=1)
        yield Feature("load 50 values", load, having(triples=50), "http cli")

        def undo(request: Request, interface: str = "http") -> Request:
            return ask.cancel(self.client.send(request, interface)["id"])

        undone = having(status="cancelled")
        yield Feature("cancel one", lambda _: undo(self.ground(*self.fresh(1))), undone, calls=2)
        yield Feature("cancel, long history", lambda _: undo(self.ground("A-0")), undone, "http", calls=2)
        yield Feature("execute many", execution, succeeded, grows=True, calls=2 * many)
        yield Feature("cancel many", lambda by: undo(execution(by), by), undone, grows=True, calls=2 * many)

    def handlers(self) -> Iterator[Feature]:
        def scripted(request: Request, *turns: tuple[str, object]) -> Request:
            self.stand_ins.turns = list(turns)
            return request

        many, turns, trackers = self.size // REGIONS, self.size // 400, self.stand_ins.trackers
        yield Feature("script, 10 calls", ask.invoke("CountNeighbours", "A-77"), having(results=[10]), calls=10)
        yield Feature("script, many calls", ask.invoke("CountRegion", "A-77"), having(results=[many]), ALL, True, many)

        appraise, finish = ask.invoke("Appraise", "A-77"), ("finish", {"value": 7})
        query = ("query_graph", {"sparql": f"SELECT * {{ {iri('asset', 77)} ?p ?o }}"})
        look = [("search_ontology", {"query": "locate"}), query, ("describe", {"name": "Asset.locate"})]
        seven = having(results=[7])
        yield Feature("agent, 4 turns", lambda _: scripted(appraise, *look, finish), seven, calls=4)
        long = [*[query] * (turns - 1), finish]
        yield Feature("agent, many turns", lambda _: scripted(appraise, *long), seven, "http", True, turns)
        message = Request(post("/v1/ask", message="Where is A-77?"), ["ask", "Where is A-77?"])
        reply = ("finish", {"summary": "In the north bay."})
        yield Feature("Ask & Act, 2 turns", lambda _: scripted(message, query, reply), succeeded, "http cli", calls=2)

        def synced(run: Any) -> object:
            return succeeded(run) and run["targets"][0]["listing"]["records"] == trackers

        sync = Feature("sync, first", ask.invoke("Tracker.sync"), synced, "http", True, trackers // PAGE, once=True)
        yield sync
        yield replace(sync, name="sync, unchanged", interfaces=ALL)


def offline() -> Iterator[Feature]:
    """These read all of the project and its data, and need no host."""

    def passed(count: int) -> Callable[[Any], object]:
        return lambda report: report["ok"] and len(report["scenarios"]) == count

    for name, arguments, is_right in (
        ("check", ["check"], having(ok=True)),
        ("test, 1 scenario", ["test", "grounding 00"], passed(1)),
        (f"test, {SCENARIOS} scenarios", ["test"], passed(SCENARIOS)),
        ("test, 1 with faults", ["test", "grounding 00", "--faults"], passed(1)),
    ):
        yield Feature(name, Request(cli=arguments), is_right, "cli", grows=True)
