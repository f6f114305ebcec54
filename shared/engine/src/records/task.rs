//! Tasks: the one way in which a run waits for a person.

use ontact_model::{Actor, policy::Consent};
use ontact_ports::{
    Time,
    store::{Expect, Index, Listing, Write},
};
use ontact_rdf::{Facts, Iri};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Head, is_default};
use crate::Engine;

pub(crate) const TASKS: &str = "tasks";

pub(crate) mod choice {
    pub const APPROVE: &str = "approve";
    pub const REJECT: &str = "reject";
    pub const HAPPENED: &str = "happened";
    pub const DID_NOT_HAPPEN: &str = "did_not_happen";
    pub const RETRY: &str = "retry";
    pub const ACCEPT: &str = "accept";
}

/// What a task is for, which decides who may answer it and what the answer does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Purpose {
    /// A yes before the first effect.
    Proceed(Consent),
    /// A yes before a cancel.
    Cancel(Consent),
    /// A human step. With no roles, the origin user answers.
    Question { assignees: Vec<String>, choices: Vec<String>, multiple: bool },
    /// Did a call happen?
    Doubt,
    /// An effect can't be undone.
    Stuck,
    /// Something has failed after a pivot: a `step`, or else the invocation. With a `sole` pivot, an operator may
    /// say that it came to nothing.
    Halted { step: bool, sole: bool },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Task {
    pub id: String,
    pub purpose: Purpose,
    pub label: String,
    /// Who asked for what it is about. They can't be its second person.
    pub requester: String,
    pub action: String,
    pub subject: Option<Iri>,
    pub payload: Map<String, Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub calls: Vec<Value>,
    /// The subject's values that would be written, before and after.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changes: Vec<Value>,
    /// For a run over many: its first targets, each with its calls.
    #[serde(default, skip_serializing_if = "is_default")]
    pub targets: Vec<Value>,
    /// For a question: the JSON Schema of the fields that the person fills in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fields: Option<Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub irreversible: bool,
    pub opened: Time,
    pub expires: Option<Time>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Answer {
    /// `None` when the task expired, or a cancel withdrew it.
    pub by: Option<String>,
    /// The roles that they held.
    #[serde(default)]
    pub roles: Vec<String>,
    pub at: Time,
    /// `None` declines.
    pub answer: Option<Value>,
    pub reason: Option<String>,
    /// What the system answered, if an operator knows.
    #[serde(default)]
    pub response: Option<Value>,
    /// For a question, the result.
    #[serde(default)]
    pub facts: Option<Facts>,
    /// For a call for attention, the snapshot that was deployed when it was answered.
    #[serde(default)]
    pub snapshot: Option<String>,
}

/// A task as it is found by its id, during and after its life.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct TaskRecord {
    pub task: Task,
    /// The key of the record that waits on it.
    pub record: String,
    pub answer: Option<Answer>,
}

pub(crate) fn task_key(id: &str) -> String {
    format!("task/{id}")
}

impl Purpose {
    pub fn is_attention(&self) -> bool {
        matches!(self, Self::Doubt | Self::Stuck | Self::Halted { .. })
    }
}

impl Task {
    pub fn kind(&self) -> &'static str {
        match self.purpose {
            Purpose::Proceed(Consent::Escalation) | Purpose::Cancel(Consent::Escalation) => "escalation",
            Purpose::Proceed(_) | Purpose::Cancel(_) => "approval",
            Purpose::Question { .. } => "question",
            Purpose::Doubt | Purpose::Stuck | Purpose::Halted { .. } => "attention",
        }
    }

    pub fn choices(&self) -> Vec<&str> {
        match &self.purpose {
            Purpose::Proceed(_) | Purpose::Cancel(_) => vec![choice::APPROVE, choice::REJECT],
            Purpose::Question { choices, .. } => choices.iter().map(String::as_str).collect(),
            Purpose::Doubt => vec![choice::HAPPENED, choice::DID_NOT_HAPPEN],
            Purpose::Stuck | Purpose::Halted { sole: false, .. } => vec![choice::RETRY, choice::ACCEPT],
            Purpose::Halted { .. } => vec![choice::RETRY, choice::ACCEPT, choice::DID_NOT_HAPPEN],
        }
    }

    pub fn is_attention(&self) -> bool {
        self.purpose.is_attention()
    }

    /// Says so on a task whose yes may lead to a pivot.
    pub fn warn_of_pivot(&mut self, irreversible: bool) {
        self.irreversible = irreversible;
        if irreversible {
            self.label.push_str(", which can't be undone");
        }
    }
}

/// Whether `person` is the one, or one of those, that a consent names. `None` when that depends on policy.
pub(crate) fn names(consent: &Consent, person: &str, roles: &[String], requester: &str) -> Option<bool> {
    match consent {
        Consent::Escalation => Some(person == requester),
        Consent::Approver(needed) => {
            Some(person != requester && roles.iter().any(|role| needed.contains(role)))
        }
        Consent::Approval => None,
    }
}

impl Answer {
    pub fn from(person: &Actor, at: Time) -> Self {
        Self { by: Some(person.sub.clone()), roles: person.roles.clone(), ..Self::nobody(at, None) }
    }

    pub fn nobody(at: Time, reason: Option<&str>) -> Self {
        Self {
            by: None,
            roles: Vec::new(),
            at,
            answer: None,
            reason: reason.map(str::to_owned),
            response: None,
            facts: None,
            snapshot: None,
        }
    }

    pub fn is(&self, choice: &str) -> bool {
        self.answer.as_ref().and_then(Value::as_str) == Some(choice)
    }

    /// Whether a yes to `asked` from this person is also a yes to `other`.
    pub fn gives(&self, asked: &Consent, other: &Consent, requester: &str) -> bool {
        asked.covers(other)
            || self.by.as_ref().and_then(|by| names(other, by, &self.roles, requester)) == Some(true)
    }

    /// Why the run can't go on, when this is not a yes.
    pub fn refusal(&self, task: &Task) -> super::Failure {
        let reason = self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        let Some(by) = &self.by else {
            return super::Failure::new("expired", format!("nobody answered the {} in time", task.kind()));
        };
        let (code, verb) = match task.purpose {
            Purpose::Proceed(Consent::Escalation) => ("forbidden", "refused"),
            Purpose::Question { .. } => ("declined", "declined"),
            _ => ("rejected", "rejected"),
        };
        super::Failure::new(code, format!("{by} {verb} the {}{reason}", task.kind()))
    }
}

impl Engine {
    /// It goes in the same commit as the record, whose version guards it. An answer closes the task.
    pub(crate) fn put_task(&self, head: &Head, task: &Task, answer: Option<&Answer>) -> Write {
        let record = TaskRecord { task: task.clone(), record: head.key(), answer: answer.cloned() };
        let list = |index, group| Listing { index, group, order: task.id.clone() };
        let open =
            [list(Index::Recent, TASKS.into()), list(Index::Owner, format!("{TASKS} {}", head.run.id))];
        let write =
            self.put(task_key(&task.id), Expect::Anything, &record, answer.map(|_| self.retained_until()));
        Write { listings: if answer.is_none() { open.into() } else { Vec::new() }, ..write }
    }
}
