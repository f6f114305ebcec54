//! Logical sources. Whatever its format, each becomes a table with a column for each reference.

mod json;
mod json_path;
mod json_tree;
mod table;
mod xml;
mod xml_limits;

use std::sync::OnceLock;

use ontact_rdf::OrderedMap;
use serde::{Deserialize, Serialize};

use crate::{Input, MapError};
use json_path::Selector;
use json_tree::Tree;
pub(crate) use table::{Kind, Record, Table};

/// Parsers of paths recurse on brackets and operators, so both are limited before they see one.
const MAX_NESTING: usize = 16;
const MAX_LENGTH: usize = 1000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Source {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub xml: bool,
    pub iterator: String,
    pub references: Vec<String>,
    /// Prefixes for XPath, each with its namespace.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub namespaces: Vec<(String, String)>,
    /// Texts that stand for a missing value.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nulls: Vec<String>,
    /// In the older vocabulary every value is text, and a reference to an array gives its members.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub legacy: bool,
    /// The columns that are read as `rdf:JSON`, where an object or an array gives its own text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub whole: Vec<usize>,
    #[serde(skip)]
    pub selectors: OnceLock<Result<Selectors, MapError>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Selectors {
    iterator: Selector,
    references: Vec<Selector>,
}

impl Source {
    pub fn gives_same_records_as(&self, other: &Self) -> bool {
        (&self.name, self.xml, &self.iterator, &self.namespaces, &self.nulls, self.legacy)
            == (&other.name, other.xml, &other.iterator, &other.namespaces, &other.nulls, other.legacy)
    }

    /// Whether an iterator or a reference is well formed.
    pub fn check(&self, expression: &str) -> Result<(), String> {
        let depths = expression.chars().scan(0_usize, |depth, c| {
            *depth = (*depth + usize::from("([".contains(c))).saturating_sub(usize::from(")]".contains(c)));
            Some(*depth)
        });
        if expression.len() > MAX_LENGTH || depths.max() > Some(MAX_NESTING) {
            return Err(format!("a path may have {MAX_LENGTH} characters and nest {MAX_NESTING} deep"));
        }
        let checked = if self.xml {
            xml::parse_xpath(expression).map(drop)
        } else {
            Selector::parse(expression).map(drop)
        };
        checked.map_err(|error| error.to_string())
    }

    /// The column of a reference, which is added if it is new.
    pub fn column(&mut self, reference: &str) -> Result<usize, String> {
        self.check(reference)?;
        Ok(self.references.iter().position(|known| known == reference).unwrap_or_else(|| {
            self.references.push(reference.to_owned());
            self.references.len() - 1
        }))
    }

    fn selectors(&self) -> Result<&Selectors, MapError> {
        let parse = || {
            let references =
                self.references.iter().map(|text| Selector::parse(text)).collect::<Result<_, _>>()?;
            Ok(Selectors { iterator: Selector::parse(&self.iterator)?, references })
        };
        self.selectors.get_or_init(parse).as_ref().map_err(Clone::clone)
    }

    fn parser(&self) -> Result<Parser, MapError> {
        if self.xml {
            return Ok(Parser::Xml);
        }
        let Selectors { iterator, references } = self.selectors()?;
        Ok(if self.whole.is_empty() && references.iter().chain([iterator]).all(Selector::is_plain) {
            Parser::Tree
        } else {
            Parser::Value
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Parser {
    Tree,
    Value,
    Xml,
}

enum Document<'a> {
    Tree(Tree<'a>),
    Value(serde_json::Value),
    Given(&'a serde_json::Value),
    Xml(roxmltree::Document<'a>),
}

/// The inputs, parsed once however many sources read them.
pub(crate) struct Documents<'a> {
    /// By the input's address and length.
    parsed: OrderedMap<(usize, usize, Parser), Document<'a>>,
    /// For each source, the position of its document.
    positions: Vec<usize>,
}

impl<'a> Documents<'a> {
    pub fn parse(sources: &[Source], inputs: &[Input<'a>]) -> Result<Self, MapError> {
        let mut documents = Self { parsed: OrderedMap::default(), positions: Vec::new() };
        for (source, &input) in sources.iter().zip(inputs) {
            let parser = source.parser()?;
            let key = match input {
                Input::Text(text) => (text.as_ptr().addr(), text.len(), parser),
                Input::Json(value) => (std::ptr::from_ref(value).addr(), 0, parser),
            };
            let position = match documents.parsed.get_index_of(&key) {
                Some(position) => position,
                None => documents.parsed.insert_full(key, Document::parse(input, parser)?).0,
            };
            documents.positions.push(position);
        }
        Ok(documents)
    }

    pub fn tables(&self, sources: &[Source]) -> Result<Vec<Table<'_>>, MapError> {
        let documents = self.positions.iter().filter_map(|&position| self.parsed.get_index(position));
        let tables = sources.iter().zip(documents).map(|(source, (_, document))| match document {
            Document::Tree(tree) => json::read(source, tree),
            Document::Value(value) => json::read(source, value),
            Document::Given(value) => json::read(source, *value),
            Document::Xml(document) => xml::read(source, document),
        });
        tables.collect()
    }
}

impl<'a> Document<'a> {
    fn parse(input: Input<'a>, parser: Parser) -> Result<Self, MapError> {
        let text = match input {
            Input::Text(text) => text.trim_start_matches('\u{feff}'),
            Input::Json(serde_json::Value::String(text)) if parser == Parser::Xml => text,
            Input::Json(_) if parser == Parser::Xml => return Err(MapError::Xml("it is JSON".into())),
            Input::Json(value) => return Ok(Self::Given(value)),
        };
        let not_json = |error: serde_json::Error| MapError::Json(error.to_string());
        match parser {
            Parser::Tree => serde_json::from_str(text).map(Self::Tree).map_err(not_json),
            Parser::Value => serde_json::from_str(text).map(Self::Value).map_err(not_json),
            Parser::Xml => xml_limits::parse(text).map(Self::Xml).map_err(MapError::Xml),
        }
    }
}
