//! The outcome table, and how doubt lasts until an attempt succeeds or an operator settles it. No I/O.

use std::time::Duration;

use ontact_model::{
    Call, Outcome, Step, System,
    expression::{Binding, Variables},
};
use ontact_ports::Time;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    agent::healing::diagnose,
    records::{Failure, is_default},
};

/// The attempts so far at one call.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Attempts {
    #[serde(skip_serializing_if = "is_default")]
    pub count: u32,
    /// When the first was sent, which starts the idempotency window.
    #[serde(skip_serializing_if = "is_default")]
    pub first: Option<Time>,
    /// The intent to send is on record, and the outcome isn't.
    pub in_flight: bool,
    /// One of them may have happened.
    #[serde(skip_serializing_if = "is_default")]
    pub doubt: bool,
    /// The system didn't answer one of them, so it may still land.
    #[serde(skip_serializing_if = "is_default")]
    pub unanswered: bool,
    /// A 401 has had its one fresh credential.
    #[serde(skip_serializing_if = "is_default")]
    pub refreshed: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub not_before: Time,
    /// Goes into the idempotency key. It rises only when an operator restarts a call that is known not to
    /// have happened, since the system may remember its refusal under the old key.
    #[serde(skip_serializing_if = "is_default")]
    pub round: u32,
    /// How the last one ended.
    #[serde(skip_serializing_if = "is_default")]
    pub error: String,
    #[serde(skip_serializing_if = "is_default")]
    pub status: Option<u16>,
    /// The next page, by the last one's `Link` header.
    #[serde(skip)]
    pub link: Option<String>,
}

/// How one attempt ended.
#[derive(Debug)]
pub(crate) struct Attempt {
    pub outcome: Outcome,
    /// `None` if the system didn't answer.
    pub status: Option<u16>,
    pub response: Value,
    /// Why the response can't be used, although its status arrived.
    pub flaw: Option<String>,
    pub retry_after: Option<Duration>,
    pub link: Option<String>,
    /// In a few words, with no secret in them.
    pub account: String,
}

impl Attempt {
    pub fn unanswered(outcome: Outcome, account: impl Into<String>) -> Self {
        Self {
            outcome,
            status: None,
            response: Value::Null,
            flaw: None,
            retry_after: None,
            link: None,
            account: account.into(),
        }
    }
}

/// How hard a call may be tried.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rules {
    mutating: bool,
    /// For how long after the first attempt it may be sent again although it may have happened.
    repeatable_for: Option<Duration>,
    most: u32,
    first_pause: Duration,
    longest_pause: Duration,
}

impl Rules {
    /// A step gets two quick retries or, with healing, about four minutes of them.
    pub fn of_step(call: &Call, system: &System, mutating: bool, healing: bool) -> Self {
        let idempotent = !mutating || matches!(call.method.as_str(), "PUT" | "DELETE");
        let keyed = system.idempotency_header.as_ref().map(|_| system.idempotency_window);
        let repeatable_for = match call.repeatable {
            Some(false) if mutating => None,
            Some(true) if !idempotent => keyed.or(Some(Duration::MAX)),
            _ if idempotent => Some(Duration::MAX),
            _ => keyed,
        };
        let (most, first, longest) = if healing { (12, 125, 3600) } else { (3, 100, 30) };
        Self {
            mutating,
            repeatable_for,
            most,
            first_pause: Duration::from_millis(first),
            longest_pause: Duration::from_secs(longest),
        }
    }

    /// Providers are often overloaded for a few seconds.
    pub fn of_completion(call: &Call, system: &System) -> Self {
        Self {
            most: 6,
            first_pause: Duration::from_millis(250),
            longest_pause: Duration::from_secs(120),
            ..Self::of_step(call, system, false, false)
        }
    }

