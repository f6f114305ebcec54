//! The durable state of one target: a stack of frames, and the effects that it may have to undo.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use ontact_model::{Actor, policy::Consent};
use ontact_ports::Time;
use ontact_rdf::{Entity, Facts, Iri};
use ontact_script::Machine;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Conclusion, Effect, Failure, Listed, Listing, Lock, Run, Status, Undo, is_default};
use crate::{
    agent::{
        Mind,
        healing::{Healing, Patch},
    },
    cache::Ticket,
    calls::Attempts,
};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Target {
    pub subject: Option<Iri>,
    pub key: Option<Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    pub results: Vec<Value>,
    /// The invocations under way, each called by the one before it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<Frame>,
    /// Oldest first.
    pub effects: Vec<Effect>,
    /// At the one call that is under way, forward or compensating.
    #[serde(skip_serializing_if = "is_default")]
    pub attempts: Attempts,
    /// It holds at most one, so targets can't deadlock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lock: Option<(Iri, Lock)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undo: Option<Undo>,
    /// The status that it will have once the graph has its provenance.
    #[serde(skip_serializing_if = "is_default")]
    pub ending: Option<Status>,
    /// Numbers its invocations.
    pub invocations: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub approved_by: Vec<String>,
    /// The actions that an agent within the run ran on its origin user's authority.
    #[serde(skip_serializing_if = "is_default")]
    pub escalated: BTreeSet<Iri>,
    /// Those who answered its questions.
    #[serde(skip_serializing_if = "is_default")]
    pub decided_by: Vec<String>,
    /// How often in a row it has had to wait, for a lock or for a service that is down.
    #[serde(skip_serializing_if = "is_default")]
    pub waits: u32,
    /// The actions whose responses had to be read another way.
    #[serde(skip_serializing_if = "is_default")]
    pub healed: BTreeMap<Iri, Patch>,
    /// The pivots that have happened. With any, it only goes forward.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pivots: Vec<Pivot>,
    /// The failure after a pivot that an operator is being asked about.
    #[serde(skip_serializing_if = "is_default")]
    pub halted: Option<Failure>,
    /// What its last listing came to.
    #[serde(skip_serializing_if = "is_default")]
    pub listed: Option<Listed>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Pivot {
    /// The invocation's serial number.
    pub serial: usize,
    /// The action's CURIE.
    pub action: String,
    pub step: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Waiting {
    pub event: String,
    pub until: Time,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Invocation {
    /// As it was named.
    pub action: Iri,
    pub subject: Option<Iri>,
    pub payload: Arc<Map<String, Value>>,
    /// The roles that the scripts above it grant.
    #[serde(default, skip_serializing_if = "is_default")]
    pub grants: Vec<String>,
    /// The agent that made it, or that made an invocation above it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub agent: Option<Arc<Actor>>,
    /// A completion that the runtime asks for. It takes no policy, and is neither cached nor written to the graph.
    #[serde(default, skip_serializing_if = "is_default")]
    pub internal: bool,
    /// Neither it nor what its script calls is answered from the cache.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fresh: bool,
    /// It refreshes the subject of the Mutation below it, and takes no policy of its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub refreshes: bool,
}

impl Invocation {
    pub fn new(action: Iri, subject: Option<Iri>, payload: Arc<Map<String, Value>>) -> Self {
        Self {
            action,
            subject,
            payload,
            grants: Vec::new(),
            agent: None,
            internal: false,
            fresh: false,
            refreshes: false,
        }
    }

    /// Whether the runtime made it, rather than a caller or a script.
    pub fn is_unasked(&self) -> bool {
        self.internal || self.refreshes
    }

    /// Whom policy is asked about.
    pub fn actor<'a>(&'a self, run: &'a Run) -> &'a Arc<Actor> {
        self.agent.as_ref().unwrap_or(&run.actor)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Frame {
    pub invocation: Invocation,
    pub serial: usize,
    /// The overload that it dispatched to, when it was planned or admitted.
    pub handler: Option<Iri>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub permit: Permit,
    /// Where its result is to be cached.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ticket: Option<Ticket>,
    /// When its subject was refreshed, under the lock that is still held.
    #[serde(default, skip_serializing_if = "is_default")]
    pub refreshed: Option<Time>,
    pub state: State,
}

/// What people have said yes to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Permit {
    pub given: Vec<Consent>,
    /// Those that were needed when it was planned or first admitted. No other is ever asked for.
    pub needed: Option<Vec<Consent>>,
    /// The digest of the calls that they were shown.
    pub shown: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    /// Nothing has happened yet: it has still to pass the road, get its consents and take its lock.
    Admitting,
    Calling {
        effect: Box<Effect>,
        /// The step under way.
        next: usize,
        /// No response is older than this.
        began: Time,
        /// For a service, whose result may replace any property: the subject as it was when it was locked.
        #[serde(default, skip_serializing_if = "Entity::is_empty")]
        before: Entity,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        healing: Option<Healing>,
        /// How many of its waits are over.
        #[serde(default, skip_serializing_if = "is_default")]
        waited: usize,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        waiting: Option<Waiting>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        listing: Option<Box<Listing>>,
    },
    Scripting {
        machine: Machine,
        own: Facts,
    },
    Reasoning(Box<Mind>),
    /// With the person's answer, once there is one.
    Asking(Option<Facts>),
    /// The result has passed its contract, and the graph is yet to show it.
    Writing(Conclusion),
}

impl Target {
    pub fn new(invocation: Invocation) -> Self {
        let mut target = Self { subject: invocation.subject.clone(), ..Self::default() };
        target.push(invocation);
        target
    }

    pub fn push(&mut self, invocation: Invocation) {
        let frame = Frame {
            invocation,
            serial: self.invocations,
            handler: None,
            permit: Permit::default(),
            ticket: None,
            refreshed: None,
            state: State::Admitting,
        };
        self.stack.push(frame);
        self.invocations += 1;
    }

    /// Why it can't be cancelled, if it can't.
    pub fn irreversible(&self) -> Option<String> {
        let Pivot { action, step, .. } = self.pivots.first()?;
        Some(format!("step {step} of {action} is a pivot, which has happened and can't be undone"))
    }

    pub fn waiting(&self) -> Option<&Waiting> {
        if let State::Calling { waiting, .. } = &self.stack.last()?.state { waiting.as_ref() } else { None }
    }

    /// Why it has its status.
    pub fn account(&self) -> Option<String> {
        let waiting = self
            .waiting()
            .map(|Waiting { event, until }| format!("waiting for the event {event} until {until}"));
        waiting.or_else(|| self.reason.clone())
    }

    /// Whether anything stands that an undo would take back.
    pub fn has_effects(&self) -> bool {
        !self.effects.is_empty()
            || matches!(self.stack.last(), Some(Frame { state: State::Calling { effect, .. }, .. }) if !effect.standing.is_empty())
    }
}
