//! Answers triple patterns over the data, the provenance and a snapshot's definitions.

use std::{iter, sync::Arc};

use ontact_ports::{
    Unavailable,
    graph::{Definitions, PROVENANCE_SUBJECTS, names},
};
use ontact_rdf::{
    Iri, OrderedSet, Term, Triple,
    sparql::{self, Dataset, Error, Matches, Pattern},
    vocab::rdf,
};

use super::layout::{self, DATA, PROVENANCE, Record, Space};
use crate::database::{Database, after_all};

const PROV: &str = "http://www.w3.org/ns/prov#";

type Found<'a> = Box<dyn Iterator<Item = Result<Triple, Unavailable>> + 'a>;

fn spread(triples: Result<Vec<Triple>, Unavailable>) -> Vec<Result<Triple, Unavailable>> {
    triples.map_or_else(|error| vec![Err(error)], |triples| triples.into_iter().map(Ok).collect())
}

fn of_subject(
    database: &Database,
    space: Space,
    subject: &Iri,
    pattern: &Pattern,
) -> Result<Vec<Triple>, Unavailable> {
    Ok(pattern.select(&subject.into(), &record(database, space, subject)?.entity))
}

fn record(database: &Database, space: Space, subject: &Iri) -> Result<Record, Unavailable> {
    Record::decode(database.get(&[space.entity_key(subject)])?.0.pop().flatten())
}

/// Follows the chain of the facts about a subject, newest first.
fn facts_about(database: &Database, subject: Iri) -> Found<'_> {
    let newest = record(database, DATA, &subject).map(|record| record.newest_fact).transpose();
    let about = Term::from(subject);
    let object = about.clone();
    let earlier = move |fact: &Result<Iri, Unavailable>| {
        let link = |Record { entity, earlier_facts, .. }| {
            entity.values(&rdf::SUBJECT).iter().zip(earlier_facts).find(|(own, _)| **own == about)?.1
        };
        record(database, PROVENANCE, fact.as_ref().ok()?).map(link).transpose()
    };
    Box::new(
        iter::successors(newest, earlier)
            .map(move |fact| Ok(Triple::new(fact?, &rdf::SUBJECT, object.clone()))),
    )
}

/// Reads every entity whose subject continues `prefix`.
fn by_scan<'a>(database: &'a Database, space: Space, prefix: &str, pattern: Pattern) -> Found<'a> {
    Box::new(database.under(space.entity_key(&Iri::trusted(prefix))).flat_map(move |entry| {
        sparql::step(1);
        spread(entry.and_then(|(key, value)| {
            Ok(pattern.select(&layout::subject_of_entity(&key).into(), &Record::decode(Some(value))?.entity))
        }))
    }))
}

fn by_index(database: &Database, predicate: Iri, object: Option<Term>) -> Found<'_> {
    Box::new(database.under(layout::index_prefix(&predicate, object.as_ref())).map(move |entry| {
        let (key, value) = entry?;
        let object = object.clone().map_or_else(|| layout::decode_object(&value), Ok)?;
        Ok(Triple::new(layout::subject_of_index(&key), &predicate, object))
    }))
}

/// Looks under each predicate that the index has, since those are few.
fn referrers(database: &Database, object: &Term) -> Result<OrderedSet<Iri>, Unavailable> {
    let (hash, mut above, mut subjects) =
        (layout::object_hash(object), layout::index_start(), OrderedSet::default());
    let end = after_all(&above);
    while let Some((key, _)) = database.scan(&above, &end, false, 1)?.pop() {
        sparql::step(1);
        let predicate = layout::predicate_of_index(&key);
        for entry in database.under(predicate.iter().copied().chain(hash.clone()).collect()) {
            subjects.insert(layout::subject_of_index(&entry?.0));
        }
        above = after_all(predicate);
    }
    Ok(subjects)
}

