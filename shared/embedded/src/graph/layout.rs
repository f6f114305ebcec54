//! How the graph lies in the database.
//!
//! | Key | Value |
//! |---|---|
//! | `e` subject | a [`Record`] of the data graph |
//! | `x` hash of predicate, hash of object, subject | the object: one for each triple of the data graph |
//! | `p` subject | a [`Record`] of the provenance graph |
//! | `u` hash of predicate, and for `rdf:type` of object | nothing: the provenance graph has such triples |
//!
//! The provenance about a subject is a chain, from its record to the newest fact and from each fact to the
//! one before. An index would have every run rewrite a page at some random place in the file.

use bytes::Bytes;
use ontact_ports::{Time, Unavailable, graph::Assignment};
use ontact_rdf::{Entity, Iri, Term};
use serde::{Deserialize, Serialize};

const PREDICATE_HASH: usize = 12;
const OBJECT_HASH: usize = 16;

const INDEX: u8 = b'x';

/// The first byte of one graph's entities.
#[derive(Clone, Copy)]
pub(super) struct Space(pub u8);

pub(super) const DATA: Space = Space(b'e');
pub(super) const PROVENANCE: Space = Space(b'p');

pub(super) fn object_hash(object: &Term) -> impl Iterator<Item = u8> + Clone + use<> {
    let encoded = postcard::to_extend(object, Vec::with_capacity(128)).unwrap_or_default();
    <[u8; blake3::OUT_LEN]>::from(blake3::hash(&encoded)).into_iter().take(OBJECT_HASH)
}

/// What an index key shares with all the others of its predicate.
pub(super) fn predicate_of_index(key: &[u8]) -> &[u8] {
    key.get(..1 + PREDICATE_HASH).unwrap_or(key)
}

fn hashed(first: u8, predicate: &Iri, object: Option<&Term>, rest: &[u8]) -> Vec<u8> {
    let mut key = Vec::with_capacity(1 + PREDICATE_HASH + OBJECT_HASH + rest.len());
    key.push(first);
    key.extend(blake3::hash(predicate.as_str().as_bytes()).as_bytes().iter().take(PREDICATE_HASH));
    key.extend(object.map(object_hash).into_iter().flatten());
    key.extend_from_slice(rest);
    key
}

pub(super) fn used(predicate: &Iri, class: Option<&Term>) -> Vec<u8> {
    hashed(b'u', predicate, class, &[])
}

impl Space {
    pub fn entity_key(self, subject: &Iri) -> Vec<u8> {
        [&[self.0], subject.as_str().as_bytes()].concat()
    }
}

pub(super) fn index_key(predicate: &Iri, object: &Term, subject: &Iri) -> Vec<u8> {
    hashed(INDEX, predicate, Some(object), subject.as_str().as_bytes())
}

pub(super) fn index_prefix(predicate: &Iri, object: Option<&Term>) -> Vec<u8> {
    hashed(INDEX, predicate, object, &[])
}

/// Below every key of the index.
pub(super) fn index_start() -> Vec<u8> {
    vec![INDEX]
}

fn iri(key: &[u8], from: usize) -> Iri {
    Iri::trusted(&*String::from_utf8_lossy(key.get(from..).unwrap_or_default()))
}

pub(super) fn subject_of_entity(key: &[u8]) -> Iri {
    iri(key, 1)
}

pub(super) fn subject_of_index(key: &[u8]) -> Iri {
    iri(key, 1 + PREDICATE_HASH + OBJECT_HASH)
}

/// Stored with postcard, so its fields can't change without a new format of the folder.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub entity: Entity,
    pub locked: Time,
    pub stamps: Vec<(Iri, Time)>,
    /// In the data graph: the last fact of the provenance to name it as its `rdf:subject`.
    pub newest_fact: Option<Iri>,
    /// In the provenance graph: for each of its `rdf:subject`s in turn, the fact about that one before this.
    pub earlier_facts: Vec<Option<Iri>>,
}

fn damaged(error: postcard::Error) -> Unavailable {
    Unavailable(format!("an entity in the data folder is damaged: {error}"))
}

pub(super) fn encode_object(object: &Term) -> Result<Vec<u8>, Unavailable> {
    encode(object)
}

pub(super) fn decode_object(value: &[u8]) -> Result<Term, Unavailable> {
    postcard::from_bytes(value).map_err(damaged)
}

/// The start of a record that has no stamps, for [`finish_plain`].
pub(super) fn start_plain(entity: &Entity) -> Result<Vec<u8>, Unavailable> {
    encode(&(entity, Time::default(), Vec::<(Iri, Time)>::new(), None::<Iri>))
}

pub(super) fn finish_plain(start: Vec<u8>, earlier_facts: &[Option<Iri>]) -> Result<Vec<u8>, Unavailable> {
    postcard::to_extend(earlier_facts, start).map_err(damaged)
}

fn encode(record: &impl Serialize) -> Result<Vec<u8>, Unavailable> {
    postcard::to_extend(record, Vec::with_capacity(1024)).map_err(damaged)
}

impl Record {
    pub fn decode(value: Option<Bytes>) -> Result<Self, Unavailable> {
        value.map_or_else(|| Ok(Self::default()), |value| postcard::from_bytes(&value).map_err(damaged))
    }

    pub fn encode(&self) -> Result<Vec<u8>, Unavailable> {
        encode(self)
    }

    pub fn assign(&mut self, Assignment { property, values, stamp, .. }: &Assignment) {
        match self.stamps.iter_mut().find(|(stamped, _)| stamped == property) {
            Some((_, held)) if *held >= *stamp => return,
            Some((_, held)) => *held = *stamp,
            None => self.stamps.push((property.clone(), *stamp)),
        }
        self.entity.set(property, values.iter().cloned());
    }
}
