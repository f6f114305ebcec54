//! The tools that every agent has. There are seven, however many actions a project has, and Ask & Act
//! has three more.

use ontact_model::{
    Action, ResultType, Snapshot,
    json::{result_schema, schema},
    vocab::rars,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Tool, ToolCall};
use crate::{ForAction, Invoke, PlanRequest};

/// One call, read.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Use {
    SearchOntology {
        query: String,
    },
    Describe {
        name: String,
    },
    QueryGraph {
        sparql: String,
    },
    InvokeAction(ForAction<Invoke>),
    PlanAction(ForAction<PlanRequest>),
    ListActions {},
    ExecutePlan {
        plan: String,
    },
    UndoRun {
        run: String,
        reason: String,
    },
    AskUser {
        question: String,
        #[serde(default)]
        choices: Vec<String>,
    },
    Finish(Map<String, Value>),
}

impl Use {
    /// The key of `finish` that names entities which exist, where a result is of their class.
    pub const EXISTING: &str = "existing_entities";

    pub fn read(call: &ToolCall, action: &Action) -> Result<Self, String> {
        match call.read()? {
            Self::ListActions {} | Self::ExecutePlan { .. } | Self::UndoRun { .. } if !converses(action) => {
                Err(format!("There is no tool {}.", call.tool_name))
            }
            offered => Ok(offered),
        }
    }
}

fn converses(action: &Action) -> bool {
    action.iri == rars::DO_WORK
}

fn text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

fn conversation_tools() -> [Tool; 3] {
    [
        tool("list_actions", "List the actions that the user may use.", json!({}), &[]),
        tool(
            "execute_plan",
            "Run a plan's allowed targets. The user is shown its calls and asked for a yes, so don't ask them yourself.",
            json!({"plan": text("The id that plan_action gave")}),
            &["plan"],
        ),
        tool(
            "undo_run",
            "Undo everything that an earlier run did. The user is asked for a yes.",
            json!({"run": text("The run's id"), "reason": text("Why, for the record")}),
            &["run", "reason"],
        ),
    ]
}

fn tool(tool_name: &'static str, text: &'static str, properties: Value, required: &[&str]) -> Tool {
    Tool {
        tool_name,
        text,
        input_schema: json!({"type": "object", "properties": properties, "required": required}).to_string(),
    }
}

pub(crate) fn tools(snapshot: &Snapshot, action: &Action) -> Vec<Tool> {
    let texts = json!({"type": "array", "items": {"type": "string"}});

    let mut tools = vec![
        tool(
            "search_ontology",
            "Find classes, and the actions that you may use, by a few words.",
            json!({"query": text("Such as: late shipment")}),
            &["query"],
        ),
        tool(
            "describe",
            "Show a class's fields, or an action's subject, payload and result.",
            json!({"name": text("As the search gave it")}),
            &["name"],
        ),
        tool(
            "query_graph",
            "Read the graph with SPARQL. The prefixes of the names that you have seen are declared.",
            json!({"sparql": text("A SELECT, ASK or CONSTRUCT")}),
            &["sparql"],
        ),
        tool(
            "invoke_action",
            "Run an action on one target. A Mutation changes the real world, and may wait for a person's yes.",
            Invoke::schemas().into(),
            &["action"],
        ),
        tool(
            "plan_action",
            "Show, for each of several targets, whether an action is allowed and what it would send. It changes nothing.",
            PlanRequest::schemas().into(),
            &["action"],
        ),
        tool(
            "ask_user",
            "Ask the person for whom you work, and wait for the answer.",
            json!({"question": text("One clear question"), "choices": texts}),
            &["question"],
        ),
        Tool {
            tool_name: "finish",
            text: "End the work, with its result. Call it alone.",
            input_schema: finish_schema(snapshot, action).to_string(),
        },
    ];
    tools.extend(converses(action).then(conversation_tools).into_iter().flatten());
    tools
}

fn finish_schema(snapshot: &Snapshot, action: &Action) -> Value {
    let class = match &action.result {
        None => return schema(snapshot, None),
        Some(literal @ ResultType::Literal(_)) => {
            return json!({"type": "object", "properties": {"value": result_schema(snapshot, literal)}, "required": ["value"]});
        }
        Some(ResultType::Class(class)) => class,
    };
    let mut schema = schema(snapshot, Some(class));
    let is_entity = snapshot.class(class).is_some_and(|class| !class.key.is_empty())
        || action.subject.as_ref().is_some_and(|s| snapshot.is_a(s, class));
    if let Some(schema) = schema.as_object_mut().filter(|_| is_entity) {
        let existing = json!({"type": "array", "items": {"type": "string"}, "description": "If the result is entities that exist: their IRIs, and no other key"});
        schema.insert("required".into(), json!([]));
        schema
            .get_mut("properties")
            .and_then(Value::as_object_mut)
            .into_iter()
            .for_each(|keys| drop(keys.insert(Use::EXISTING.into(), existing.clone())));
    }
    schema
}
