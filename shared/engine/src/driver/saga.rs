//! A saga goes one step forward.

use ontact_model::{
    Action, Kind, Saga, Snapshot, Step as SagaStep, Wait,
    expression::Expression,
    source::{Scope, Source},
};
use ontact_ports::Lane;
use serde_json::Value;

use super::{
    Driver, Flow, Halt, Step, astray,
    call::{Job, Made},
    handler_of, top,
};
use crate::{
    Engine,
    calls::Rules,
    records::{Effect, Event, Failure, Frame, Happening, Pivot, Purpose, State},
    road::preview,
};

pub(super) fn sources<'a>(driver: &'a Driver<'_>) -> Option<Scope<'a>> {
    let State::Calling { effect, .. } = &driver.target.stack.last()?.state else { return None };
    driver.scope_of(effect)
}

/// The step under way.
#[derive(Clone, Copy)]
enum Current<'s> {
    Call(&'s SagaStep),
    Wait(&'s Wait),
}

impl<'s> Current<'s> {
    /// Its name, its `when`, and whether it is optional.
    fn terms(self) -> (&'s str, Option<&'s Expression>, bool) {
        match self {
            Self::Call(step) => (&step.name, step.when.as_ref(), step.optional),
            Self::Wait(wait) => (&wait.name, wait.when.as_ref(), wait.optional),
        }
    }
}

fn position<'s>(
    snapshot: &'s Snapshot,
    frame: &Frame,
) -> Result<(&'s Action, &'s Saga, Option<Current<'s>>), Halt> {
    let (action, handler) = handler_of(snapshot, frame)?;
    let (State::Calling { next, waited, .. }, Some(saga)) = (&frame.state, handler.saga()) else {
        return Err(astray());
    };
    let wait = saga.waits.get(*waited).filter(|wait| wait.after <= *next).map(Current::Wait);
    Ok((action, saga, wait.or_else(|| saga.steps.get(*next).map(Current::Call))))
}

