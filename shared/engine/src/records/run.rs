//! The record of a run, or of one target of a run over many.

use std::{collections::BTreeSet, sync::Arc};

use ontact_model::{Actor, policy::Consent};
use ontact_ports::{
    Lane, Time,
    store::{Expect, Index, Listing, Write},
};
use ontact_rdf::Iri;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Answer, Event, Target, Task, due_listing, is_default};
use crate::{Engine, Trace, bulk::Bulk, digest};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// A target that has not been started.
    Pending,
    Running,
    Compensating,
    Waiting,
    NeedsAttention,
    Succeeded,
    /// A run of which some targets succeeded.
    Partial,
    Failed,
    Cancelled,
    /// A target that was never begun.
    Skipped,
}

impl Status {
    pub fn is_final(self) -> bool {
        self >= Self::Succeeded
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Running => "running",
            Self::Compensating => "compensating",
            Self::Waiting => "waiting",
            Self::NeedsAttention => "needs_attention",
            Self::Succeeded => "succeeded",
            Self::Partial => "partial",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::Skipped => "skipped",
        }
    }

    /// The status of a run whose one target has this one.
    pub(crate) fn of_run(self) -> Self {
        if self == Self::Skipped { Self::Failed } else { self }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub code: String,
    pub message: String,
    /// With healing: what the error most likely means.
    #[serde(default, skip_serializing_if = "is_default")]
    pub diagnosis: Option<String>,
}

impl Failure {
    pub(crate) fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), diagnosis: None }
    }
}

impl From<crate::Refusal> for Failure {
    fn from(refusal: crate::Refusal) -> Self {
        Self::new(refusal.code(), refusal.to_string())
    }
}

/// What is fixed when a run starts.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Run {
    pub id: String,
    pub action: Iri,
    /// The action's CURIE.
    pub name: String,
    pub snapshot: String,
    pub actor: Arc<Actor>,
    pub payload: Arc<Map<String, Value>>,
    pub started: Time,
}

/// A worker's claim on a record. It runs out when the record is due.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Lease {
    pub process: u64,
    pub turn: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cancel {
    pub by: String,
    pub reason: String,
    pub at: Time,
    /// Those still to be given.
    pub consents: Vec<Consent>,
    #[serde(default)]
    pub approved_by: Vec<String>,
}

/// What others may write to a record while a worker holds its lease. The worker takes it over when its own
/// commit finds the record changed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Signals {
    pub cancel: Option<Cancel>,
    /// The pages on which a target's status has changed since it was counted.
    #[serde(skip_serializing_if = "is_default")]
    pub recount: BTreeSet<usize>,
    /// An event may have come for the step that waits.
    #[serde(skip_serializing_if = "is_default")]
    pub mail: bool,
}

/// The part of a record that doesn't depend on what kind of work it holds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Head {
    pub run: Arc<Run>,
    /// For one target of many: its place in the plan.
    #[serde(default, skip_serializing_if = "is_default")]
    pub number: Option<usize>,
    pub status: Status,
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: Option<Failure>,
    /// When a worker must look at it next.
    #[serde(default, skip_serializing_if = "is_default")]
    pub due: Option<Time>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lease: Option<Lease>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub signals: Signals,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<Box<Task>>,
    /// The answer to `task`, until a worker has acted on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<Box<Answer>>,
    /// The people who have answered its tasks, and may therefore see it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub answered_by: Vec<String>,
    /// The newest part of its timeline.
    pub events: Vec<Event>,
    /// How many older parts have records of their own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub spilled: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ended: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<Arc<Trace>>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Record {
    pub head: Head,
    pub work: Work,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Work {
    Target(Box<Target>),
    Bulk(Box<Bulk>),
}

/// [`Work`], for writing.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum WorkRef<'a> {
    Target(&'a Target),
    Bulk(&'a Bulk),
}

impl Work {
    pub fn borrow(&self) -> WorkRef<'_> {
        match self {
            Self::Target(target) => WorkRef::Target(target),
            Self::Bulk(bulk) => WorkRef::Bulk(bulk),
        }
    }
}

pub(crate) const RUNS: &str = "runs";

pub(crate) fn run_key(id: &str) -> String {
    ["run/", id].concat()
}

pub(crate) fn target_key(run: &str, number: usize) -> String {
    format!("run/{run}/{number:07}")
}

/// An index group's name for text that may be long, or hold anything.
pub(crate) fn short(text: &str) -> String {
    if text.len() <= 120 && !text.bytes().any(|byte| matches!(byte, b'\0' | b'#')) && !text.is_empty() {
        text.to_owned()
    } else {
        format!("#{}", digest(&text))
    }
}

impl Head {
    pub fn new(run: Arc<Run>, number: Option<usize>) -> Self {
        Self {
            run,
            number,
            status: Status::Running,
            error: None,
            due: None,
            lease: None,
            signals: Signals::default(),
            task: None,
            answer: None,
            answered_by: Vec::new(),
            events: Vec::new(),
            spilled: 0,
            ended: None,
            trace: Trace::current(),
        }
    }

    pub fn key(&self) -> String {
        self.number.map_or_else(|| run_key(&self.run.id), |number| target_key(&self.run.id, number))
    }

    /// The task that a person can still answer.
    pub fn open_task(&self) -> Option<&Task> {
        self.task.as_deref().filter(|_| self.answer.is_none())
    }

    /// Whether nothing more will happen until a person or a task's expiry makes it.
    pub fn is_at_rest(&self) -> bool {
        self.lease.is_none()
            && self.answer.is_none()
            && self.due == self.task.as_ref().and_then(|task| task.expires)
    }

    pub fn lane(&self) -> Lane {
        match self.status {
            Status::Compensating => Lane::Compensation,
            _ if self.task.is_some() => Lane::Human,
            _ => Lane::Work,
        }
    }
}

impl Engine {
    pub(crate) fn put_record(&self, head: &Head, work: WorkRef<'_>, expect: Expect) -> Write {
        #[derive(Serialize)]
        struct Written<'a> {
            head: &'a Head,
            work: WorkRef<'a>,
        }
        let (key, id) = (head.key(), &head.run.id);
        let mut listings = Vec::with_capacity(Index::ALL.len());
        listings.extend(head.due.map(|due| due_listing(&key, due, head.lane())));
        let mut list = |index, group| listings.push(Listing { index, group, order: id.clone() });
        if head.number.is_none() {
            list(Index::Recent, RUNS.into());
            list(Index::Owner, [RUNS, " ", &short(&head.run.actor.sub)].concat());
            list(Index::Action, short(head.run.action.local_name()));
            // Nearly every run succeeds, so a search for those finds them at once among the recent ones.
            if head.status != Status::Succeeded {
                list(Index::Status, head.status.of_run().name().into());
            }
        }
        if let WorkRef::Target(Target { subject: Some(subject), .. }) = work {
            list(Index::Subject, short(subject.as_str()));
        }
        let expires = (head.status.is_final() && head.due.is_none()).then(|| self.retained_until());
        Write { listings, ..self.put(key, expect, &Written { head, work }, expires) }
    }
}
