//! Parses RDF a line at a time, so that each triple comes with the line on which it ended.

use std::{cell::Cell, io};

use ontact_rdf::{
    Iri, OrderedSet, Triple,
    syntax::{self, Format, SyntaxError},
};
use oxrdfio::{RdfParseError, RdfParser};
use oxttl::TurtleParser;

use super::SourceFile;
use crate::report::{FileId, Report};

/// The lexer starts a token again whenever it is fed, so past this many bytes with no triple it is fed
/// ever more lines at once.
const LONG_TOKEN: usize = 16 * 1024;

pub struct Parsed {
    pub file: FileId,
    pub triples: Vec<(Triple, usize)>,
    pub prefixes: Vec<(String, String)>,
    /// A syntax error lost some of its triples.
    pub is_broken: bool,
}

/// Relative IRIs resolve against `base`.
pub fn parse(file: &SourceFile, format: Format, base: &Iri, report: &Report) -> Parsed {
    let mut parsed = Parsed { file: file.id, triples: Vec::new(), prefixes: Vec::new(), is_broken: false };
    let errors = match format {
        Format::Turtle | Format::NTriples => turtle(&file.text, base, &mut parsed),
        _ => other(&file.text, format, base, &mut parsed).err().into_iter().collect(),
    };
    for (line, message) in errors {
        parsed.is_broken = true;
        report.error(
            &file.id.line(line),
            format!("invalid {}: {message}", format.name()),
            help_for(&message),
        );
    }
    parsed.prefixes.sort();
    parsed
}

fn help_for(message: &str) -> Option<String> {
    if let Some((prefix, _)) = message.strip_prefix("The prefix ").and_then(|rest| rest.split_once(':')) {
        let namespace = crate::graph::STANDARD_PREFIXES.iter().find(|(known, _)| *known == prefix);
        return Some(format!(
            "add `@prefix {prefix}: <{}> .` above",
            namespace.map_or("…", |(_, namespace)| namespace)
        ));
    }
    let lower = message.to_lowercase();
    if lower.contains("remote context") || lower.contains("loaddocument") {
        return Some("nothing is fetched while compiling: write the context into the file".into());
    }
    (lower.contains("dot") || lower.contains("expected"))
        .then(|| "look for a missing or stray `.`, `;` or bracket here or on the line above".into())
}

fn turtle(text: &str, base: &Iri, parsed: &mut Parsed) -> Vec<(usize, String)> {
    let mut parser = TurtleParser::new().with_base_iri(base.as_str()).unwrap_or_default().low_level();
    let (mut lines, mut line, mut idle_bytes) = (text.split_inclusive('\n'), 0, 0);
    let (mut errors, mut undeclared, mut is_recovering) = (Vec::new(), OrderedSet::default(), false);
    let mut has_more = true;
    while has_more {
        let wanted = idle_bytes + if idle_bytes > LONG_TOKEN { idle_bytes / 8 } else { 0 };
        while has_more && idle_bytes <= wanted {
            match lines.next() {
                Some(text) => {
                    parser.extend_from_slice(text.as_bytes());
                    (line, idle_bytes) = (line + 1, idle_bytes + text.len());
                }
                None => {
                    parser.end();
                    has_more = false;
                }
            }
        }
        while let Some(next) = parser.parse_next() {
            match next {
                Ok(triple) => {
                    parsed.triples.push((triple.as_ref().into(), line));
                    (idle_bytes, is_recovering) = (0, false);
                }
                // What follows an error is noise until a triple parses again, and one line mends every use
                // of a prefix.
                Err(error) => {
                    let message = error.message().to_owned();
                    let is_new = !message.starts_with("The prefix ") || undeclared.insert(message.clone());
                    if !std::mem::replace(&mut is_recovering, true) && is_new {
                        errors.push((
                            usize::try_from(error.location().start.line + 1).unwrap_or(line),
                            message,
                        ));
                    }
                }
            }
        }
    }
    parsed.prefixes = parser.prefixes().map(|(prefix, iri)| (prefix.to_owned(), iri.to_owned())).collect();
    errors
}

/// Gives at most one line to each read, and counts them.
struct Lines<'a> {
    rest: &'a [u8],
    line: &'a Cell<usize>,
    at_start: bool,
}

impl io::Read for Lines<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let end = self.rest.iter().take(buffer.len()).position(|&byte| byte == b'\n');
        self.line.set(self.line.get() + usize::from(self.at_start));
        self.at_start = end.is_some();
        (&mut self.rest).take(end.map_or(u64::MAX, |end| end as u64 + 1)).read(buffer)
    }
}

fn other(text: &str, format: Format, base: &Iri, parsed: &mut Parsed) -> Result<(), (usize, String)> {
    syntax::check_size(text, format)
        .map_err(|error| (error.line.map_or(1, |line| line as usize), error.message))?;
    let line = Cell::new(0);
    let parser = RdfParser::from_format(format)
        .with_base_iri(base.as_str())
        .map_err(|error| (1, error.to_string()))?;
    let mut quads = parser.for_reader(Lines { rest: text.as_bytes(), line: &line, at_start: true });
    let located = |error: RdfParseError| {
        let error = SyntaxError::from(error);
        (error.line.and_then(|line| line.try_into().ok()).unwrap_or(line.get()), error.message)
    };
    while let Some(quad) = quads.next() {
        let quad = quad.map_err(located)?;
        // The prefixes of XML and JSON-LD are gone once the element that declared them has closed.
        if parsed.triples.is_empty() {
            parsed.prefixes =
                quads.prefixes().map(|(prefix, iri)| (prefix.to_owned(), iri.to_owned())).collect();
        }
        parsed.triples.push((oxrdf::TripleRef::from(quad.as_ref()).into(), line.get()));
    }
    Ok(())
}
