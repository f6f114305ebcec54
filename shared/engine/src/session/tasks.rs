//! A turn opens a task, and takes its answer.

use ontact_model::{Actor, policy::Consent};

use super::Session;
use crate::records::{Answer, Cancel, Event, Happening, Purpose, Status, Task, choice};

impl Session<'_> {
    /// A task about this run, for its asker to fill in.
    pub fn task(&self, purpose: Purpose, label: String) -> Task {
        let (run, now) = (&self.head.run, self.engine.now());
        let requester = match (&purpose, &self.head.signals.cancel) {
            (Purpose::Cancel(_), Some(cancel)) => cancel.by.clone(),
            _ => run.actor.sub.clone(),
        };
        let lasts = !purpose.is_attention();
        Task {
            id: self.engine.new_id(),
            purpose,
            label,
            requester,
            action: run.name.clone(),
            subject: None,
            payload: (*run.payload).clone(),
            calls: Vec::new(),
            changes: Vec::new(),
            targets: Vec::new(),
            fields: None,
            irreversible: false,
            opened: now,
            expires: lasts.then(|| now + self.engine.snapshot().project().limits.task_timeout),
        }
    }

    pub fn ask(&mut self, task: Task) {
        self.head.status = if task.is_attention() { Status::NeedsAttention } else { Status::Waiting };
        self.note(Happening::Asked, format!("{} {}: {}", task.kind(), task.id, task.label));
        self.ride(self.engine.put_task(&self.head, &task, None));
        self.engine.put_notice(&self.head.run, &task).into_iter().for_each(|notice| self.ride(notice));
        self.head.task = Some(Box::new(task));
    }

    /// The task and its answer, once it has one or has expired. A cancel withdraws a task that it makes
    /// pointless, and then there is nothing to act on.
    pub fn take_answer(&mut self) -> Option<(Box<Task>, Answer)> {
        let (task, now) = (self.head.task.take()?, self.engine.now());
        if let Some(answer) = self.head.answer.take() {
            return Some((task, *answer));
        }
        let expired = task.expires.is_some_and(|expires| expires <= now);
        let withdrawn = self.head.signals.cancel.is_some()
            && matches!(task.purpose, Purpose::Proceed(_) | Purpose::Question { .. });
        if !expired && !withdrawn {
            self.head.task = Some(task);
            return None;
        }
        let why = if withdrawn { "withdrawn by a cancel" } else { "expired" };
        let answer = Answer::nobody(now, Some(why));
        self.note(Happening::Closed, format!("{} {}: {why}", task.kind(), task.id));
        self.ride(self.engine.put_task(&self.head, &task, Some(&answer)));
        (!withdrawn).then_some((task, answer))
    }

    /// The task for the next consent that the pending cancel needs. Approvers are needed only to undo.
    pub fn cancel_task(&self, undoes: bool) -> Option<Task> {
        let cancel = self.head.signals.cancel.as_ref()?;
        let consent = cancel.consents.iter().find(|consent| undoes || **consent == Consent::Escalation)?;
        let who = if *consent == Consent::Escalation { "An agent of " } else { "" };
        let label = format!("{who}{} asks to cancel {}: {}", cancel.by, self.head.run.name, cancel.reason);
        Some(self.task(Purpose::Cancel(consent.clone()), label))
    }

    /// Acts on the answer to a [`Self::cancel_task`]. Anything but a yes drops the cancel.
    pub fn answer_cancel(&mut self, task: &Task, answer: &Answer) {
        match (&mut self.head.signals.cancel, &task.purpose) {
            (Some(cancel), Purpose::Cancel(asked)) if answer.is(choice::APPROVE) => {
                cancel.consents.retain(|other| !answer.gives(asked, other, &task.requester));
                cancel.approved_by.extend(answer.by.clone());
            }
            _ => {
                self.head.signals.cancel = None;
                self.note(Happening::Cancel, format!("not cancelled: {}", answer.refusal(task).message));
            }
        }
    }

    /// The pending cancel, now that it is being acted on.
    pub fn take_cancel(&mut self) -> Option<Cancel> {
        let cancel = self.head.signals.cancel.take()?;
        self.head
            .events
            .push(Event::new(self.engine.now(), Happening::Cancel, cancel.reason.clone()).by(&cancel.by));
        Some(cancel)
    }
}

/// The words of a task that asks for a yes before the first effect.
pub(crate) fn consent_label(
    actor: &Actor,
    consent: &Consent,
    action: &str,
    targets: Option<String>,
) -> String {
    let on = targets.map(|targets| format!(" on {targets}")).unwrap_or_default();
    match (consent, actor.agent()) {
        (Consent::Escalation, Some(agent)) => {
            format!("The agent {agent} asks to run {action}{on} on your authority")
        }
        (_, Some(agent)) => format!("The agent {agent}, working for {}, asks to run {action}{on}", actor.sub),
        (_, None) => format!("{} asks to run {action}{on}", actor.sub),
    }
}
