//! A run over a plan's targets. Its coordinator causes no effect: it gets the consents, hands each target to
//! a driver, page by page, and counts. Its record holds counts, never the targets themselves.

mod page;
mod tally;

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use ontact_model::{Snapshot, policy::Consent};
use ontact_ports::{Time, graph::Change};

use serde::{Deserialize, Serialize};
pub(crate) use tally::Tally;

use crate::{
    Engine,
    plans::{Entry, PAGE},
    provenance::{Say, describe_run},
    records::{
        Answer, Cancel, Failure, Happening, Involved, Purpose, Record, Status, Task, Work, WorkRef, choice,
        target_key,
    },
    session::{Session, Stop, consent_label},
};

/// A page may take a while, and nothing is committed to the run's own record meanwhile.
const PAGE_TIME: Duration = Duration::from_secs(60);

/// A target tells its run when it comes to rest, unless a coordinator drove it. If that coordinator had lost the
/// run by then, nobody does. So pages with targets under way are counted again after this long.
const RECOUNT_AFTER: Duration = Duration::from_secs(60);

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Bulk {
    pub plan: String,
    pub pages: usize,
    /// The plan's allowed targets.
    pub total: usize,
    pub needed: Vec<Consent>,
    pub irreversible: bool,
    pub given: Vec<Consent>,
    pub approved_by: Vec<String>,
    /// Why no target was begun.
    pub refused: Option<Failure>,
    /// The graph has the run's activity, and targets may have been begun.
    pub begun: bool,
    /// The next page to go through, forward or cancelling.
    pub cursor: usize,
    /// The cancel under way or done, and how many pages it has to go through.
    pub cancel: Option<(Cancel, usize)>,
    /// Of the targets that have records.
    pub tally: Tally,
    /// The actions that its counted targets ran, where those may be others than its own.
    pub involved: Involved,
    /// The pages whose last count had targets under way, and when they are next counted unasked.
    pub unsettled: BTreeSet<usize>,
    pub recount_at: Option<Time>,
    /// How it first ended, whatever a cancel makes of it later.
    pub ending: Option<Status>,
    /// The graph has that.
    pub closed: bool,
}

impl Bulk {
    /// The status of a target that has no record.
    pub fn unbegun(&self) -> (Status, Option<&str>) {
        match (&self.cancel, &self.refused) {
            (Some((cancel, _)), _) => (Status::Cancelled, Some(&cancel.reason)),
            (_, Some(failure)) => (Status::Skipped, Some(&failure.message)),
            _ => (Status::Pending, None),
        }
    }

    /// Of all its targets.
    pub fn counts(&self) -> Tally {
        let mut counts = self.tally.clone();
        counts.add(self.unbegun().0, self.total.saturating_sub(self.tally.total()));
        counts
    }

    fn outstanding(&self) -> Option<&Consent> {
        ontact_model::policy::outstanding(&self.needed, &self.given)
    }

    fn last_page(&self) -> usize {
        match (&self.cancel, &self.refused) {
            (Some((_, reached)), _) => *reached,
            (_, Some(_)) => 0,
            _ => self.pages,
        }
    }
}

pub(crate) struct Coordinator<'e> {
    pub session: Session<'e>,
    snapshot: Arc<Snapshot>,
    pub bulk: Bulk,
}

impl<'e> Coordinator<'e> {
    pub fn new(session: Session<'e>, snapshot: Arc<Snapshot>, bulk: Bulk) -> Self {
        Self { session, snapshot, bulk }
    }

