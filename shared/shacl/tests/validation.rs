//! Shapes as users write them, right and wrong.
#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

use std::cell::Cell;

use ontact_rdf::{
    Entity, Facts, Iri, Term, Triple, View,
    syntax::{Format, parse},
};
use ontact_shacl::{Failure, Finding, ShapeId, Shapes, compile, validate_node};

fn graph(turtle: &str) -> Facts {
    let prefixes = "PREFIX : <urn:x:> PREFIX sh: <http://www.w3.org/ns/shacl#> \
        PREFIX owl: <http://www.w3.org/2002/07/owl#> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>";
    parse(&format!("{prefixes} {turtle}"), Format::Turtle, None).unwrap().facts
}

fn iri(name: impl std::fmt::Display) -> Iri {
    Iri::trusted(format!("urn:x:{name}"))
}

fn shapes(turtle: &str) -> Shapes {
    compile(&graph(turtle), &[(String::new(), "urn:x:".into())]).unwrap()
}

fn mistakes(turtle: &str) -> Vec<String> {
    compile(&graph(turtle), &[]).unwrap_err().into_iter().map(|error| error.message).collect()
}

/// The findings of the node `:0` against the shape `:S`.
fn findings(turtle: &str, data: &dyn View) -> Vec<Finding> {
    let shapes = shapes(turtle);
    validate_node(&shapes, &[shapes.id_of(&iri("S").into()).unwrap()], &iri(0).into(), data).unwrap()
}

fn messages(turtle: &str, data: &str) -> Vec<String> {
    findings(turtle, &graph(data)).iter().map(Finding::message).collect()
}

/// Nodes `0..length`, each linked to the next `width` around a ring, and all named but `nameless`.
fn ring(length: usize, width: usize, nameless: Option<usize>) -> Facts {
    let mut facts = Facts::default();
    for n in 0..length {
        facts.extend((1..=width).map(|step| Triple::new(iri(n), &iri("next"), iri((n + step) % length))));
        facts.extend((Some(n) != nameless).then(|| Triple::new(iri(n), &iri("name"), Term::string("n"))));
    }
    facts
}

const LINKED: &str = ":S sh:property [ sh:path :name ; sh:minCount 1 ], [ sh:path :next ; sh:node :S ] .";

