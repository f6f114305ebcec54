//! What an invocation comes to: its output, its writes to the graph, and what undoing it takes.

use std::sync::Arc;

use ontact_model::{Actor, source::Inputs};
use ontact_ports::Time;
use ontact_rdf::{Iri, Term, Triple};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::is_default;

/// What one Mutation did, with everything that undoing it takes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Effect {
    /// The overload that ran.
    pub action: Iri,
    pub serial: usize,
    /// The subject that it locked.
    pub subject: Option<Iri>,
    pub inputs: Inputs,
    /// The agent that made it, for `$actor`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub agent: Option<Arc<Actor>>,
    pub responses: Map<String, Value>,
    /// The steps whose effects stand, in the order in which they were made.
    pub standing: Vec<String>,
    /// What it wrote to the graph.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub typed: Vec<Triple>,
    /// The subject's properties that its steps may change in their systems, with their values beforehand. A
    /// Query may copy a new value into the graph, so an undo puts these back even if `edits` lacks them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub resets: Vec<(Iri, Vec<Term>)>,
    /// The subject's properties that undoing it would put back, each with the effect that had it before.
    #[serde(default, skip_serializing_if = "is_default")]
    pub claims: Vec<(Iri, Option<String>)>,
}

impl Effect {
    pub fn new(action: Iri, serial: usize, subject: Option<Iri>, inputs: Inputs) -> Self {
        let (agent, responses, standing, edits, typed, resets, claims) = Default::default();
        Self { action, serial, subject, inputs, agent, responses, standing, edits, typed, resets, claims }
    }

    /// Its name on a subject's lock. `record` is its target's key.
    pub fn id(&self, record: &str) -> String {
        format!("{record}#{}", self.serial)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub subject: Iri,
    pub property: Iri,
    pub before: Vec<Term>,
    pub after: Vec<Term>,
    /// For a writeback, the step that gave the value.
    #[serde(default, skip_serializing_if = "is_default")]
    pub step: Option<String>,
}

/// Whether two sets of values are the same, whatever their order and spelling.
pub(crate) fn same_values(these: &[Term], those: &[Term]) -> bool {
    if these.len() != those.len() {
        return false;
    }
    let exact: ontact_rdf::OrderedSet<&Term> =
        if those.len() > 16 { those.iter().collect() } else { Default::default() };
    these.iter().all(|this| exact.contains(this) || those.iter().any(|that| this.same_value(that)))
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Conclusion {
    pub stamp: Time,
    pub edits: Vec<Edit>,
    /// The types that are new.
    pub typed: Vec<Triple>,
    pub output: Output,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Output {
    pub results: Vec<Value>,
    /// What a calling script binds. `None` when the action declares no result.
    pub nodes: Option<Vec<Term>>,
}
