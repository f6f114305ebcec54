//! Reads RDF documents. Nothing that a document names is ever fetched.

pub use oxrdfio::RdfFormat as Format;
use oxrdfio::{RdfParseError, RdfParser};

use quick_xml::events::Event;
use serde_json::Value;

use crate::{
    Facts, OrderedMap, Triple,
    sparql::{MAX_NESTING, tokens},
};

const MAX_EXPANSION: usize = 100;
/// A document's entities, or its prefixes and repeated subjects, may add this much to a few times its length.
const MAX_GROWTH: usize = 32 << 20;
/// A caller's document may have this many triples, and one more for each `BYTES_FOR_A_TRIPLE` of its length.
const FREE_TRIPLES: usize = 100_000;
const BYTES_FOR_A_TRIPLE: usize = 32;
const MOST_IN_NAMES: usize = 128 << 20;
/// Reading a number takes the square of its length.
pub const LONGEST_NUMBER: usize = 2048;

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
    /// It is past a limit, rather than wrong.
    pub too_large: bool,
}

impl SyntaxError {
    fn past(message: String) -> Self {
        Self { line: None, message, too_large: true }
    }

    fn too_many(most: usize) -> Self {
        Self::past(format!("the document has more than {most} triples; send it in parts"))
    }

    fn too_deep() -> Self {
        Self::past(format!("the document nests more than {MAX_NESTING} deep"))
    }
}

