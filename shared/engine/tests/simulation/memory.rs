//! A store and a graph in memory, which never fail.

use std::collections::BTreeMap;

use ontact_ports::{
    Graph, Store, Time, Unavailable, async_trait,
    graph::{Change, Definitions, Stored, names},
    store::{CommitError, Expect, Item, Listed, Listing, MAX_WRITES, Range, Write},
    suite,
};
use ontact_rdf::{
    Facts, Iri, Term, Triple, View,
    sparql::{self, Answer, Dataset, Limits, Matches, Pattern},
};
use parking_lot::Mutex;

#[derive(Default)]
pub struct MemoryStore(pub Mutex<BTreeMap<String, (Item, Vec<Listing>)>>);

#[async_trait]
impl Store for MemoryStore {
    async fn get(&self, keys: &[&str]) -> Result<Vec<Option<Item>>, Unavailable> {
        let items = self.0.lock();
        Ok(keys.iter().map(|key| items.get(*key).map(|(item, _)| item.clone())).collect())
    }

    async fn commit(&self, writes: &[Write]) -> Result<(), CommitError> {
        let mut items = self.0.lock();
        let keys: std::collections::BTreeSet<_> = writes.iter().map(|write| &write.key).collect();
        assert!(keys.len() == writes.len() && writes.len() <= MAX_WRITES, "DynamoDB would refuse {keys:?}");
        let found =
            |key: &String| items.get(key).map_or(Expect::Absent, |(item, _)| Expect::Version(item.version));
        if writes.iter().any(|write| write.expect != Expect::Anything && write.expect != found(&write.key)) {
            return Err(CommitError::Conflict);
        }
        for Write { key, item, listings, .. } in writes {
            items.remove(key);
            items.extend(item.clone().map(|item| (key.clone(), (item, listings.clone()))));
        }
        Ok(())
    }

    async fn list(&self, range: &Range) -> Result<Vec<Listed>, Unavailable> {
        let within = |listing: &&Listing| {
            (listing.index, &listing.group) == (range.index, &range.group)
                && range.above.as_ref().is_none_or(|above| listing.order > *above)
                && range.below.as_ref().is_none_or(|below| listing.order < *below)
        };
        let items = self.0.lock();
        let listed = items.iter().filter_map(|(key, (_, listings))| {
            Some(Listed { order: listings.iter().find(within)?.order.clone(), key: key.clone() })
        });
        let mut found: Vec<Listed> = listed.collect();
        found.sort_by(|a, b| if range.descending { b.order.cmp(&a.order) } else { a.order.cmp(&b.order) });
        found.truncate(range.limit);
        Ok(found)
    }
}

#[derive(Default)]
pub struct Triples {
    pub data: Facts,
    provenance: Facts,
    /// With no property, the stamp of the subject's lock.
    stamps: BTreeMap<Iri, BTreeMap<Option<Iri>, Time>>,
}

#[derive(Default)]
pub struct MemoryGraph(pub Mutex<Triples>);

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
        let wanted = |t: &Triple| {
            predicate.is_none_or(|p| *p == t.predicate) && (objects.is_empty() || objects.contains(&t.object))
        };
        Ok(self.0.lock().data.triples().filter(wanted).collect())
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

#[tokio::test]
async fn the_simulated_store_and_graph_pass_the_port_suite() {
    suite::check_store(&MemoryStore::default(), "memory").await;
    suite::check_graph(&MemoryGraph::default(), "memory").await;
}
