//! A task has been answered, or has expired.

use super::{Driver, Flow, Halt, Step, top};
use crate::records::{Answer, Failure, Purpose, State, Status, Task, choice};

impl Driver<'_> {
    pub(super) fn answered(&mut self, task: &Task, answer: Answer) -> Step {
        let by = answer.by.clone().unwrap_or_default();
        match &task.purpose {
            Purpose::Proceed(asked) if self.is_on_an_errand() => self.errand_answered(task, asked, answer),
            Purpose::Cancel(_) => {
                self.session.answer_cancel(task, &answer);
                Ok(Flow::Go)
            }
            Purpose::Proceed(asked) if answer.is(choice::APPROVE) => {
                let permit = &mut top(&mut self.target)?.permit;
                let also = permit
                    .needed
                    .iter()
                    .flatten()
                    .filter(|other| answer.gives(asked, other, &task.requester));
                permit.given.extend(also.chain([asked]).cloned().collect::<Vec<_>>());
                self.target.approved_by.push(by);
                Ok(Flow::Go)
            }
            Purpose::Question { .. } if matches!(top(&mut self.target)?.state, State::Reasoning(_)) => {
                if let State::Reasoning(mind) = &mut top(&mut self.target)?.state {
                    mind.heard = Some(
                        answer
                            .answer
                            .clone()
                            .map(|said| vec![said])
                            .ok_or_else(|| answer.refusal(task).message),
                    );
                }
                self.target.decided_by.extend(answer.by);
                Ok(Flow::Go)
            }
            Purpose::Question { .. } if answer.facts.is_some() => {
                top(&mut self.target)?.state = State::Asking(answer.facts);
                self.target.decided_by.push(by);
                Ok(Flow::Go)
            }
            Purpose::Proceed(_) | Purpose::Question { .. } => Err(Halt::Failed(answer.refusal(task))),
            Purpose::Doubt | Purpose::Stuck | Purpose::Halted { .. } => {
                self.mark_lock(None);
                self.target.reason = None;
                self.session.head.status = Status::Running;
                if let Purpose::Halted { step, .. } = task.purpose {
                    self.go_forward(step, answer, &by)
                } else if self.target.undo.is_some() {
                    self.settle_undo(answer, &by)
                } else {
                    self.settle_step(answer, &by)
                }
            }
        }
    }

    fn settle_step(&mut self, answer: Answer, by: &str) -> Step {
        if answer.is(choice::HAPPENED) {
            return self.step_over(Some(answer.response.unwrap_or_default()));
        }
        let error = std::mem::take(&mut self.target.attempts.error);
        self.target.attempts.restart(true);
        self.step_failed(Failure::new(
            "call_failed",
            format!("{by} says that the call didn't happen; it had ended in: {error}"),
        ))
    }

    fn settle_undo(&mut self, answer: Answer, by: &str) -> Step {
        if answer.is(choice::HAPPENED) {
            return self.step_undone();
        }
        if answer.is(choice::ACCEPT) {
            return self.accept(by);
        }
        // Today's definition is used, so that a wrong compensation can be mended. The answer's request kept it.
        self.target.attempts.restart(answer.is(choice::DID_NOT_HAPPEN));
        if let Some((undo, effect)) = self.target.undo.as_mut().zip(self.target.effects.last_mut()) {
            undo.amended = answer.snapshot;
            effect.responses.extend(effect.standing.last().cloned().zip(answer.response));
        }
        Ok(Flow::Go)
    }
}