    fn engine(&self) -> &'e Engine {
        self.session.engine
    }

    async fn hold(&mut self) -> Result<(), Stop> {
        self.session.hold(WorkRef::Bulk(&self.bulk), PAGE_TIME).await
    }

    pub async fn coordinate(&mut self) -> Result<(), Stop> {
        let now = self.engine().now();
        if self.bulk.recount_at.take_if(|at| *at <= now).is_some() {
            self.session.head.signals.recount.extend(&self.bulk.unsettled);
        }
        self.hold().await?;
        let pause = match self.go_on().await {
            Ok(true) if !self.bulk.unsettled.is_empty() && self.session.head.task.is_none() => {
                let until = *self.bulk.recount_at.get_or_insert(now + RECOUNT_AFTER);
                return self.session.doze(WorkRef::Bulk(&self.bulk), until).await;
            }
            Ok(true) => return self.session.rest(WorkRef::Bulk(&self.bulk)).await,
            Ok(false) => Duration::ZERO,
            Err(Stop::Unavailable(cause)) => {
                tracing::warn!(run = self.session.head.run.id, %cause, "waiting for a service");
                Duration::from_secs(5)
            }
            Err(stop) => return Err(stop),
        };
        let (due, lane) = (self.engine().now() + pause, self.session.head.lane());
        self.session.hand_over(WorkRef::Bulk(&self.bulk), due, lane).await
    }

    /// Says whether it got as far as it can, rather than running out of time.
    async fn go_on(&mut self) -> Result<bool, Stop> {
        loop {
            if let Some(&page) = self.session.head.signals.recount.first() {
                self.recount(page).await?;
            } else if let Some((task, answer)) = self.session.take_answer() {
                self.answered(&task, &answer);
            } else if self.session.head.task.is_some() {
                return Ok(true);
            } else if self.session.head.signals.cancel.is_some() {
                self.cancel();
            } else if let Some(consent) =
                self.bulk.outstanding().filter(|_| self.bulk.last_page() > 0 && self.bulk.cancel.is_none())
            {
                self.ask(consent.clone()).await?;
            } else if self.bulk.cursor < self.bulk.last_page() {
                self.session.head.status =
                    if self.bulk.cancel.is_some() { Status::Compensating } else { Status::Running };
                if !self.bulk.begun {
                    self.record(None).await?;
                    self.bulk.begun = true;
                    self.hold().await?;
                } else if !self.go_through_page().await? {
                    return Ok(false);
                }
            } else {
                self.sum_up().await?;
                if self.session.head.signals == Default::default() {
                    return Ok(true);
                }
            }
        }
    }

    fn answered(&mut self, task: &Task, answer: &Answer) {
        match &task.purpose {
            Purpose::Proceed(asked) if answer.is(choice::APPROVE) => {
                let also =
                    self.bulk.needed.iter().filter(|other| answer.gives(asked, other, &task.requester));
                self.bulk.given.extend(also.cloned());
                self.bulk.approved_by.extend(answer.by.clone());
            }
            Purpose::Proceed(_) => self.bulk.refused = Some(answer.refusal(task)),
            _ => self.session.answer_cancel(task, answer),
        }
    }

    /// One task for the whole run.
    async fn ask(&mut self, consent: Consent) -> Result<(), Stop> {
        let targets = self.engine().allowed_entries(&self.bulk, 0, PAGE).await?;
        let count = format!("{} target{}", self.bulk.total, if self.bulk.total == 1 { "" } else { "s" });
        let label =
            consent_label(&self.session.head.run.actor, &consent, &self.session.head.run.name, Some(count));
        let mut task = self.session.task(Purpose::Proceed(consent), label);
        if let [(_, only)] = targets.as_slice() {
            (task.subject, task.calls) = (only.subject.clone(), only.calls.clone());
        }
        task.warn_of_pivot(self.bulk.irreversible);
        task.targets = targets.iter().map(|(_, entry)| entry.view()).collect();
        self.session.ask(task);
        Ok(())
    }

    fn cancel(&mut self) {
        if let Some(task) = self.session.cancel_task(self.bulk.begun) {
            return self.session.ask(task);
        }
        // The page under the cursor may have been begun by a worker that then died.
        let reached = if self.bulk.begun { self.bulk.pages.min(self.bulk.cursor + 1) } else { 0 };
        let reached = self.bulk.cancel.as_ref().map_or(reached, |(_, earlier)| *earlier);
        self.bulk.cancel = self.session.take_cancel().map(|cancel| (cancel, reached));
        self.bulk.cursor = 0;
    }

    async fn sum_up(&mut self) -> Result<(), Stop> {
        let counts = self.bulk.counts();
        let status = counts.status(self.bulk.cancel.is_some());
        if status.is_final() && !self.bulk.closed {
            if self.session.head.ended.is_none() {
                (self.session.head.ended, self.bulk.ending) = (Some(self.engine().now()), Some(status));
                self.hold().await?;
            }
            self.record(self.bulk.ending).await?;
            self.bulk.closed = true;
        }
        if status.is_final() && status != self.session.head.status {
            self.session.note(Happening::Ended, status.name());
        }
        self.session.head.status = status;
        let failure = || {
            Failure::new(
                "targets_failed",
                if self.bulk.total == 0 { "the plan allows no target".into() } else { counts.to_string() },
            )
        };
        self.session.head.error = matches!(status, Status::Failed | Status::Partial)
            .then(|| self.bulk.refused.clone().unwrap_or_else(failure));
        Ok(())
    }

    async fn record(&self, outcome: Option<Status>) -> Result<(), Stop> {
        let (head, mut change) = (&self.session.head, Change::default());
        let say = Say { approved_by: &self.bulk.approved_by, decided_by: &[] };
        describe_run(&mut change.provenance, &head.run, None, say, outcome.zip(head.ended));
        Ok(self.engine().ports.graph.apply(&change).await?)
    }
}

impl Engine {
    /// The records that exist for one page of a run's targets.
    pub(crate) async fn begun_targets(
        &self,
        run: &str,
        page: usize,
    ) -> Result<Vec<Record>, ontact_ports::Unavailable> {
        let keys: Vec<String> =
            (page * PAGE..(page + 1) * PAGE).map(|number| target_key(run, number)).collect();
        Ok(self.load_all(&keys).await?.into_iter().filter_map(|loaded| loaded.record).collect())
    }

    /// Adds what one page of a run's targets involves.
    pub(crate) async fn involve_page(
        &self,
        involved: &mut Involved,
        run: &str,
        page: usize,
    ) -> Result<(), ontact_ports::Unavailable> {
        for record in self.begun_targets(run, page).await? {
            if let Work::Target(target) = record.work {
                involved.add(&target);
            }
        }
        Ok(())
    }

    /// Up to `limit` of a run's targets, each with its number, starting at the number `from`.
    pub(crate) async fn allowed_entries(
        &self,
        bulk: &Bulk,
        from: usize,
        limit: usize,
    ) -> Result<Vec<(usize, Entry)>, ontact_ports::Unavailable> {
        let mut found = Vec::new();
        for page in from / PAGE..bulk.pages {
            let numbered = (page * PAGE..).zip(self.plan_page(&bulk.plan, page).await?);
            found.extend(numbered.filter(|(number, entry)| entry.allowed && *number >= from));
            if found.len() >= limit.min(bulk.total) {
                break;
            }
        }
        found.truncate(limit);
        Ok(found)
    }
}
