//! An invocation's result passes its contract, is written to the graph, and goes back to whoever called.

use std::{sync::Arc, time::Duration};

use ontact_model::{Action, Kind, Saga, Snapshot};
use ontact_ports::{Time, graph::Change};
use ontact_rdf::{Iri, View};

use super::{Driver, Flow, Halt, Step, astray, handler_of, refresh::check_refreshed, saga, top, unique};
use crate::{
    known::Known,
    provenance::{Authorship, Say, describe_run},
    records::{Conclusion, Edit, Effect, Output, State, Status, Target, same_values},
    results::{Draft, Producer},
};

impl Driver<'_> {
    pub(super) async fn conclude_saga(
        &mut self,
        snapshot: &Arc<Snapshot>,
        action: &Action,
        saga: &Saga,
    ) -> Step {
        if self.provisional {
            // Every step was left out, so no commit has taken the lock yet. It may still be lost.
            self.hold(Duration::ZERO).await?;
        }
        let frame = top(&mut self.target)?;
        if frame.listing().is_ok_and(|listing| listing.complete) {
            return Box::pin(self.end_listing(action, saga)).await;
        }
        let (subject, serial) = (frame.invocation.subject.clone(), frame.serial);
        let producer = Producer { snapshot, action, subject: subject.as_ref() };
        let saga = &*self.spare_newer_values(snapshot, action, saga).await?;
        let patch = self.patch(snapshot, (action, saga))?;
        let scope = saga::sources(self).ok_or_else(astray)?;
        let judged = match producer.of_saga(saga, scope, &unique(&self.session, serial), patch.as_ref()) {
            Ok(draft) => self.judge_result(producer, &draft).await,
            Err(failure) => Err(Halt::Failed(failure)),
        };
        let mut conclusion = match judged {
            Err(Halt::Failed(failure)) => {
                return Box::pin(self.heal(snapshot, (action, saga), failure)).await;
            }
            other => other?,
        };
        if let Some(patch) = patch {
            self.healed(snapshot, (action, saga), patch, &conclusion.edits)?;
        }

        if saga.is_listing() {
            return Box::pin(self.take_page(action, saga, conclusion)).await;
        }

        let frame = top(&mut self.target)?;
        if frame.invocation.refreshes {
            check_refreshed(snapshot, action, subject.as_ref(), &conclusion.edits)?;
        }
        let State::Calling { mut effect, began, before, .. } =
            std::mem::replace(&mut frame.state, State::Admitting)
        else {
            return Err(astray());
        };
        if action.kind == Kind::Query {
            // The answer is only as new as the question, so a write that came in between stands. Under a
            // refresh's lock none can have, and the answer must not lose to a clock that was ahead.
            let stamp = if frame.invocation.refreshes { conclusion.stamp } else { began };
            return self.conclude(Conclusion { stamp, ..conclusion }, None).await;
        }
        for edit in conclusion.edits.iter_mut().filter(|edit| Some(&edit.subject) == subject.as_ref()) {
            let reset = effect.resets.iter().position(|(property, _)| *property == edit.property);
            edit.before =
                reset.map_or_else(|| before.values(&edit.property).to_vec(), |at| effect.resets.remove(at).1);
        }
        let id = effect.id(&self.session.key);
        if let Some((subject, lock)) = &mut self.target.lock {
            let written =
                conclusion.edits.iter().filter(|edit| edit.subject == *subject).map(|edit| &edit.property);
            for property in written.chain(effect.resets.iter().map(|(property, _)| property)) {
                if !effect.claims.iter().any(|(claimed, _)| claimed == property) {
                    effect.claims.push((property.clone(), lock.writers.insert(property.clone(), id.clone())));
                }
            }
        }
        self.conclude(conclusion, Some(*effect)).await
    }

    pub(super) async fn judge_result(
        &mut self,
        producer: Producer<'_>,
        draft: &Draft<'_>,
    ) -> Result<Conclusion, Halt> {
        let conclude = |view: &dyn View| producer.conclude(view, draft);
        let mut conclusion = self
            .known
            .read(&*self.engine().ports.graph, producer.snapshot, conclude)
            .await?
            .map_err(Halt::Failed)?;
        conclusion.stamp = self.stamp(conclusion.edits.iter().map(|edit| &edit.subject));
        Ok(conclusion)
    }

    /// Newer than anything that has been read of these subjects, whatever other workers' clocks say.
    pub(super) fn stamp<'i>(&self, subjects: impl Iterator<Item = &'i Iri>) -> Time {
        let read = subjects.filter_map(|subject| self.known.stored(subject)).map(|stored| stored.newest);
        let newest =
            read.chain(self.target.lock.as_ref().map(|(_, lock)| lock.stamp)).max().unwrap_or_default();
        self.engine().now().max(newest + Duration::from_micros(1))
    }

    /// With an effect, what undoing it takes is committed before the graph is touched, or in the same commit.
    pub(super) async fn conclude(&mut self, conclusion: Conclusion, effect: Option<Effect>) -> Step {
        if top(&mut self.target)?.invocation.internal {
            // A completion is paid for, so it is on record before anything is done with it.
            let flow = self.returned(conclusion.output);
            return Ok(self.hold(Duration::ZERO).await.map(|()| flow)?);
        }
        // How a stored run ended is committed first too, or a crash and a cancel could give it a second ending.
        let durable = effect.is_some() || self.target.stack.len() == 1 && self.session.is_stored();
        let joined = self.can_join().await;
        if let Some(mut effect) = effect {
            let matters = |edit: &&Edit| {
                Some(&edit.subject) == effect.subject.as_ref() || !same_values(&edit.before, &edit.after)
            };
            (effect.edits, effect.typed) =
                (conclusion.edits.iter().filter(matters).cloned().collect(), conclusion.typed.clone());
            if !(effect.standing.is_empty() && effect.edits.is_empty() && effect.typed.is_empty()) {
                self.target.effects.push(effect);
            }
        }
        if self.target.stack.len() == 1 {
            self.session.head.ended = Some(self.engine().now());
        }
        top(&mut self.target)?.state = State::Writing(conclusion);
        if joined {
            return self.write(true).await;
        }
        if durable {
            self.hold(Duration::ZERO).await?;
        }
        Ok(Flow::Go)
    }

    /// Whether the write to the graph can be part of the target's last commit. A cancel goes on to read the
    /// graph before there is such a commit, and so does whatever called a nested invocation.
    async fn can_join(&self) -> bool {
        self.engine().ports.store.joint().is_some()
            && self.target.stack.len() == 1
            && self.session.head.signals.cancel.is_none()
            && (!self.session.is_stored() || self.session.is_signalled().await == Ok(false))
    }

    pub(super) async fn write(&mut self, joined: bool) -> Step {
        let (engine, head, target) = (self.engine(), &self.session.head, &self.target);
        let frame = target.stack.last().ok_or_else(astray)?;
        let (State::Writing(conclusion), (action, _)) = (&frame.state, handler_of(&self.snapshot, frame)?)
        else {
            return Err(astray());
        };
        let (stamp, mutated) = (conclusion.stamp, action.kind == Kind::Mutation);
        let mut change = Change { add: conclusion.typed.clone(), ..Change::default() };
        let authorship = Authorship {
            run: &head.run,
            place: (head.number.unwrap_or(0), frame.serial),
            action: &action.iri,
            say: say(target),
            undo: None,
            locked: target.lock.as_ref().filter(|_| mutated).map(|(subject, _)| subject),
        };
        authorship.write(&mut change, &conclusion.edits, stamp);
        if let Some(ended) = head.ended.filter(|_| head.number.is_none()) {
            describe_run(
                &mut change.provenance,
                &head.run,
                target.subject.as_ref(),
                say(target),
                Some((Status::Succeeded, ended)),
            );
        }
        if joined {
            self.session.change = Some(Box::new(change));
        } else {
            engine.ports.graph.apply(&change).await?;
        }

        // A lock that is held during a Query is that of the Mutation which it refreshes.
        if mutated {
            if let Some((_, lock)) = &mut self.target.lock {
                lock.stamp = stamp;
            }
            self.release_lock();
            self.outdate_cache();
        }
        let frame = top(&mut self.target)?;
        let State::Writing(Conclusion { output, .. }) = std::mem::replace(&mut frame.state, State::Admitting)
        else {
            return Err(astray());
        };
        if let Some(ticket) = &frame.ticket {
            self.session.ride(engine.put_cached(ticket, &output));
        }
        let flow = self.returned(output);
        if !self.target.stack.is_empty() {
            // The lock must be free and the cache outdated before the script reads again.
            self.hold(Duration::ZERO).await?;
        }
        Ok(flow)
    }

    /// Pops the top frame, and gives its output to the frame below or to the caller.
    pub(super) fn returned(&mut self, output: Output) -> Flow {
        self.target.stack.pop();
        self.known = Known::default();
        self.target.waits = 0;
        let now = self.engine().now();
        if let Some(frame) =
            self.target.stack.last_mut().filter(|frame| matches!(frame.state, State::Admitting))
        {
            frame.refreshed = Some(now);
            return Flow::Go;
        }
        match self.target.stack.last_mut().map(|frame| &mut frame.state) {
            Some(State::Scripting { machine, .. }) => machine.returned(output.nodes),
            Some(State::Reasoning(mind)) => mind.heard = Some(Ok(output.results)),
            Some(State::Calling { healing: Some(healing), .. }) => healing.heard = Some(Ok(output.results)),
            _ => {
                self.target.results = output.results;
                return self.end(Status::Succeeded);
            }
        }
        Flow::Go
    }

    /// No Query of a system that the current Mutation calls is answered from before the next commit.
    pub(super) fn outdate_cache(&mut self) {
        let undone = self.target.undo.as_ref().and(self.target.effects.last()).map(|effect| &effect.action);
        let action = undone.or(self.target.stack.last().and_then(|frame| frame.handler.as_ref()));
        let saga = action.and_then(|iri| self.snapshot.action(iri)?.saga());
        let systems = saga.into_iter().flat_map(Saga::calls).map(|call| call.system.as_str());
        for write in self.engine().outdate(systems, &self.session.key) {
            self.session.ride(write);
        }
    }
}

pub(super) fn say(target: &Target) -> Say<'_> {
    Say { approved_by: &target.approved_by, decided_by: &target.decided_by }
}