impl From<RdfParseError> for SyntaxError {
    fn from(error: RdfParseError) -> Self {
        let line = match &error {
            RdfParseError::Syntax(error) => error.location().map(|at| at.start.line + 1),
            RdfParseError::Io(_) => None,
        };
        let message = error.to_string();
        let cause = message.strip_prefix("Parser error ").and_then(|rest| rest.split_once(": "));
        Self {
            line,
            message: cause.map_or(message.as_str(), |(_, cause)| cause).to_owned(),
            too_large: false,
        }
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

type Entities<'x> = OrderedMap<&'x str, usize>;

/// An upper bound on the length of XML once its entities are replaced, which the parser does with no limit.
pub(crate) fn with_entities(xml: &str, entities: &Entities<'_>) -> usize {
    let named = xml.split('&').skip(1).filter_map(|rest| entities.get(rest.split_once(';')?.0));
    named.fold(xml.len(), |total, length| total.saturating_add(*length))
}

/// Each with an upper bound on its length.
pub(crate) fn entities(xml: &str) -> Entities<'_> {
    let mut entities = Entities::default();
    for declaration in xml.split("<!ENTITY").skip(1) {
        let mut parts = declaration.split('"');
        let name = parts.next().unwrap_or_default().trim().trim_start_matches('%').trim_start();
        let own = with_entities(parts.next().unwrap_or_default(), &entities);
        entities.entry(name).and_modify(|known| *known = own.max(*known)).or_insert(own);
    }
    entities
}

/// `None` for JSON that nests more than `most` deep.
pub fn json_within(text: &str, most: usize) -> Option<serde_json::Result<Value>> {
    Some(serde_json::from_str(text)).filter(|parsed| match parsed {
        Ok(json) => !nests_deeper(json, most),
        Err(error) => !error.to_string().starts_with("recursion limit"),
    })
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

/// Whether opening and closing, as +1 and -1, ever go past the limit.
fn goes_too_deep(mut steps: impl Iterator<Item = isize>) -> bool {
    let mut depth = 0_usize;
    steps.any(|step| {
        depth = depth.saturating_add_signed(step);
        depth > MAX_NESTING
    })
}

/// Refuses Turtle that nests too deep. Its parser doesn't recurse, so only what callers send pays for this pass.
fn check_brackets(text: &str, format: Format) -> Result<(), SyntaxError> {
    if !matches!(format, Format::Turtle | Format::TriG | Format::N3) {
        return Ok(());
    }
    // Within braces, SPARQL has Turtle's tokens.
    let pattern = format!("{{{text}");
    let steps = tokens(&pattern).skip(1).map(|token| match token.text {
        "[" | "(" | "{" => 1,
        "]" | ")" | "}" => -1,
        _ => 0,
    });
    if goes_too_deep(steps) { Err(SyntaxError::too_deep()) } else { Ok(()) }
}

fn check_xml(text: &str) -> Result<(), SyntaxError> {
    let mut reader = quick_xml::Reader::from_str(text);
    // The RDF parser reads with the same library, so it stops at the same error, and reports it.
    let steps = std::iter::from_fn(|| match reader.read_event().ok()? {
        Event::Start(_) => Some(1),
        Event::End(_) => Some(-1),
        Event::Eof => None,
        _ => Some(0),
    });
    if goes_too_deep(steps) {
        return Err(SyntaxError::too_deep());
    }
    let most =
        (text.len() + 1000).saturating_mul(MAX_EXPANSION).min(text.len().saturating_mul(4) + MAX_GROWTH);
    if with_entities(text, &entities(text)) > most {
        let times = most / (text.len() + 1000);
        return Err(SyntaxError::past(format!("entities make the document more than {times} times larger")));
    }
    Ok(())
}

/// Whether a JSON-LD context may define its terms through a chain of others that is longer than the limit. The
/// parser recurses once for each link, and a link is a term that both names another and is named.
fn chains_terms(value: &Value, is_context: bool) -> bool {
    let members = match value {
        Value::Array(items) => return items.iter().any(|item| chains_terms(item, is_context)),
        Value::Object(members) => members,
        _ => return false,
    };
    let (mut naming, mut named) = (crate::OrderedSet::default(), crate::OrderedSet::default());
    for (term, definition) in members.iter().filter(|_| is_context) {
        let parts = definition.as_object().into_iter().flat_map(|parts| parts.values()).chain([definition]);
        let texts = parts.filter_map(Value::as_str).chain([term.as_str()]);
        let names = texts.flat_map(|text| [text, text.split(':').next().unwrap_or(text)]);
        for other in names.filter(|name| name != term && members.contains_key(*name)) {
            naming.insert(term.as_str());
            named.insert(other);
        }
    }
    naming.intersection(&named).count() > MAX_NESTING
        || members.iter().any(|(key, member)| chains_terms(member, key == "@context"))
}

/// Refuses what the parsers would take without limit: nesting in JSON-LD and RDF/XML, and entities.
pub fn check_size(text: &str, format: Format) -> Result<(), SyntaxError> {
    match format {
        Format::RdfXml => check_xml(text),
        Format::JsonLd { .. } => match json_within(text, MAX_NESTING) {
            Some(Ok(json)) if !chains_terms(&json, false) => Ok(()),
            Some(Err(error)) => Err(SyntaxError {
                line: Some(error.line() as u64),
                message: error.to_string(),
                too_large: false,
            }),
            _ => Err(SyntaxError::too_deep()),
        },
        _ => Ok(()),
    }
}

pub fn parse(text: &str, format: Format, base: Option<&str>) -> Result<Document, SyntaxError> {
    read(text, format, base, usize::MAX)
}

/// Parses what a caller sent. Two bytes can state two triples, and each triple takes a host a kilobyte to load.
pub fn parse_sent(text: &str, format: Format) -> Result<Document, SyntaxError> {
    let most = FREE_TRIPLES + text.len() / BYTES_FOR_A_TRIPLE;
    check_brackets(text, format)?;
    // The JSON-LD parser holds every value of an object before it gives the first triple.
    if matches!(format, Format::JsonLd { .. })
        && tokens(text).filter(|token| token.is(",")).count() > 2 * most
    {
        return Err(SyntaxError::too_many(most));
    }
    if crate::namespaces::written_out(text.trim_start_matches('\u{feff}'), format) > MOST_IN_NAMES {
        let why =
            format!("with their namespaces, the document's names could take more than {MOST_IN_NAMES} bytes");
        return Err(SyntaxError::past(why));
    }
    read(text, format, None, most)
}

fn read(text: &str, format: Format, base: Option<&str>, most: usize) -> Result<Document, SyntaxError> {
    let text = text.trim_start_matches('\u{feff}');
    check_size(text, format)?;
    let mut parser = RdfParser::from_format(format).rename_blank_nodes();
    if let Some(base) = base {
        parser = parser.with_base_iri(base).map_err(|error| SyntaxError {
            line: None,
            message: error.to_string(),
            too_large: false,
        })?;
    }
    let mut quads = parser.for_reader(text.as_bytes());
    let mut facts = Facts::default();
    let mut room = text.len().saturating_mul(50).saturating_add(MAX_GROWTH);
    for (count, quad) in quads.by_ref().enumerate() {
        let quad = quad?;
        if count == most {
            return Err(SyntaxError::too_many(most));
        }
        let triple = Triple::from(oxrdf::TripleRef::from(quad.as_ref()));
        if triple
            .object
            .as_literal()
            .is_some_and(|value| value.datatype.is_numeric() && value.text.len() > LONGEST_NUMBER)
        {
            return Err(SyntaxError::past(format!("a number has more than {LONGEST_NUMBER} digits")));
        }
        let datatype =
            if let oxrdf::Term::Literal(value) = &quad.object { value.datatype().as_str() } else { "" };
        let parts = [triple.subject.text(), triple.predicate.as_str(), triple.object.text(), datatype];
        let length = parts.map(str::len).iter().sum();
        room = room.checked_sub(length).ok_or_else(|| {
            SyntaxError::past("written out in full, the document would be more than 50 times larger".into())
        })?;
        facts.insert(triple);
    }
    let prefixes =
        quads.prefixes().map(|(prefix, namespace)| (prefix.to_owned(), namespace.to_owned())).collect();
    Ok(Document { facts, prefixes, base: quads.base_iri().map(str::to_owned) })
}
