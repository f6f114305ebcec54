//! What a query is evaluated over.

use std::iter;

use super::Error;
use crate::{Entity, Iri, Term, Triple, View};

/// A triple pattern. `None` matches anything.
#[derive(Debug, Clone, Default)]
pub struct Pattern {
    pub subject: Option<Term>,
    pub predicate: Option<Iri>,
    pub object: Option<Term>,
}

impl Pattern {
    /// The triples of one entity that match.
    pub fn select(&self, subject: &Term, entity: &Entity) -> Vec<Triple> {
        let wanted =
            |(predicate, _): &(&Iri, &[Term])| self.predicate.as_ref().is_none_or(|p| p == *predicate);
        let mut found = Vec::new();
        for (predicate, values) in entity.properties().filter(wanted) {
            let values =
                values.iter().filter(|value| self.object.as_ref().is_none_or(|object| object == *value));
            found.extend(values.map(|value| Triple::new(subject.clone(), predicate, value.clone())));
        }
        found
    }

    /// The triples of a view that match.
    pub fn in_view<'a>(self, view: &'a dyn View) -> Matches<'a> {
        let subjects = match &self.subject {
            Some(subject) => vec![subject.clone()],
            None => view.subjects(self.predicate.as_ref(), self.object.as_ref()),
        };
        let select = move |subject: Term| view.entity(&subject).map(|entity| self.select(&subject, entity));
        Box::new(subjects.into_iter().filter_map(select).flatten().map(Ok))
    }
}

pub type Matches<'a> = Box<dyn Iterator<Item = Result<Triple, Error>> + 'a>;

pub trait Dataset {
    /// The distinct triples that match, in a named graph or, with `None`, in the default graph.
    fn matching(&self, graph: Option<&Iri>, pattern: Pattern) -> Matches<'_>;

    fn named_graphs(&self) -> Vec<Iri> {
        Vec::new()
    }
}

/// A view as the default graph of a dataset.
pub struct ViewDataset<'a>(pub &'a dyn View);

impl Dataset for ViewDataset<'_> {
    fn matching(&self, graph: Option<&Iri>, pattern: Pattern) -> Matches<'_> {
        if graph.is_some() { Box::new(iter::empty()) } else { pattern.in_view(self.0) }
    }
}
