//! The tools of the agent that builds an action.

use ontact_engine::{Condition, PlanRequest};
use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Tool {
    SearchOntology { query: String },
    Describe { name: String },
    QueryGraph { sparql: String },
    SearchOperations { query: String },
    DescribeOperation { system: String, operation: String },
    UseExisting(Offer<String>),
    Propose(Offer<Map<String, Value>>),
    GiveUp { reason: String },
}

/// An action, and how the command would use it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Offer<Action> {
    pub action: Action,
    pub filter: Option<Vec<Condition>>,
    pub select: Option<String>,
    #[serde(default)]
    pub payload: Map<String, Value>,
    #[serde(rename = "as")]
    pub claims: Map<String, Value>,
}

pub fn list() -> Vec<(&'static str, &'static str, Value)> {
    let texts = |names: &[&str]| {
        let properties: Value = names.iter().map(|name| (*name, json!({"type": "string"}))).collect();
        json!({"type": "object", "properties": properties, "required": names})
    };
    let offer = |action: Value| {
        let mut properties = PlanRequest::schemas();
        properties.retain(|name, _| name == "filter" || name == "select");
        properties.extend([
            ("action".into(), action),
            (
                "payload".into(),
                json!({"type": "object", "description": "The command's values for the parameters"}),
            ),
            ("as".into(), json!({"type": "object", "description": "The caller's claims, with `roles`"})),
        ]);
        json!({"type": "object", "properties": properties, "required": ["action", "as"]})
    };
    vec![
        ("search_ontology", "Find classes and existing actions by a few words.", texts(&["query"])),
        ("describe", "Show a class's fields, or an action's payload, steps and policy.", texts(&["name"])),
        (
            "query_graph",
            "Read the project's data with SPARQL. Its prefixes are declared.",
            texts(&["sparql"]),
        ),
        (
            "search_operations",
            "Find API operations by a few words, each with those that may undo it.",
            texts(&["query"]),
        ),
        (
            "describe_operation",
            "Show an operation's slots and the fields of its response.",
            texts(&["system", "operation"]),
        ),
        (
            "use_existing",
            "End with an existing action, if its dry run holds.",
            offer(json!({"type": "string"})),
        ),
        (
            "propose",
            "End with a new action, if it compiles and its dry run holds.",
            offer(json!({"type": "object"})),
        ),
        ("give_up", "End with nothing, and say why.", texts(&["reason"])),
    ]
}
