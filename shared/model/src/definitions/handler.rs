//! The types of handler, and all that the rest of the code asks of one without running it.
//!
//! No question here has a default answer, so a new type doesn't compile until it has answered each.

use std::time::Duration;

use ontact_rdf::Iri;
use ontact_script::Program;
use serde::{Deserialize, Serialize};

use super::Saga;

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
            Self::Saga(saga) if saga.is_service() => "service",
            Self::Saga(_) => "saga",
            Self::Script(_) => "script",
            Self::Human(_) => "human",
            Self::Agent(_) => "agent",
        }
    }

    pub fn saga(&self) -> Option<&Saga> {
        if let Self::Saga(saga) = self { Some(saga) } else { None }
    }

    /// The roles that it has beside its caller's.
    pub fn grants(&self) -> &[String] {
        match self {
            Self::Script(Script { grants, .. }) | Self::Agent(Agent { grants, .. }) => grants,
            Self::Saga(_) | Self::Human(_) => &[],
        }
    }

    /// The roles that may answer its questions.
    pub fn assignees(&self) -> &[String] {
        match self {
            Self::Human(human) => &human.assignees,
            Self::Saga(_) | Self::Script(_) | Self::Agent(_) => &[],
        }
    }

    /// Whether it may put a question of its own to a person.
    pub fn may_ask(&self) -> bool {
        match self {
            Self::Human(_) | Self::Agent(_) => true,
            Self::Saga(_) | Self::Script(_) => false,
        }
    }

    /// Whether one invocation's result may serve another.
    pub fn is_cacheable(&self) -> bool {
        match self {
            Self::Saga(_) | Self::Script(_) | Self::Agent(_) => true,
            Self::Human(_) => false,
        }
    }

    /// The actions that it is known to call before it runs.
    pub fn callees(&self) -> Vec<&Iri> {
        match self {
            Self::Script(script) => script.program.callees().collect(),
            Self::Saga(_) | Self::Human(_) | Self::Agent(_) => Vec::new(),
        }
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
