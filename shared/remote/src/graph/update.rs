//! Writes a change as SPARQL Update operations, any prefix of which is safe to have applied.

use std::borrow::Borrow;

use ontact_ports::{
    Time,
    graph::{
        Assignment, Change,
        names::{DATA, PROVENANCE},
    },
};
use ontact_rdf::{Iri, Triple};

use super::private::{LOCKED, STAMPS};

/// A block of data is closed once it has this many bytes.
const BLOCK_BYTES: usize = 64 << 10;

pub(super) fn operations(change: &Change) -> Vec<String> {
    let mut operations: Vec<String> = change.assign.iter().map(assign).collect();
    operations.extend(data("INSERT", &DATA, &change.add));
    operations.extend(data("DELETE", &DATA, &change.remove));
    operations.extend(data("INSERT", &PROVENANCE, change.provenance.triples()));
    operations.extend(change.locked.iter().map(|(subject, stamp)| lock(subject, *stamp)));
    operations
}

/// `verb` is INSERT or DELETE.
pub(super) fn data(verb: &str, graph: &Iri, triples: impl IntoIterator<Item: Borrow<Triple>>) -> Vec<String> {
    let mut lines = triples.into_iter().map(|triple| triple.borrow().to_string());
    let mut operations = Vec::new();
    while let Some(mut block) = lines.next() {
        while block.len() < BLOCK_BYTES
            && let Some(line) = lines.next()
        {
            block.extend(["\n", &line]);
        }
        operations.push(format!("{verb} DATA {{ GRAPH <{graph}> {{ {block} }} }}"));
    }
    operations
}

/// One operation, so that the values and their stamp change together even where a request isn't atomic.
/// Only one solution binds `?s`, so the new values are inserted once however many old ones there were.
fn assign(Assignment { subject, property, values, stamp }: &Assignment) -> String {
    let slot = format!("<{subject}> <{property}>");
    let values: String = values.iter().map(|value| format!("?s <{property}> {value} . ")).collect();
    let values = if values.is_empty() { values } else { format!("GRAPH <{DATA}> {{ {values}}}") };
    let old = format!("GRAPH <{DATA}> {{ {slot} ?old }}");
    let stamped = format!("GRAPH <{STAMPS}> {{ {slot} ?was }}");
    format!(
        "DELETE {{ {old} {stamped} }} INSERT {{ {values} GRAPH <{STAMPS}> {{ ?s <{property}> {} }} }} \
         WHERE {{ {{ {old} }} UNION {{ {stamped} }} UNION {{ BIND(<{subject}> AS ?s) }} {} }}",
        stamp.0,
        unless_as_new(&slot, *stamp)
    )
}

fn lock(subject: &Iri, stamp: Time) -> String {
    let slot = format!("<{subject}> <{LOCKED}>");
    let stamped = format!("GRAPH <{STAMPS}> {{ {slot} ?was }}");
    format!(
        "DELETE {{ {stamped} }} INSERT {{ GRAPH <{STAMPS}> {{ {slot} {} }} }} WHERE {{ OPTIONAL {{ {stamped} }} {} }}",
        stamp.0,
        unless_as_new(&slot, stamp)
    )
}

fn unless_as_new(slot: &str, stamp: Time) -> String {
    format!("FILTER NOT EXISTS {{ GRAPH <{STAMPS}> {{ {slot} ?held }} FILTER(?held >= {}) }}", stamp.0)
}
