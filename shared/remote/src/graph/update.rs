//! Writes a change as SPARQL Update operations, any prefix of which is safe to have applied.

use std::borrow::Borrow;

use ontact_ports::{
    Time,
    graph::{
        Change,
        names::{DATA, PROVENANCE},
    },
};
use ontact_rdf::{Iri, Term, Triple};

use super::private::{LOCKED, STAMPS};

/// A block of data is closed once it has this many bytes.
const BLOCK_BYTES: usize = 64 << 10;

pub(super) fn operations(change: &Change) -> Vec<String> {
    let mut operations: Vec<String> =
        change.assign.iter().map(|one| assign(&one.subject, &one.property, &one.values, one.stamp)).collect();
    operations.extend(data("INSERT", &DATA, &change.add));
    operations.extend(data("DELETE", &DATA, &change.remove));
    operations.extend(data("INSERT", &PROVENANCE, change.provenance.triples()));
    operations.extend(change.locked.iter().map(|(subject, stamp)| assign(subject, &LOCKED, &[], *stamp)));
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
/// Only one solution for each old stamp binds `?s`, so the work doesn't multiply with the old values.
///
/// The second filter implies the first. Virtuoso ignores the second, and the first alone would let a write
/// through where a race has left two stamps.
fn assign(subject: &Iri, property: &Iri, values: &[Term], Time(stamp): Time) -> String {
    let slot = format!("<{subject}> <{property}>");
    let values: String = values.iter().map(|value| format!("?s <{property}> {value} . ")).collect();
    let values = if values.is_empty() { values } else { format!("GRAPH <{DATA}> {{ {values}}}") };
    let old = format!("GRAPH <{DATA}> {{ {slot} ?old }}");
    let stamped = format!("GRAPH <{STAMPS}> {{ {slot} ?was }}");
    format!(
        "DELETE {{ {old} {stamped} }} INSERT {{ {values} GRAPH <{STAMPS}> {{ ?s <{property}> {stamp} }} }} \
         WHERE {{ {{ {old} }} UNION {{ BIND(<{subject}> AS ?s) }} OPTIONAL {{ {stamped} }} \
         FILTER(!BOUND(?was) || ?was < {stamp}) \
         FILTER NOT EXISTS {{ GRAPH <{STAMPS}> {{ {slot} ?held }} FILTER(?held >= {stamp}) }} }}"
    )
}