impl Driver<'_> {
    pub(super) fn scope_of<'a>(&'a self, effect: &'a Effect) -> Option<Scope<'a>> {
        let run = &self.session.head.run;
        let scope = Scope::new(&effect.inputs, effect.agent.as_ref().unwrap_or(&run.actor));
        let scope = scope.of(&self.snapshot, self.snapshot.action(&effect.action)?);
        Some(Scope { responses: Some(&effect.responses), run: Some(&run.id), ..scope })
    }

    pub(super) async fn next_step(&mut self) -> Step {
        let snapshot = self.snapshot.clone();
        let (action, saga, current) = position(&snapshot, top(&mut self.target)?)?;
        let Some(current) = current else { return self.conclude_saga(&snapshot, action, saga).await };
        let (name, when, _) = current.terms();
        match (preview::is_wanted(name, when, sources(self).ok_or_else(astray)?), current) {
            (Err(failure), _) => self.step_failed(failure),
            (Ok(false), _) => {
                self.note_step(Happening::Skipped, name, "its `when` is false");
                self.step_over(None)
            }
            (Ok(true), Current::Wait(wait)) => Box::pin(self.await_event(wait)).await,
            (Ok(true), Current::Call(step)) => self.call_step(&snapshot, (action, saga), step).await,
        }
    }

    async fn call_step(
        &mut self,
        snapshot: &Snapshot,
        (action, saga): (&Action, &Saga),
        step: &SagaStep,
    ) -> Step {
        let (durable, past_pivot) = (action.kind == Kind::Mutation, !self.target.pivots.is_empty());
        // After a pivot there is no way back, so it is worth trying for longer.
        let patient = step.healing || (past_pivot && !step.optional);
        let (system, frame) = (Engine::system(snapshot, &step.call)?, top(&mut self.target)?);
        let job = Job {
            snapshot,
            call: &step.call,
            step: &step.name,
            kind: Happening::Attempt,
            rules: match frame.invocation.internal {
                true => Rules::of_completion(&step.call, system),
                false => Rules::of_step(&step.call, system, durable && saga.is_effect(step), patient),
            },
            durable,
            lane: if step.healing { Lane::Healing } else { Lane::Work },
            serial: frame.serial,
            cursor: frame.listing().ok().and_then(|listing| listing.cursor.clone()),
        };
        match self.make(&job, sources).await? {
            Made::NotYet(flow) => Ok(flow),
            Made::Done(Ok(response)) => self.step_over(Some(response)),
            Made::Done(Err(flaw)) => {
                let code = if saga.is_listing() { "listing_incomplete" } else { "too_large" };
                self.done_but_failed(
                    step,
                    Failure::new(code, format!("step {} was done, but {flaw}", step.name)),
                )
            }
            Made::Failed => self.step_failed(self.target.attempts.failure(step)),
            // Nothing depends on it, and it counts as an effect in case there is an undo.
            Made::InDoubt if step.optional && !step.pivot && step.compensation.is_none() => {
                self.done_but_failed(step, self.target.attempts.failure(step))
            }
            // No attempt can still land, and undoing what may not have happened does no harm.
            Made::InDoubt if !self.target.attempts.unanswered && undoes_blindly(step) && !past_pivot => {
                self.done_but_failed(step, self.target.attempts.failure(step))
            }
            Made::InDoubt => {
                let label = format!(
                    "Did step {} of {} happen? Its last attempt ended in: {}",
                    step.name, action.name, self.target.attempts.error
                );
                Ok(self.call_for_attention(Purpose::Doubt, label, Some((&job, sources))))
            }
        }
    }

    /// Ends the step under way: as done, with its response, or as left out. It is committed with whatever
    /// comes next.
    pub(super) fn step_over(&mut self, response: Option<Value>) -> Step {
        let link = std::mem::take(&mut self.target.attempts).link;
        let frame = self.target.stack.last_mut().ok_or_else(astray)?;
        let (action, saga, current) = position(&self.snapshot, frame)?;
        let (State::Calling { effect, next, waited, waiting, listing, .. }, Some(current)) =
            (&mut frame.state, current)
        else {
            return Err(astray());
        };
        match current {
            Current::Wait(_) => (*waited, *waiting) = (*waited + 1, None),
            Current::Call(step) => {
                *next += 1;
                if response.is_some() && action.kind == Kind::Mutation && saga.is_effect(step) {
                    effect.standing.push(step.name.clone());
                    let pivot = || Pivot {
                        serial: frame.serial,
                        action: action.name.clone(),
                        step: step.name.clone(),
                    };
                    self.target.pivots.extend(step.pivot.then(pivot));
                }
            }
        }
        if let Some(listing) = listing {
            listing.link = link;
        }
        effect.responses.extend(response.map(|response| (current.terms().0.to_owned(), response)));
        Ok(Flow::Go)
    }

    /// The step under way didn't happen.
    pub(super) fn step_failed(&mut self, failure: Failure) -> Step {
        let frame = top(&mut self.target)?;
        if let State::Calling { waiting, .. } = &mut frame.state {
            *waiting = None;
        }
        let snapshot = self.snapshot.clone();
        match position(&snapshot, top(&mut self.target)?)?.2.map(Current::terms) {
            Some((name, _, true)) => {
                self.overlook(name, &failure);
                self.step_over(None)
            }
            _ => Err(Halt::StepFailed(failure)),
        }
    }

    /// The step's effect stands, or may, but it has no response.
    fn done_but_failed(&mut self, step: &SagaStep, failure: Failure) -> Step {
        self.step_over(Some(Value::Null))?;
        if !step.optional {
            return Err(Halt::Failed(failure));
        }
        self.overlook(&step.name, &failure);
        Ok(Flow::Go)
    }

    fn overlook(&mut self, step: &str, failure: &Failure) {
        let reason = format!("the optional step {step} didn't succeed: {}", failure.message);
        self.note_step(Happening::Error, step, &reason);
        self.target.reason = Some(reason);
    }

    pub(super) fn note_step(&mut self, kind: Happening, step: &str, detail: impl Into<String>) {
        let event = self.session.event(kind, detail);
        self.session.head.events.push(Event { step: Some(step.to_owned()), ..event });
    }
}

/// Whether the step has a compensation that needs nothing from its response.
fn undoes_blindly(step: &SagaStep) -> bool {
    let reads_it = |expression: &Expression| {
        expression
            .reads()
            .field("steps")
            .is_some_and(|steps| steps.is_leaf() || steps.field(&step.name).is_some())
    };
    let from_response = |source: &Source| {
        matches!(source, Source::Step { name, .. } if *name == step.name)
            || source.expressions().any(reads_it)
    };
    step.compensation
        .as_ref()
        .is_some_and(|call| !call.arguments.iter().any(|argument| from_response(&argument.source)))
}
