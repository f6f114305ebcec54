//! The graph, in the database.

mod change;
mod dataset;
mod layout;

use std::sync::Arc;

use ontact_ports::{
    Graph, Time, Unavailable, async_trait,
    graph::{Change, Definitions, Stored},
};
use ontact_rdf::{
    Facts, Iri, OrderedSet, Term, Triple,
    sparql::{self, Answer, Limits, Pattern},
};
use parking_lot::Mutex;

use self::layout::{DATA, Record};
use crate::database::Database;

pub struct LocalGraph {
    pub(crate) database: Arc<Database>,
    /// The keys of [`layout::used`] that are known to be stored.
    used: Mutex<OrderedSet<(Iri, Option<Term>)>>,
}

impl LocalGraph {
    pub fn new(database: Arc<Database>) -> Self {
        Self { database, used: Mutex::default() }
    }

    /// Loads a project's first data, all or nothing, if the graph has never had any. Says whether it did.
    pub async fn seed(&self, facts: &Facts) -> Result<bool, Unavailable> {
        if self.database.under(vec![DATA.0]).next().transpose()?.is_some() {
            return Ok(false);
        }
        let written = self.database.write(|transaction| {
            for (subject, entity) in
                facts.entities().filter_map(|(subject, entity)| Some((subject.as_iri()?, entity)))
            {
                for (property, value) in entity.pairs() {
                    transaction.put_new(
                        &layout::index_key(property, value, subject),
                        &layout::encode_object(value)?,
                    );
                }
                transaction.put(
                    &DATA.entity_key(subject),
                    &layout::finish_plain(layout::start_plain(entity)?, &[])?,
                );
            }
            Ok::<_, Unavailable>(())
        })?;
        self.database.sync(written).await.map(|()| true)
    }
}

#[async_trait]
impl Graph for LocalGraph {
    async fn fetch(&self, subjects: &[Iri]) -> Result<Vec<Stored>, Unavailable> {
        let (values, _) = self
            .database
            .get(&subjects.iter().map(|subject| DATA.entity_key(subject)).collect::<Vec<_>>())?;
        let stored = |value| {
            let Record { entity, locked, stamps, .. } = Record::decode(value)?;
            Ok(Stored {
                entity,
                locked,
                newest: stamps.iter().map(|(_, stamp)| *stamp).fold(locked, Time::max),
            })
        };
        values.into_iter().map(stored).collect()
    }

    async fn find(&self, predicate: Option<&Iri>, objects: &[Term]) -> Result<Vec<Triple>, Unavailable> {
        let objects = objects.iter().cloned().map(Some).chain(objects.is_empty().then_some(None));
        objects
            .flat_map(|object| {
                dataset::in_data(
                    &self.database,
                    Pattern { subject: None, predicate: predicate.cloned(), object },
                )
            })
            .collect()
    }

    async fn query(
        &self,
        text: &str,
        definitions: &Definitions,
        limits: Limits,
    ) -> Result<Answer, sparql::Error> {
        let (text, dataset) = (
            text.to_owned(),
            dataset::All { database: self.database.clone(), definitions: definitions.clone() },
        );
        // Each takes a thread and some memory, so a crowd of them takes turns.
        static EVALUATING: tokio::sync::Semaphore = tokio::sync::Semaphore::const_new(16);
        let turn = EVALUATING.acquire().await;
        let answer = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            sparql::evaluate(&sparql::parse(&text, [])?, &dataset, limits)
        });
        answer
            .await
            .map_err(|error| sparql::Error::Invalid(format!("the query can't be evaluated: {error}")))?
    }

    async fn apply(&self, change: &Change) -> Result<(), Unavailable> {
        let prepared = self.prepare(change)?;
        self.database.write(|transaction| prepared.apply(transaction)).map(drop)
    }
}
