//! An action: its contract, its policy and its place among overloads.

use std::time::Duration;

use ontact_rdf::{Datatype, Iri};
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::{Function, Handler, Saga, expression::Expression};

/// An overload already holds what it inherits, except `policy`, `approval` and `approvers`. Those stay where
/// they were stated, because every action from the one dispatched to up to the root must allow a call.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Action {
    pub iri: Iri,
    /// Its CURIE.
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub label: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: Option<String>,
    pub kind: Kind,
    /// The subject's class.
    pub subject: Option<Iri>,
    pub subject_required: bool,
    /// The property that `key` looks up: `key_property`, or the class's `owl:hasKey` if it has one member.
    pub key: Option<Iri>,
    /// The payload's class. The compiler makes one, with its shapes, from an action file's `parameters`.
    pub payload: Option<Iri>,
    pub result: Option<ResultType>,
    /// Empty on an overload that adds no rules to its parent's. A root with no rules of its own holds the
    /// project's `default_policy`, and if that is empty too nobody may call it.
    pub policy: Vec<Rule>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub approvers: Vec<String>,
    pub max_targets: usize,
    /// `None` for a Mutation, and for a Query whose TTL is 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache: Option<Cache>,
    /// `None` for an interface. An overload that states no handler holds a copy of its parent's.
    pub handler: Option<Handler>,
    /// On a Mutation: the Query that reads its subject afresh, before policy is checked for execution.
    #[serde(default, skip_serializing_if = "is_default")]
    pub refresh: Option<Iri>,
    /// The action that this one overloads.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parent: Option<Iri>,
    /// On a root: all its overloads, at any depth, each with its subject's class.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overloads: Vec<(Iri, Iri)>,
}

impl Action {
    pub fn saga(&self) -> Option<&Saga> {
        self.handler.as_ref()?.saga()
    }

    /// The roles that it names for answering its tasks.
    pub fn answering_roles(&self) -> impl Iterator<Item = &String> {
        self.approvers.iter().chain(self.handler.iter().flat_map(Handler::assignees))
    }

    /// Those of its own rules and its own approval.
    pub fn conditions(&self) -> impl Iterator<Item = &Expression> {
        let approval =
            if let Some(Approval::When(condition)) = &self.approval { Some(condition) } else { None };
        self.policy.iter().filter_map(|rule| rule.when.as_ref()).chain(approval)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Query,
    Mutation,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResultType {
    Class(Iri),
    Literal(Datatype),
}

impl ResultType {
    pub fn class(&self) -> Option<&Iri> {
        if let Self::Class(class) = self { Some(class) } else { None }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rule {
    /// Never empty.
    pub roles: Vec<String>,
    /// CEL over `target`, `actor`, `params` and `now`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<Expression>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Approval {
    Always,
    /// Over the same variables as a rule. An error means that approval is needed.
    When(Expression),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cache {
    pub ttl: Duration,
    /// Stands in for the payload in the cache's key.
    pub key: Option<Function>,
}
