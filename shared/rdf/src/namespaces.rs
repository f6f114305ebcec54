//! Bounds what a document's names take once their namespaces are written out. The parsers do that for many names
//! before they give a triple, so a long namespace that is used often must be found beforehand.

use quick_xml::events::Event;
use serde_json::Value;

use crate::{
    OrderedSet,
    sparql::tokens,
    syntax::{Format, entities, with_entities},
};

/// In bytes, at most.
pub(crate) fn written_out(text: &str, format: Format) -> usize {
    let (longest, names) = match format {
        Format::Turtle | Format::TriG | Format::N3 => of_turtle(text),
        Format::JsonLd { .. } => serde_json::from_str(text).map_or((0, 0), |json| of_json(&json)),
        Format::RdfXml => of_xml(text),
        _ => (0, 0),
    };
    longest.saturating_mul(names)
}

/// One that isn't may add to another, which may add to a third.
fn is_absolute(iri: &str) -> bool {
    ["http://", "https://", "urn:"].iter().any(|start| iri.starts_with(start))
}

/// Only the directives count, since Turtle gives each triple as soon as it is read.
fn of_turtle(text: &str) -> (usize, usize) {
    let (pattern, mut bases, mut directives, mut is_base) = (format!("{{{text}"), 0, 0, false);
    for token in tokens(&pattern) {
        if is_base && token.text.starts_with('<') {
            let iri = token.text.trim_start_matches('<');
            bases = if is_absolute(iri) { bases.max(iri.len()) } else { bases + iri.len() };
        }
        let word = token.text.trim_start_matches('@');
        is_base = word.eq_ignore_ascii_case("base");
        directives +=
            usize::from(is_base || word.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("prefix")));
    }
    (bases, directives)
}

fn of_xml(text: &str) -> (usize, usize) {
    let (mut reader, entities) = (quick_xml::Reader::from_str(text), entities(text));
    let (mut longest, mut added, mut names) = (0, 0_usize, 0);
    while let Some(event) = reader.read_event().ok().filter(|event| *event != Event::Eof) {
        let (Event::Start(element) | Event::Empty(element)) = event else { continue };
        names += 1;
        for attribute in element.attributes().with_checks(false).map_while(Result::ok) {
            names += 1;
            let (name, value) = (attribute.key.as_ref(), String::from_utf8_lossy(&attribute.value));
            if name == b"xml:base" && !is_absolute(&value) {
                added = added.saturating_add(with_entities(&value, &entities));
            } else if name == b"xml:base" || name.starts_with(b"xmlns") {
                longest = longest.max(with_entities(&value, &entities));
            }
        }
    }
    (longest.saturating_add(added), names)
}

/// Gives each key and string, with the term whose definition it is in if it is in a context.
fn each_text<'j>(json: &'j Value, term: Option<&'j str>, visit: &mut impl FnMut(Option<&'j str>, &'j str)) {
    match json {
        Value::String(text) => visit(term, text),
        Value::Array(items) => items.iter().for_each(|item| each_text(item, term, visit)),
        Value::Object(members) => {
            for (key, member) in members {
                visit(None, key);
                let is_defined = key == "@context" || term == Some("@context");
                each_text(member, if is_defined { Some(key) } else { term }, visit);
            }
        }
        _ => {}
    }
}

fn of_json(json: &Value) -> (usize, usize) {
    let (mut built_on, mut names) = (OrderedSet::from_iter(["@vocab", "@base"]), 0);
    each_text(json, None, &mut |term, text| {
        names += 1;
        built_on.extend(text.split_once(':').map(|(prefix, _)| prefix).or(term.map(|_| text)));
    });
    let (mut longest, mut added) = (0, 0);
    each_text(json, None, &mut |term, text| match term {
        Some(term) if built_on.contains(term) && !is_absolute(text) => added += text.len(),
        Some(_) => longest = longest.max(text.len()),
        None => {}
    });
    // A name may be a term, which adds to a namespace.
    (2 * longest + added, names)
}
