//! A run's timeline: every decision, attempt and answer, with who and when.

use ontact_ports::Time;
use serde::{Deserialize, Serialize};

use super::is_default;

/// A record holds this many events. Older ones move to records of their own, so that none grows for ever.
pub(crate) const EVENTS_HELD: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Happening {
    /// Policy allowed an invocation.
    Allowed,
    /// A plan was executed.
    Started,
    Cached,
    /// One attempt at a step's call.
    Attempt,
    /// One attempt at a compensation.
    Compensation,
    /// A model replied.
    Completion,
    /// An agent's tool call was refused, or its result was.
    Tool,
    Healed,
    /// A step was left out, by its `when` or by an operator.
    Skipped,
    /// A step began to wait for an event, or got it.
    Event,
    /// A listing ended.
    Listed,
    Asked,
    Answered,
    /// A task expired, or a cancel withdrew it.
    Closed,
    Cancel,
    Error,
    Ended,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Setback {
    Retry,
    Failed,
    Unknown,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Event {
    pub at: Time,
    pub kind: Happening,
    /// A person, where one acted. Otherwise it was done for the run's caller.
    #[serde(default, skip_serializing_if = "is_default")]
    pub by: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub step: Option<String>,
    pub detail: String,
    /// How many invocations stood above the one in which it happened.
    #[serde(default, skip_serializing_if = "is_default")]
    pub depth: usize,
    /// Of an attempt that didn't succeed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub setback: Option<Setback>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tokens: Option<serde_json::Value>,
}

impl Event {
    pub fn new(at: Time, kind: Happening, detail: impl Into<String>) -> Self {
        Self { at, kind, by: None, step: None, detail: detail.into(), depth: 0, setback: None, tokens: None }
    }

    #[must_use]
    pub fn by(self, person: &str) -> Self {
        Self { by: Some(person.to_owned()), ..self }
    }
}

pub(crate) fn events_key(record: &str, part: usize) -> String {
    format!("events/{record}/{part}")
}
