//! A graph in memory.

use std::collections::BTreeMap;

use async_trait::async_trait;
use ontact_rdf::{
    Facts, Iri, Term, Triple, View,
    sparql::{self, Answer, Dataset, Limits, Matches, Pattern},
};
use parking_lot::Mutex;

use crate::{
    Graph, Time, Unavailable,
    graph::{Change, Definitions, Stored, names},
};

#[derive(Default)]
struct Triples {
    data: Facts,
    provenance: Facts,
    /// With no property, the stamp of the subject's lock.
    stamps: BTreeMap<Iri, BTreeMap<Option<Iri>, Time>>,
}

#[derive(Default)]
pub struct MemoryGraph(Mutex<Triples>);

impl MemoryGraph {
    pub fn holding(data: Facts) -> Self {
        Self(Mutex::new(Triples { data, ..Triples::default() }))
    }

    pub fn read<T>(&self, read: impl FnOnce(&Facts) -> T) -> T {
        read(&self.0.lock().data)
    }

    pub fn read_provenance<T>(&self, read: impl FnOnce(&Facts) -> T) -> T {
        read(&self.0.lock().provenance)
    }
}

struct Named<'a>([(Iri, &'a dyn View); 3]);

impl Dataset for Named<'_> {
    fn matching(&self, graph: Option<&Iri>, pattern: Pattern) -> Matches<'_> {
        let views: Vec<_> =
            self.0.iter().filter(|(name, _)| graph.is_none_or(|graph| graph == name)).collect();
        Box::new(views.into_iter().flat_map(move |(_, view)| pattern.clone().in_view(*view)))
    }

    fn named_graphs(&self) -> Vec<Iri> {
        self.0.iter().map(|(name, _)| name.clone()).collect()
    }
}

#[async_trait]
impl Graph for MemoryGraph {
    async fn fetch(&self, subjects: &[Iri]) -> Result<Vec<Stored>, Unavailable> {
        let triples = self.0.lock();
        let stored = |subject: &Iri| {
            let stamps = triples.stamps.get(subject).cloned().unwrap_or_default();
            let entity = triples.data.get(&subject.into()).cloned().unwrap_or_default();
            Stored {
                entity,
                locked: stamps.get(&None).copied().unwrap_or_default(),
                newest: stamps.into_values().max().unwrap_or_default(),
            }
        };
        Ok(subjects.iter().map(stored).collect())
    }

    async fn find(&self, predicate: Option<&Iri>, objects: &[Term]) -> Result<Vec<Triple>, Unavailable> {
        let data = &self.0.lock().data;
        let matching =
            |object| Pattern { subject: None, predicate: predicate.cloned(), object }.in_view(data);
        let patterns = objects.iter().cloned().map(Some).chain(objects.is_empty().then_some(None));
        patterns.flat_map(matching).collect::<Result<_, _>>().map_err(|error| Unavailable(error.to_string()))
    }

    async fn query(
        &self,
        text: &str,
        definitions: &Definitions,
        limits: Limits,
    ) -> Result<Answer, sparql::Error> {
        let triples = self.0.lock();
        let graphs: [(Iri, &dyn View); 3] = [
            (names::DATA.clone(), &triples.data),
            (names::PROVENANCE.clone(), &triples.provenance),
            (names::definitions(&definitions.id), &*definitions.view),
        ];
        sparql::evaluate(&sparql::parse(text, [])?, &Named(graphs), limits)
    }

    async fn apply(&self, change: &Change) -> Result<(), Unavailable> {
        let Triples { data, provenance, stamps } = &mut *self.0.lock();
        let mut is_newer = |subject: &Iri, property: Option<&Iri>, stamp: Time| {
            let held = stamps.entry(subject.clone()).or_default().entry(property.cloned()).or_default();
            std::mem::replace(held, stamp.max(*held)) < stamp
        };
        change.remove.iter().for_each(|t| data.entity_mut(t.subject.clone()).remove(&t.predicate, &t.object));
        data.extend(change.add.iter().cloned());
        for assignment in change.assign.iter().filter(|a| is_newer(&a.subject, Some(&a.property), a.stamp)) {
            data.entity_mut(Term::from(&assignment.subject))
                .set(&assignment.property, assignment.values.iter().cloned());
        }
        change.locked.iter().for_each(|(subject, stamp)| _ = is_newer(subject, None, *stamp));
        provenance.extend(change.provenance.triples());
        Ok(())
    }
}
