//! Reads the values of a shape's properties, reporting those of the wrong kind or number.

use ontact_rdf::{Datatype, Iri, Term, View};

use super::{Compiler, shacl_name};
use crate::shape::NodeKind;

/// What a value must be, in words, and how to read it.
pub(super) struct Kind<T>(&'static str, fn(&Term) -> Option<T>);

pub(super) const ANY: Kind<Term> = Kind("a term", |term| Some(term.clone()));
pub(super) const IRI: Kind<Iri> = Kind("an IRI", |term| term.as_iri().cloned());
pub(super) const NODE: Kind<Term> =
    Kind("an IRI or a blank node", |term| term.as_literal().is_none().then(|| term.clone()));
pub(super) const LITERAL: Kind<Term> =
    Kind("a literal", |term| term.as_literal().filter(|l| l.is_well_formed()).map(|_| term.clone()));
pub(super) const STRING: Kind<String> = Kind("a string", |term| {
    (term.as_literal()?.datatype == Datatype::String).then(|| term.text().to_owned())
});
pub(super) const COUNT: Kind<usize> = Kind("a whole number, 0 or more", |term| {
    term.as_literal().filter(|literal| literal.datatype.is_integer())?.text.parse().ok()
});
pub(super) const NODE_KIND: Kind<NodeKind> = Kind(
    "sh:IRI, sh:BlankNode, sh:Literal, sh:BlankNodeOrIRI, sh:BlankNodeOrLiteral or sh:IRIOrLiteral",
    |term| NodeKind::named(shacl_name(term.as_iri()?)?),
);
/// The standard gives a meaning to the literal `true` alone, and not to `"1"^^xsd:boolean`.
const FLAG: Kind<bool> =
    Kind("true or false", |term| term.as_literal()?.as_bool().map(|_| term.text() == "true"));

impl Compiler<'_> {
    pub(super) fn has(&self, node: &Term, predicate: &Iri) -> bool {
        !self.graph.values(node, predicate).is_empty()
    }

    pub(super) fn all<T>(&mut self, node: &Term, predicate: &Iri, kind: Kind<T>) -> Vec<T> {
        self.read(node, predicate, self.graph.values(node, predicate), &kind)
    }

    pub(super) fn one<T>(&mut self, node: &Term, predicate: &Iri, kind: Kind<T>) -> Option<T> {
        self.at_most_one(node, predicate);
        self.all(node, predicate, kind).into_iter().next()
    }

    pub(super) fn required<T>(&mut self, node: &Term, predicate: &Iri, kind: Kind<T>) -> Option<T> {
        if !self.has(node, predicate) {
            self.error(node, predicate, &format!("is missing: give it {}", kind.0));
        }
        self.one(node, predicate, kind)
    }

    pub(super) fn flag(&mut self, node: &Term, predicate: &Iri) -> bool {
        self.one(node, predicate, FLAG).unwrap_or_default()
    }

    pub(super) fn lists<T>(&mut self, node: &Term, predicate: &Iri, kind: Kind<T>) -> Vec<Vec<T>> {
        let mut lists = Vec::new();
        for head in self.graph.values(node, predicate) {
            match self.graph.list(head) {
                Some(members) => lists.push(self.read(node, predicate, &members, &kind)),
                None => self.error(node, predicate, "takes a list: put its members between ( and )"),
            }
        }
        lists
    }

    pub(super) fn list<T>(&mut self, node: &Term, predicate: &Iri, kind: Kind<T>) -> Option<Vec<T>> {
        self.at_most_one(node, predicate);
        self.lists(node, predicate, kind).into_iter().next()
    }

    fn at_most_one(&mut self, node: &Term, predicate: &Iri) {
        let count = self.graph.values(node, predicate).len();
        if count > 1 {
            self.error(node, predicate, &format!("has {count} values here, and takes one"));
        }
    }

    fn read<T>(&mut self, node: &Term, predicate: &Iri, values: &[Term], kind: &Kind<T>) -> Vec<T> {
        let read = |value| {
            kind.1(value).or_else(|| {
                self.error(node, predicate, &format!("takes {}, not {value}", kind.0));
                None
            })
        };
        values.iter().filter_map(read).collect()
    }
}
