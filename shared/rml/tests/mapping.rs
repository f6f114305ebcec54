//! Mappings of the responses that real APIs give.
#![allow(clippy::unwrap_used)]

use ontact_rdf::{
    Iri, Term,
    syntax::{Format, parse},
};
use ontact_rml::{Input, Mapped, Mapping, MappingError, compile, triples_maps};

fn compiled(turtle: &str) -> Result<Mapping, Vec<MappingError>> {
    let prefixes =
        "PREFIX : <x:> PREFIX rml: <http://w3id.org/rml/> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>";
    let graph = parse(&format!("{prefixes} {turtle}"), Format::Turtle, None).unwrap().facts;
    compile(&graph, &triples_maps(&graph), None)
}

/// Maps each record to `x:r/{id}`, with `object` as its `:p`.
fn mapping(iterator: &str, object: &str) -> Mapping {
    compiled(&format!(
        r#":M rml:logicalSource [ rml:iterator "{iterator}" ] ; rml:subjectMap [ rml:template "x:r/{{id}}" ] ;
            rml:predicateObjectMap [ rml:predicate :p ; rml:objectMap [ {object} ] ] ."#
    ))
    .unwrap()
}

fn lines(mapped: &Mapped) -> Vec<String> {
    let mut text = Vec::new();
    mapped.write_nquads(&mut text).unwrap();
    String::from_utf8(text).unwrap().lines().map(str::to_owned).collect()
}

fn objects(mapping: &Mapping, text: &str) -> Vec<String> {
    let mapped = mapping.apply(Input::Text(text)).unwrap();
    if let Ok(value) = serde_json::from_str(text) {
        assert_eq!(lines(&mapping.apply(Input::Json(&value)).unwrap()), lines(&mapped));
    }
    mapped.facts.triples().map(|triple| triple.object.text().to_owned()).collect()
}

fn select(iterator: &str, reference: &str, text: &str) -> Vec<String> {
    objects(&mapping(iterator, &format!("rml:reference {reference:?}")), text)
}

fn refusal(iterator: &str, object: &str, text: &str) -> String {
    mapping(iterator, object).apply(Input::Text(text)).unwrap_err().to_string()
}

