//! What a file under `tests/` says.

use std::{collections::BTreeMap, time::Duration};

use ontact_engine::{ForAction, Invoke, PlanRequest};
use ontact_ports::Time;
use ontact_rdf::Facts;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Debug)]
pub struct Scenario {
    pub name: String,
    pub file: String,
    /// Where the clock starts.
    pub(crate) now: Time,
    /// Whether scheduled triggers fire as the clock moves.
    pub(crate) schedules: bool,
    /// Added to the project's `data/`.
    pub(crate) data: Facts,
    pub(crate) stubs: Vec<Stub>,
    /// The model's replies in turn, each a map from a tool's name to its arguments.
    pub(crate) model: Vec<Map<String, Value>>,
    pub(crate) script: Vec<Line>,
}

/// Answers the calls that fit every part that it states.
#[derive(Debug, Clone, Default)]
pub struct Stub {
    pub line: usize,
    pub action: Option<String>,
    /// With whether it means the step's compensation.
    pub step: Option<(String, bool)>,
    pub system: Option<String>,
    pub method: Option<String>,
    /// Without its query, unless it has one.
    pub path: Option<String>,
    /// Never empty. The last one goes on answering.
    pub replies: Vec<Reply>,
}

#[derive(Debug, Clone)]
pub enum Reply {
    /// The request arrives, and no answer comes back.
    Drop,
    /// No connection is made.
    Refuse,
    Answer(Answer),
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Answer {
    pub status: Option<u16>,
    pub headers: BTreeMap<String, Value>,
    /// Text is sent as it is, and anything else as JSON.
    pub body: Option<Value>,
}

/// One entry of the script.
#[derive(Debug)]
pub struct Line {
    pub number: usize,
    /// Names the run that this line starts, or picks one that an earlier line named.
    pub run: Option<String>,
    pub deed: Option<Deed>,
    pub expect: Map<String, Value>,
}

#[derive(Debug)]
pub enum Deed {
    Advance(Duration),
    Event(Map<String, Value>),
    /// With the caller's claims. Without them, it comes from whoever started the run or made the plan.
    Request(Box<Request>, Option<Map<String, Value>>),
}

impl Deed {
    pub fn continues_a_run(&self) -> bool {
        matches!(self, Self::Request(request, _) if matches!(**request, Request::Answer(_) | Request::Cancel { .. }))
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Request {
    Invoke(ForAction<Invoke>),
    Plan(ForAction<PlanRequest>),
    Execute {},
    Answer(Map<String, Value>),
    Cancel { reason: Option<String> },
    Ask { message: String },
}
