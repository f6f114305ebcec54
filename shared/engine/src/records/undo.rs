//! The state of an undo, and the actions that have a say in one.

use std::collections::BTreeSet;

use ontact_ports::Time;
use ontact_rdf::Iri;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Status, Target};

/// An undo under way. It works on the last of the target's effects.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Undo {
    /// `Failed` or `Cancelled`.
    pub ending: Status,
    pub reason: String,
    pub by: String,
    pub began: Time,
    pub phase: Phase,
    /// It is the cancel of a finished target and has done nothing yet, so it can still leave the target alone.
    #[serde(default)]
    pub untouched: bool,
    /// The snapshot whose compensations are used, once an operator has said to try again.
    #[serde(default)]
    pub amended: Option<String>,
    /// Those who approved the cancel.
    #[serde(default)]
    pub approved_by: Vec<String>,
    /// What the current effect wrote to its subject, for `$this`.
    #[serde(default)]
    pub written: Map<String, Value>,
    /// The current effect's steps that an operator has accepted as standing.
    #[serde(default)]
    pub accepted: Vec<String>,
    /// Every such acceptance, in words.
    #[serde(default)]
    pub remains: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phase {
    Locking,
    Compensating,
    /// The graph is to be put back, under this stamp.
    Restoring(Time),
}

/// The actions whose rules govern an undo.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Involved {
    /// Those that it would take back. It needs their approvers.
    pub undone: BTreeSet<Iri>,
    /// Those that an agent ran on a person's authority. It needs their roles.
    pub escalated: BTreeSet<Iri>,
}

impl Involved {
    pub fn add(&mut self, target: &Target) {
        let under_way = target.stack.iter().filter_map(|frame| frame.handler.as_ref());
        self.undone.extend(target.effects.iter().map(|effect| &effect.action).chain(under_way).cloned());
        self.escalated.extend(target.escalated.iter().cloned());
    }
}
