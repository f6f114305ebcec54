//! One worker's turn at one record: its lease, its commits, and the ways in which it lets go.

mod tasks;

use std::{mem, sync::atomic::Ordering, time::Duration};

use ontact_ports::{
    Lane, Time, Unavailable,
    graph::Change,
    store::{Expect, Write},
};

pub(crate) use self::tasks::consent_label;
use crate::{
    Engine, Refusal,
    records::{EVENTS_HELD, Event, Happening, Head, Lease, Record, Status, Work, WorkRef, events_key},
};

/// How long a lease lasts when no call is under way.
const LEASE: Duration = Duration::from_secs(30);
/// Left over after a call's timeout, for committing its outcome.
pub(crate) const MARGIN: Duration = Duration::from_secs(2);

/// Why a turn can't go on.
#[derive(Debug)]
pub(crate) enum Stop {
    /// Something couldn't be read. What has been done so far can still be committed.
    Unavailable(Unavailable),
    /// A commit may or may not have landed. The lease runs out, and the next worker starts from the store.
    Uncommitted(Unavailable),
    /// Another worker has the record now, or another request started the same run.
    Superseded,
    /// Another run took the lock between our reading it and our commit.
    Contended,
    /// The run was never stored, and its caller is told why.
    Refused(Refusal),
}

impl From<Unavailable> for Stop {
    fn from(cause: Unavailable) -> Self {
        Self::Unavailable(cause)
    }
}

/// Whether a turn kept its record to the end, rather than losing it to another worker.
pub(crate) fn kept(turn: Result<(), Stop>) -> Result<bool, Unavailable> {
    match turn {
        Ok(()) => Ok(true),
        Err(Stop::Unavailable(cause) | Stop::Uncommitted(cause)) => Err(cause),
        Err(Stop::Superseded | Stop::Contended | Stop::Refused(_)) => Ok(false),
    }
}

pub(crate) struct Session<'e> {
    pub engine: &'e Engine,
    pub head: Head,
    pub key: String,
    expect: Expect,
    lease: Lease,
    /// When the turn must be over.
    pub deadline: Time,
    /// Writes that go with the next commit. They expect nothing, since the record's version guards them.
    pub riders: Vec<Write>,
    /// A change to the graph that goes with the next commit, where the store is joint with it.
    pub change: Option<Box<Change>>,
    /// The write that takes a lock, which goes with the next commit and may lose.
    pub taking: Option<Write>,
    /// The write that makes this the only run for its idempotency key.
    pub claim: Option<Write>,
    /// That of the invocation under way, for the timeline.
    pub depth: usize,
    /// When the newest cancel that we know of was asked for.
    cancel_seen: Option<Time>,
    /// The status in the store.
    stored_status: Status,
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.engine.turns.fetch_sub(1, Ordering::SeqCst);
    }
}

impl<'e> Session<'e> {
    pub fn new(engine: &'e Engine, head: Head, expect: Expect, deadline: Time) -> Self {
        engine.turns.fetch_add(1, Ordering::SeqCst);
        Self {
            key: head.key(),
            lease: Lease { process: engine.process, turn: engine.ports.clock.random() },
            cancel_seen: head.signals.cancel.as_ref().map(|cancel| cancel.at),
            stored_status: head.status,
            engine,
            head,
            expect,
            deadline,
            riders: Vec::new(),
            change: None,
            taking: None,
            claim: None,
            depth: 0,
        }
    }

    pub fn is_stored(&self) -> bool {
        self.expect != Expect::Absent
    }

    /// Whether somebody else has written the record since our last commit.
    pub async fn is_signalled(&self) -> Result<bool, Unavailable> {
        let stored = self.engine.ports.store.get(&[&self.key]).await?.pop().flatten();
        Ok(stored.map_or(Expect::Absent, |item| Expect::Version(item.version)) != self.expect)
    }

    /// Whether there is time to send a call with this timeout and hear back.
    pub fn has_time_for(&self, timeout: Duration) -> bool {
        self.engine.now() + timeout + MARGIN <= self.deadline && !self.engine.draining.load(Ordering::SeqCst)
    }

    /// The time until which nobody else will take the record.
    pub fn safe_until(&self) -> Time {
        self.head
            .due
            .filter(|_| self.head.lease.is_some())
            .map_or(self.deadline, |due| due.min(self.deadline))
    }

    pub fn note(&mut self, kind: Happening, detail: impl Into<String>) {
        self.head.events.push(self.event(kind, detail));
    }

    pub fn event(&self, kind: Happening, detail: impl Into<String>) -> Event {
        Event { depth: self.depth, ..Event::new(self.engine.now(), kind, detail) }
    }

    pub fn ride(&mut self, write: Write) {
        self.riders.retain(|other| other.key != write.key);
        self.riders.push(write);
    }

    /// Commits, and keeps the lease for at least `busy` more.
    pub async fn hold(&mut self, work: WorkRef<'_>, busy: Duration) -> Result<(), Stop> {
        self.head.lease = Some(self.lease);
        // In whole seconds, so that commits in quick succession leave its place in the index alone.
        let until = self.engine.now() + LEASE.max(busy + MARGIN * 5);
        self.head.due = Some(Time(0) + Duration::from_secs(until.seconds().unsigned_abs() + 1));
        self.commit(work).await
    }

