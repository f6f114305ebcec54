//! Reads RDF documents. Nothing that a document names is ever fetched.

pub use oxrdfio::RdfFormat as Format;
use oxrdfio::{RdfParseError, RdfParser};

use crate::{Facts, Triple};

#[derive(Debug, Default)]
pub struct Document {
    /// The triples of all its graphs. Blank nodes have fresh labels, so documents can be merged.
    pub facts: Facts,
    /// Each prefix, without its colon, and its namespace.
    pub prefixes: Vec<(String, String)>,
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

pub fn parse(text: &str, format: Format, base: Option<&str>) -> Result<Document, SyntaxError> {
    let mut parser = RdfParser::from_format(format).rename_blank_nodes();
    if let Some(base) = base {
        parser = parser
            .with_base_iri(base)
            .map_err(|error| SyntaxError { line: None, message: error.to_string() })?;
    }
    let mut quads = parser.for_reader(text.trim_start_matches('\u{feff}').as_bytes());
    let mut facts = Facts::default();
    for quad in &mut quads {
        facts.insert(Triple::from(oxrdf::TripleRef::from(quad?.as_ref())));
    }
    let prefixes =
        quads.prefixes().map(|(prefix, namespace)| (prefix.to_owned(), namespace.to_owned())).collect();
    Ok(Document { facts, prefixes })
}