pub(super) fn in_data(database: &Database, pattern: Pattern) -> Found<'_> {
    match (&pattern.subject, pattern.predicate.clone()) {
        (Some(Term::Iri(subject)), _) => {
            Box::new(spread(of_subject(database, DATA, subject, &pattern)).into_iter())
        }
        (Some(_), _) => Box::new(iter::empty()),
        (None, Some(predicate)) => by_index(database, predicate, pattern.object),
        (None, None) => match pattern.object.as_ref().map(|object| referrers(database, object)) {
            Some(Ok(subjects)) => Box::new(
                subjects
                    .into_iter()
                    .flat_map(move |subject| spread(of_subject(database, DATA, &subject, &pattern))),
            ),
            Some(Err(error)) => Box::new(iter::once(Err(error))),
            None => by_scan(database, DATA, "", pattern),
        },
    }
}

fn in_provenance(database: &Database, pattern: Pattern) -> Found<'_> {
    let predicate = match (&pattern.subject, pattern.predicate.clone()) {
        (Some(Term::Iri(subject)), _) if subject.as_str().starts_with(PROVENANCE_SUBJECTS) => {
            return Box::new(spread(of_subject(database, PROVENANCE, subject, &pattern)).into_iter());
        }
        (Some(_), _) => return Box::new(iter::empty()),
        (None, None) => return by_scan(database, PROVENANCE, "", pattern),

        (None, Some(predicate)) => predicate,
    };
    let object = pattern.object.as_ref();
    if let Some(subject) = object.and_then(Term::as_iri).filter(|_| predicate == rdf::SUBJECT) {
        return facts_about(database, subject.clone());
    }
    if predicate != rdf::TYPE || object.is_some() {
        match database.get(&[layout::used(&predicate, object.filter(|_| predicate == rdf::TYPE))]) {
            Ok((used, _)) if used.iter().all(Option::is_none) => return Box::new(iter::empty()),
            Ok(_) => {}
            Err(error) => return Box::new(iter::once(Err(error))),
        }
    }
    // Only a run's own nodes refer to its activities, and their IRIs continue the run's.
    let run = object
        .and_then(Term::as_iri)
        .map(Iri::as_str)
        .filter(|iri| iri.starts_with(PROVENANCE_SUBJECTS) && predicate.as_str().starts_with(PROV));
    let prefix = run.and_then(|run| run.split('/').next()).unwrap_or_default().to_owned();
    by_scan(database, PROVENANCE, &prefix, pattern)
}

pub(super) struct All {
    pub database: Arc<Database>,
    pub definitions: Definitions,
}

impl Dataset for All {
    fn matching(&self, graph: Option<&Iri>, pattern: Pattern) -> Matches<'_> {
        fn readable(found: Found<'_>) -> Matches<'_> {
            Box::new(found.map(|triple| triple.map_err(|cause| Error::Unreadable(cause.0))))
        }
        let database = &*self.database;
        match graph {
            Some(graph) if *graph == names::DATA => readable(in_data(database, pattern)),
            Some(graph) if *graph == names::PROVENANCE => readable(in_provenance(database, pattern)),
            Some(graph) if *graph == names::definitions(&self.definitions.id) => {
                pattern.in_view(&*self.definitions.view)
            }
            Some(_) => Box::new(iter::empty()),
            None => {
                let in_data_too = |triple: &Triple| {
                    let Triple { subject, predicate, object } = triple.clone();
                    in_data(
                        database,
                        Pattern { subject: Some(subject), predicate: Some(predicate), object: Some(object) },
                    )
                    .next()
                    .is_some_and(|t| t.is_ok())
                };
                let defined = pattern
                    .clone()
                    .in_view(&*self.definitions.view)
                    .filter(move |triple| !triple.as_ref().is_ok_and(in_data_too));
                Box::new(
                    readable(in_data(database, pattern.clone()))
                        .chain(defined)
                        .chain(readable(in_provenance(database, pattern))),
                )
            }
        }
    }

    fn named_graphs(&self) -> Vec<Iri> {
        vec![names::DATA.clone(), names::PROVENANCE.clone(), names::definitions(&self.definitions.id)]
    }
}
