//! A step waits for an event. No worker waits with it, and its subject stays locked.

use std::time::Duration;

use ontact_model::{Wait, source::Scope};
use ontact_ports::Time;
use serde_json::{Map, Value};

use super::{Driver, Flow, Step, astray, saga::sources, top};
use crate::{
    mail::Waiter,
    records::{Failure, Happening, State, Waiting},
    results::assembled,
};

/// An event counts if it came after the saga began, by a clock that may be this far behind.
const SKEW: i64 = 5_000_000;

impl Driver<'_> {
    pub(super) async fn await_event(&mut self, wait: &Wait) -> Step {
        let (engine, round) = (self.engine(), self.target.attempts.round);
        let wanted = match assembled("match", &wait.matches, sources(self).ok_or_else(astray)?) {
            Ok(wanted) => wanted,
            Err(failure) => return self.step_failed(failure),
        };
        let timeout = wait.timeout.unwrap_or(self.snapshot.project().limits.task_timeout);
        let frame = top(&mut self.target)?;
        let State::Calling { began, waiting, .. } = &mut frame.state else { return Err(astray()) };
        let Some(Waiting { until, .. }) = *waiting else {
            *waiting = Some(Waiting { event: wait.event.clone(), until: engine.now() + timeout });
            self.note_step(Happening::Event, &wait.name, format!("waiting for {} with {wanted}", wait.event));
            // An event's sender must find the record waiting, or it would leave no word.
            self.hold(Duration::ZERO).await?;
            return Ok(Flow::Go);
        };
        let since = Time(began.0 - SKEW);
        let waiter =
            Waiter { id: format!("{}#{}/{}/{round}", self.session.key, frame.serial, wait.name), until };
        self.session.head.signals.mail = false;
        match engine.collect(&wait.awaited(), &wanted, waiter, since).await? {
            Some((name, data)) => self.event_came(wait, &name, data),
            None if engine.now() < until => Ok(Flow::Await(until)),
            None => self.step_failed(Failure::new(
                "timeout",
                format!("step {} waited until {until}, and no {} with {wanted} came", wait.name, wait.event),
            )),
        }
    }

    fn event_came(&mut self, wait: &Wait, name: &str, data: Value) -> Step {
        self.note_step(Happening::Event, &wait.name, name);
        let mut locals = Map::from_iter([("event".to_owned(), data)]);
        let scope = Scope { locals: Some(&locals), ..sources(self).ok_or_else(astray)? };
        let why = match wait.fail_when.as_ref().map(|condition| (condition, scope.test(condition))) {
            None | Some((_, Ok(false))) => return self.step_over(locals.remove("event")),
            Some((condition, Ok(true))) => format!("`{condition}` is true"),
            Some((condition, Err(cause))) => format!("`{condition}` can't be evaluated ({cause})"),
        };
        self.step_failed(Failure::new("event_failed", format!("step {} failed: of {name}, {why}", wait.name)))
    }
}
