"""Adds generated action files to a project: generate.py PROJECT COUNT. Every ten share a class and its shape."""

import sys
from pathlib import Path

PREFIXES = """@prefix gen: <https://example.org/generated#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix sh:  <http://www.w3.org/ns/shacl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""

CLASS = """
gen:Thing{k} a owl:Class ; owl:hasKey ( gen:code{k} ) .
gen:Thing{k}Shape a sh:NodeShape ; sh:targetClass gen:Thing{k} ;
    sh:property
        [ sh:path gen:code{k} ; sh:datatype xsd:string ; sh:minCount 1 ; sh:maxCount 1 ] ,
        [ sh:path gen:state ; sh:in ( "OPEN" "HELD" "CLOSED" ) ; sh:maxCount 1 ] ,
        [ sh:path gen:worth ; sh:datatype xsd:decimal ; sh:maxCount 1 ] .
"""

ACTION = """class_name: gen:Thing{k}
action_name: change{n}
key_property: code{k}
description: Put a thing of kind {k} on hold, for cause {n}.
parameters:
  reason: {{ type: string }}
  days: {{ type: integer, default: {n} }}
policy:
  - roles: [role{k}]
    when: target.state == 'OPEN' && params.days < {limit}
approval: target.worth > {limit}
steps:
  - name: state
    system: generated
    method: PUT
    path: /things{k}/{{code}}/state
    arg_mapping: {{ path.code: $this.code{k}, body.state: HELD }}
    compensation:
      method: PUT
      path: /things{k}/{{code}}/state
      arg_mapping: {{ path.code: $this.code{k}, body.state: $before.state }}
  - name: note
    system: generated
    method: POST
    path: /notes{n}
    arg_mapping: {{ body.thing: $this.code{k}, body.reason: $params.reason, body.days: $params.days }}
    compensation:
      method: DELETE
      path: /notes{n}/{{id}}
      arg_mapping: {{ path.id: $steps.note.response.id }}
writeback_property: state
"""


def generate(project: Path, count: int) -> None:
    for folder in ("model", "actions"):
        (project / folder).mkdir(parents=True, exist_ok=True)
    classes = (CLASS.format(k=k) for k in range((count + 9) // 10))
    (project / "model/generated.ttl").write_text(PREFIXES + "".join(classes))
    for n in range(count):
        (project / f"actions/change{n}.yaml").write_text(ACTION.format(k=n // 10, n=n, limit=n + 100))
    with (project / "ontact.toml").open("a") as settings:
        settings.write('\n[systems.generated]\nurl = "http://127.0.0.1:15000"\n')


if __name__ == "__main__":
    generate(Path(sys.argv[1]), int(sys.argv[2]))
