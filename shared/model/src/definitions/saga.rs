//! A saga: its calls, its waits for events, and what it writes back and returns.

use std::time::Duration;

use ontact_rdf::Iri;
use ontact_rml::Mapping;
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::{
    Argument, Call,
    expression::Expression,
    source::{Path, Source},
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Saga {
    /// The steps that make calls: at least one. No two steps or waits share a name.
    pub steps: Vec<Step>,
    /// The steps that wait for events, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waits: Vec<Wait>,
    pub returns: Returns,
    /// `writeback_property`, as the name of a field of the subject's class. Some step sends that name, or
    /// may answer with it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub writeback: Option<String>,
    /// A mapped `writeback`. Each slot is in the body, and starts with a field of the subject's class.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<Argument>,
    /// `returns`, as body slots. With any, what they build is read in place of the last response.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gives: Vec<Argument>,
    /// On a Query: the class whose instances leave the graph when its listing no longer has them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mirrors: Option<Iri>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Returns {
    /// An action file's result is its target.
    Target,
    /// The response, through a `responseTemplate`.
    Mapped(Mapping),
    /// The response, read by the result's shape.
    ByShape,
    /// What `returns` builds, held to no class.
    Plain,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Step {
    pub name: String,
    pub call: Call,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compensation: Option<Call>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub healing: bool,
    /// It can't be undone, so once it has happened the target only goes forward.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pivot: bool,
    /// Its failure is recorded, and undoes nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub optional: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<Expression>,
}

/// A step that waits for an event. The event's data is its response.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Wait {
    pub name: String,
    /// How many of the saga's calls come before it.
    pub after: usize,
    /// The event's type.
    pub event: String,
    /// What the event must hold. Each slot is a place in its data, and there is at least one.
    pub matches: Vec<Argument>,
    /// Over `event` too. An error counts as true.
    pub fail_when: Option<Expression>,
    pub timeout: Option<Duration>,
    pub redact: Vec<Path>,
    pub optional: bool,
    pub when: Option<Expression>,
}

/// What must be known of a wait to file an event for it, before any run has come to it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Awaited {
    pub event: String,
    pub paths: Vec<Path>,
    pub redact: Vec<Path>,
}

impl Wait {
    pub fn awaited(&self) -> Awaited {
        let paths = self.matches.iter().map(|argument| argument.slot.body_path().to_vec()).collect();
        Awaited { event: self.event.clone(), paths, redact: self.redact.clone() }
    }
}

impl Saga {
    /// The name of a service integration's one call.
    pub const CALL: &str = "call";

    pub(super) fn is_service(&self) -> bool {
        matches!(self.returns, Returns::Mapped(_) | Returns::ByShape)
            && matches!(self.steps.as_slice(), [only] if only.name == Self::CALL)
    }

    /// Whether its result is written page by page, and the graph then pruned.
    pub fn is_listing(&self) -> bool {
        self.mirrors.is_some() || self.steps.iter().any(|step| step.call.page.is_some())
    }

    /// The fields of its subject that it writes back.
    pub fn written_back(&self) -> impl Iterator<Item = &String> {
        self.writeback.iter().chain(self.writes.iter().filter_map(|write| write.slot.body_path().first()))
    }

    /// Every source in it.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        let sent = self.calls().flat_map(|call| &call.arguments);
        let matched = self.waits.iter().flat_map(|wait| &wait.matches);
        sent.chain(matched).chain(&self.writes).chain(&self.gives).map(|argument| &argument.source)
    }

    /// Every condition in it, and every `${…}`.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let waits = self.waits.iter().flat_map(|wait| wait.when.iter().chain(&wait.fail_when));
        let conditions = self.steps.iter().flat_map(|step| &step.when).chain(waits);
        conditions.chain(self.sources().flat_map(Source::expressions))
    }

    /// Whether what it does depends on who calls.
    pub fn reads_actor(&self) -> bool {
        self.sources().any(|source| matches!(source, Source::Actor(_)))
            || self.expressions().any(|expression| expression.reads().field("actor").is_some())
    }

    /// Whether a step of a Mutation changes its system. A GET with no compensation only reads, unless every
    /// step is one: then the Mutation must be working through them.
    pub fn is_effect(&self, step: &Step) -> bool {
        let reads = |step: &Step| {
            matches!(step.call.method.as_str(), "GET" | "HEAD") && step.compensation.is_none() && !step.pivot
        };
        !reads(step) || self.steps.iter().all(reads)
    }

    /// Every call, compensations too.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.steps.iter().flat_map(|step| [Some(&step.call), step.compensation.as_ref()]).flatten()
    }
}
