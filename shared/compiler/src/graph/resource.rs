//! Takes typed values out of the graph, and reports each statement that doesn't belong.

use ontact_model::vocab::is_built_in;
use ontact_rdf::{Datatype, Iri, Term, View, vocab::rdf};

use super::Graph;
use crate::{
    nearest::suggest,
    report::{IntoHelp, Place, Report},
};

/// A node of the graph.
#[derive(Clone, Copy)]
pub struct Resource<'a> {
    pub term: &'a Term,
    pub graph: &'a Graph,
    pub report: &'a Report,
}

/// One value of a node.
#[derive(Clone, Copy)]
pub struct Statement<'a> {
    pub owner: Resource<'a>,
    pub predicate: &'a Iri,
    pub value: &'a Term,
}

impl<'a> Resource<'a> {
    pub fn place(&self) -> Place {
        self.graph.place_of(self.term, None)
    }

    pub fn all(self, predicate: &'a Iri) -> impl Iterator<Item = Statement<'a>> {
        self.graph.facts.values(self.term, predicate).iter().map(move |value| Statement {
            owner: self,
            predicate,
            value,
        })
    }

    pub fn has(self, predicate: &Iri) -> bool {
        !self.graph.facts.values(self.term, predicate).is_empty()
    }

    pub fn one(self, predicate: &'a Iri) -> Option<Statement<'a>> {
        if let Some(second) = self.all(predicate).nth(1) {
            second.refuse::<()>(format!("`{}` is given more than once", second.name()), "keep one value");
        }
        self.all(predicate).next()
    }

    /// `what` is how messages name this node.
    pub fn required(self, predicate: &'a Iri, what: &str) -> Option<Statement<'a>> {
        let name = || self.graph.names.show(predicate);
        self.one(predicate)
            .or_else(|| self.report.refuse(&self.place(), format!("{what} needs `{}`", name()), ()))
    }

    pub fn strings(self, predicate: &'a Iri) -> Vec<String> {
        self.all(predicate).filter_map(Statement::text).map(str::to_owned).collect()
    }

    pub fn is_a(self, class: &Iri) -> bool {
        self.graph.facts.is_instance(self.term, &class.into())
    }

    /// Reports the terms of our vocabulary that mean nothing on this node, and would be ignored.
    pub fn allow_only(self, what: &str, allowed: &[&Iri]) {
        for (predicate, _) in
            self.graph.facts.get(self.term).into_iter().flat_map(ontact_rdf::Entity::properties)
        {
            let is_known = || self.graph.facts.get(&predicate.into()).is_some();
            if is_built_in(predicate) && !allowed.contains(&predicate) && is_known() {
                let name = self.graph.names.show(predicate);
                let help = suggest(&name, allowed.iter().map(|known| self.graph.names.show(known)));
                self.report.error(
                    &self.graph.place_of(self.term, Some(predicate)),
                    format!("`{name}` doesn't belong on {what}"),
                    help,
                );
            }
        }
    }
}

impl<'a> Statement<'a> {
    pub fn place(&self) -> Place {
        self.owner.graph.place(self.owner.term, self.predicate, self.value)
    }

    /// Where a line of this literal is in its file.
    pub fn place_of_line(&self, line: usize) -> Place {
        let (place, text) = (self.place(), self.value.text());
        let after = text.matches('\n').count().saturating_sub(line.saturating_sub(1));
        let written = text.lines().nth(line.saturating_sub(1)).unwrap_or_default().trim();
        let words = written
            .split(['\\', '"', '<', '&'])
            .max_by_key(|words| words.len())
            .filter(|words| !words.is_empty());
        Place { line: place.line.saturating_sub(after).max(1), words: words.map(Into::into), ..place }
    }

    pub fn name(&self) -> String {
        self.owner.graph.names.show(self.predicate)
    }

    pub fn refuse<T>(&self, message: impl Into<String>, help: impl IntoHelp) -> Option<T> {
        self.owner.report.refuse(&self.place(), message, help)
    }

    pub fn expected<T>(&self, kind: &str) -> Option<T> {
        let found = match self.value {
            Term::Iri(iri) => format!("`{}`", self.owner.graph.names.show(iri)),
            Term::Blank(_) => "a blank node or a list".to_owned(),
            Term::Literal(literal) if literal.datatype == Datatype::String => {
                format!("the text {:?}", literal.text)
            }
            Term::Literal(literal) => format!("`{}`", literal.text),
        };
        self.refuse(format!("`{}` must be {kind}, but it is {found}", self.name()), ())
    }

    pub fn text(self) -> Option<&'a str> {
        let is_text = |datatype: &Datatype| matches!(datatype, Datatype::String | Datatype::Language(_));
        let literal = self
            .value
            .as_literal()
            .filter(|literal| is_text(&literal.datatype) && !literal.text.trim().is_empty());
        literal.map(|literal| literal.text.as_str()).or_else(|| self.expected("text in quotes"))
    }

    pub fn flag(self) -> Option<bool> {
        self.value
            .as_literal()
            .and_then(ontact_rdf::Literal::as_bool)
            .or_else(|| self.expected("true or false"))
    }

    pub fn count<T: TryFrom<u64>>(self, least: u64) -> Option<T> {
        let literal = self.value.as_literal().filter(|literal| literal.datatype.is_integer());
        let count =
            literal.and_then(|literal| literal.text.parse::<u64>().ok()).filter(|count| *count >= least);
        count
            .and_then(|count| count.try_into().ok())
            .or_else(|| self.expected(&format!("a whole number from {least} up")))
    }

    pub fn iri(self) -> Option<&'a Iri> {
        self.value.as_iri().or_else(|| self.expected("an IRI"))
    }

    /// The node that this value stands for, which must be described somewhere.
    pub fn resource(self) -> Option<Resource<'a>> {
        let graph = self.owner.graph;
        match self.value {
            Term::Literal(_) => self.expected("a node in [ ] or an IRI"),
            Term::Iri(iri) if graph.facts.get(self.value).is_none() => {
                if graph.may_have_lost(iri.local_name()) {
                    return None;
                }
                let name = graph.names.show(iri);
                let described: Vec<_> =
                    graph.facts.entities().filter_map(|(node, _)| node.as_iri()).collect();
                self.refuse(
                    format!("`{name}` is not defined"),
                    graph.names.suggest(iri, described.into_iter()),
                )
            }
            Term::Blank(_) if graph.facts.get(self.value).is_none() => {
                self.refuse(format!("`{}` is empty", self.name()), ())
            }
            term => Some(Resource { term, ..self.owner }),
        }
    }

    /// The members of the RDF list that this value starts.
    pub fn list(self) -> Option<Vec<Self>> {
        let members = self.owner.graph.facts.list(self.value).or_else(|| self.expected("a list in ( )"))?;
        let mut cell = Resource { term: self.value, ..self.owner };
        let next = |_| {
            let first = cell.all(&rdf::FIRST).next()?;
            cell.term = cell.all(&rdf::REST).next()?.value;
            Some(first)
        };
        members.iter().map(next).collect()
    }
}
