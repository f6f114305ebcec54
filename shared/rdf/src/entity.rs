//! Everything that is known of one subject.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use crate::{Iri, OrderedMap, OrderedSet, Term, vocab::rdf};

/// Past this many, a linear search costs more than an index.
const SEARCHED_LINEARLY: usize = 24;

#[derive(Clone, Debug)]
struct Property {
    predicate: Iri,
    values: SmallVec<[Term; 1]>,
    /// The values again, once there are too many to search.
    index: Option<Box<OrderedSet<Term>>>,
}

impl Property {
    fn insert(&mut self, value: Term) -> bool {
        if self.values.len() >= SEARCHED_LINEARLY {
            let index = self.index.get_or_insert_with(|| Box::new(self.values.iter().cloned().collect()));
            if !index.insert(value.clone()) {
                return false;
            }
        } else if self.values.contains(&value) {
            return false;
        }
        self.values.push(value);
        true
    }
}

/// A subject's properties, each with distinct values, in the order in which they were stated.
#[derive(Clone, Debug, Default)]
pub struct Entity {
    properties: Vec<Property>,
}

impl Entity {
    pub fn with_capacity(properties: usize) -> Self {
        Self { properties: Vec::with_capacity(properties) }
    }

    pub fn is_empty(&self) -> bool {
        self.properties.is_empty()
    }

    pub fn values(&self, predicate: &Iri) -> &[Term] {
        self.properties.iter().find(|p| p.predicate == *predicate).map_or(&[], |p| &p.values)
    }

    pub fn first(&self, predicate: &Iri) -> Option<&Term> {
        self.values(predicate).first()
    }

    /// The stated types, without their superclasses.
    pub fn types(&self) -> impl Iterator<Item = &Iri> {
        self.values(&rdf::TYPE).iter().filter_map(Term::as_iri)
    }

    pub fn properties(&self) -> impl Iterator<Item = (&Iri, &[Term])> {
        self.properties.iter().map(|p| (&p.predicate, p.values.as_slice()))
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&Iri, &Term)> {
        self.properties().flat_map(|(predicate, values)| values.iter().map(move |value| (predicate, value)))
    }

    /// Adds a value, and says whether it was new.
    pub fn insert(&mut self, predicate: &Iri, value: Term) -> bool {
        if let Some(property) = self.properties.iter_mut().find(|p| p.predicate == *predicate) {
            return property.insert(value);
        }
        self.properties.push(Property { predicate: predicate.clone(), values: [value].into(), index: None });
        true
    }

    /// Replaces a property's values. With none, the property goes.
    pub fn set(&mut self, predicate: &Iri, values: impl IntoIterator<Item = Term>) {
        self.properties.retain(|p| p.predicate != *predicate);
        for value in values {
            self.insert(predicate, value);
        }
    }

    pub fn remove(&mut self, predicate: &Iri, value: &Term) {
        let kept: Vec<Term> = self.values(predicate).iter().filter(|v| *v != value).cloned().collect();
        self.set(predicate, kept);
    }

    /// Adds every value of `other`.
    pub fn merge(&mut self, other: &Self) {
        for (predicate, value) in other.pairs() {
            self.insert(predicate, value.clone());
        }
    }
}

/// Order is not part of an entity's meaning.
impl PartialEq for Entity {
    fn eq(&self, other: &Self) -> bool {
        self.pairs().collect::<OrderedSet<_>>() == other.pairs().collect::<OrderedSet<_>>()
    }
}

impl Serialize for Entity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.properties.iter().map(|p| (&p.predicate, &p.values)))
    }
}

impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = OrderedMap::<Iri, SmallVec<[Term; 1]>>::deserialize(deserializer)?;
        let properties =
            stored.into_iter().map(|(predicate, values)| Property { predicate, values, index: None });
        Ok(Self { properties: properties.collect() })
    }
}
