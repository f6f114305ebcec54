//! Valid inputs for the fuzzer to start from.

use std::sync::LazyLock;

use ontact_model::Snapshot;
use ontact_ontologies::samples;
use ontact_rdf::{Facts, syntax};

const PREFIXES: &str =
    "@prefix : <urn:> . @prefix sh: <http://www.w3.org/ns/shacl#> . @prefix rml: <http://w3id.org/rml/> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n";

fn each(texts: &[&str], before: &str) -> Vec<Vec<u8>> {
    texts.iter().map(|text| format!("{before}{text}").into()).collect()
}

pub fn documents() -> Vec<Vec<u8>> {
    let files =
        samples::ALL.iter().flat_map(|sample| sample.files).filter(|(path, _)| path.ends_with(".yaml"));
    let swagger = r##"{"swagger": "2.0", "paths": {"/a/{id}": {"post": {"operationId": "a", "parameters": [
        {"name": "id", "in": "path", "type": "array", "collectionFormat": "pipes"},
        {"name": "b", "in": "body", "schema": {"$ref": "#/definitions/A"}}]}}},
        "definitions": {"A": {"allOf": [{"$ref": "#/definitions/A"}], "oneOf": [{"properties": {"n": {"enum": [1.10, "\u00e9"]}}}]}}}"##;
    files.map(|(_, text)| *text).chain([swagger, "a: &a {x: !!str 1}\nb: {<<: *a}"]).map(Into::into).collect()
}

/// What queries read: a cycle, a list, and values of many types.
#[expect(clippy::unwrap_used, reason = "it is valid")]
pub static GRAPH: LazyLock<Facts> = LazyLock::new(|| {
    let turtle =
        ":a a :T ; :p :b, 1, 2.5, -1e3, 'é', 'a'@en ; :q :b . :b :q :a ; :p (1 2), true, 'x'^^xsd:integer,
        9223372036854775807, '2030-01-31T00:00:00Z'^^xsd:dateTime, 'P1M'^^xsd:duration .";
    syntax::parse(&format!("{PREFIXES}{turtle}"), syntax::Format::Turtle, None).unwrap().facts
});

pub fn queries() -> Vec<Vec<u8>> {
    each(
        &[
            "CONSTRUCT { ?r :p [ :q ?v ] } WHERE { ?s a :T ; :p/^:q+ ?v . FILTER (?v<3) ?r :Do ( ?s :p ?v ) . OPTIONAL { ?r :p 'a'@en } }",
            "PREFIX x: <urn:x#> SELECT DISTINCT ?a (COUNT(*) AS ?n) { VALUES ?a { 1.5 \"\"\"b\"\"\" } { ?b :Do () } UNION { SELECT ?c { ?c x:y (1 2) } LIMIT 2 } } GROUP BY ?a ORDER BY ?n",
            "ASK { BIND (CONCAT('a', \"\\u00e9\") AS ?t) FILTER NOT EXISTS { ?t :p [] } MINUS { ?t :q -1e3 } } # end",
            "JSON { \"a\": ?a, \"b\": [{ \"c\": ?c }] } WHERE { ?a :p ?c }",
            "SELECT * { GRAPH ?g { ?s ?p ?o } }",
            "SELECT ?s (GROUP_CONCAT(DISTINCT STR(?v); SEPARATOR = '-') AS ?t) (MAX(?v) AS ?m) (AVG(?v) AS ?n) { ?s (:q|^:p)*/:p ?v } GROUP BY ?s HAVING (COUNT(*) > 1) ORDER BY DESC(?m)",
            "SELECT * { ?s :p ?v, ?w BIND (IF(?v IN (1, ?w), REPLACE(SUBSTR(STR(?v), 1), '(.)', '$1$1'), COALESCE(?v * ?w, ?v - ?w, YEAR(?v))) AS ?x) FILTER (!REGEX(ENCODE_FOR_URI(STR(?w)), '^a+', 'i')) } ORDER BY ?x",
        ],
        "",
    )
}

