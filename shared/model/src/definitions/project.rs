//! What `ontact.toml` says.

use std::{collections::BTreeMap, time::Duration};

use ontact_rdf::Iri;
use serde::{Deserialize, Serialize};

use crate::{System, expression::Expression, source::Source};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Project {
    pub name: String,
    pub namespace: String,
    /// Prefix, without its colon, to namespace: the built-in ones and those of `model/` and `data/`.
    pub prefixes: BTreeMap<String, String>,
    pub systems: BTreeMap<String, System>,
    pub access: Access,
    pub auth: Auth,
    pub limits: Limits,
    pub models: Models,
    pub triggers: Vec<Trigger>,
    pub webhooks: BTreeMap<String, Webhook>,
    pub notify: Option<Notify>,
}

impl Project {
    /// A CURIE or an IRI, as an IRI.
    pub fn expand(&self, name: &str) -> Option<Iri> {
        let (prefix, local) = name.split_once(':')?;
        match self.prefixes.get(prefix) {
            Some(namespace) if !local.starts_with("//") => Iri::parse(&format!("{namespace}{local}")).ok(),
            _ => Iri::parse(name).ok(),
        }
    }

    /// The shortest CURIE for an IRI, or else the IRI.
    pub fn compact(&self, iri: &Iri) -> String {
        let curies =
            self.prefixes.iter().filter_map(|(prefix, ns)| Some((prefix, iri.as_str().strip_prefix(ns)?)));
        let best = curies.min_by_key(|(prefix, local)| (local.len(), prefix.is_empty()));
        best.map_or_else(|| iri.to_string(), |(prefix, local)| format!("{prefix}:{local}"))
    }
}

/// The environment variable for a secret or a system: `erp-key` under `ONTACT_SECRET_` is
/// `ONTACT_SECRET_ERP_KEY`.
pub fn variable_name(prefix: &str, name: &str, suffix: &str) -> String {
    let mut variable = String::with_capacity(prefix.len() + name.len() + suffix.len());
    variable.push_str(prefix);
    variable
        .extend(name.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' }));
    variable + suffix
}

/// Lists of roles. The compiler copies `default_policy` into the actions that have no policy of their own.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Access {
    pub read_graph: Vec<String>,
    pub write_graph: Vec<String>,
    pub send_events: Vec<String>,
    pub operate: Vec<String>,
    /// Those who may build actions from the console, which writes the project's files.
    pub author: Vec<String>,
}

/// `[auth]`. A deployment can override each part.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Auth {
    pub issuer: Option<String>,
    pub audience: Option<String>,
    /// A claim's name or a dotted path to it. `roles` when `None`.
    pub roles_claim: Option<String>,
    /// The public client as which the console signs people in, and the scopes that it asks for.
    pub client_id: Option<String>,
    pub scope: Option<String>,
}

/// `[limits]`, whose keys are these fields' names.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    /// In bytes.
    pub request_body: usize,
    /// A system's response, in bytes.
    pub response_body: usize,
    /// Of JSON in requests and responses. It can't be raised past 100.
    pub nesting: usize,
    /// Actions calling actions.
    pub call_depth: usize,
    pub rows: usize,
    pub query_time: Duration,
    /// The largest `max_targets` that an action may declare.
    pub max_targets: usize,
    /// How long a finished run is kept, and can be cancelled.
    pub retention: Duration,
    /// A run's targets that are worked on at once.
    pub parallel_targets: usize,
    pub plan_expiry: Duration,
    /// For approvals, and for questions whose handler sets no timeout.
    pub task_timeout: Duration,
    /// Attempts at a compensation before a person is called.
    pub undo_attempts: u32,
}

impl Default for Limits {
    fn default() -> Self {
        const DAY: u64 = 24 * 3600;
        Self {
            request_body: 4 << 20,
            response_body: 32 << 20,
            nesting: 64,
            call_depth: 16,
            rows: 1_000_000,
            query_time: Duration::from_secs(20),
            max_targets: 100_000,
            retention: Duration::from_secs(400 * DAY),
            parallel_targets: 8,
            plan_expiry: Duration::from_secs(600),
            task_timeout: Duration::from_secs(30 * DAY),
            undo_attempts: 7,
        }
    }
}

impl Limits {
    pub fn query(&self) -> ontact_rdf::sparql::Limits {
        ontact_rdf::sparql::Limits { rows: self.rows, time: self.query_time }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Models {
    pub default: Option<Iri>,
    pub substitute: BTreeMap<Iri, Iri>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trigger {
    pub name: String,
    pub on: TriggerOn,
    /// CEL over `event`.
    pub when: Option<Expression>,
    pub action: Iri,
    pub key: Option<Source>,
    pub subject: Option<Source>,
    pub payload: BTreeMap<String, Source>,
    pub roles: Vec<String>,
}

impl Trigger {
    /// The `sub` of the runs that the trigger of this name starts.
    pub fn caller(name: &str) -> String {
        format!("trigger:{name}")
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TriggerOn {
    Event(String),
    /// Five cron fields.
    Schedule(String),
}

/// `[webhooks.NAME]`. Its sources read `event`, which is the body, and `kind` reads `header` too.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Webhook {
    pub scheme: WebhookScheme,
    /// A secret's name.
    pub secret: String,
    /// The event's type. Each of these three has a default for the scheme.
    pub kind: Option<Source>,
    pub id: Option<Source>,
    pub data: Option<Source>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WebhookScheme {
    StandardWebhooks,
    Stripe,
    Github,
    Slack,
}

/// `[notify]`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Notify {
    /// Kinds of task.
    pub on: Vec<String>,
    /// What starts the run. Its sources read `task`.
    pub trigger: Trigger,
}

impl Notify {
    /// Its trigger's name, which no other trigger may have.
    pub const TRIGGER: &str = "notify";
    /// The fields of `$task`.
    pub const FIELDS: [&str; 9] =
        ["id", "kind", "label", "link", "text", "run", "action", "subject", "requested_by"];
}
