//! Takes a target's effects back, newest first: lock, compensate each step, restore the graph, unlock.

use std::{sync::Arc, time::Duration};

use ontact_model::{Action, Call, Snapshot, json::write_term, source::Scope};
use ontact_ports::{
    Lane,
    graph::{Assignment, Change},
};
use ontact_rdf::View;

use super::{
    Driver, Flow, Halt, Step, astray,
    call::{Job, Made, Sources},
    lock::Turn,
};
use crate::{
    Engine,
    calls::Rules,
    known::Known,
    provenance::Authorship,
    records::{Edit, Effect, Failure, Happening, Phase, Purpose, Status, Target, Undo, same_values},
    road::Road,
};

fn sources<'a>(driver: &'a Driver<'_>) -> Option<Scope<'a>> {
    let undo = driver.target.undo.as_ref()?;
    let scope = driver.scope_of(driver.target.effects.last()?)?;
    Some(Scope { written: Some(&undo.written), cancel_reason: Some(&undo.reason), ..scope })
}

fn parts(target: &mut Target) -> Result<(&mut Undo, &mut Effect), Halt> {
    target.undo.as_mut().zip(target.effects.last_mut()).ok_or_else(astray)
}

impl Driver<'_> {
    pub(super) async fn undo(&mut self) -> Step {
        let undo = self.target.undo.as_ref().ok_or_else(astray)?;
        let Some(effect) = self.target.effects.last() else { return self.undone() };
        match (undo.phase, effect.standing.last()) {
            (Phase::Locking, _) => self.lock_for_undo().await,
            (Phase::Compensating, Some(step)) => self.compensate(step.clone()).await,
            (Phase::Compensating, None) => {
                let edited = effect.edits.iter().map(|edit| &edit.subject).chain(&effect.subject);
                self.known.load(&*self.engine().ports.graph, &self.snapshot, edited.clone()).await?;
                let stamp = self.stamp(edited);
                parts(&mut self.target)?.0.phase = Phase::Restoring(stamp);
                self.hold(Duration::ZERO).await?;
                Ok(Flow::Go)
            }
            (Phase::Restoring(stamp), _) => self.restore(stamp).await,
        }
    }

    async fn lock_for_undo(&mut self) -> Step {
        let (engine, snapshot) = (self.engine(), self.snapshot.clone());
        let (undo, effect) = parts(&mut self.target)?;
        let (subject, untouched) = (effect.subject.clone(), undo.untouched);
        self.known.load(&*engine.ports.graph, &snapshot, &subject).await?;
        let turn = match &subject {
            Some(subject) => self.take_lock(subject).await?,
            None => Turn::Ours,
        };
        // A cancel looks at all the effects before it undoes any, so that it doesn't stop half way.
        let from = if untouched { 0 } else { self.target.effects.len() - 1 };
        let obstacle = match turn {
            Turn::Later => return Ok(self.wait_a_turn()),
            Turn::Blocked(reason) => Some(reason),
            Turn::Ours => {
                engine
                    .later_work(
                        &snapshot,
                        &mut self.known,
                        &self.session.head,
                        self.target.effects.split_at(from).1,
                    )
                    .await?
            }
        };
        if let Some(reason) = obstacle {
            self.release_lock();
            return Ok(if untouched { self.leave_alone(&reason) } else { self.stuck(&reason, None) });
        }
        let (undo, effect) = parts(&mut self.target)?;
        let on_subject = effect.edits.iter().filter(|edit| Some(&edit.subject) == subject.as_ref());
        let json = |edit: &Edit| {
            if let [one] = edit.after.as_slice() {
                write_term(one, None)
            } else {
                edit.after.iter().map(|v| write_term(v, None)).collect()
            }
        };
        undo.written = on_subject.map(|edit| (edit.property.local_name().to_owned(), json(edit))).collect();
        (undo.phase, undo.untouched) = (Phase::Compensating, false);
        if let Err(stop) = self.hold(Duration::ZERO).await {
            let undo = parts(&mut self.target)?.0;
            (undo.phase, undo.untouched) = (Phase::Locking, untouched);
            return Err(stop.into());
        }
        Ok(Flow::Go)
    }

    fn leave_alone(&mut self, why: &str) -> Flow {
        self.target.undo = None;
        self.decline_cancel(why);
        self.end(Status::Succeeded)
    }

    async fn compensate(&mut self, step: String) -> Step {
        let engine = self.engine();
        let snapshot = match &parts(&mut self.target)?.0.amended {
            Some(id) => engine.snapshot_by_id(id).await?,
            None => self.snapshot.clone(),
        };
        let effect = parts(&mut self.target)?.1;
        let (serial, saga) = (effect.serial, snapshot.action(&effect.action).and_then(Action::saga));
        let Some(call) =
            saga.and_then(|saga| saga.steps.iter().find(|other| other.name == step)?.compensation.as_ref())
        else {
            return Ok(self.stuck(&format!("step {step} has no compensation"), None));
        };
        if snapshot.id() != self.snapshot.id() {
            self.evaluate_mended(&snapshot, call).await?;
        }
        let job = Job {
            snapshot: &snapshot,
            call,
            step: &step,
            kind: Happening::Compensation,
            rules: Rules::of_compensation(
                call,
                Engine::system(&snapshot, call)?,
                engine.snapshot().project().limits.undo_attempts,
            ),
            durable: true,
            lane: Lane::Compensation,
            serial,
            cursor: None,
        };
        let made = self.make(&job, sources).await?;
        let attempts = &self.target.attempts;
        Ok(match made {
            Made::NotYet(flow) => flow,
            Made::Done(_) => self.step_undone()?,
            Made::InDoubt if !attempts.may_send(&job.rules, engine.now()) => {
                let label = format!(
                    "Did the compensation of step {step} happen? Its last attempt ended in: {}",
                    attempts.error
                );
                self.call_for_attention(Purpose::Doubt, label, Some((&job, sources)))
            }
            Made::Failed | Made::InDoubt => self.stuck(
                &format!("the compensation of step {step} failed on {}: {}", call.system, attempts.error),
                Some((&job, sources)),
            ),
        })
    }

    /// A mended compensation may use functions that the run never evaluated.
    async fn evaluate_mended(&mut self, snapshot: &Arc<Snapshot>, call: &Call) -> Result<(), Halt> {
        let (engine, run) = (self.engine(), self.session.head.run.clone());
        let effect = parts(&mut self.target)?.1;
        let (action, json) = (
            snapshot.action(&effect.action).ok_or_else(astray)?,
            Scope::new(&effect.inputs, &run.actor).payload(),
        );
        let road = Road { snapshot, actor: &run.actor, now: engine.now() };
        let payload = self
            .known
            .read(&*engine.ports.graph, snapshot, |view: &dyn View| road.payload(view, action, &json))
            .await?;
        let own = || self.known.own_facts(effect.subject.as_ref(), &payload.unwrap_or_default());
        for (id, value) in engine.evaluate_functions(snapshot, std::iter::once(call), own).await? {
            effect.inputs.functions.entry(id).or_insert(value);
        }
        Ok(())
    }

    pub(super) fn step_undone(&mut self) -> Step {
        parts(&mut self.target)?.1.standing.pop();
        self.target.attempts = Default::default();
        Ok(Flow::Go)
    }

    pub(super) fn stuck(&mut self, why: &str, about: Option<(&Job<'_>, Sources)>) -> Flow {
        let action = self.target.effects.last().and_then(|effect| self.snapshot.action(&effect.action));
        let label = format!(
            "{} can't be undone: {why}",
            action.map_or(&self.session.head.run.name, |action| &action.name)
        );
        self.call_for_attention(Purpose::Stuck, label, about)
    }

    /// An operator takes what couldn't be undone upon themselves.
    pub(super) fn accept(&mut self, by: &str) -> Step {
        let (undo, effect) = parts(&mut self.target)?;
        let left = match undo.phase {
            Phase::Compensating => effect.standing.pop().map(|step| {
                undo.accepted.push(step.clone());
                format!("step {step}")
            }),
            Phase::Locking | Phase::Restoring(_) => None,
        };
        let whole = left.is_none();
        undo.remains.push(format!(
            "{by} accepted that {} stands",
            left.unwrap_or_else(|| effect.action.local_name().to_owned())
        ));
        self.target.attempts = Default::default();
        if whole {
            self.next_effect();
        }
        Ok(Flow::Go)
    }

    async fn restore(&mut self, stamp: ontact_ports::Time) -> Step {
        let subject = parts(&mut self.target)?.1.subject.clone();
        self.known.load(&*self.engine().ports.graph, &self.snapshot, &subject).await?;
        let (head, target) = (&self.session.head, &self.target);
        let (undo, effect) = target.undo.as_ref().zip(target.effects.last()).ok_or_else(astray)?;
        // What an accepted step wrote is still true.
        let whole = undo.accepted.is_empty();
        let taken_back = effect
            .edits
            .iter()
            .filter(|edit| whole || edit.step.as_ref().is_some_and(|step| !undo.accepted.contains(step)));
        let mut edits: Vec<Edit> = taken_back
            .map(|edit| Edit { before: edit.after.clone(), after: edit.before.clone(), ..edit.clone() })
            .collect();
        let mut change =
            Change { remove: if whole { effect.typed.clone() } else { Vec::new() }, ..Change::default() };
        for (subject, (property, values)) in
            effect.resets.iter().filter(|_| whole).filter_map(|reset| Some((subject.clone()?, reset.clone())))
        {
            let before =
                self.known.entity(&subject).map(|now| now.values(&property).to_vec()).unwrap_or_default();
            match same_values(&before, &values) {
                // The stamp alone keeps out a slow Query that saw the effect.
                true => change.assign.push(Assignment { subject, property, values, stamp }),
                false => edits.push(Edit { subject, property, before, after: values, step: None }),
            }
        }
        let authorship = Authorship {
            run: &head.run,
            place: (head.number.unwrap_or(0), effect.serial),
            action: &effect.action,
            say: crate::provenance::Say { approved_by: &undo.approved_by, decided_by: &[] },
            undo: Some(undo),
            locked: effect.subject.as_ref(),
        };
        authorship.write(&mut change, &edits, stamp);
        self.engine().ports.graph.apply(&change).await?;

        let claims = if whole { effect.claims.clone() } else { Vec::new() };
        if let Some((_, lock)) = &mut self.target.lock {
            lock.stamp = stamp;
            for (property, earlier) in claims {
                lock.writers.remove(&property);
                lock.writers.extend(earlier.map(|earlier| (property, earlier)));
            }
        }
        self.outdate_cache();
        self.next_effect();
        if !self.target.effects.is_empty() {
            self.hold(Duration::ZERO).await?;
        }
        Ok(Flow::Go)
    }

    fn next_effect(&mut self) {
        self.release_lock();
        self.target.effects.pop();
        self.known = Known::default();
        if let Some(undo) = &mut self.target.undo {
            (undo.phase, undo.accepted, undo.written) = (Phase::Locking, Vec::new(), Default::default());
        }
    }

    fn undone(&mut self) -> Step {
        let Undo { ending, reason, remains, .. } = self.target.undo.take().ok_or_else(astray)?;
        let reason = std::iter::once(reason).chain(remains).collect::<Vec<_>>().join("; ");
        if let Some(Failure { message, .. }) = &mut self.session.head.error {
            message.clone_from(&reason);
        }
        (self.target.reason, self.target.results) = (Some(reason), Vec::new());
        Ok(self.end(ending))
    }
}