    /// Commits, and lets go until `due`.
    pub async fn hand_over(&mut self, work: WorkRef<'_>, due: Time, lane: Lane) -> Result<(), Stop> {
        (self.head.lease, self.head.due) = (None, Some(due));
        self.commit(work).await?;
        self.engine.nudge(lane, &self.key, due).await;
        Ok(())
    }

    /// Commits, and lets go until a person answers, if there is a task, or for good. A signal that arrives
    /// meanwhile makes the record due instead.
    pub async fn rest(&mut self, work: WorkRef<'_>) -> Result<(), Stop> {
        self.head.lease = None;
        self.head.due = self.head.task.as_ref().and_then(|task| task.expires);
        self.commit(work).await?;
        if self.head.due.is_some() || self.head.task.is_some() {
            self.engine.nudge(self.head.lane(), &self.key, Time::default()).await;
        }
        Ok(())
    }

    /// Commits, and lets go until a signal comes, or the first sweep after `until`.
    pub async fn doze(&mut self, work: WorkRef<'_>, until: Time) -> Result<(), Stop> {
        (self.head.lease, self.head.due) = (None, Some(until));
        self.commit(work).await?;
        if self.head.due != Some(until) {
            self.engine.nudge(self.head.lane(), &self.key, Time::default()).await;
        }
        Ok(())
    }

    async fn commit(&mut self, work: WorkRef<'_>) -> Result<(), Stop> {
        if self.head.events.len() > EVENTS_HELD {
            let expires = Some(self.engine.kept_for_a_run());
            let events = mem::take(&mut self.head.events);
            self.ride(self.engine.put(
                events_key(&self.key, self.head.spilled),
                Expect::Anything,
                &events,
                expires,
            ));
            self.head.spilled += 1;
        }
        loop {
            let record = self.engine.put_record(&self.head, work, self.expect);
            let written = record.item.as_ref().map_or(Expect::Absent, |item| Expect::Version(item.version));
            let others = self.riders.iter().chain(&self.taking).chain(&self.claim).cloned();
            let writes: Vec<Write> = std::iter::once(record).chain(others).collect();
            // A stored run may hold an outcome that exists nowhere else, so it is worth waiting for.
            let until =
                if self.is_stored() { self.deadline.min(self.engine.now() + LEASE) } else { Time::default() };
            if self
                .engine
                .commit_until(&writes, self.change.as_deref(), until)
                .await
                .map_err(Stop::Uncommitted)?
            {
                self.riders.clear();
                (self.expect, self.change, self.taking, self.claim) = (written, None, None, None);
                self.report();
                return Ok(());
            }
            Box::pin(self.reconcile()).await.map_err(|stop| {
                if let Stop::Unavailable(cause) = stop { Stop::Uncommitted(cause) } else { stop }
            })?;
        }
    }

    /// Logs and counts a run that a commit has just ended, or left in need of attention.
    fn report(&mut self) {
        let Head { run, status, number, trace, error, .. } = &self.head;
        let changed = mem::replace(&mut self.stored_status, *status) != *status;
        if changed && number.is_none() && (status.is_final() || *status == Status::NeedsAttention) {
            let (status, took) = (status.of_run().name(), self.engine.now().since(run.started));
            self.engine.metrics.runs.observe(&run.name, status, took);
            tracing::info!(
                run = run.id,
                action = run.name,
                status,
                error = error.as_ref().map(|failure| failure.code.as_str()),
                seconds = took.as_secs_f64(),
                trace_id = trace.as_ref().map(|trace| trace.id()),
                "a run came to rest"
            );
        }
    }

    /// Finds out who came first. `Ok` means that it was only a signal, and the commit can be tried again.
    async fn reconcile(&mut self) -> Result<(), Stop> {
        let stored = self.engine.load::<Record>(&self.key).await?;
        if stored.expect == self.expect {
            let claimed = match &self.claim {
                Some(claim) => {
                    self.engine.load::<serde::de::IgnoredAny>(&claim.key).await?.expect != claim.expect
                }
                None => false,
            };
            return Err(if self.taking.is_some() && !claimed { Stop::Contended } else { Stop::Superseded });
        }
        let Record { head, work } =
            stored.record.filter(|record| record.head.lease == Some(self.lease)).ok_or(Stop::Superseded)?;
        // Our own commit may have landed unseen, just before the signal.
        self.claim = None;
        self.taking.take_if(|_| matches!(&work, Work::Target(target) if target.lock.is_some()));
        let signals = head.signals;
        let mut news = !signals.recount.is_empty() || signals.mail;
        self.head.signals.mail |= signals.mail;
        self.head.signals.recount.extend(signals.recount);
        if let Some(cancel) = signals.cancel.filter(|cancel| Some(cancel.at) != self.cancel_seen) {
            self.cancel_seen = Some(cancel.at);
            self.head.signals.cancel = Some(cancel);
            news = true;
        }
        if news && self.head.lease.is_none() {
            self.head.due = Some(self.engine.now());
        }
        self.expect = stored.expect;
        Ok(())
    }
}
