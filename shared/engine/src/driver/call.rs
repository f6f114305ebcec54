//! Makes one call durably: the intent is committed before it is sent. Steps and compensations both come here.

use ontact_model::{Call, Snapshot, source::Scope};
use ontact_ports::Lane;
use serde_json::Value;

use super::{Driver, Flow, Halt};
use crate::{
    Engine,
    calls::{Dial, Rules, Verdict},
    digest,
    records::{Event, Happening, Purpose, Setback},
    road::preview,
    session::{MARGIN, Session},
};

pub(super) struct Job<'a> {
    pub snapshot: &'a Snapshot,
    pub call: &'a Call,
    pub step: &'a str,
    pub kind: Happening,
    pub rules: Rules,
    /// Whether it belongs to a Mutation.
    pub durable: bool,
    /// Where its longer retries wait.
    pub lane: Lane,
    /// The invocation's serial number.
    pub serial: usize,
    /// For a page after the first.
    pub cursor: Option<Value>,
}

pub(super) enum Made {
    NotYet(Flow),
    /// With the response, or why there is none to use.
    Done(Result<Value, String>),
    Failed,
    InDoubt,
}

/// Gives the values for a call's sources, out of the target's own state.
pub(super) type Sources = for<'a> fn(&'a Driver<'_>) -> Option<Scope<'a>>;

impl Driver<'_> {
    pub(super) async fn make(&mut self, job: &Job<'_>, sources: Sources) -> Result<Made, Halt> {
        let (engine, started) = (self.engine(), self.session.head.run.started);
        if let Some(restored) = engine.settings.restored.filter(|restored| job.durable && started < *restored)
        {
            self.target.attempts.suspect(started, restored);
        }
        let attempts = &self.target.attempts;
        let system = Engine::system(job.snapshot, job.call)?;
        let timeout = system.timeout;
        if !attempts.may_send(&job.rules, engine.now() + timeout) {
            return Ok(made(attempts.give_up(&job.rules)));
        }
        if attempts.not_before > engine.now() {
            return Ok(Made::NotYet(Flow::Pause(attempts.not_before, job.lane)));
        }
        if !self.session.has_time_for(timeout) {
            return Ok(Made::NotYet(Flow::HandOver));
        }
        let pass = match engine.pass_for(&job.call.system, system).await {
            Ok(_) if !self.session.has_time_for(timeout) => return Ok(Made::NotYet(Flow::HandOver)),
            Ok(pass) => pass,
            Err(later) => return Ok(Made::NotYet(Flow::Pause(later, job.lane))),
        };
        let key =
            system.idempotency_header.as_ref().map(|_| idempotency_key(&self.session, job, attempts.round));
        let scope = sources(self).ok_or_else(super::astray)?;
        let dial =
            match Dial::prepare(engine, job.snapshot, job.call, scope, key.as_deref(), job.cursor.as_ref())
                .await
            {
                Err(crate::road::Fault::Failed(failure)) => {
                    self.target.attempts.error = failure.message;
                    return Ok(made(self.target.attempts.give_up(&job.rules)));
                }
                other => other?,
            };

        let (before, cancelled) = (self.target.attempts.clone(), self.session.head.signals.cancel.is_some());
        if job.durable {
            self.target.attempts.intend(engine.now());
        }
        if job.durable || engine.now() + timeout + MARGIN > self.session.safe_until() {
            let held = self.hold(timeout).await;
            // A cancel came with the commit, or the commit took so long that an answer might come too late.
            let stale = !cancelled && self.session.head.signals.cancel.is_some()
                || engine.now() + timeout > self.session.safe_until();
            if held.is_err() || stale {
                self.target.attempts = before;
                return Ok(held.map(|()| Made::NotYet(Flow::Go))?);
            }
        }
        let verdict = dial.send(pass, &mut self.target.attempts, &job.rules).await;
        let detail =
            [&job.call.system, " ", &job.call.method, " ", &job.call.path, ": ", &self.target.attempts.error]
                .concat();
        let setback = match verdict {
            Verdict::Done(_) => None,
            Verdict::Again => Some(Setback::Retry),
            Verdict::Failed => Some(Setback::Failed),
            Verdict::InDoubt => Some(Setback::Unknown),
        };
        let event =
            Event { step: Some(job.step.to_owned()), setback, ..self.session.event(job.kind, detail) };
        self.session.head.events.push(event);
        self.target.waits = 0;
        if verdict == Verdict::Again && job.durable {
            // Left in flight on record during the pause, a call that is known not to have happened would be in doubt.
            self.hold(timeout).await?;
        }
        Ok(made(verdict))
    }

    /// Calls for a person. The subject stays locked, and cached answers from the system can't be trusted.
    pub(super) fn call_for_attention(
        &mut self,
        purpose: Purpose,
        label: String,
        about: Option<(&Job<'_>, Sources)>,
    ) -> Flow {
        let mut task = self.session.task(purpose, label);
        let undone = self.target.undo.as_ref().and(self.target.effects.last());
        let under_way = self.target.stack.last().and_then(|frame| frame.invocation.subject.as_ref());
        task.subject = undone
            .and_then(|effect| effect.subject.as_ref())
            .or(under_way)
            .or(self.target.subject.as_ref())
            .cloned();
        if let Some((job, sources)) = about {
            let request = sources(self).and_then(|scope| preview::request(job.call, scope).ok());
            task.calls.extend(request.map(|request| preview::shown(job.step, job.call, request)));
        }
        tracing::error!(
            run = self.session.head.run.id,
            task = task.id,
            attention = true,
            "a run needs attention"
        );
        self.target.reason = Some(task.label.clone());
        self.mark_lock(Some(&task));
        self.outdate_cache();
        self.session.ask(task);
        Flow::Go
    }
}

fn made(verdict: Verdict) -> Made {
    match verdict {
        Verdict::Done(response) => Made::Done(response),
        Verdict::Again => Made::NotYet(Flow::Go),
        Verdict::Failed => Made::Failed,
        Verdict::InDoubt => Made::InDoubt,
    }
}

/// One key over all of a call's attempts, in the form of a UUID, which every API that takes a key accepts.
fn idempotency_key(session: &Session<'_>, job: &Job<'_>, round: u32) -> String {
    let mut key = digest(&(&session.key, job.serial, job.step, job.kind, round));
    key.replace_range(12..13, "4");
    key.replace_range(16..17, "8");
    for at in [20, 16, 12, 8] {
        key.insert(at, '-');
    }
    key
}
