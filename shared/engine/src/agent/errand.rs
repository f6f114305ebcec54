//! The durable state of a tool call that takes several steps.

use std::{collections::VecDeque, sync::Arc};

use ontact_model::policy::Consent;
use ontact_rdf::Iri;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Errand {
    Execute(Execution),
    Undo(Undoing),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Undoing {
    /// The earlier run's id, its action's name and its payload.
    pub run: String,
    pub name: String,
    pub payload: Arc<Map<String, Value>>,
    /// What the origin user is told of that run.
    pub account: String,
    pub reason: String,
    /// The origin user has said yes.
    pub agreed: bool,
    /// The cancel has been sent once this is above zero.
    pub looks: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Execution {
    pub action: Iri,
    pub name: String,
    pub payload: Arc<Map<String, Value>>,
    pub needed: Vec<Consent>,
    #[serde(default)]
    pub irreversible: bool,
    pub given: Vec<Consent>,
    /// The targets as a task shows them, until everyone has said yes.
    pub shown: Vec<Value>,
    /// The first is the one under way.
    pub left: VecDeque<PlannedTarget>,
    pub outcomes: Vec<Value>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct PlannedTarget {
    pub subject: Option<Iri>,
    pub key: Option<Value>,
    pub handler: Option<Iri>,
    /// The digest of its calls.
    pub calls: String,
}