pub fn shapes() -> Vec<Vec<u8>> {
    let mut seeds = each(
        &[
            r#":S sh:targetNode :a ; sh:closed true ; sh:property [ sh:path :p ; sh:pattern "^[a-z-[aeiou]]\\d+\\p{L}\\i$" ; sh:flags "ix" ; sh:minLength 2 ] . :a :p "b1é" ."#,
            ":S sh:targetClass :T ; sh:property [ sh:path ( [ sh:inversePath :p ] [ sh:zeroOrMorePath [ sh:alternativePath ( :p :q ) ] ] ) ; sh:node :S ; sh:lessThan :q ; sh:in ( 1 2.0 ) ] . :a a :T ; :p :a .",
            r#":S sh:targetSubjectsOf :p ; sh:xone ( :S [ sh:not :S ] ) ; sh:property [ sh:path :p ; sh:qualifiedValueShape [ sh:datatype xsd:date ; sh:minInclusive "2030-01-01"^^xsd:date ] ; sh:qualifiedMinCount 1 ] . :a :p "2031-02-03"^^xsd:date ."#,
            r#":S sh:targetNode :a ; sh:sparql [ sh:message "{?value}" ; sh:select "SELECT $this ?value { $this <urn:p> ?value FILTER (?value > 1) }" ] . :a :p 2 ."#,
        ],
        PREFIXES,
    );
    seeds.push(r#"<?xml version="1.0"?><!DOCTYPE r [<!ENTITY a "urn:">]><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description r:about="&a;b"/></r:RDF>"#.into());
    seeds
}

pub fn mappings() -> Vec<Vec<u8>> {
    each(
        &[
            r#":M a rml:TriplesMap ; rml:logicalSource [ rml:referenceFormulation rml:JSONPath ; rml:iterator "$.a[?@.n > 0]" ] ;
            rml:subjectMap [ rml:template "urn:{$.n}/{$['b c'][*]}" ; rml:class :T ] ;
            rml:predicateObjectMap [ rml:predicate :p ; rml:objectMap [ rml:reference "n" ; rml:datatype xsd:decimal ] ,
                [ rml:template "\\{{n}\\}" ; rml:termType rml:Literal ] ,
                [ rml:parentTriplesMap :M ; rml:joinCondition [ rml:child "$.n" ; rml:parent "$..n" ] ] ] .NUL{"a": [{"n": 1.10, "b c": ["é", null]}]}"#,
            r#":M a rml:TriplesMap ; rml:logicalSource [ rml:referenceFormulation rml:XPath ; rml:iterator "/a/b[1]" ] ;
            rml:subjectMap [ rml:template "urn:{@id}" ] ;
            rml:predicateObjectMap [ rml:predicate :p ; rml:objectMap [ rml:reference "c/text()" ; rml:language "en" ] ] .NUL<a><b id="1"><c>d&amp;<![CDATA[e]]></c></b></a>"#,
        ]
        .map(|seed| seed.replace("NUL", "\0"))
        .each_ref()
        .map(String::as_str),
        PREFIXES,
    )
}

pub fn expressions() -> Vec<Vec<u8>> {
    each(
        &[
            "target.amount * 2 / 3 - target.n % 2 > -1e3 && !(target.name in ['a', \"b\"])",
            "has(target.order.paid) ? target.tags.exists(t, t.startsWith('a')) : size(target['name']) == 1u",
            "now + duration('1h') > timestamp('2030-01-01T00:00:00Z') || int(target.amount) == double('2') || string(1.5).matches('^1')",
            "$steps.pay.response.items[0].id?",
            "Refunded ${target.amount + 1} to ${ {'a': '}'}.a } for $${n}",
            "body.a\\.b.0",
            "1h 30m",
        ],
        "",
    )
}

/// A project's own definitions only, since a fuzzer does best on small inputs.
pub fn snapshots() -> Vec<Vec<u8>> {
    let seed = |sample: &samples::Sample| {
        let mut definitions = compiled(sample).definitions;
        let is_own = |iri: &str| iri.starts_with("https://example.org/");
        definitions.actions.retain(|action| is_own(action.iri.as_str()));
        definitions.classes.retain(|class| is_own(class.iri.as_str()));
        definitions.shapes.truncate(4);
        definitions.facts =
            definitions.facts.triples().filter(|triple| is_own(triple.subject.text())).take(4).collect();
        Snapshot::encode(&definitions).unwrap_or_default().to_vec()
    };
    samples::ALL.iter().map(seed).collect()
}

#[expect(clippy::unwrap_used, reason = "the samples compile")]
pub fn compiled(sample: &samples::Sample) -> ontact_compiler::Compiled {
    let folder = tempfile::tempdir().unwrap();
    sample.write_to(folder.path()).unwrap();
    ontact_compiler::compile(folder.path()).unwrap()
}

pub fn requests() -> Vec<Vec<u8>> {
    let charge = "200\nretry-after: Sat, 02 Jan 2027 10:00:00 GMT\n\n{\"id\": \"ch_1\", \"amount\": 100, \"refunded\": 0, \"card\": {\"holder\": \"x\"}}";
    let page = "200\nlink: <../b?p=2>; title=\"a,b\"; rel=\"prev\", <http://127.0.0.1:7886/c>; rel=last\n\n[{\"id\": \"cus_2\"}]";
    let trace = "traceparent: 00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01\ntracestate: a=b";
    let hook = |name, headers| format!("POST /hooks/{name}\n{headers}\n\n{{\"type\": \"a\"}}");
    let requests = [
        format!("POST /v1/actions/Charge.refund/invoke\nprefer: wait=9\nidempotency-key: 1\n{trace}\n\n{{\"key\": \"ch_1\", \"payload\": {{\"amount\": 1.5}}}}"),
        "POST /v1/actions/Charge.refund/plan\n\n{\"filter\": [{\"property\": \"customer.name\", \"op\": \"in\", \"value\": [\"a\"]}], \"payload\": {\"amount\": 1}}".into(),
        "GET /v1/runs?status=failed&since=2030-01-01T00:00:00Z&cursor=0a&limit=5\n\n".into(),
        "GET /v1/entity?subject=charge:ch_1\n\n".into(),
        "POST /v1/data\ncontent-type: text/turtle\n\n<urn:a> <urn:b> [ <urn:c> 1 ] .".into(),
        "POST /v1/events\nce-specversion: 1.0\nce-type: refund.settled\nce-source: a%20b\nce-id: 1\ncontent-type: application/json\n\n{\"refund_id\": 1}".into(),
        hook("pay", "webhook-id: 1\nwebhook-timestamp: 1\nwebhook-signature: v1,AAAA v2,BBBB"),
        hook("stripe", "stripe-signature: t=1,v1=00ff,v0=ab"),
        hook("github", "x-hub-signature-256: sha256=00ff\nx-github-event: push"),
        hook("slack", "x-slack-request-timestamp: 1\nx-slack-signature: v0=00ff"),
    ];
    let sync = format!("POST /v1/actions/Customer.sync/invoke\n\n{{}}\0{page}");
    requests.iter().map(|request| format!("{request}\0{charge}")).chain([sync]).map(Into::into).collect()
}
