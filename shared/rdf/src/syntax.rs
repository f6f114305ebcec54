//! Reads RDF documents. Nothing that a document names is ever fetched.

pub use oxrdfio::RdfFormat as Format;
use oxrdfio::{RdfParseError, RdfParser};

use serde_json::Value;

use crate::{Facts, OrderedMap, Triple, sparql::MAX_NESTING};

const MAX_EXPANSION: usize = 100;

#[derive(Debug, Default)]
pub struct Document {
    /// The triples of all its graphs. Blank nodes have fresh labels, so documents can be merged.
    pub facts: Facts,
    /// Each prefix, without its colon, and its namespace.
    pub prefixes: Vec<(String, String)>,
    /// The base IRI at its end.
    pub base: Option<String>,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{}{message}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct SyntaxError {
    /// Counted from 1.
    pub line: Option<u64>,
    pub message: String,
}

impl From<RdfParseError> for SyntaxError {
    fn from(error: RdfParseError) -> Self {
        let line = match &error {
            RdfParseError::Syntax(error) => error.location().map(|at| at.start.line + 1),
            RdfParseError::Io(_) => None,
        };
        let message = error.to_string();
        let cause = message.strip_prefix("Parser error ").and_then(|rest| rest.split_once(": "));
        Self { line, message: cause.map_or(message.as_str(), |(_, cause)| cause).to_owned() }
    }
}

/// The format that a file name's extension stands for.
pub fn format_of(extension: &str) -> Option<Format> {
    match extension.to_ascii_lowercase().as_str() {
        "owl" => Some(Format::RdfXml),
        "txt" => None,
        other => Format::from_extension(other),
    }
}

/// An upper bound on the length of XML once its entities are replaced, which the parser does with no limit.
fn expanded_length(xml: &str) -> usize {
    let length = |text: &str, entities: &OrderedMap<&str, usize>| {
        let named = text.split('&').skip(1).filter_map(|rest| entities.get(rest.split_once(';')?.0));
        named.fold(text.len(), |total, length| total.saturating_add(*length))
    };
    let mut entities = OrderedMap::default();
    for declaration in xml.split("<!ENTITY").skip(1) {
        let mut parts = declaration.split('"');
        let name = parts.next().unwrap_or_default().trim().trim_start_matches('%').trim_start();
        let own = length(parts.next().unwrap_or_default(), &entities);
        entities.entry(name).and_modify(|known| *known = own.max(*known)).or_insert(own);
    }
    length(xml, &entities)
}

/// Whether arrays and objects nest more than `most` deep.
pub fn nests_deeper(value: &Value, most: usize) -> bool {
    let deeper = |member: &Value| nests_deeper(member, most - 1);
    match value {
        Value::Array(members) => most == 0 || members.iter().any(deeper),
        Value::Object(members) => most == 0 || members.values().any(deeper),
        _ => false,
    }
}

/// Refuses what the parsers would take without limit: nesting in JSON-LD, and entities in RDF/XML.
pub fn check_size(text: &str, format: Format) -> Result<(), SyntaxError> {
    if matches!(format, Format::JsonLd { .. }) {
        let invalid = |error: serde_json::Error| SyntaxError {
            line: Some(error.line() as u64),
            message: error.to_string(),
        };
        if nests_deeper(&serde_json::from_str(text).map_err(invalid)?, MAX_NESTING) {
            return Err(SyntaxError {
                line: None,
                message: format!("the document nests more than {MAX_NESTING} deep"),
            });
        }
    }
    if format == Format::RdfXml && expanded_length(text) > (text.len() + 1000).saturating_mul(MAX_EXPANSION) {
        return Err(SyntaxError {
            line: None,
            message: format!("entities make the document more than {MAX_EXPANSION} times larger"),
        });
    }
    Ok(())
}

pub fn parse(text: &str, format: Format, base: Option<&str>) -> Result<Document, SyntaxError> {
    let text = text.trim_start_matches('\u{feff}');
    check_size(text, format)?;
    let mut parser = RdfParser::from_format(format).rename_blank_nodes();
    if let Some(base) = base {
        parser = parser
            .with_base_iri(base)
            .map_err(|error| SyntaxError { line: None, message: error.to_string() })?;
    }
    let mut quads = parser.for_reader(text.as_bytes());
    let mut facts = Facts::default();
    for quad in &mut quads {
        facts.insert(Triple::from(oxrdf::TripleRef::from(quad?.as_ref())));
    }
    let prefixes =
        quads.prefixes().map(|(prefix, namespace)| (prefix.to_owned(), namespace.to_owned())).collect();
    Ok(Document { facts, prefixes, base: quads.base_iri().map(str::to_owned) })
}
