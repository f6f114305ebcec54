//! A compiled project as one file, which is opened without being decoded.
//!
//! Its sections are the project, and the tables of actions, their blurbs, names, classes, shapes and facts.

mod file;
mod table;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, OnceLock},
};

use bytes::Bytes;
use ontact_rdf::{Entity, Facts, Iri, Term, View};
use ontact_shacl::{Shape, ShapeId, ShapeSource};
use serde::{Deserialize, Serialize};

pub use self::file::{ReadPart, SnapshotError};
use self::{
    file::{Opened, Values},
    table::Table,
};
use crate::{Action, Awaited, Class, Definitions, Handler, Project};

#[derive(Serialize, Deserialize)]
struct Head {
    project: Project,
    /// The systems that some cached Query calls.
    cached_systems: Vec<String>,
    /// Whether some cached Query reads the graph.
    caches_graph: bool,
    /// The names of the properties that some condition reads, and of keys.
    guarded: BTreeSet<String>,
    #[serde(default)]
    awaited: BTreeSet<Awaited>,
}

pub struct Snapshot {
    values: Values,
    id: String,
    head: Head,
    actions: Table<Action>,
    /// In the order of `actions`. Each key is a [`blurb`], so that a search decodes only what it finds.
    blurbs: Table<()>,
    /// Actions by local name.
    names: Table<Vec<Iri>>,
    classes: Table<Class>,
    shapes: Table<Shape>,
    facts: Table<Entity>,
    /// All of `facts`, for the searches that don't name a subject.
    searchable: OnceLock<Facts>,
}

fn sorted<'a, T>(entries: impl Iterator<Item = (&'a str, T)>) -> BTreeMap<&'a str, T> {
    entries.collect()
}

/// An action's subject class and, after a line break, the words that it is found by, in lower case.
fn blurb(action: &Action) -> String {
    let subject = action.subject.as_ref();
    let about = [action.label.as_deref(), action.description.as_deref(), subject.map(Iri::local_name)];
    let words: Vec<&str> = std::iter::once(action.name.as_str()).chain(about.into_iter().flatten()).collect();
    format!("{}\n{}", subject.map_or("", Iri::as_str), words.join(" ").to_lowercase())
}

impl Snapshot {
    pub fn encode(definitions: &Definitions) -> Result<Bytes, SnapshotError> {
        let Definitions { project, actions, classes, shapes, facts } = definitions;
        let mut names = BTreeMap::<&str, Vec<&Iri>>::new();
        for action in actions {
            names.entry(action.iri.local_name()).or_default().push(&action.iri);
        }
        let cached =
            || actions.iter().filter(|action| action.cache.is_some()).filter_map(|a| a.handler.as_ref());
        let called = cached().filter_map(Handler::saga).flat_map(|saga| saga.calls());
        let read =
            actions.iter().flat_map(Action::conditions).flat_map(|condition| condition.reads().names());
        let keys = classes
            .iter()
            .flat_map(|class| &class.key)
            .chain(actions.iter().flat_map(|action| &action.key))
            .map(Iri::local_name)
            .chain(classes.iter().flat_map(Class::placeholders));
        let sagas = actions.iter().filter_map(Action::saga);
        let head = Head {
            project: project.clone(),
            awaited: sagas.flat_map(|saga| &saga.waits).map(|wait| wait.awaited()).collect(),
            guarded: read.chain(keys).map(str::to_owned).collect(),
            cached_systems: sorted(called.map(|call| (call.system.as_str(), ())))
                .into_keys()
                .map(str::to_owned)
                .collect(),
            caches_graph: cached().any(|handler| handler.saga().is_none()),
        };
        let by_iri = sorted(actions.iter().map(|action| (action.iri.as_str(), action)));
        let blurbs: Vec<String> = by_iri.values().copied().map(blurb).collect();
        let mut values = Vec::new();
        let sections = [
            serde_json::to_vec(&head)?,
            table::encode(&mut values, by_iri)?,
            table::encode(&mut values, blurbs.iter().map(|blurb| (blurb.as_str(), ())))?,
            table::encode(&mut values, names)?,
            table::encode(&mut values, sorted(classes.iter().map(|class| (class.iri.as_str(), class))))?,
            table::encode(&mut values, shapes.iter().map(|shape| ("", shape)))?,
            table::encode(
                &mut values,
                sorted(facts.entities().map(|(subject, entity)| (subject.text(), entity))),
            )?,
        ];
        Ok(file::encode(&sections, &values)?)
    }

    pub fn from_definitions(definitions: &Definitions) -> Result<Self, SnapshotError> {
        let snapshot = Self::open(Self::encode(definitions)?)?;
        snapshot.verify()?;
        Ok(snapshot)
    }

