//! The one driver. It takes a target from wherever its record stands to its end, or to the next thing that
//! it must wait for. Each file holds one thing that can happen to a target.
//!
//! A transition changes the state only after its last fallible read. So when a service is down, what is in
//! memory is still true, and can be committed for a later worker to go on from.

mod admit;
mod answered;
mod call;
mod conclude;
mod end;
mod forward;
mod handlers;
mod heal;
mod human;
mod later_work;
mod lock;
mod mirror;
mod mirrored;
mod overtaken;
mod pages;
mod queries;
mod reason;
mod refresh;
mod saga;
mod script;
mod undo;
mod wait;

use std::{sync::Arc, time::Duration};

pub(crate) use human::answer_facts;
use ontact_model::{Action, Handler, Snapshot};
use ontact_ports::{Lane, Time};

use crate::{
    Engine,
    known::Known,
    records::{Failure, Frame, Happening, Output, State, Status, Target, WorkRef, run_key},
    road::Fault,
    session::{MARGIN, Session, Stop},
};

/// A longer pause goes through the queue, so that it doesn't hold a worker.
const LONGEST_INLINE_PAUSE: Duration = Duration::from_secs(1);

/// Who started this turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// A caller, who is still waiting and can be refused.
    Request,
    /// The coordinator of a run over many, which counts the target itself.
    Coordinator,
    Queue,
}

/// What follows a transition.
enum Flow {
    Go,
    /// Go on at that time, in this turn if it is soon.
    Pause(Time, Lane),
    /// There isn't time for the next thing in this turn.
    HandOver,
    /// It has ended, or waits for a person.
    Rest,
    /// Go on when an event comes, or else at that time.
    Await(Time),
    /// The cache had the answer, so there is no run.
    Cached(Output),
}

/// Why a transition didn't happen.
enum Halt {
    Stop(Stop),
    Failed(Failure),
    /// The step under way has failed, and could be tried again or left out.
    StepFailed(Failure),
}

impl<T: Into<Fault>> From<T> for Halt {
    fn from(fault: T) -> Self {
        match fault.into() {
            Fault::Unavailable(cause) => Self::Stop(Stop::Unavailable(cause)),
            Fault::Failed(failure) => Self::Failed(failure),
        }
    }
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

type Step = Result<Flow, Halt>;

pub(crate) struct Driver<'e> {
    pub session: Session<'e>,
    /// The definitions that the run started with.
    snapshot: Arc<Snapshot>,
    pub target: Target,
    origin: Origin,
    /// Emptied whenever it may have gone stale.
    pub known: Known,
    /// The top frame has been admitted, and nothing of that is committed. If the turn ends now, it must be
    /// admitted again: policy is checked just before the first effect, not before a wait.
    provisional: bool,
    /// Set instead of storing a run, when the cache had the answer.
    pub cached: Option<Output>,
}

impl<'e> Driver<'e> {
    pub fn new(session: Session<'e>, snapshot: Arc<Snapshot>, target: Target, origin: Origin) -> Self {
        Self { session, snapshot, target, origin, known: Known::default(), provisional: false, cached: None }
    }

