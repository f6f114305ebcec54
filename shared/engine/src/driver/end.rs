//! A target fails or is cancelled, and then it ends.

use std::time::Duration;

use ontact_ports::graph::Change;

use super::{Driver, Flow, Step, conclude::say};
use crate::{
    known::Known,
    provenance::describe_run,
    records::{Failure, Frame, Happening, Phase, State, Status, Target, Undo},
};

impl Driver<'_> {
    /// Whatever the handler, a failure undoes its effects, latest first, unless one of them is a pivot.
    pub(super) fn fail(&mut self, mut failure: Failure, of_step: bool) -> Flow {
        if self.target.undo.is_some() {
            return self.stuck(&failure.message, None);
        }
        if self.contain(&failure) {
            return Flow::Go;
        }
        if self.abandon_refresh(&mut failure) {
            return if self.target.stack.len() == 1 { self.skip(failure) } else { self.fail(failure, false) };
        }
        if let Some(why) = self.target.irreversible() {
            return self.halt(failure, of_step, &why);
        }
        let (reason, by) = (failure.message.clone(), self.session.head.run.actor.sub.clone());
        self.record_failure(failure);
        self.begin_undo(Status::Failed, reason, by, Vec::new())
    }

    /// A failure that leaves no effect of its own stops at the agent whose tool call it was, and its model is
    /// told. So does that of a completion at the healing that asked for it.
    fn contain(&mut self, failure: &Failure) -> bool {
        let Target { stack, effects, .. } = &mut self.target;
        let Some((failed, below)) = stack.split_last_mut() else { return false };
        let (internal, left_effect) = (
            failed.invocation.internal,
            matches!(&failed.state, State::Calling { effect, .. } if !effect.standing.is_empty()),
        );
        let catcher = below
            .iter_mut()
            .enumerate()
            .rev()
            .find(|(_, frame)| !matches!(frame.state, State::Scripting { .. }));
        let (at, heard) = match catcher.map(|(at, frame)| (at, &mut frame.state)) {
            Some((at, State::Reasoning(mind)))
                if internal || (!left_effect && mind.effects_before == effects.len()) =>
            {
                (at, &mut mind.heard)
            }
            Some((at, State::Calling { healing: Some(healing), .. })) => (at, &mut healing.heard),
            _ => return false,
        };
        *heard = Some(Err(if internal {
            failure.message.clone()
        } else {
            format!("{}: {}", failure.code, failure.message)
        }));
        stack.truncate(at + 1);
        if !internal {
            self.session.note(Happening::Tool, failure.message.clone());
            self.release_lock();
        }
        (self.target.attempts, self.known, self.provisional) = (Default::default(), Known::default(), false);
        true
    }

    pub(super) fn record_failure(&mut self, failure: Failure) {
        self.session.note(Happening::Error, failure.message.clone());
        self.target.reason = Some(failure.message.clone());
        self.session.head.error = Some(failure);
    }

    /// Acts on a pending cancel, if there is one and the target is at a point where it can stop.
    pub(super) fn cancel(&mut self) -> Option<Flow> {
        self.session.head.signals.cancel.as_ref()?;
        if self.session.head.status.is_final() && self.session.head.status != Status::Succeeded {
            self.session.head.signals.cancel = None;
            return None;
        }
        if let Some(why) = self.target.irreversible() {
            self.session.head.signals.cancel = None;
            self.decline_cancel(&why);
            return None;
        }
        let task = self.session.cancel_task(self.target.has_effects());
        match self.target.stack.last().map(|frame| &frame.state) {
            Some(State::Writing(_)) => return None,
            // A completion that heals a saga ends first, so that the saga is the frame that is undone.
            _ if self
                .target
                .stack
                .iter()
                .rev()
                .skip(1)
                .any(|frame| matches!(frame.state, State::Calling { .. })) =>
            {
                return None;
            }
            // A call in doubt is settled first. And nobody is asked while a subject is locked.
            Some(State::Calling { .. }) if self.target.attempts.doubt || task.is_some() => return None,
            _ => {}
        }
        if let Some(mut task) = task {
            if self.target.stack.iter().any(|frame| frame.invocation.refreshes) {
                return None;
            }
            // All that can still hold a lock here is a refresh that is over.
            self.target.stack.iter_mut().for_each(|frame| frame.refreshed = None);
            self.release_lock();
            task.subject.clone_from(&self.target.subject);
            self.session.ask(task);
            return Some(Flow::Go);
        }
        let cancel = self.session.take_cancel()?;
        Some(self.begin_undo(Status::Cancelled, cancel.reason, cancel.by, cancel.approved_by))
    }

    pub(super) fn decline_cancel(&mut self, why: &str) {
        let reason = format!("not cancelled: {why}");
        self.session.note(Happening::Cancel, reason.clone());
        self.target.reason = Some(reason);
    }

    fn begin_undo(&mut self, ending: Status, reason: String, by: String, approved_by: Vec<String>) -> Flow {
        // A compensation may send it in a header.
        let reason = reason.replace(char::is_control, " ");
        let untouched = self.target.stack.is_empty();
        let mut phase = Phase::Locking;
        match self.target.stack.pop() {
            // The saga under way keeps its lock until it has been undone.
            Some(Frame { state: State::Calling { effect, .. }, .. }) if !effect.standing.is_empty() => {
                self.target.effects.push(*effect);
                phase = Phase::Compensating;
            }
            _ => self.release_lock(),
        }
        self.target.stack.clear();
        (self.target.attempts, self.known, self.provisional) = (Default::default(), Known::default(), false);
        let began = self.engine().now();
        self.target.undo = Some(Undo {
            ending,
            reason,
            by,
            began,
            phase,
            untouched,
            approved_by,
            written: Default::default(),
            amended: None,
            accepted: Vec::new(),
            remains: Vec::new(),
        });
        Flow::Go
    }

    /// The graph must have the run's provenance before the run is seen to have ended.
    pub(super) fn end(&mut self, status: Status) -> Flow {
        if self.session.head.ended.is_none() && self.session.head.number.is_none() {
            self.target.ending = Some(status);
            return Flow::Go;
        }
        self.session.head.ended.get_or_insert(self.engine().now());
        self.session.head.status = status;
        self.session.note(Happening::Ended, status.name());
        Flow::Go
    }

    pub(super) async fn close(&mut self) -> Step {
        if self.session.head.ended.is_none() {
            self.session.head.ended = Some(self.engine().now());
            self.hold(Duration::ZERO).await?;
        }
        let (head, mut change) = (&self.session.head, Change::default());
        describe_run(
            &mut change.provenance,
            &head.run,
            self.target.subject.as_ref(),
            say(&self.target),
            self.target.ending.zip(head.ended),
        );
        self.engine().ports.graph.apply(&change).await?;
        Ok(self.target.ending.take().map_or(Flow::Go, |status| self.end(status)))
    }
}
