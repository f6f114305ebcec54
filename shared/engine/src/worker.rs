//! What queues and sweepers ask of the engine, and how others leave word for a worker.

use std::{sync::atomic::Ordering, time::Duration};

use futures_util::future::join_all;
use ontact_ports::{
    Lane, Time, Unavailable,
    store::{Expect, Index, Range},
};
use tracing::Instrument;

use crate::{
    Engine, Trace,
    bulk::Coordinator,
    driver::{Driver, Origin},
    records::{DUE, Head, Record, Work},
    requests::NOTICES,
    session::{Session, kept},
};

const SWEEP_PAGE: usize = 500;
/// Work that has been due for this long has had no worker from the queue.
const STRANDED: Duration = Duration::from_secs(30);
const RESCUED: usize = 32;

fn due_by(until: Time, limit: usize) -> Range {
    let below = Some(format!("{}~", until.sortable()));
    Range { index: Index::Due, group: DUE.into(), above: None, below, descending: false, limit }
}

impl Engine {
    /// Does whatever is due for the item `key`, until `deadline` at the latest. It is safe to call at any
    /// time, any number of times.
    pub async fn advance(&self, key: &str, deadline: Time) -> Result<(), Unavailable> {
        if self.draining.load(Ordering::SeqCst) {
            return Ok(());
        }
        if key.starts_with("plan/") {
            return self.advance_plan(key, deadline).await;
        }
        if let Some(task) = key.strip_prefix(NOTICES) {
            return self.announce(task, deadline).await;
        }
        let loaded = self.load::<Record>(key).await?;
        let Some(record) = loaded.record else { return Ok(()) };
        if self.is_due(&record.head) {
            return self.resume(record, loaded.expect, deadline).await;
        }
        if let Some(task) = record.head.open_task() {
            tracing::info!(run = record.head.run.id, task = task.id, kind = task.kind(), "a task is waiting");
            if self.snapshot().project().notify.is_some() {
                self.announce(&task.id, deadline).await?;
            }
        }
        // The nudge came early: it announced a task, or our clock is behind the sender's.
        if let Some(due) = record.head.due.filter(|_| record.head.lease.is_none()) {
            self.nudge(record.head.lane(), key, due).await;
        }
        Ok(())
    }

    /// How many runs and targets this process is working on.
    pub fn turns(&self) -> usize {
        self.turns.load(Ordering::SeqCst)
    }

    /// Begins no more calls, and returns once the outcome of each one under way is on record.
    pub async fn drain(&self) {
        self.draining.store(true, Ordering::SeqCst);
        while self.turns() > 0 {
            self.ports.clock.sleep(Duration::from_millis(10)).await;
        }
    }

    pub(crate) fn is_due(&self, head: &Head) -> bool {
        let orphaned =
            self.settings.sole_worker && head.lease.is_some_and(|lease| lease.process != self.process);
        orphaned || head.due.is_some_and(|due| due <= self.now())
    }

    async fn resume(
        &self,
        Record { head, work }: Record,
        expect: Expect,
        deadline: Time,
    ) -> Result<(), Unavailable> {
        let snapshot = self.snapshot_by_id(&head.run.snapshot).await?;
        let (trace, span) =
            (head.trace.clone(), tracing::info_span!("turn", run = head.run.id, target = head.number));
        let session = Session::new(self, head, expect, deadline);
        let turn = async {
            match work {
                Work::Target(target) => Driver::new(session, snapshot, *target, Origin::Queue).resume().await,
                Work::Bulk(bulk) => Coordinator::new(session, snapshot, *bulk).coordinate().await,
            }
        };
        kept(Trace::within(trace, Box::pin(turn)).instrument(span).await).map(drop)
    }

    /// A nudge that can't be sent is only late, since the sweeper finds whatever is due.
    pub(crate) async fn nudge(&self, lane: Lane, key: &str, due: Time) {
        if let Err(cause) = self.ports.queue.nudge(lane, key, due.since(self.now())).await {
            tracing::warn!(%cause, key, "the queue is unavailable");
        }
    }

    /// Changes a record's signals, and makes it due unless a worker has it. `change` says whether to write.
    pub(crate) async fn signal(
        &self,
        key: &str,
        lane: Lane,
        change: impl Fn(&mut Record) -> bool,
    ) -> Result<bool, Unavailable> {
        let mut attempt = 0;
        loop {
            let loaded = self.load::<Record>(key).await?;
            let Some(mut record) = loaded.record else { return Ok(false) };
            if !change(&mut record) {
                return Ok(false);
            }
            let idle = record.head.lease.is_none();
            if idle {
                record.head.due = Some(self.now());
            }
            if self.commit(&[self.put_record(&record.head, record.work.borrow(), loaded.expect)]).await? {
                if idle {
                    self.nudge(lane, key, Time::default()).await;
                }
                return Ok(true);
            }
            self.give_way(key, &mut attempt).await?;
        }
    }

    /// Takes the turns of the work that has been due the longest, so that runs end even if the queue delivers
    /// nothing at all.
    pub async fn rescue(&self, deadline: Time) -> Result<(), Unavailable> {
        let until = Time(self.now().0.saturating_sub(STRANDED.as_micros() as i64));
        let stranded = self.ports.store.list(&due_by(until, RESCUED)).await?;
        let turns: Vec<_> = stranded.iter().map(|listed| self.advance(&listed.key, deadline)).collect();
        join_all(turns).await.into_iter().collect()
    }

    /// Nudges the work that is due by `until`, and returns how long the oldest has been due. A sole worker
    /// starts with `Time::NEVER`, to take over at once what its predecessor held.
    pub async fn sweep(&self, until: Time, deadline: Time) -> Result<Duration, Unavailable> {
        let mut range = due_by(until, SWEEP_PAGE);
        let mut overdue = Duration::ZERO;
        while self.now() < deadline {
            let page = self.ports.store.list(&range).await?;
            for listed in &page {
                let mut parts = listed.order.split(' ');
                let due =
                    parts.next().and_then(|due| i64::from_str_radix(due, 16).ok()).map_or(Time::NEVER, Time);
                let name = parts.next();
                overdue = overdue.max(self.now().since(due));
                let lane = Lane::ALL.into_iter().find(|lane| Some(lane.name()) == name).unwrap_or(Lane::Work);
                self.ports.queue.nudge(lane, &listed.key, Duration::ZERO).await?;
            }
            if page.len() < SWEEP_PAGE {
                break;
            }
            range.above = page.last().map(|listed| listed.order.clone());
        }
        Ok(overdue)
    }
}