    fn engine(&self) -> &'e Engine {
        self.session.engine
    }

    /// Takes the lease of a stored target, and drives it.
    pub async fn resume(&mut self) -> Result<(), Stop> {
        self.hold(Duration::ZERO).await?;
        self.drive().await
    }

    /// A coordinator's target that isn't stored when this returns was not started, for want of time.
    pub async fn drive(&mut self) -> Result<(), Stop> {
        if self.target.attempts.in_flight {
            self.target.attempts.recover();
            self.session.note(Happening::Error, self.target.attempts.error.clone());
        }
        loop {
            self.session.depth = self.target.stack.len().saturating_sub(1);
            let flow = match self.step().await {
                Ok(flow) => flow,
                Err(Halt::Failed(failure)) => self.fail(failure, false),
                Err(Halt::StepFailed(failure)) => self.fail(failure, true),
                Err(Halt::Stop(Stop::Contended)) => self.wait_a_turn(),
                Err(Halt::Stop(Stop::Unavailable(cause))) if self.session.is_stored() => {
                    tracing::warn!(run = self.session.head.run.id, %cause, "waiting for a service");
                    self.wait(Duration::from_millis(250), Duration::from_secs(20))
                }
                Err(Halt::Stop(stop)) => return Err(stop),
            };
            let (due, lane) = match flow {
                Flow::Go => continue,
                Flow::Rest => return self.rest().await,
                Flow::Await(until) => {
                    self.engine().keep(&self.snapshot).await?;
                    self.session.doze(WorkRef::Target(&self.target), until).await?;
                    self.engine().nudge(Lane::Work, &self.session.key, until).await;
                    return Ok(());
                }
                Flow::Cached(output) => {
                    self.cached = Some(output);
                    return Ok(());
                }
                Flow::HandOver => (self.engine().now(), self.session.head.lane()),
                Flow::Pause(until, lane) => (until, lane),
            };
            self.withdraw();
            let pause = due.since(self.engine().now());
            if !pause.is_zero()
                && pause <= LONGEST_INLINE_PAUSE
                && self.session.has_time_for(pause)
                && due < self.session.safe_until()
            {
                self.known = Known::default();
                self.engine().ports.clock.sleep(pause).await;
            } else if self.origin == Origin::Coordinator && !self.session.is_stored() && pause.is_zero() {
                return Ok(());
            } else {
                self.engine().keep(&self.snapshot).await?;
                return self.session.hand_over(WorkRef::Target(&self.target), due, lane).await;
            }
        }
    }

    /// What a plain saga doesn't do is boxed, here and below, to keep the future of every run small.
    async fn step(&mut self) -> Step {
        if let Some((task, answer)) = self.session.take_answer() {
            return self.answered(&task, answer);
        }
        if self.session.head.task.is_some() {
            return Ok(Flow::Rest);
        }
        if self.target.ending.is_some() {
            return Box::pin(self.close()).await;
        }
        if self.target.undo.is_some() {
            self.session.head.status = Status::Compensating;
            return Box::pin(self.undo()).await;
        }
        if let Some(flow) = self.cancel() {
            return Ok(flow);
        }
        if self.target.stack.is_empty() {
            // Only a target that had succeeded can have a cancel that came to nothing.
            if !self.session.head.status.is_final() {
                self.session.head.status = Status::Succeeded;
            }
            return Ok(Flow::Rest);
        }
        self.session.head.status = Status::Running;
        self.step_handler().await
    }

    async fn hold(&mut self, busy: Duration) -> Result<(), Stop> {
        self.engine().keep(&self.snapshot).await?;
        self.session.hold(WorkRef::Target(&self.target), busy).await?;
        self.provisional = false;
        Ok(())
    }

    /// Makes sure that a read of the graph fits in the lease. `Some` if something else must come first.
    async fn make_time(&mut self) -> Result<Option<Flow>, Halt> {
        if !self.session.has_time_for(Duration::ZERO) {
            return Ok(Some(Flow::HandOver));
        }
        let reading = self.snapshot.project().limits.query_time;
        if self.session.is_stored()
            && self.engine().now() + reading + MARGIN > self.session.head.due.unwrap_or_default()
        {
            self.hold(reading).await?;
            return Ok(self.cancel());
        }
        Ok(None)
    }

    async fn rest(&mut self) -> Result<(), Stop> {
        if let Some(number) = self.session.head.number.filter(|_| self.origin == Origin::Queue) {
            // The lease is kept until the run has been told, so that a crash here is made good.
            let signals = self.session.head.signals.clone();
            self.hold(Duration::ZERO).await?;
            if self.session.head.signals != signals {
                // That commit brought in a cancel, which resting would leave unread.
                let now = self.engine().now();
                return self.session.hand_over(WorkRef::Target(&self.target), now, Lane::Compensation).await;
            }
            let page = number / crate::plans::PAGE;
            let recount = |run: &mut crate::records::Record| {
                run.head.signals.recount.insert(page);
                true
            };
            Box::pin(self.engine().signal(&run_key(&self.session.head.run.id), Lane::Work, recount)).await?;
        }
        self.engine().keep(&self.snapshot).await?;
        self.session.rest(WorkRef::Target(&self.target)).await
    }

    /// Takes back an admission that wasn't committed.
    fn withdraw(&mut self) {
        if let Some(frame) = self.target.stack.last_mut().filter(|_| self.provisional) {
            frame.state = State::Admitting;
            self.target.attempts = Default::default();
            self.session.head.events.pop_if(|event| event.kind == Happening::Allowed);
        }
        if self.session.taking.take().is_some() {
            self.target.lock = None;
        }
        self.provisional = false;
    }

    fn wait(&mut self, first: Duration, longest: Duration) -> Flow {
        let pause = self.engine().backoff(first, self.target.waits, longest);
        self.target.waits += 1;
        Flow::Pause(self.engine().now() + pause, self.session.head.lane())
    }

    /// Another run has the subject.
    fn wait_a_turn(&mut self) -> Flow {
        // A holder that waits for an event may take hours.
        let longest = match self.target.waits {
            0..100 => 250,
            100..200 => 5000,
            _ => 60_000,
        };
        self.wait(Duration::from_millis(2), Duration::from_millis(longest))
    }
}

/// The state is not one that this transition is for, which only a damaged record could cause.
fn astray() -> Halt {
    Halt::Failed(Failure::new("internal", "the run's record doesn't match its definitions"))
}

fn top(target: &mut Target) -> Result<&mut Frame, Halt> {
    target.stack.last_mut().ok_or_else(astray)
}

/// The overload that a frame dispatched to, and its handler.
fn handler_of<'s>(snapshot: &'s Snapshot, frame: &Frame) -> Result<(&'s Action, &'s Handler), Halt> {
    let action = frame.handler.as_ref().and_then(|iri| snapshot.action(iri)).ok_or_else(astray)?;
    Ok((action, action.handler.as_ref().ok_or_else(astray)?))
}

/// Names one invocation among all that there will ever be.
fn unique(session: &Session<'_>, serial: usize) -> String {
    format!("{}-{}-{serial}", session.head.run.id, session.head.number.unwrap_or(0))
}