#[test]
fn a_null_or_missing_field_gives_no_triple_but_is_still_covered() {
    let input = Input::Text(r#"[{"id": 1, "v": null}, {"id": 2}, {"id": null, "v": 1}, null]"#);
    let mapped = mapping("$[*]", r#"rml:reference "v""#).apply(input).unwrap();
    assert!(mapped.facts.is_empty());
    assert_eq!(mapped.facts.entities().count(), 2);
    assert_eq!(mapped.covered(&Iri::trusted("x:r/2").into()), [&Iri::trusted("x:p")]);
    assert!(mapped.covered(&Term::from(Iri::trusted("x:r/3"))).is_empty());
}

#[test]
fn numbers_keep_every_digit() {
    let text = r#"{"id": 1, "v": [123456789012345678901234567890, 0.10000000000000000000010, -7, 15E-8]}"#;
    let found = objects(&mapping("$", r#"rml:reference "v[*]" ; rml:datatype xsd:decimal"#), text);
    assert_eq!(found, ["123456789012345678901234567890", "0.10000000000000000000010", "-7", "0.00000015"]);
}

#[test]
fn a_bare_name_is_as_good_as_a_path() {
    let text = "\u{feff}{\"id\": 1, \"a b\": \"é\", \"@odata.count\": 2, \"c\": {\"d\": [3, 4]}}\r\n";
    for (reference, value) in
        [("a b", "é"), ("@odata.count", "2"), ("c.d[0]", "3"), ("$.c.d[?@ > 3]", "4"), ("$..d[-1]", "4")]
    {
        assert_eq!(select("$", reference, text), [value]);
    }
}

#[test]
fn nested_records_are_joined_and_a_missing_array_keeps_its_parent() {
    let mapping = compiled(
        r#":Order rml:logicalSource [ rml:iterator "$[*]" ] ; rml:subjectMap [ rml:template "x:o/{id}" ; rml:class :O ] ;
            rml:predicateObjectMap [ rml:predicate :line ; rml:objectMap [ rml:parentTriplesMap :Line ;
                rml:joinCondition [ rml:child "lines[*].id" ; rml:parent "id" ] ] ] .
        :Line rml:logicalSource [ rml:iterator "$[*].lines[*]" ] ; rml:subjectMap [ rml:template "x:l/{id}" ] ;
            rml:predicateObjectMap [ rml:predicate :sku ; rml:objectMap [ rml:reference "sku" ] ] ."#,
    )
    .unwrap();
    let text = r#"[{"id": 1, "lines": [{"id": 7, "sku": "A"}, {"id": 8}]}, {"id": 2}]"#;
    assert_eq!(objects(&mapping, text), ["x:O", "x:l/7", "x:l/8", "x:O", "A"]);
    let mapped = mapping.apply(Input::Text(text)).unwrap();
    assert_eq!(mapped.covered(&Iri::trusted("x:l/8").into()), [&Iri::trusted("x:sku")]);
    assert_eq!((mapping.classes().len(), mapping.predicates().len(), mapping.sources().len()), (1, 2, 0));
}

#[test]
fn text_from_a_response_stays_text() {
    let text = r#"{"id": "a> <b", "v": "\" .\n<c>"}"#;
    let mapped = mapping("$", r#"rml:reference "v""#).apply(Input::Text(text)).unwrap();
    assert_eq!(lines(&mapped), [r#"<x:r/a%3E%20%3Cb> <x:p> "\" .\n<c>" ."#]);
    for object in [
        r#"rml:reference "v" ; rml:termType rml:IRI"#,
        r#"rml:template "x:{id}" ; rml:termType rml:UnsafeIRI"#,
        r#"rml:template "http://h:{id}/""#,
    ] {
        assert!(refusal("$", object, text).contains("not an absolute IRI"), "{object}");
    }
}

#[test]
fn xpath_reads_attributes_namespaces_and_nil() {
    let text = r#"<!DOCTYPE f [<!ENTITY co "Acme">]><f xmlns="urn:d" xmlns:m="urn:m" xmlns:i="http://www.w3.org/2001/XMLSchema-instance" v="up">
        <r k="é"><id>1</id><m:v>&co;</m:v><m:v><![CDATA[<2>]]></m:v><m:v i:nil="true"/></r></f>"#;
    assert_eq!(select("/f/r", "m:v", text), ["Acme", "<2>"]);
    assert_eq!(select("//r", "concat(@k, ../@v)", text), ["éup"]);
    assert!(select("/f/r", "undeclared:v", text).is_empty());
}

#[test]
fn input_that_is_too_deep_swells_or_names_a_file_is_refused() {
    let swelling =
        format!(r#"<!DOCTYPE r [<!ENTITY a "{}">]><r>{}</r>"#, "x".repeat(10_000), "&a;".repeat(10_000));
    for (iterator, text, cause) in [
        ("/r", r#"<!DOCTYPE r [<!ENTITY e SYSTEM "other.txt">]><r>&e;</r>"#, "external"),
        ("/r", &swelling, "expand"),
        ("/r", &"<r>".repeat(100_000), "nests"),
        ("$", &"[".repeat(100_000), "recursion limit"),
        ("$", r#"{"id": 1, "v": [1]}"#, "write `v[*]`"),
    ] {
        assert!(refusal(iterator, r#"rml:reference "v""#, text).contains(cause), "{cause}");
    }
}

#[test]
fn every_mistake_is_reported_at_once() {
    let found = compiled(
        r#":M rml:logicalSource [ rml:iterater "$" ; rml:referenceFormulation rml:CSV ] ; rml:subjectMap [ rml:template "x:{id" ] ;
            rml:predicateObjectMap [ rml:predicate :p ; rml:objectMap [ rml:functionExecution [] ], [ rml:parentTriplesMap :No ] ] ."#,
    )
    .unwrap_err();
    for text in [
        "did you mean rml:iterator?",
        "CSV> is not implemented",
        "never closed",
        "rml:functionExecution is",
        "isn't defined",
    ] {
        assert!(found.iter().any(|error| error.message.contains(text)), "{text} is not in {found:#?}");
    }
}

#[test]
fn a_mapping_can_be_shared_between_threads() {
    let mapping = mapping("$", "rml:constant 1");
    assert_eq!(
        std::thread::scope(|scope| scope.spawn(|| objects(&mapping, r#"{"id": 1}"#)).join().unwrap()),
        ["1"]
    );
}
