//! What a fuzzer feeds to each parser. No input may make one panic, hang or run out of stack or memory.

mod requests;
mod seeds;

use std::{str::from_utf8, time::Duration};

use ontact_model::{
    Slot, Snapshot,
    dispatch::lineage,
    expression::{Binding, Expression, Variables},
    json,
    source::Source,
};
use ontact_openapi::{Document, tree::Tree};
use ontact_rdf::{
    Iri, View,
    sparql::{self, Limits, ViewDataset},
    syntax::{self, Format},
};
use ontact_rml::Input;
use ontact_script::{Callee, Catalog, Machine};
use ontact_shacl::{ShapeId, ShapeSource};

pub struct Target {
    pub name: &'static str,
    /// `Some` if the input was valid.
    pub read: fn(&[u8]) -> Option<()>,
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: [Target; 7] = [
    Target { name: "documents", read: documents, seeds: seeds::documents },
    Target { name: "sparql", read: queries, seeds: seeds::queries },
    Target { name: "shapes", read: shapes, seeds: seeds::shapes },
    Target { name: "mapping", read: mapping, seeds: seeds::mappings },
    Target { name: "expressions", read: expressions, seeds: seeds::expressions },
    Target { name: "requests", read: requests::read, seeds: seeds::requests },
    Target { name: "snapshot", read: snapshot, seeds: seeds::snapshots },
];

const LIMITS: Limits = Limits { rows: 1000, time: Duration::from_secs(1) };

/// YAML, JSON and OpenAPI.
fn documents(input: &[u8]) -> Option<()> {
    let text = from_utf8(input).ok()?;
    Tree::from_json(text).or_else(|_| Tree::from_yaml(text)).ok()?.root.to_json();
    for operation in Document::parse(text).iter().flat_map(Document::operations) {
        let names: Vec<String> = operation.listing().slots.into_iter().map(|slot| slot.name).collect();
        names.iter().for_each(|name| _ = operation.slot(name));
        operation.missing(&names);
        drop(operation.response(&["id"]));
    }
    Some(())
}

/// Every name that starts with a capital is an action.
struct Capitals;

impl Catalog for Capitals {
    fn callee(&self, action: &Iri) -> Option<Callee> {
        let payload = vec![(Iri::trusted("urn:p"), false)];
        action.local_name().starts_with(char::is_uppercase).then(|| Callee {
            takes_subject: true,
            payload,
            ..Callee::default()
        })
    }

    fn nearest_action(&self, _: &Iri) -> Option<String> {
        None
    }

    fn is_property(&self, _: &Iri) -> bool {
        true
    }
}

/// Queries, which are also evaluated, scripts and JSON templates.
fn queries(input: &[u8]) -> Option<()> {
    let (text, prefixes) = (from_utf8(input).ok()?, [(String::new(), "urn:".to_owned())]);
    if let Ok(query) = sparql::parse(text, [("", "urn:")]) {
        drop(sparql::evaluate(&query, &ViewDataset(&*seeds::GRAPH), LIMITS));
    }
    let template = ontact_script::compile_json(text, &prefixes).map(|(program, _)| program);
    let program = template.or_else(|_| ontact_script::compile(text, &prefixes, &Capitals)).ok()?;
    Machine::new(&program).need(&program, &Default::default(), LIMITS).ok().map(drop)
}

/// SHACL, with its paths and patterns. The shapes are their own data.
fn shapes(input: &[u8]) -> Option<()> {
    let text = from_utf8(input).ok()?;
    let format = if text.starts_with("<?xml") { Format::RdfXml } else { Format::Turtle };
    let document = syntax::parse(text, format, Some("urn:base:")).ok()?;
    let report =
        ontact_shacl::compile(&document.facts, &document.prefixes).ok()?.validate(&document.facts).ok()?;
    report.results.iter().for_each(|finding| _ = finding.message());
    Some(())
}

/// RML with its templates and references, then a NUL, then the JSON or XML that it maps.
fn mapping(input: &[u8]) -> Option<()> {
    let (turtle, source) = from_utf8(input).ok()?.split_once('\0')?;
    let facts = syntax::parse(turtle, Format::Turtle, Some("urn:base:")).ok()?.facts;
    let mapping = ontact_rml::compile(&facts, &ontact_rml::triples_maps(&facts), Some("urn:base:")).ok()?;
    mapping.apply(Input::Text(source)).ok()?.write_nquads(std::io::sink()).ok()
}

/// CEL, sources, slots and lengths of time.
fn expressions(input: &[u8]) -> Option<()> {
    let text = from_utf8(input).ok()?;
    let target =
        serde_json::json!({"n": 3, "amount": 10.25, "name": "é", "tags": ["a"], "order": {"paid": true}});
    let variables = Variables::default().with("target", Binding::Any(&target)).with("now", Binding::Time(0));
    let read = [
        Expression::parse(text).is_ok_and(|expression| {
            expression.test(&variables).is_ok() | expression.test(&variables.clone().strict()).is_ok()
        }),
        Source::parse(text).map(|(source, _)| source.to_string()).is_ok(),
        Slot::parse(text).map(|slot| slot.to_string()).is_some(),
        ontact_compiler::parse_duration(text).is_some(),
    ];
    read.contains(&true).then_some(())
}

/// The hash is put right first, or no changed input would get past it.
fn snapshot(input: &[u8]) -> Option<()> {
    let (start, body) = (input.get(..12)?, input.get(12 + blake3::OUT_LEN..)?);
    let snapshot = Snapshot::open([start, blake3::hash(body).as_bytes(), body].concat().into()).ok()?;
    snapshot.verify().ok()?;
    for action in snapshot.actions() {
        snapshot.actions_named(&action.name);
        lineage(&snapshot, action).count();
        json::schema(&snapshot, action.payload.as_ref());
    }
    snapshot.classes().for_each(|class| _ = snapshot.kinds_of(&class.iri));
    (0..64).for_each(|id| _ = snapshot.shape(ShapeId(id)));
    snapshot.subjects(None, None);
    Some(())
}