    pub fn of_compensation(call: &Call, system: &System, most: u32) -> Self {
        Self { most, first_pause: Duration::from_millis(200), ..Self::of_step(call, system, true, true) }
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Verdict {
    /// With the response, or why there is none to use.
    Done(Result<Value, String>),
    /// Not before `Attempts::not_before`.
    Again,
    /// It didn't happen.
    Failed,
    InDoubt,
}

/// What a status means, unless the system's own `outcomes` say otherwise.
pub(super) fn classify(
    system: &System,
    status: u16,
    response: &Value,
    has_retry_after: bool,
    repeated_delete: bool,
) -> Outcome {
    if !system.outcomes.is_empty() {
        let code = Value::from(status);
        let variables =
            Variables::default().with("status", Binding::Any(&code)).with("response", Binding::Any(response));
        if let Some((_, outcome)) = system.outcomes.iter().find(|(when, _)| when.test(&variables) == Ok(true))
        {
            return *outcome;
        }
    }
    match status {
        200..300 => Outcome::Done,
        404 | 410 if repeated_delete => Outcome::Done,
        429 => Outcome::Retry,
        503 if has_retry_after => Outcome::Retry,
        300..500 => Outcome::Failed,
        _ => Outcome::Unknown,
    }
}

impl Attempts {
    /// Call it before the commit that precedes sending.
    pub fn intend(&mut self, now: Time) {
        self.first.get_or_insert(now);
        self.in_flight = true;
    }

    /// For a worker that finds an intent with no outcome. A crash isn't the system's doing, so it uses up no attempt.
    pub fn recover(&mut self) {
        (self.in_flight, self.doubt, self.unanswered) = (false, true, true);
        self.error = "the worker stopped before it had recorded an answer".into();
    }

    /// For a run that `started` before its store was `restored`. The call may have been sent at any time between
    /// the two, unless an operator has since said that it wasn't.
    pub fn suspect(&mut self, started: Time, restored: Time) {
        if !self.doubt && self.first.map_or(self.round == 0, |first| first < restored) {
            (self.doubt, self.unanswered) = (true, true);
            self.first.get_or_insert(started);
            self.error =
                "the store was restored from a backup, and the call may have been sent since that".into();
        }
    }

    /// Whether an attempt that would be over by `at` can't do harm.
    pub fn may_send(&self, rules: &Rules, at: Time) -> bool {
        let within = |window: Duration| self.first.is_none_or(|first| at.since(first) < window);
        !self.doubt || rules.repeatable_for.is_some_and(within)
    }

    /// The verdict when no more attempts will be made.
    pub fn give_up(&self, rules: &Rules) -> Verdict {
        if self.doubt && rules.mutating { Verdict::InDoubt } else { Verdict::Failed }
    }

    /// `pause` gives the backoff for a first pause, a number of attempts and a longest pause.
    pub fn record(
        &mut self,
        attempt: Attempt,
        rules: &Rules,
        now: Time,
        pause: impl Fn(Duration, u32, Duration) -> Duration,
    ) -> Verdict {
        self.in_flight = false;
        self.count += 1;
        (self.error, self.status, self.link) = (attempt.account, attempt.status, attempt.link);
        match attempt.outcome {
            Outcome::Done => return Verdict::Done(attempt.flaw.map_or(Ok(attempt.response), Err)),
            Outcome::Failed => return self.give_up(rules),
            Outcome::Unknown => {
                (self.doubt, self.unanswered) = (true, self.unanswered || attempt.status.is_none())
            }
            Outcome::Retry => {}
        }
        let wait = pause(rules.first_pause, self.count - 1, rules.longest_pause)
            .max(attempt.retry_after.unwrap_or_default());
        if self.count >= rules.most || wait > rules.longest_pause || !self.may_send(rules, now + wait) {
            return self.give_up(rules);
        }
        self.not_before = now + wait;
        Verdict::Again
    }

    pub fn failure(&self, step: &Step) -> Failure {
        let message = format!("step {} failed on {}: {}", step.name, step.call.system, self.error);
        Failure {
            diagnosis: step.healing.then(|| diagnose(&step.call.system, self.status)),
            ..Failure::new("call_failed", message)
        }
    }

    /// An operator has said to try again. Doubt outlasts that unless they also said that it didn't happen.
    pub fn restart(&mut self, happened_not: bool) {
        *self = if self.doubt && !happened_not {
            Self { count: 0, refreshed: false, not_before: Time::default(), ..self.clone() }
        } else {
            Self { round: self.round + 1, ..Self::default() }
        };
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The verdict after each status, where 0 is a lost reply.
    fn verdicts(method: &str, system: &System, statuses: &[u16]) -> Vec<Verdict> {
        let call =
            serde_json::from_value(json!({"system": "s", "method": method, "path": "/", "arguments": []}))
                .unwrap();
        let (rules, mut attempts) = (Rules::of_step(&call, system, true, false), Attempts::default());
        let attempt = |&status: &u16| {
            attempts.intend(Time(0));
            let outcome = classify(system, status, &Value::Null, false, method == "DELETE" && attempts.doubt);
            let attempt =
                Attempt { status: (status != 0).then_some(status), ..Attempt::unanswered(outcome, "") };
            attempts.record(attempt, &rules, Time(0), |first, _, _| first)
        };
        statuses.iter().map(attempt).collect()
    }

    const DONE: Verdict = Verdict::Done(Ok(Value::Null));

    #[test]
    fn a_post_that_may_have_happened_is_never_sent_again() {
        for status in [0, 500, 503] {
            assert_eq!(verdicts("POST", &System::default(), &[status]), [Verdict::InDoubt]);
        }
        assert_eq!(
            verdicts("POST", &System::default(), &[429, 429, 429]),
            [Verdict::Again, Verdict::Again, Verdict::Failed]
        );
        assert_eq!(verdicts("POST", &System::default(), &[302]), [Verdict::Failed]);
    }

    #[test]
    fn a_refusal_of_the_resend_does_not_clear_doubt() {
        let keyed = System { idempotency_header: Some("Idempotency-Key".into()), ..System::default() };
        assert_eq!(verdicts("POST", &keyed, &[0, 409]), [Verdict::Again, Verdict::InDoubt]);
        assert_eq!(verdicts("POST", &keyed, &[0, 201]), [Verdict::Again, DONE]);
        let forgetful = System { idempotency_window: Duration::from_millis(50), ..keyed };
        assert_eq!(verdicts("POST", &forgetful, &[0]), [Verdict::InDoubt]);
    }

    #[test]
    fn only_a_repeated_delete_may_find_nothing() {
        assert_eq!(verdicts("DELETE", &System::default(), &[404]), [Verdict::Failed]);
        assert_eq!(verdicts("DELETE", &System::default(), &[0, 404]), [Verdict::Again, DONE]);
    }
}