#[test]
fn a_finding_has_the_authors_message_or_a_plain_one() {
    let shape = r#":S sh:property [ sh:path :a ; sh:minCount 1 ], [ sh:path :b ; sh:in ("NORMAL" "URGENT") ],
        [ sh:path :b ; sh:datatype xsd:date ; sh:message "Datum"@de, "Give a date"@en-GB ] ."#;
    assert_eq!(
        messages(shape, ":0 :b 1 ."),
        ["is required", r#"must be one of "NORMAL", "URGENT""#, "Give a date"]
    );
}

#[test]
fn a_nested_failure_leads_to_the_property_at_fault() {
    let found = findings(LINKED, &ring(3, 1, Some(2)));
    let innermost = &found[0].details[0].details[0];
    assert_eq!(
        (&innermost.focus, innermost.path.as_ref().unwrap().as_predicate()),
        (&iri(2).into(), Some(&iri("name")))
    );
}

#[test]
fn a_long_cycle_is_judged_to_its_far_end() {
    assert_eq!(findings(LINKED, &ring(20_000, 1, None)), []);
    assert_eq!(findings(LINKED, &ring(20_000, 1, Some(19_999))).len(), 1);
}

#[test]
fn a_property_shape_that_contains_itself_reports_a_distant_fault() {
    let shape = ":S sh:path :next ; sh:property :S, [ sh:path :name ; sh:minCount 1 ] .";
    let found = findings(shape, &ring(5000, 1, Some(4000)));
    assert_eq!(found.iter().map(|finding| finding.focus.text()).collect::<Vec<_>>(), ["urn:x:4000"]);
}

#[test]
fn a_node_assumed_valid_inside_a_cycle_is_judged_again() {
    let shapes = shapes(&format!("{LINKED} :S sh:targetSubjectsOf :next ."));
    assert_eq!(shapes.validate(&ring(4, 1, Some(1))).unwrap().results.len(), 5);
}

struct Counted(Facts, Cell<usize>);

impl View for Counted {
    fn entity(&self, subject: &Term) -> Option<&Entity> {
        self.1.set(self.1.get() + 1);
        self.0.entity(subject)
    }

    fn subjects(&self, predicate: Option<&Iri>, object: Option<&Term>) -> Vec<Term> {
        assert!(object.is_some(), "the whole graph was searched for {predicate:?}");
        self.0.subjects(predicate, object)
    }
}

#[test]
fn data_with_very_many_routes_is_read_a_bounded_number_of_times() {
    let data = Counted(ring(200, 3, Some(100)), Cell::new(0));
    assert_eq!(findings(LINKED, &data).len(), 3);
    assert!(data.1.get() < 200 * 50, "{} reads", data.1.get());
}

#[test]
fn a_query_starts_from_the_focus_node_and_inherits_prefixes() {
    let shape = r#":S sh:sparql [ sh:message "{?value} of {$this} has no name" ; sh:select """SELECT $this ?value {
        $this :next/:next? ?value OPTIONAL { ?value :name ?name } FILTER(!BOUND(?name))
        FILTER NOT EXISTS { $this :excused true } }""" ] ."#;
    let found = findings(shape, &Counted(ring(5, 1, Some(2)), Cell::new(0)));
    assert_eq!(found.iter().map(Finding::message).collect::<Vec<_>>(), ["urn:x:2 of urn:x:0 has no name"]);
}

#[test]
fn a_blank_node_can_be_pre_bound() {
    let shape = r#":S sh:property [ sh:path :line ; sh:node [ sh:sparql [
        sh:select "SELECT $this { $this :part ?p } GROUP BY $this HAVING (COUNT(?p) > 1)" ] ] ] ."#;
    assert_eq!(messages(shape, ":0 :line [ :part 1 ], [ :part 1, 2 ] .").len(), 1);
}

#[test]
fn every_mistake_is_reported_at_once() {
    let found = mistakes(
        r#":S sh:rule [] ; sh:property [ sh:path :a ; sh:mincount 1 ; sh:maxCount "1" ; sh:pattern "(" ; sh:in 1 ],
            [ sh:class :C ], [ sh:path _:loop ] ; sh:sparql [ sh:select "SELECT" ] . _:loop sh:inversePath _:loop ."#,
    );
    let wanted = [
        "sh:rule is not implemented",
        "did you mean sh:minCount?",
        "whole number",
        "unclosed group",
        "takes a list",
        "no sh:path",
        "contains itself",
        "sh:select can't",
    ];
    for text in wanted {
        assert!(found.iter().any(|message| message.contains(text)), "{text} is not in {found:#?}");
    }
    assert_eq!(found.len(), wanted.len());
}

#[test]
fn a_missing_shape_is_a_failure() {
    let outcome = validate_node(&Shapes::default(), &[ShapeId(7)], &iri(0).into(), &Facts::default());
    assert_eq!(outcome, Err(Failure::MissingShape(ShapeId(7))));
}

#[test]
fn a_class_that_is_a_shape_targets_itself_and_is_stored_compactly() {
    let shapes = shapes(":C a owl:Class, sh:NodeShape ; sh:property :P . :P sh:path :a ; sh:minCount 1 .");
    assert_eq!(shapes.targeting_class(&iri("C")), [ShapeId(0)]);
    let stored = serde_json::to_string(&shapes.all()[1]).unwrap();
    assert_eq!(stored, r#"{"node":"<urn:x:P","path":"urn:x:a","constraints":[{"min_count":1}]}"#);
}

#[test]
fn shapes_can_be_shared_between_threads() {
    let shapes = shapes(LINKED);
    assert_eq!(std::thread::scope(|scope| scope.spawn(|| shapes.all().len()).join().unwrap()), 3);
}
