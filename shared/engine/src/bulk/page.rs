//! Takes one page of a run's targets forward, or cancels them, and counts the page.

use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::{FutureExt, StreamExt, stream};
use ontact_model::Action;
use ontact_ports::{Lane, Unavailable, store::Expect};

use super::{Coordinator, Tally};
use crate::{
    digest,
    driver::{Driver, Origin},
    plans::{Entry, PAGE},
    records::{Cancel, Head, Invocation, Loaded, Permit, Record, Status, Target, Work, target_key},
    session::{Session, Stop, kept},
};

impl Record {
    /// A target that has been told to cancel, or has its answer, is under way, whatever its status still says.
    fn counted_as(&self) -> Status {
        if self.head.signals.cancel.is_some() && self.head.status == Status::Succeeded {
            Status::Compensating
        } else if matches!(self.head.status, Status::Waiting | Status::NeedsAttention)
            && self.head.open_task().is_none()
        {
            Status::Running
        } else {
            self.head.status
        }
    }

    /// Leaves a cancel for a target's driver, if it could come to anything.
    pub(crate) fn tell_to_cancel(&mut self, cancel: &Cancel) -> bool {
        let status = self.head.status;
        let applies =
            (status == Status::Succeeded || !status.is_final()) && self.head.signals.cancel.is_none();
        if applies {
            self.head.signals.cancel = Some(Cancel { consents: Vec::new(), ..cancel.clone() });
        }
        applies
    }
}

