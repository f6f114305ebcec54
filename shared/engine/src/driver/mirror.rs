//! After a complete listing, a mirror drops the Query's earlier entities that are missing from it.
//!
//! Each listing marks its results in the graph with the time at which it began. Whatever still has an earlier
//! mark at the end wasn't listed, and the graph's index finds those a batch at a time.

use std::time::Duration;

use ontact_model::{Action, Saga};
use ontact_ports::{
    Time,
    graph::{Assignment, Change},
};
use ontact_rdf::{Iri, Term, Triple, sparql::Answer, vocab::rdf};

use super::{Driver, Flow, Halt, astray, saga::sources, top};
use crate::{
    definitions, digest,
    known::Known,
    records::{Edit, Lock, lock_key},
};

const MARKS: &str = "urn:ontact:listed:";
const BATCH: usize = 500;

/// The property that marks the results of one Query, for one subject and payload.
pub(super) struct Mark(Iri);

impl Mark {
    pub fn on(&self, subject: &Iri, began: Time) -> Assignment {
        Assignment {
            subject: subject.clone(),
            property: self.0.clone(),
            values: vec![Term::integer(began.0)],
            stamp: began,
        }
    }
}

impl Driver<'_> {
    /// `None` unless the saga mirrors a class.
    pub(super) fn mark(&self, action: &Action, saga: &Saga) -> Result<Option<Mark>, Halt> {
        let (scope, frame) = sources(self).zip(self.target.stack.last()).ok_or_else(astray)?;
        Ok(saga.mirrors.as_ref().map(|_| {
            let caller = saga.reads_actor().then_some(&scope.actor.sub);
            let mut payload = scope.payload();
            payload.sort_keys();
            Mark(Iri::trusted(format!(
                "{MARKS}{}",
                digest(&(&action.iri, &frame.invocation.subject, payload, caller))
            )))
        }))
    }

    async fn column(&mut self, query: String) -> Result<Vec<Term>, Halt> {
        let limits = self.snapshot.project().limits.query();
        match self.engine().ports.graph.query(&query, &definitions(&self.snapshot), limits).await? {
            Answer::Rows(answer) => Ok(answer.rows.into_iter().flatten().flatten().collect()),
            _ => Err(astray()),
        }
    }

    /// Goes one batch further. `None` when nothing is left to remove.
    pub(super) async fn prune(&mut self, action: &Action, mark: &Mark) -> Result<Option<Flow>, Halt> {
        if let Some(flow) = self.make_time().await? {
            return Ok(Some(flow));
        }
        let listing = top(&mut self.target)?.listing()?;
        let began = listing.began;
        let Some(earlier) = &listing.earlier else {
            let marks =
                self.column(format!("SELECT DISTINCT ?began {{ ?listed <{}> ?began }}", mark.0)).await?;
            let earlier =
                marks.iter().filter_map(|mark| mark.text().parse().ok()).filter(|mark| *mark < began.0);
            top(&mut self.target)?.listing()?.earlier = Some(earlier.collect());
            return Ok(Some(Flow::Go));
        };
        let Some(&last) = earlier.last() else { return Ok(None) };
        let left =
            self.column(format!("SELECT ?listed {{ ?listed <{}> {last} }} LIMIT {BATCH}", mark.0)).await?;
        let left: Vec<Iri> = left.iter().filter_map(Term::as_iri).cloned().collect();
        if left.is_empty() {
            top(&mut self.target)?.listing()?.earlier.as_mut().map(Vec::pop);
        } else {
            let removed = self.remove(action, mark, &left, began).await?;
            top(&mut self.target)?.listing()?.count.removed += removed;
            self.hold(Duration::ZERO).await?;
        }
        Ok(Some(Flow::Go))
    }

    /// Says how many were removed. Each of the others loses its old mark too.
    async fn remove(
        &mut self,
        action: &Action,
        mark: &Mark,
        left: &[Iri],
        began: Time,
    ) -> Result<usize, Halt> {
        let engine = self.engine();
        let locks = engine.load_all::<Lock>(&left.iter().map(lock_key).collect::<Vec<_>>()).await?;
        self.known = Known::default();
        self.known.load(&*engine.ports.graph, &self.snapshot, left).await?;
        let (mut change, mut marks, mut edits, mut removed) =
            (Change::default(), Change::default(), Vec::new(), 0);
        for (subject, lock) in left.iter().zip(locks) {
            let stored = self.known.stored(subject).ok_or_else(astray)?;
            // The listing knows nothing of what has been written since it began, or is being. The next one decides.
            if stored.newest >= began || lock.record.is_some_and(|lock| lock.holder.is_some()) {
                marks.assign.push(Assignment {
                    stamp: self.stamp(std::iter::once(subject)),
                    ..mark.on(subject, began)
                });
                continue;
            }
            marks.assign.push(Assignment { values: Vec::new(), ..mark.on(subject, began) });
            let own = || stored.entity.properties().filter(|(property, _)| **property != mark.0);
            if own().any(|(property, _)| property.as_str().starts_with(MARKS)) {
                continue;
            }
            removed += 1;
            change.remove.extend(stored.entity.types().map(|class| Triple::new(subject, &rdf::TYPE, class)));
            edits.extend(own().filter(|(property, _)| **property != rdf::TYPE).map(|(property, values)| {
                Edit {
                    subject: subject.clone(),
                    property: property.clone(),
                    before: values.to_vec(),
                    after: Vec::new(),
                    step: None,
                }
            }));
        }
        // The marks go last, so that a crash can't leave half an entity that no listing will find.
        self.write_part(action, change, &edits, began).await?;
        engine.ports.graph.apply(&marks).await?;
        Ok(removed)
    }
}
