//! How an action runs.

use std::time::Duration;

use ontact_rdf::Iri;
use ontact_rml::Mapping;
use ontact_script::Program;
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::Call;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Handler {
    /// An action file's steps, or a service integration as a saga of one step named `call`.
    Saga(Saga),
    Script(Script),
    Human(Human),
    Agent(Agent),
}

impl Handler {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Saga(Saga { returns: Returns::Target, .. }) => "saga",
            Self::Saga(_) => "service",
            Self::Script(_) => "script",
            Self::Human(_) => "human",
            Self::Agent(_) => "agent",
        }
    }

    pub fn saga(&self) -> Option<&Saga> {
        if let Self::Saga(saga) = self { Some(saga) } else { None }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Saga {
    /// At least one, with distinct names.
    pub steps: Vec<Step>,
    pub returns: Returns,
    /// `writeback_property`, as the name of a field of the subject's class. Some step sends that name, or
    /// may answer with it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub writeback: Option<String>,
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
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Step {
    pub name: String,
    pub call: Call,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compensation: Option<Call>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub healing: bool,
}

impl Saga {
    /// Whether a step of a Mutation changes its system. A GET with no compensation only reads, unless every
    /// step is one: then the Mutation must be working through them.
    pub fn is_effect(&self, step: &Step) -> bool {
        let reads =
            |step: &Step| matches!(step.call.method.as_str(), "GET" | "HEAD") && step.compensation.is_none();
        !reads(step) || self.steps.iter().all(reads)
    }

    /// Every call, compensations too.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.steps.iter().flat_map(|step| [Some(&step.call), step.compensation.as_ref()]).flatten()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Script {
    pub program: Program,
    /// Roles that its calls have beside the caller's.
    pub grants: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Human {
    /// With none, the origin user answers.
    pub assignees: Vec<String>,
    pub timeout: Option<Duration>,
    /// Each property of the result's shape that is a subproperty of `ontact:answer`, `ontact:answeredBy` or
    /// `ontact:answeredAt`, paired with that one.
    pub filled: Vec<(Iri, Iri)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Agent {
    pub model: Option<Iri>,
    pub max_iterations: u32,
    /// The content of `taskPrompt`.
    pub prompt: Option<String>,
    pub schemas: Vec<Iri>,
    /// `initialMemory`: a CONSTRUCT with no calls.
    pub memory: Option<Program>,
    pub grants: Vec<String>,
}