impl Coordinator<'_> {
    async fn load_page(&self, page: usize) -> Result<Vec<(usize, Entry, Loaded<Record>)>, Unavailable> {
        let entries = (page * PAGE..).zip(self.engine().plan_page(&self.bulk.plan, page).await?);
        let entries: Vec<_> = entries.filter(|(_, entry)| entry.allowed).collect();
        let keys: Vec<String> =
            entries.iter().map(|(number, _)| target_key(&self.session.head.run.id, *number)).collect();
        let records = self.engine().load_all(&keys).await?;
        Ok(entries
            .into_iter()
            .zip(records)
            .map(|((number, entry), record)| (number, entry, record))
            .collect())
    }

    /// Says whether there is time for more. The cursor moves only when every target has a record.
    pub(super) async fn go_through_page(&mut self) -> Result<bool, Stop> {
        let (page, halted) = (self.bulk.cursor, AtomicBool::new(false));
        let parallel = self.snapshot.project().limits.parallel_targets.max(1);
        let turns: Vec<_> = self
            .load_page(page)
            .await?
            .into_iter()
            .map(|(number, entry, loaded)| self.turn(number, entry, loaded, &halted).boxed())
            .collect();
        let turns: Vec<Result<Option<Status>, Stop>> =
            stream::iter(turns).buffer_unordered(parallel).collect().await;
        let statuses = turns.into_iter().collect::<Result<Option<Vec<Status>>, Stop>>()?;
        match statuses {
            Some(statuses) => self.count(page, statuses.into_iter().collect(), true).await?,
            // A target was lost to another worker, or a signal has come, which the commit brings in.
            None => self.hold().await?,
        }
        Ok(!halted.into_inner() && self.session.has_time_for(std::time::Duration::ZERO))
    }

    /// `None` if the page must be gone through again.
    async fn turn(
        &self,
        number: usize,
        entry: Entry,
        loaded: Loaded<Record>,
        out_of_time: &AtomicBool,
    ) -> Result<Option<Status>, Stop> {
        let (engine, cancel) = (self.engine(), self.bulk.cancel.as_ref().map(|(cancel, _)| cancel));
        if out_of_time.load(Ordering::Relaxed) || (cancel.is_none() && self.session.is_signalled().await?) {
            return Ok(None);
        }
        let Some(mut record) = loaded.record else {
            let mut driver = self.driver(number, entry, cancel);
            let ours = kept(driver.drive().await)?;
            out_of_time.fetch_or(ours && !driver.session.is_stored(), Ordering::Relaxed);
            return Ok((ours && driver.session.is_stored()).then_some(driver.session.head.status));
        };
        let told = cancel.filter(|cancel| record.tell_to_cancel(cancel));
        if engine.is_due(&record.head) || (told.is_some() && record.head.lease.is_none()) {
            if !self.session.has_time_for(self.longest_call()) {
                out_of_time.store(true, Ordering::Relaxed);
                return Ok(None);
            }
            let Record { head, work: Work::Target(target) } = record else {
                return Ok(Some(record.counted_as()));
            };
            let session = Session::new(engine, head, loaded.expect, self.session.deadline);
            let mut driver = Driver::new(session, self.snapshot.clone(), *target, Origin::Coordinator);
            return Ok(kept(driver.resume().await)?.then_some(driver.session.head.status));
        }
        if let Some(cancel) = told {
            engine
                .signal(&record.head.key(), Lane::Compensation, |record| record.tell_to_cancel(cancel))
                .await?;
        }
        Ok(Some(record.counted_as()))
    }

    fn longest_call(&self) -> std::time::Duration {
        let saga = self.snapshot.action(&self.session.head.run.action).and_then(Action::saga);
        let systems = saga
            .into_iter()
            .flat_map(|saga| saga.calls())
            .filter_map(|call| self.snapshot.project().systems.get(&call.system));
        systems.map(|system| system.timeout).max().unwrap_or_default()
    }

    /// A target that a cancel finds unbegun gets a record too, so that no late worker can begin it.
    fn driver(&self, number: usize, entry: Entry, cancel: Option<&Cancel>) -> Driver<'_> {
        let run = self.session.head.run.clone();
        let mut target = Target::new(Invocation::new(run.action.clone(), entry.subject, run.payload.clone()));
        if let Some(frame) = target.stack.first_mut() {
            let given = self.bulk.given.clone();
            frame.permit = Permit {
                shown: (!given.is_empty()).then(|| digest(&entry.calls)),
                needed: Some(given.clone()),
                given,
            };
            frame.handler = entry.handler;
        }
        (target.key, target.approved_by) = (entry.key, self.bulk.approved_by.clone());
        let mut head = Head::new(run, Some(number));
        head.signals.cancel = cancel.map(|cancel| Cancel { consents: Vec::new(), ..cancel.clone() });
        let session = Session::new(self.engine(), head, Expect::Absent, self.session.deadline);
        Driver::new(session, self.snapshot.clone(), target, Origin::Coordinator)
    }

    pub(super) async fn recount(&mut self, page: usize) -> Result<(), Stop> {
        let tally = self
            .load_page(page)
            .await?
            .iter()
            .filter_map(|(.., loaded)| loaded.record.as_ref())
            .map(Record::counted_as)
            .collect();
        self.count(page, tally, false).await
    }

    /// Each page's last count is kept, so that counting it again changes the total only by the difference.
    async fn count(&mut self, page: usize, tally: Tally, gone_through: bool) -> Result<(), Stop> {
        let (engine, key) = (self.engine(), format!("count/{}/{page}", self.session.head.run.id));
        let old = engine.load::<Tally>(&key).await?.record.unwrap_or_default();
        let action = self.snapshot.action(&self.session.head.run.action);
        let plain = |action: &Action| {
            action.overloads.is_empty() && action.parent.is_none() && action.saga().is_some()
        };
        if !action.is_some_and(plain) {
            engine.involve_page(&mut self.bulk.involved, &self.session.head.run.id, page).await?;
        }
        self.bulk.tally.replace(&old, &tally);
        if tally.has(Status::Running) || tally.has(Status::Compensating) {
            self.bulk.unsettled.insert(page);
        } else {
            self.bulk.unsettled.remove(&page);
        }
        if gone_through {
            self.bulk.cursor += 1;
        } else {
            self.session.head.signals.recount.remove(&page);
        }
        self.session.ride(engine.put(key, Expect::Anything, &tally, Some(engine.kept_for_a_run())));
        self.hold().await
    }
}
