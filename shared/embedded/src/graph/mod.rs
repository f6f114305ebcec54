//! The graph, in the database.

mod dataset;
mod layout;

use std::sync::Arc;

use ontact_ports::{
    Graph, Time, Unavailable, async_trait,
    graph::{Change, Definitions, Stored},
};
use ontact_rdf::{
    Entity, Facts, Iri, OrderedMap, OrderedSet, Term, Triple,
    sparql::{self, Answer, Limits, Pattern},
    vocab::rdf,
};
use parking_lot::Mutex;

use self::layout::{DATA, PROVENANCE, Record};
use crate::database::{Database, Transaction};

pub struct LocalGraph {
    database: Arc<Database>,
    /// The keys of [`layout::used`] that are known to be stored.
    used: Mutex<OrderedSet<(Iri, Option<Term>)>>,
}

impl LocalGraph {
    pub fn new(database: Arc<Database>) -> Self {
        Self { database, used: Mutex::default() }
    }

    /// Loads a project's first data, all or nothing, if the graph has never had any. Says whether it did.
    pub async fn seed(&self, facts: &Facts) -> Result<bool, Unavailable> {
        if self.database.under(vec![DATA.entities]).next().transpose()?.is_some() {
            return Ok(false);
        }
        let written = self.database.write(|transaction| {
            for (subject, entity) in
                facts.entities().filter_map(|(subject, entity)| Some((subject.as_iri()?, entity)))
            {
                entity.pairs().for_each(|(property, value)| {
                    transaction.put_new(DATA.index_key(property, value, subject), &[][..])
                });
                transaction.put(
                    DATA.entity_key(subject),
                    Record { entity: entity.clone(), ..Record::default() }.encode()?,
                );
            }
            Ok::<_, Unavailable>(())
        })?;
        self.database.sync(written).await.map(|()| true)
    }

    /// Provenance is only added to, and is indexed only by what it is about: each run writes a dozen
    /// triples that few will ever search for.
    fn add_provenance(
        &self,
        transaction: &mut Transaction<'_>,
        subject: &Iri,
        entity: &Entity,
    ) -> Result<(), Unavailable> {
        let mut used = self.used.lock();
        for (property, value) in entity.pairs() {
            if *property == rdf::SUBJECT {
                transaction.put(PROVENANCE.index_key(property, value, subject), &[][..]);
            }
            let term = (property.clone(), (*property == rdf::TYPE).then(|| value.clone()));
            if !used.contains(&term) {
                let key = layout::used(property, term.1.as_ref());
                match transaction.get(&key)? {
                    Some(_) => _ = used.insert(term),
                    None => transaction.put(key, &[][..]),
                }
            }
        }
        let key = PROVENANCE.entity_key(subject);
        let value = match transaction.get(&key)? {
            Some(old) => {
                let mut record = Record::decode(Some(old))?;
                record.entity.merge(entity);
                record.encode()?
            }
            None => layout::encode_plain(entity)?,
        };
        transaction.put(key, value);
        Ok(())
    }
}

/// The entities that one change touches, as they were and as they will be.
struct Touched<'c>(OrderedMap<&'c Iri, (Entity, Record)>);

impl<'c> Touched<'c> {
    fn record(
        &mut self,
        transaction: &Transaction<'_>,
        subject: &'c Iri,
    ) -> Result<&mut Record, Unavailable> {
        if !self.0.contains_key(subject) {
            let record = Record::decode(transaction.get(&DATA.entity_key(subject))?)?;
            self.0.insert(subject, (record.entity.clone(), record));
        }
        Ok(&mut self.0.entry(subject).or_default().1)
    }

    fn write(self, transaction: &mut Transaction<'_>) -> Result<(), Unavailable> {
        for (subject, (before, record)) in self.0 {
            for (property, value) in only_in(&before, &record.entity) {
                transaction.delete(DATA.index_key(property, value, subject));
            }
            for (property, value) in only_in(&record.entity, &before) {
                transaction.put_new(DATA.index_key(property, value, subject), &[][..]);
            }
            transaction.put(DATA.entity_key(subject), record.encode()?);
        }
        Ok(())
    }
}

fn only_in<'e>(this: &'e Entity, other: &'e Entity) -> impl Iterator<Item = (&'e Iri, &'e Term)> {
    this.properties().filter(|(property, values)| other.values(property) != *values).flat_map(
        |(property, values)| {
            let others: OrderedSet<&Term> = other.values(property).iter().collect();
            values.iter().filter(move |value| !others.contains(value)).map(move |value| (property, value))
        },
    )
}

#[async_trait]
impl Graph for LocalGraph {
    async fn fetch(&self, subjects: &[Iri]) -> Result<Vec<Stored>, Unavailable> {
        let (values, _) = self
            .database
            .get(&subjects.iter().map(|subject| DATA.entity_key(subject)).collect::<Vec<_>>())?;
        let stored = |value| {
            let Record { entity, locked, stamps } = Record::decode(value)?;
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
        // Each may hold a million rows, so a crowd of them takes turns.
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
        let apply = |transaction: &mut Transaction<'_>| {
            let mut touched = Touched(OrderedMap::default());
            for (triple, adds) in
                change.remove.iter().map(|t| (t, false)).chain(change.add.iter().map(|t| (t, true)))
            {
                let Some(subject) = triple.subject.as_iri() else { continue };
                let entity = &mut touched.record(transaction, subject)?.entity;
                if adds {
                    entity.insert(&triple.predicate, triple.object.clone());
                } else {
                    entity.remove(&triple.predicate, &triple.object);
                }
            }
            for assignment in &change.assign {
                touched.record(transaction, &assignment.subject)?.assign(assignment);
            }
            if let Some((subject, stamp)) = &change.locked {
                let record = touched.record(transaction, subject)?;
                record.locked = record.locked.max(*stamp);
            }
            touched.write(transaction)?;
            let provenance = change
                .provenance
                .entities()
                .filter_map(|(subject, entity)| Some((subject.as_iri()?, entity)));
            provenance
                .into_iter()
                .try_for_each(|(subject, entity)| self.add_provenance(transaction, subject, entity))
        };
        self.database.write(apply).map(drop)
    }
}
