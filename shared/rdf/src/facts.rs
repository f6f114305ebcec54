//! An in-memory graph, grouped by subject.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::{Entity, Iri, OrderedMap, Term, Triple, View, vocab::rdf};

/// A set of triples, in the order in which their subjects were first stated.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Facts {
    entities: OrderedMap<Term, Entity>,
    /// Subject positions by predicate and object. Built on the first search, dropped on any change.
    #[serde(skip)]
    inverse: OnceLock<Box<Inverse>>,
}

type Inverse = OrderedMap<Iri, OnceLock<OrderedMap<Term, Vec<usize>>>>;

impl Facts {
    pub fn is_empty(&self) -> bool {
        self.entities.values().all(Entity::is_empty)
    }

    /// The number of triples.
    pub fn len(&self) -> usize {
        self.entities.values().flat_map(Entity::properties).map(|(_, values)| values.len()).sum()
    }

    pub fn get(&self, subject: &Term) -> Option<&Entity> {
        self.entities.get(subject)
    }

    /// The subject's entity, made empty if it is new.
    pub fn entity_mut(&mut self, subject: Term) -> &mut Entity {
        self.inverse.take();
        self.entities.entry(subject).or_default()
    }

    /// Adds a triple, and says whether it was new.
    pub fn insert(&mut self, triple: Triple) -> bool {
        self.entity_mut(triple.subject).insert(&triple.predicate, triple.object)
    }

    pub fn entities(&self) -> impl Iterator<Item = (&Term, &Entity)> {
        self.entities.iter()
    }

    pub fn into_entities(self) -> impl Iterator<Item = (Term, Entity)> {
        self.entities.into_iter()
    }

    pub fn triples(&self) -> impl Iterator<Item = Triple> + '_ {
        self.entities().flat_map(|(subject, entity)| {
            entity.pairs().map(|(p, o)| Triple::new(subject.clone(), p, o.clone()))
        })
    }

    /// The members of the RDF list that starts at `head`, or `None` if it isn't a proper list.
    pub fn list(&self, head: &Term) -> Option<Vec<Term>> {
        let (mut members, mut node) = (Vec::new(), head);
        while node.as_iri() != Some(&rdf::NIL) {
            let ([first], [rest]) = (self.values(node, &rdf::FIRST), self.values(node, &rdf::REST)) else {
                return None;
            };
            if members.len() > self.entities.len() {
                return None;
            }
            members.push(first.clone());
            node = rest;
        }
        Some(members)
    }

    /// Replaces each blank node with the IRI that `name` gives its label.
    pub fn name_blank_nodes(self, mut name: impl FnMut(&str) -> Iri) -> Self {
        let blank = |term: &Term| matches!(term, Term::Blank(_));
        if !self.entities().any(|(subject, entity)| blank(subject) || entity.pairs().any(|(_, o)| blank(o))) {
            return self;
        }
        let mut named = |term: &Term| if blank(term) { name(term.text()).into() } else { term.clone() };
        self.triples().map(|t| Triple::new(named(&t.subject), &t.predicate, named(&t.object))).collect()
    }

    fn positions(&self, predicate: &Iri, object: &Term) -> &[usize] {
        let inverse = self.inverse.get_or_init(|| {
            let mut inverse = Inverse::default();
            for (predicate, _) in self.entities.values().flat_map(Entity::properties) {
                if !inverse.contains_key(predicate) {
                    inverse.insert(predicate.clone(), OnceLock::new());
                }
            }
            Box::new(inverse)
        });
        let Some(by_object) = inverse.get(predicate) else { return &[] };
        let by_object = by_object.get_or_init(|| {
            let mut index = OrderedMap::<Term, Vec<usize>>::default();
            for (position, entity) in self.entities.values().enumerate() {
                for value in entity.values(predicate) {
                    index.entry(value.clone()).or_default().push(position);
                }
            }
            index
        });
        by_object.get(object).map_or(&[], Vec::as_slice)
    }
}

impl View for Facts {
    fn entity(&self, subject: &Term) -> Option<&Entity> {
        self.get(subject)
    }

    fn subjects(&self, predicate: Option<&Iri>, object: Option<&Term>) -> Vec<Term> {
        if let (Some(predicate), Some(object)) = (predicate, object) {
            let found =
                self.positions(predicate, object).iter().filter_map(|&at| self.entities.get_index(at));
            return found.map(|(subject, _)| subject.clone()).collect();
        }
        let matches = |entity: &Entity| match predicate {
            Some(predicate) => !entity.values(predicate).is_empty(),
            None => entity.pairs().any(|(_, value)| object.is_none_or(|object| object == value)),
        };
        self.entities().filter(|(_, entity)| matches(entity)).map(|(subject, _)| subject.clone()).collect()
    }
}

impl Extend<Triple> for Facts {
    fn extend<I: IntoIterator<Item = Triple>>(&mut self, triples: I) {
        for triple in triples {
            self.insert(triple);
        }
    }
}

impl FromIterator<Triple> for Facts {
    fn from_iter<I: IntoIterator<Item = Triple>>(triples: I) -> Self {
        let mut facts = Self::default();
        facts.extend(triples);
        facts
    }
}
