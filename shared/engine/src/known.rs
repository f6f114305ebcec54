//! What has been read from the graph for one piece of work.
//!
//! Rules are plain functions over a [`View`]. When one asks for something that hasn't been fetched, the
//! miss is noted, all misses are fetched together, and the function runs again. So no rule does I/O, and a
//! thousand targets take as many requests as one.

use std::cell::RefCell;

use ontact_model::Snapshot;
use ontact_ports::{Graph, Unavailable, graph::Stored};
use ontact_rdf::{Entity, Facts, Iri, OrderedMap, OrderedSet, Term, View};

type Search = (Option<Iri>, Option<Term>);

#[derive(Default)]
pub(crate) struct Known {
    entities: OrderedMap<Iri, Stored>,
    /// The few entities of which both the graph and the definitions say something.
    merged: OrderedMap<Iri, Entity>,
    searches: OrderedMap<Search, Vec<Term>>,
}

#[derive(Default)]
struct Misses {
    entities: OrderedSet<Iri>,
    searches: OrderedSet<Search>,
}

impl Known {
    /// As the graph alone holds it.
    pub fn stored(&self, subject: &Iri) -> Option<&Stored> {
        self.entities.get(subject)
    }

    /// With whatever the definitions say of it.
    pub fn entity(&self, subject: &Iri) -> Option<&Entity> {
        self.merged.get(subject).or_else(|| Some(&self.stored(subject)?.entity))
    }

    pub async fn load<'i>(
        &mut self,
        graph: &dyn Graph,
        snapshot: &Snapshot,
        subjects: impl IntoIterator<Item = &'i Iri>,
    ) -> Result<(), Unavailable> {
        let wanted: OrderedSet<&Iri> =
            subjects.into_iter().filter(|iri| !self.entities.contains_key(*iri)).collect();
        let wanted: Vec<Iri> = wanted.into_iter().cloned().collect();
        if wanted.is_empty() {
            return Ok(());
        }
        let fetched = graph.fetch(&wanted).await?;
        if fetched.len() != wanted.len() {
            return Err(Unavailable("the graph answered for the wrong number of subjects".into()));
        }
        for (subject, stored) in wanted.into_iter().zip(fetched) {
            if let Some(defined) = snapshot.entity(&Term::from(&subject)) {
                let mut entity = defined.clone();
                entity.merge(&stored.entity);
                self.merged.insert(subject.clone(), entity);
            }
            self.entities.insert(subject, stored);
        }
        Ok(())
    }

    /// Runs `rule` until it has had everything that it asked for.
    pub async fn read<T>(
        &mut self,
        graph: &dyn Graph,
        snapshot: &Snapshot,
        rule: impl Fn(&dyn View) -> T,
    ) -> Result<T, Unavailable> {
        loop {
            let misses = {
                let view = Seen { known: self, snapshot, misses: RefCell::default() };
                let answer = rule(&view);
                let misses = view.misses.into_inner();
                if misses.entities.is_empty() && misses.searches.is_empty() {
                    return Ok(answer);
                }
                misses
            };
            self.load(graph, snapshot, &misses.entities).await?;
            self.search(graph, misses.searches).await?;
        }
    }

    /// One request for each predicate, however many objects are looked for.
    async fn search(&mut self, graph: &dyn Graph, searches: OrderedSet<Search>) -> Result<(), Unavailable> {
        let mut grouped = OrderedMap::<(Option<Iri>, bool), Vec<Term>>::default();
        for (predicate, object) in searches {
            grouped.entry((predicate, object.is_some())).or_default().extend(object);
        }
        for ((predicate, by_object), objects) in grouped {
            let named: Vec<Term> =
                objects.iter().filter(|object| !matches!(object, Term::Blank(_))).cloned().collect();
            let found = if by_object && named.is_empty() {
                Vec::new()
            } else {
                graph.find(predicate.as_ref(), &named).await?
            };
            let asked = objects.into_iter().map(Some).chain((!by_object).then_some(None));
            self.searches.extend(asked.map(|object| ((predicate.clone(), object), Vec::new())));
            for triple in found {
                let key = (predicate.clone(), by_object.then_some(triple.object));
                // A store may give a literal back in another spelling.
                let same = |(_, other): &Search| {
                    other.as_ref().zip(key.1.as_ref()).is_some_and(|(a, b)| a.same_value(b))
                };
                let at = self
                    .searches
                    .get_index_of(&key)
                    .or_else(|| self.searches.keys().position(|k| k.0 == predicate && same(k)));
                if let Some((_, subjects)) = at.and_then(|at| self.searches.get_index_mut(at)) {
                    subjects.push(triple.subject);
                }
            }
        }
        Ok(())
    }
}

struct Seen<'a> {
    known: &'a Known,
    snapshot: &'a Snapshot,
    misses: RefCell<Misses>,
}

impl View for Seen<'_> {
    fn entity(&self, subject: &Term) -> Option<&Entity> {
        let iri = subject.as_iri()?;
        let Some(entity) = self.known.entity(iri) else {
            self.misses.borrow_mut().entities.insert(iri.clone());
            return None;
        };
        Some(entity).filter(|entity| !entity.is_empty())
    }

    fn subjects(&self, predicate: Option<&Iri>, object: Option<&Term>) -> Vec<Term> {
        let search = (predicate.cloned(), object.cloned());
        let Some(found) = self.known.searches.get(&search) else {
            self.misses.borrow_mut().searches.insert(search);
            return Vec::new();
        };
        // Searching the definitions decodes them all, so it is done only for what they could hold.
        let defined = (found.is_empty()
            || object.is_none_or(|object| self.snapshot.entity(object).is_some()))
        .then(|| self.snapshot.subjects(predicate, object));
        found
            .iter()
            .cloned()
            .chain(defined.into_iter().flatten())
            .collect::<OrderedSet<_>>()
            .into_iter()
            .collect()
    }

    fn is_subclass(&self, class: &Term, ancestor: &Term) -> bool {
        self.snapshot.is_subclass(class, ancestor)
    }
}

/// A view in which the entities of `over` stand in place of those beneath.
pub(crate) struct Overlaid<'a> {
    pub over: &'a Facts,
    pub under: &'a dyn View,
}

impl View for Overlaid<'_> {
    fn entity(&self, subject: &Term) -> Option<&Entity> {
        self.over.get(subject).or_else(|| self.under.entity(subject))
    }

    fn subjects(&self, predicate: Option<&Iri>, object: Option<&Term>) -> Vec<Term> {
        let mut subjects = self.under.subjects(predicate, object);
        subjects.retain(|subject| self.over.get(subject).is_none());
        subjects.extend(self.over.subjects(predicate, object));
        subjects
    }

    fn is_subclass(&self, class: &Term, ancestor: &Term) -> bool {
        self.under.is_subclass(class, ancestor)
    }
}
