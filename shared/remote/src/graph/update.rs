//! Writes a change as SPARQL Update operations, any prefix of which is safe to have applied.

use std::borrow::Borrow;

use ontact_ports::graph::{
    Assignment, Change,
    names::{DATA, PROVENANCE},
};
use ontact_rdf::{Iri, Triple};

use super::private::{LOCKED, STAMPS};

/// A block of data is closed once it has this many bytes.
const BLOCK_BYTES: usize = 64 << 10;
/// A block of assignments is also closed once it has this many values.
const BLOCK_ROWS: usize = 500;
/// Virtuoso refuses a VALUES table that has a long text in it.
const LONGEST_CELL: usize = 1000;

pub(super) fn operations(change: &Change) -> Vec<String> {
    let mut operations = assign(&change.assign);
    operations.extend(data("INSERT", &DATA, &change.add));
    operations.extend(data("DELETE", &DATA, &change.remove));
    operations.extend(data("INSERT", &PROVENANCE, change.provenance.triples()));
    if let Some((subject, stamp)) = change.locked.clone() {
        operations.extend(assign(&[Assignment {
            subject,
            property: LOCKED.clone(),
            values: Vec::new(),
            stamp,
        }]));
    }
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

/// Each assignment is whole in one operation, so that its values and its stamp change together even where a
/// request isn't atomic.
fn assign(assignments: &[Assignment]) -> Vec<String> {
    let is_long = |one: &&Assignment| one.values.iter().any(|value| value.text().len() > LONGEST_CELL);
    let slot = |one: &Assignment| format!("<{}> <{}> {}", one.subject, one.property, one.stamp.0);
    // Here the values are in the template, and `?new` is their subject.
    let alone = |one: &Assignment| {
        let (slot, subject) = (slot(one), &one.subject);
        let insert: String = one.values.iter().map(|value| format!("?new ?p {value} . ")).collect();
        replace(&insert, &format!("({slot}) "), &format!("({slot} <{subject}>) "))
    };
    let mut operations: Vec<String> = assignments.iter().filter(is_long).map(alone).collect();
    let mut short = assignments.iter().filter(|one| !is_long(one)).peekable();
    while short.peek().is_some() {
        let (mut slots, mut values, mut rows) = (String::new(), String::new(), 0);
        while rows < BLOCK_ROWS
            && values.len() < BLOCK_BYTES
            && let Some(one) = short.next()
        {
            let slot = slot(one);
            slots.extend(["(", &slot, ") "]);
            values.extend(one.values.iter().map(|value| format!("({slot} {value}) ")));
            values.extend(one.values.is_empty().then(|| format!("({slot} UNDEF) ")));
            rows += one.values.len().max(1);
        }
        operations.push(replace("?s ?p ?new", &slots, &values));
    }
    operations
}

/// The old values and the new are in different solutions, so the work is their sum and not their product.
///
/// The second filter implies the first. Virtuoso ignores the second, and the first alone would let a write
/// through where a race has left two stamps.
fn replace(insert: &str, slots: &str, values: &str) -> String {
    let old = format!("GRAPH <{DATA}> {{ ?s ?p ?old }}");
    let stamped = format!("GRAPH <{STAMPS}> {{ ?s ?p ?was }}");
    format!(
        "DELETE {{ {old} {stamped} }} INSERT {{ GRAPH <{DATA}> {{ {insert} }} GRAPH <{STAMPS}> {{ ?s ?p ?stamp }} }} \
         WHERE {{ {{ VALUES (?s ?p ?stamp) {{ {slots}}} {old} }} UNION {{ VALUES (?s ?p ?stamp ?new) {{ {values}}} }} \
         OPTIONAL {{ {stamped} }} FILTER(!BOUND(?was) || ?was < ?stamp) \
         FILTER NOT EXISTS {{ GRAPH <{STAMPS}> {{ ?s ?p ?held }} FILTER(?held >= ?stamp) }} }}"
    )
}
