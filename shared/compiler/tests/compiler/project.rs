//! A small valid project in a temporary folder, to which each test adds its own files.

use std::{fs, path::Path};

use tempfile::TempDir;

pub const SETTINGS: &str = r#"[project]
name = "shop"
namespace = "https://example.org/shop#"

[systems.erp]
url = "http://127.0.0.1:1"
openapi = "erp.yaml"
auth = { type = "api_key", header = "X-Key", secret = "erp-key" }
headers = { Api-Version = "1" }
idempotency_header = "Idempotency-Key"

[systems.bare]
url = "http://127.0.0.1:1"

[access]
default_policy = [{ roles = ["staff"] }]
"#;

/// Put before the first line of every `.ttl` file, so that its line numbers stay as written.
const PREFIXES: &str = "@prefix : <https://example.org/shop#> . @prefix owl: <http://www.w3.org/2002/07/owl#> . \
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix sh: <http://www.w3.org/ns/shacl#> . \
    @prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix ontact: <urn:ontact:> . \
    @prefix rars-act: <https://poliglot.io/rars/spec/actions#> . @prefix rml: <http://w3id.org/rml/> . \
    @prefix rars-os: <https://poliglot.io/rars/spec/os#> . @prefix claude: <urn:ontact:claude:> . \
    @prefix rars-ai: <https://poliglot.io/rars/spec/genai#> . \
    @prefix rars-build: <https://poliglot.io/rars/spec/build#> .";

const MODEL: &str = r#"
:Order a owl:Class ; owl:hasKey ( :number ) .
:RushOrder a owl:Class ; rdfs:subClassOf :Order .
:Customer a owl:Class .
:Note a owl:Class ; rdfs:subClassOf rars-act:Payload .
[] sh:targetClass :Order ; sh:property
    [ sh:path :number ; sh:datatype xsd:string ; sh:minCount 1 ; sh:maxCount 1 ] ,
    [ sh:path :status ; sh:in ( "OPEN" "HELD" ) ; sh:maxCount 1 ] ,
    [ sh:path :total ; sh:datatype xsd:decimal ; sh:maxCount 1 ] ,
    [ sh:path :tags ; sh:datatype xsd:string ] ,
    [ sh:path :customer ; sh:class :Customer ; sh:maxCount 1 ] .
[] sh:targetClass :Customer ; sh:property [ sh:path :name ; sh:datatype xsd:string ; sh:maxCount 1 ] .
[] sh:targetClass :Note ; sh:property [ sh:path :text ; sh:datatype xsd:string ; sh:minCount 1 ; sh:maxCount 1 ] .
"#;

const ERP: &str = r#"
openapi: 3.0.3
paths:
  /orders/{number}/holds:
    post:
      operationId: holdOrder
      parameters:
        - { name: X-Key, in: header, required: true }
        - { name: Api-Version, in: header, required: true }
        - { name: Idempotency-Key, in: header, required: true }
        - { name: notify, in: query, schema: { type: boolean } }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [reason]
              properties:
                reason: { type: string }
                code: { type: string }
                days: { type: integer }
                level: { type: string, enum: [LOW, HIGH] }
      responses:
        201: { content: { application/json: { schema: { properties: { id: { type: string } } } } } }
  /holds/{id}:
    delete: { operationId: releaseHold, responses: { 204: {} } }
"#;

pub const HOLD: &str = "class_name: Order
action_name: hold
key_property: number
parameters:
  reason: { type: string }
steps:
  - name: erp
    system: erp
    operation_id: holdOrder
    arg_mapping:
      path.number: $this.number
      body.reason: $params.reason
    compensation:
      system: erp
      operation_id: releaseHold
      arg_mapping:
        path.id: $steps.erp.response.id
";

pub fn write(folder: &Path, name: &str, text: &str) {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, if name.ends_with(".ttl") { format!("{PREFIXES}{text}") } else { text.to_owned() })
        .unwrap();
}

pub fn project(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in
        [("ontact.toml", SETTINGS), ("model/shop.ttl", MODEL), ("erp.yaml", ERP)].iter().chain(files)
    {
        write(folder.path(), name, text);
    }
    folder
}

/// What a terminal would show.
pub fn errors(files: &[(&str, &str)]) -> String {
    match ontact_compiler::compile(project(files).path()) {
        Ok(compiled) => panic!("it compiled\n{}", compiled.warnings),
        Err(diagnostics) => diagnostics.to_string(),
    }
}

pub fn compiled(folder: &Path) -> ontact_compiler::Compiled {
    ontact_compiler::compile(folder).unwrap_or_else(|diagnostics| panic!("{diagnostics}"))
}
