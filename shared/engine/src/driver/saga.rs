//! A saga goes one step forward.

use ontact_model::{
    Kind, Step as SagaStep,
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
    records::{Failure, Happening, Purpose, State, Target},
    session::Session,
};

pub(super) fn sources<'a>(session: &'a Session<'_>, target: &'a Target) -> Option<Scope<'a>> {
    let State::Calling { effect, .. } = &target.stack.last()?.state else { return None };
    let run = &session.head.run;
    Some(Scope {
        responses: Some(&effect.responses),
        run: Some(&run.id),
        ..Scope::new(&effect.inputs, effect.agent.as_ref().unwrap_or(&run.actor))
    })
}

impl Driver<'_> {
    pub(super) async fn next_step(&mut self) -> Step {
        let (snapshot, frame) = (self.snapshot.clone(), top(&mut self.target)?);
        let (action, handler) = handler_of(&snapshot, frame)?;
        let (State::Calling { next, .. }, Some(saga)) = (&frame.state, handler.saga()) else {
            return Err(astray());
        };
        let Some(step) = saga.steps.get(*next) else {
            return self.conclude_saga(&snapshot, action, saga).await;
        };
        let durable = action.kind == Kind::Mutation;
        let system = Engine::system(&snapshot, &step.call)?;
        let job = Job {
            snapshot: &snapshot,
            call: &step.call,
            step: &step.name,
            kind: Happening::Attempt,
            rules: match frame.invocation.internal {
                true => Rules::of_completion(&step.call, system),
                false => Rules::of_step(&step.call, system, durable && saga.is_effect(step), step.healing),
            },
            durable,
            lane: if step.healing { Lane::Healing } else { Lane::Work },
            serial: frame.serial,
        };
        match self.make(&job, sources).await? {
            Made::NotYet(flow) => Ok(flow),
            Made::Done(Ok(response)) => self.step_happened(response),
            Made::Done(Err(flaw)) => {
                self.step_happened(Value::Null)?;
                Err(Halt::Failed(Failure::new(
                    "too_large",
                    format!("step {} was done, but {flaw}", step.name),
                )))
            }
            Made::Failed => Err(Halt::Failed(self.target.attempts.failure(step))),
            // No attempt can still land, and undoing what may not have happened does no harm.
            Made::InDoubt if !self.target.attempts.unanswered && undoes_blindly(step) => {
                let failure = Halt::Failed(self.target.attempts.failure(step));
                self.step_happened(Value::Null)?;
                Err(failure)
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

    /// Records the step under way as done. It is committed with whatever comes next.
    pub(super) fn step_happened(&mut self, response: Value) -> Step {
        let frame = top(&mut self.target)?;
        let (action, handler) = handler_of(&self.snapshot, frame)?;
        let (State::Calling { effect, next, .. }, Some(saga)) = (&mut frame.state, handler.saga()) else {
            return Err(astray());
        };
        let step = saga.steps.get(*next).ok_or_else(astray)?;
        effect.responses.insert(step.name.clone(), response);
        if action.kind == Kind::Mutation && saga.is_effect(step) {
            effect.standing.push(step.name.clone());
        }
        *next += 1;
        self.target.attempts = Default::default();
        Ok(Flow::Go)
    }
}

/// Whether the step has a compensation that needs nothing from its response.
fn undoes_blindly(step: &SagaStep) -> bool {
    let from_response = |argument: &ontact_model::Argument| matches!(&argument.source, Source::Step { name, .. } if *name == step.name);
    step.compensation.as_ref().is_some_and(|call| !call.arguments.iter().any(from_response))
}
