//! After a pivot nothing is undone. A failure calls for an operator, who says how to go on.

use super::{Driver, Flow, Halt, Step, astray};
use crate::{
    known::Known,
    records::{Answer, Failure, Frame, Happening, Pivot, Purpose, State, Status, choice},
};

impl Driver<'_> {
    pub(super) fn halt(&mut self, failure: Failure, step: bool, why: &str) -> Flow {
        let sole = self.target.pivots.len() == 1;
        let label = format!(
            "{} can't go on: {}. It can't go back either: {why}. Answer retry, or accept to {}{}",
            self.session.head.run.name,
            failure.message,
            if step { "go on without this step" } else { "end the run as it stands" },
            if sole {
                ", or did_not_happen if the pivot came to nothing and the rest is to be undone"
            } else {
                ""
            },
        );
        self.session.note(Happening::Error, failure.message.clone());
        self.target.halted = Some(failure);
        self.call_for_attention(Purpose::Halted { step, sole }, label, None)
    }

    pub(super) fn go_forward(&mut self, step: bool, answer: Answer, by: &str) -> Step {
        let failure = self.target.halted.take().ok_or_else(astray)?;
        self.known = Known::default();
        if answer.is(choice::RETRY) {
            self.target.attempts.restart(false);
            return Ok(Flow::Go);
        }
        if answer.is(choice::DID_NOT_HAPPEN) {
            let Pivot { serial, step, .. } = self.target.pivots.pop().ok_or_else(astray)?;
            let under_way = self.target.stack.iter_mut().filter_map(|frame| {
                if let State::Calling { effect, .. } = &mut frame.state { Some(&mut **effect) } else { None }
            });
            for effect in under_way.chain(&mut self.target.effects).filter(|effect| effect.serial == serial) {
                effect.standing.retain(|other| *other != step);
            }
            let message = format!("{}; {by} says that step {step} came to nothing", failure.message);
            return Err(Halt::Failed(Failure { message, ..failure }));
        }
        self.target.reason = Some(format!("{by} accepted that {}", failure.message));
        if step {
            return self.step_over(answer.response);
        }
        if let Some(Frame { state: State::Calling { effect, .. }, .. }) = self.target.stack.pop() {
            self.target.effects.push(*effect);
        }
        self.target.stack.clear();
        self.release_lock();
        Ok(self.end(Status::Succeeded))
    }
}