    /// Whether every definition can be decoded. Using one that can't panics.
    pub fn verify(&self) -> Result<(), SnapshotError> {
        self.actions.verify()?;
        self.names.verify()?;
        self.classes.verify()?;
        self.shapes.verify()?;
        self.facts.verify()
    }

    pub fn open(bytes: Bytes) -> Result<Self, SnapshotError> {
        Self::sections(Opened::whole(bytes)?).ok_or(SnapshotError::Damaged)
    }

    /// Reads no more of a file of this size than its index, and each definition when it is first used. So a
    /// start takes as long for a large project as for a small one. Using a damaged definition panics.
    pub fn open_in_parts(size: usize, read: Arc<ReadPart>) -> Result<Self, SnapshotError> {
        Self::sections(Opened::in_parts(size, read)?).ok_or(SnapshotError::Damaged)
    }

    fn sections(mut file: Opened) -> Option<Self> {
        Some(Self {
            id: file.hash.to_hex().get(..24)?.to_owned(),
            head: serde_json::from_slice(&file.next_section()?).ok()?,
            actions: Table::open(&file.next_section()?, &file.values)?,
            blurbs: Table::open(&file.next_section()?, &file.values)?,
            names: Table::open(&file.next_section()?, &file.values)?,
            classes: Table::open(&file.next_section()?, &file.values)?,
            shapes: Table::open(&file.next_section()?, &file.values)?,
            facts: Table::open(&file.next_section()?, &file.values)?,
            searchable: OnceLock::new(),
            values: file.values,
        })
    }

    /// The start of its hash, in hexadecimal.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn bytes(&self) -> Result<Bytes, SnapshotError> {
        self.values.whole_file()
    }

    pub fn project(&self) -> &Project {
        &self.head.project
    }

    pub fn action(&self, iri: &Iri) -> Option<&Action> {
        self.actions.get(iri.as_str())
    }

    /// In the order of their IRIs.
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.actions.entries().map(|(_, action)| action)
    }

    /// The numbered actions, starting at `from`, for which `wanted` accepts the subject class's IRI (or "")
    /// and the lower-case words. No other action is decoded.
    pub fn actions_where(
        &self,
        from: usize,
        wanted: impl Fn(&str, &str) -> bool,
    ) -> impl Iterator<Item = (usize, &Action)> {
        (from..self.blurbs.len()).filter_map(move |number| {
            let (subject, words) = self.blurbs.key(number)?.split_once('\n')?;
            Some((number, wanted(subject, words).then(|| self.actions.at(number))??))
        })
    }

    /// The actions that a CURIE, an IRI or a local name stands for.
    pub fn actions_named(&self, name: &str) -> Vec<&Action> {
        if name.contains(':') {
            return self.project().expand(name).and_then(|iri| self.action(&iri)).into_iter().collect();
        }
        self.names.get(name).into_iter().flatten().filter_map(|iri| self.action(iri)).collect()
    }

    pub fn class(&self, iri: &Iri) -> Option<&Class> {
        self.classes.get(iri.as_str())
    }

    pub fn classes(&self) -> impl Iterator<Item = &Class> {
        self.classes.entries().map(|(_, class)| class)
    }

    /// Whether a property with this local name can decide a verdict, or which entity a key finds.
    pub fn is_guarded(&self, name: &str) -> bool {
        self.head.guarded.contains(name)
    }

    /// What its steps wait for.
    pub fn awaited(&self) -> impl Iterator<Item = &Awaited> {
        self.head.awaited.iter()
    }

    /// Whether instances of `class` are instances of `ancestor`.
    pub fn is_a(&self, class: &Iri, ancestor: &Iri) -> bool {
        class == ancestor || self.class(class).is_some_and(|class| class.is_a(ancestor))
    }

    /// `class`, and every class that is a kind of it.
    pub fn kinds_of(&self, class: &Iri) -> Vec<Iri> {
        let below = self.classes().filter(|other| other.iri != *class && other.is_a(class));
        std::iter::once(class.clone()).chain(below.map(|other| other.iri.clone())).collect()
    }

    /// Whether a Mutation that calls `system` could outdate a cached answer from it.
    pub fn caches_system(&self, system: &str) -> bool {
        self.head.cached_systems.iter().any(|cached| cached == system)
    }

    /// Whether any Mutation at all could outdate a cached answer, because a script or an agent gave it.
    pub fn caches_graph(&self) -> bool {
        self.head.caches_graph
    }
}

impl ShapeSource for Snapshot {
    fn shape(&self, id: ShapeId) -> Option<&Shape> {
        self.shapes.at(usize::try_from(id.0).ok()?)
    }
}

