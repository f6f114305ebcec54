//! Writes a change: the entities that it touches, their index, and its provenance.

use ontact_ports::{Unavailable, graph::Change};
use ontact_rdf::{Entity, Iri, OrderedMap, OrderedSet, Term, vocab::rdf};

use super::{
    LocalGraph,
    layout::{self, DATA, PROVENANCE, Record},
};
use crate::database::Transaction;

/// A change, with all that can be worked out before the database is locked.
pub(crate) struct Prepared<'c> {
    change: &'c Change,
    /// Each entity of the provenance, with the start of its record if it proves to be new.
    provenance: Vec<(&'c Iri, &'c Entity, Vec<u8>)>,
    /// Keys of [`layout::used`].
    marks: Vec<Vec<u8>>,
}

impl LocalGraph {
    pub(crate) fn prepare<'c>(&self, change: &'c Change) -> Result<Prepared<'c>, Unavailable> {
        let mut prepared = Prepared { change, provenance: Vec::new(), marks: Vec::new() };
        for (subject, entity) in change.provenance.entities() {
            let Some(subject) = subject.as_iri() else { continue };
            prepared.marks.extend(self.first_uses(entity)?);
            prepared.provenance.push((subject, entity, layout::start_plain(entity)?));
        }
        Ok(prepared)
    }

    /// The keys of [`layout::used`] that an entity needs, and that aren't stored.
    fn first_uses(&self, entity: &Entity) -> Result<Vec<Vec<u8>>, Unavailable> {
        let (mut used, mut keys) = (self.used.lock(), Vec::new());
        for (property, value) in entity.pairs() {
            let term = (property.clone(), (*property == rdf::TYPE).then(|| value.clone()));
            if !used.contains(&term) {
                let key = layout::used(property, term.1.as_ref());
                match self.database.get(&[&key])?.0.pop().flatten() {
                    Some(_) => _ = used.insert(term),
                    None => keys.push(key),
                }
            }
        }
        Ok(keys)
    }
}

impl Prepared<'_> {
    pub fn apply(self, transaction: &mut Transaction<'_>) -> Result<(), Unavailable> {
        let (change, mut touched) = (self.change, Touched(OrderedMap::default()));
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
        self.marks.into_iter().for_each(|key| transaction.put(&key, &[]));
        for (fact, entity, start) in self.provenance {
            let (key, about) = (PROVENANCE.entity_key(fact), entity.values(&rdf::SUBJECT));
            // Provenance is only added to.
            let value = match transaction.get(&key)? {
                None => layout::finish_plain(start, &touched.chain(transaction, fact, about.iter())?)?,
                old => {
                    let mut record = Record::decode(old)?;
                    let new =
                        about.iter().filter(|subject| !record.entity.values(&rdf::SUBJECT).contains(subject));
                    record.earlier_facts.extend(touched.chain(transaction, fact, new)?);
                    record.entity.merge(entity);
                    record.encode()?
                }
            };
            transaction.put(&key, &value);
        }
        touched.write(transaction)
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

    /// Makes `fact` the newest about each of the subjects, and gives those that were.
    fn chain(
        &mut self,
        transaction: &Transaction<'_>,
        fact: &Iri,
        subjects: impl Iterator<Item = &'c Term>,
    ) -> Result<Vec<Option<Iri>>, Unavailable> {
        let link = |subject: &'c Term| match subject.as_iri() {
            Some(subject) => Ok(self.record(transaction, subject)?.newest_fact.replace(fact.clone())),
            None => Ok(None),
        };
        subjects.map(link).collect()
    }

    fn write(self, transaction: &mut Transaction<'_>) -> Result<(), Unavailable> {
        for (subject, (before, record)) in self.0 {
            for (property, value) in only_in(&before, &record.entity) {
                transaction.delete(&layout::index_key(property, value, subject));
            }
            for (property, value) in only_in(&record.entity, &before) {
                transaction
                    .put_new(&layout::index_key(property, value, subject), &layout::encode_object(value)?);
            }
            transaction.put(&DATA.entity_key(subject), &record.encode()?);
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
