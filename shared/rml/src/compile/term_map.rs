//! Reads term maps and their expressions.

use ontact_rdf::{Datatype, Iri, Term};

use super::{
    Compiler,
    read::{CURRENT, rml_name, statements},
};
use crate::{
    template::Template,
    term_map::{Expression, Form, TermMap, language},
};

const EXPRESSIONS: [&str; 3] = ["constant", "reference", "template"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Position {
    Subject,
    Predicate,
    Object,
    Graph,
    Datatype,
}

#[derive(Clone, Copy, PartialEq)]
enum TermType {
    Iri(Form),
    Blank,
    Literal,
}

impl Position {
    /// The name of its shortcut for a constant, and the properties that its maps have beyond the usual.
    fn terms(self) -> (&'static str, &'static str) {
        match self {
            Self::Subject => ("subject", " class graph graphMap"),
            Self::Predicate => ("predicate", ""),
            Self::Object => ("object", " datatype datatypeMap language languageMap parentTriplesMap"),
            Self::Graph => ("graph", ""),
            Self::Datatype => ("datatype", ""),
        }
    }

    fn takes(self, term_type: TermType) -> bool {
        match term_type {
            TermType::Iri(form) => self != Self::Datatype || form != Form::Unsafe,
            TermType::Blank => matches!(self, Self::Subject | Self::Object | Self::Graph),
            TermType::Literal => self == Self::Object,
        }
    }
}

impl Compiler<'_> {
    /// The constants and term maps that `node` has for a position. Joins aren't among them.
    pub(super) fn term_maps(&mut self, node: &Term, position: Position, source: usize) -> Vec<TermMap> {
        let (name, extra) = position.terms();
        let mut maps = Vec::new();
        for constant in self.all(node, name) {
            maps.extend(self.constant(node, name, constant, position));
        }
        for map in self.all(node, &format!("{name}Map")) {
            if position != Position::Object || self.all(map, "parentTriplesMap").is_empty() {
                self.allow(
                    map,
                    &format!("this {name} map"),
                    &format!("constant reference template termType{extra}"),
                );
                maps.extend(self.term_map(map, position, source));
            }
        }
        maps
    }

    fn constant(&mut self, node: &Term, name: &str, value: &Term, position: Position) -> Option<TermMap> {
        match value {
            Term::Blank(_) => self.error(
                node,
                name,
                &format!("takes a constant; use rml:{}Map for [ … ]", position.terms().0),
            ),
            Term::Literal(_) if position != Position::Object => {
                self.error(node, name, &format!("takes an IRI here, not {value}"))
            }
            _ => return Some(TermMap::Constant(value.clone())),
        }
        None
    }

    fn term_map(&mut self, node: &Term, position: Position, source: usize) -> Option<TermMap> {
        let has = |name: &&str| !self.all(node, name).is_empty();
        let annotations =
            ["datatype", "datatypeMap", "language", "languageMap"].map(|name| self.all(node, name).len());
        let annotations: usize = annotations.iter().sum();
        let (has_expression, is_reference) = (EXPRESSIONS.iter().any(has), has(&"reference"));
        let constant = self.one(node, "constant");
        let implied = match constant {
            Some(Term::Literal(_)) => TermType::Literal,
            None if position == Position::Object && (is_reference || annotations > 0) => TermType::Literal,
            _ => TermType::Iri(Form::Iri),
        };
        let term_type = self.term_type(node, position).unwrap_or(implied);
        if annotations > usize::from(term_type == TermType::Literal) {
            self.error(
                node,
                "datatype",
                "and rml:language are for literals, and a literal takes one of them",
            );
        }
        if term_type == TermType::Blank && !has_expression {
            self.fresh += 1;
            return Some(TermMap::Fresh(self.fresh));
        }
        let from = self.expression(node, source)?;
        match (constant, term_type) {
            (Some(constant), _) if term_type != implied => {
                self.error(
                    node,
                    "termType",
                    &format!("disagrees with the constant {constant}; leave it out"),
                );
                None
            }
            (Some(constant), _) if annotations == 0 => self.constant(node, "constant", constant, position),
            (_, TermType::Literal) => self.literal(node, from, source),
            (_, TermType::Blank) => Some(TermMap::Blank(from)),
            (_, TermType::Iri(form)) => {
                let valid = form != Form::Unsafe
                    && matches!(&from, Expression::Template(t) if t.always_makes_an_iri());
                Some(TermMap::Iri { from, form, valid })
            }
        }
    }

    fn term_type(&mut self, node: &Term, position: Position) -> Option<TermType> {
        let stated = self.one(node, "termType")?;
        let term_type = match stated.as_iri().and_then(rml_name) {
            Some("IRI") => Some(TermType::Iri(Form::Iri)),
            Some("URI") => Some(TermType::Iri(Form::Uri)),
            Some("UnsafeIRI" | "UnsafeURI") => Some(TermType::Iri(Form::Unsafe)),
            Some("BlankNode") => Some(TermType::Blank),
            Some("Literal") => Some(TermType::Literal),
            _ => None,
        };
        let term_type = term_type.filter(|term_type| position.takes(*term_type));
        if term_type.is_none() {
            let message =
                format!("can't be {stated} on this {} map; use rml:IRI or leave it out", position.terms().0);
            self.error(node, "termType", &message);
        }
        term_type
    }

    fn literal(&mut self, node: &Term, from: Expression, source: usize) -> Option<TermMap> {
        if let Some(map) = self.term_maps(node, Position::Datatype, source).pop() {
            return Some(match map.constant_iri().map(Iri::as_str) {
                Some(datatype) => TermMap::Typed(from, Datatype::of(datatype)),
                None => TermMap::WithDatatype(from, Box::new(map)),
            });
        }
        let tags = match self.one(node, "languageMap") {
            Some(map) => Some(self.expression_map(map, source)?),
            None => self.text(node, "language").map(|tag| Expression::Constant(tag.to_owned())),
        };
        let legacy =
            statements(self.graph, node, "reference").iter().any(|(p, _)| !p.as_str().starts_with(CURRENT));
        match tags {
            Some(Expression::Constant(tag)) => {
                let datatype = language(&tag)
                    .map_err(|cause| self.error(node, "language", &format!("is wrong: {cause}")));
                Some(TermMap::Typed(from, datatype.ok()?))
            }
            Some(tags) => Some(TermMap::WithLanguage(from, tags)),
            None if legacy => Some(TermMap::Typed(from, Datatype::String)),
            None => Some(TermMap::Natural(from)),
        }
    }

    /// A map that gives text rather than terms: a language map, or a side of a join.
    pub(super) fn expression_map(&mut self, node: &Term, source: usize) -> Option<Expression> {
        self.allow(node, "an expression map", "constant reference template termType");
        self.expression(node, source)
    }

    fn expression(&mut self, node: &Term, source: usize) -> Option<Expression> {
        match (self.one(node, "constant"), self.text(node, "reference"), self.text(node, "template")) {
            (Some(constant), None, None) => Some(Expression::Constant(constant.text().to_owned())),
            (None, Some(reference), None) => self.reference(node, "reference", reference, source),
            (None, None, Some(text)) => {
                let source = self.sources.get_mut(source)?;
                let parsed = Template::parse(text, |reference| source.column(reference));
                parsed
                    .map(Expression::Template)
                    .map_err(|cause| self.error(node, "template", &format!("`{text}` is wrong: {cause}")))
                    .ok()
            }
            _ => {
                self.error(
                    node,
                    "reference",
                    "or rml:template or rml:constant is needed here, and only one of them",
                );
                None
            }
        }
    }

    pub(super) fn reference(
        &mut self,
        node: &Term,
        name: &str,
        text: &str,
        source: usize,
    ) -> Option<Expression> {
        let column = self.sources.get_mut(source)?.column(text);
        column
            .map(Expression::Column)
            .map_err(|cause| self.error(node, name, &format!("is wrong: {cause}")))
            .ok()
    }
}