impl View for Snapshot {
    fn entity(&self, subject: &Term) -> Option<&Entity> {
        self.facts.get(subject.as_iri()?.as_str())
    }

    fn subjects(&self, predicate: Option<&Iri>, object: Option<&Term>) -> Vec<Term> {
        let all = self.searchable.get_or_init(|| {
            let mut all = Facts::default();
            for (subject, entity) in self.facts.entries() {
                *all.entity_mut(Iri::trusted(subject).into()) = entity.clone();
            }
            all
        });
        all.subjects(predicate, object)
    }

    fn is_subclass(&self, class: &Term, ancestor: &Term) -> bool {
        class == ancestor
            || class
                .as_iri()
                .zip(ancestor.as_iri())
                .is_some_and(|(class, ancestor)| self.is_a(class, ancestor))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use ontact_rdf::{Triple, vocab::rdfs};

    use super::*;

    fn encoded() -> Bytes {
        let label = |n: i64| Triple::new(Iri::trusted(format!("urn:x:{n}")), &rdfs::LABEL, Term::integer(n));
        Snapshot::encode(&Definitions { facts: (0..600).map(label).collect(), ..Definitions::default() })
            .unwrap()
    }

    #[test]
    fn every_entry_is_found_in_place() {
        let snapshot = Snapshot::open(encoded()).unwrap();
        for n in 0..600 {
            let subject = Iri::trusted(format!("urn:x:{n}")).into();
            assert_eq!(snapshot.values(&subject, &rdfs::LABEL), [Term::integer(n)]);
        }
        assert!(snapshot.entity(&Iri::trusted("urn:x:600").into()).is_none());
    }

    fn in_parts(whole: Vec<u8>, count: Arc<AtomicUsize>) -> Result<Snapshot, SnapshotError> {
        let size = whole.len();
        let read = move |part: std::ops::Range<usize>| {
            count.fetch_add(part.len(), Relaxed);
            Ok(whole[part].to_vec().into())
        };
        Snapshot::open_in_parts(size, Arc::new(read))
    }

    #[test]
    #[should_panic(expected = "compiled by another release")]
    fn an_entry_that_cannot_be_decoded_never_passes_for_an_absent_one() {
        let mut bytes = encoded().to_vec();
        *bytes.last_mut().unwrap() = b'!';
        let hash = blake3::hash(&bytes[12 + blake3::OUT_LEN..]);
        bytes[12..12 + blake3::OUT_LEN].copy_from_slice(hash.as_bytes());
        let snapshot = Snapshot::open(bytes.into()).unwrap();
        assert!(snapshot.verify().is_err());
        snapshot.subjects(None, None);
    }

    #[test]
    fn in_parts_only_what_is_used_is_read() {
        let (whole, read) = (encoded(), Arc::new(AtomicUsize::new(0)));
        let snapshot = in_parts(whole.to_vec(), read.clone()).unwrap();
        assert_eq!(snapshot.values(&Iri::trusted("urn:x:7").into(), &rdfs::LABEL), [Term::integer(7)]);
        assert!(read.load(Relaxed) < whole.len() / 2);
        assert_eq!(snapshot.id(), Snapshot::open(whole.clone()).unwrap().id());
        assert_eq!(snapshot.bytes().unwrap(), whole);
    }

    #[test]
    fn in_parts_damage_is_found_before_anything_is_made_of_it() {
        let flipped = |at: usize| {
            let mut changed = encoded().to_vec();
            changed[at] ^= 1;
            in_parts(changed, Arc::default())
        };
        assert!(matches!(flipped(100), Err(SnapshotError::Damaged)));
        assert!(matches!(in_parts(encoded()[..5000].to_vec(), Arc::default()), Err(SnapshotError::Damaged)));
        let snapshot = flipped(encoded().len() - 4).unwrap();
        assert!(matches!(snapshot.bytes(), Err(SnapshotError::Damaged)));
        let last =
            std::panic::AssertUnwindSafe(|| snapshot.entity(&Iri::trusted("urn:x:99").into()).is_some());
        assert!(std::panic::catch_unwind(last).is_err());
    }

    #[test]
    fn a_cut_changed_or_newer_snapshot_is_refused() {
        let whole = encoded();
        assert!(matches!(Snapshot::open(whole.slice(..whole.len() - 1)), Err(SnapshotError::Damaged)));
        let mut changed = whole.to_vec();
        changed[whole.len() - 5] ^= 1;
        assert!(matches!(Snapshot::open(changed.into()), Err(SnapshotError::Damaged)));
        let mut newer = whole.to_vec();
        newer[8] = 99;
        assert!(matches!(Snapshot::open(newer.into()), Err(SnapshotError::TooNew(99))));
    }
}
