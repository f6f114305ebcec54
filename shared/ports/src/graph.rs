//! The graph of instances.
//!
//! It is outside the store's commits, so every write carries a stamp, and replaces a property's values only
//! if they were written under an older one. That makes a change safe to apply again, or late.

use std::sync::Arc;

use async_trait::async_trait;
use ontact_rdf::{
    Entity, Facts, Iri, Term, Triple, View,
    sparql::{self, Answer, Limits},
};

use crate::{Time, Unavailable};

/// The named graphs. A query's default graph is the union of the data, the provenance and its definitions.
pub mod names {
    ontact_rdf::vocabulary!("urn:ontact:graph:"; DATA = "data", PROVENANCE = "provenance");

    pub fn definitions(id: &str) -> ontact_rdf::Iri {
        ontact_rdf::Iri::trusted(format!("{NAMESPACE}definitions:{id}"))
    }
}

/// Starts the IRI of every subject in the provenance graph. A run's id follows, and for its other nodes a `/`.
pub const PROVENANCE_SUBJECTS: &str = "urn:ontact:run:";

/// An entity of the data graph. One that doesn't exist is empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Stored {
    pub entity: Entity,
    /// The stamp of the newest change that named it as `locked`, or zero.
    pub locked: Time,
    /// The newest stamp on it or on any of its properties, or zero.
    pub newest: Time,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Assignment {
    pub subject: Iri,
    pub property: Iri,
    /// With none, the property is removed.
    pub values: Vec<Term>,
    pub stamp: Time,
}

/// It holds no blank nodes. A large change need not be atomic, but `locked` is written last.
#[derive(Debug, Clone, Default)]
pub struct Change {
    /// At most one for each subject and property.
    pub assign: Vec<Assignment>,
    /// Triples that are added and removed whatever the stamps say: types, and first data.
    pub add: Vec<Triple>,
    pub remove: Vec<Triple>,
    /// The subject whose lock the writer holds, and the stamp that the next holder must see.
    pub locked: Option<(Iri, Time)>,
    /// Added to the provenance graph.
    pub provenance: Facts,
}

/// A snapshot's own triples. They never change under one id.
#[derive(Clone)]
pub struct Definitions {
    pub id: String,
    pub view: Arc<dyn View + Send + Sync>,
}

#[async_trait]
pub trait Graph: Send + Sync {
    /// One answer for each subject, in order, for any number of subjects.
    async fn fetch(&self, subjects: &[Iri]) -> Result<Vec<Stored>, Unavailable>;

    /// The triples of the data graph that have this predicate, if one is given, and one of these objects,
    /// if any are.
    async fn find(&self, predicate: Option<&Iri>, objects: &[Term]) -> Result<Vec<Triple>, Unavailable>;

    /// Answers text from outside: the adapter runs it through [`sparql::parse`] first. It can read the three
    /// graphs of [`names`] and no other, whatever its FROM says. `Unreadable` means unavailable.
    async fn query(
        &self,
        text: &str,
        definitions: &Definitions,
        limits: Limits,
    ) -> Result<Answer, sparql::Error>;

    /// Once it returns, every read sees the change. It is durable no later than the store's next commit.
    async fn apply(&self, change: &Change) -> Result<(), Unavailable>;
}
