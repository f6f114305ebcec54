//! The MCP tools. Each is one of the engine's requests, and none answers a task.

use std::sync::Arc;

use ontact_engine::{Engine, ForAction, Invoke, PlanRequest, Refusal, RunFilter, Wait};
use ontact_model::Actor;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Use {
    ListActions { cursor: Option<String> },
    SearchOntology { query: String },
    Describe { name: String },
    QueryGraph { sparql: String },
    PlanAction(ForAction<PlanRequest>),
    GetPlan { plan: String },
    ExecutePlan { plan: String },
    InvokeAction(KeyedInvocation),
    ListRuns(RunFilter),
    GetRun { run: String },
    CancelRun { run: String, reason: String },
}

/// A tool has no header to carry the key.
#[derive(Deserialize)]
struct KeyedInvocation {
    idempotency_key: Option<String>,
    #[serde(flatten)]
    invocation: ForAction<Invoke>,
}

#[derive(PartialEq)]
enum Does {
    Read,
    Change,
}

pub(super) fn list() -> Vec<Value> {
    use Does::{Change, Read};
    let text = |description: &str| json!({"type": "string", "description": description});
    let tool = |name: &str, does: Does, description: &str, properties: Value, required: &[&str]| {
        let schema = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        json!({"name": name, "description": description, "inputSchema": schema, "annotations": {"readOnlyHint": does == Read}})
    };
    let (action, plan, run) = (text("The action's name"), text("The plan's id"), text("The run's id"));
    let cursor = text("The `next` of the page before");
    let mut invoked = Invoke::schemas();
    invoked.insert(
        "idempotency_key".into(),
        text("Any text. Sending it again gives the same run, and no second effect"),
    );
    let runs = json!({
        "status": text("Such as waiting, succeeded or failed"),
        "action": action,
        "subject": text("A target's IRI"),
        "since": text("An RFC 3339 time"),
        "cursor": cursor,
    });
    vec![
        tool("list_actions", Read, "List the actions that you may use.", json!({"cursor": cursor}), &[]),
        tool(
            "search_ontology",
            Read,
            "Find classes and actions by a few words.",
            json!({"query": text("Such as: late shipment")}),
            &["query"],
        ),
        tool(
            "describe",
            Read,
            "Show an action's payload_schema, result and steps, or a class's fields.",
            json!({"name": text("An action or a class")}),
            &["name"],
        ),
        tool(
            "query_graph",
            Read,
            "Read the graph with SPARQL. The prefixes of the names that you have seen are declared.",
            json!({"sparql": text("A SELECT, ASK or CONSTRUCT")}),
            &["sparql"],
        ),
        tool(
            "plan_action",
            Read,
            "Show, for each target, whether an action is allowed and what it would send. It changes nothing.",
            PlanRequest::schemas().into(),
            &["action"],
        ),
        tool(
            "get_plan",
            Read,
            "Show a plan again, such as one that wasn't ready.",
            json!({"plan": plan}),
            &["plan"],
        ),
        tool(
            "execute_plan",
            Change,
            "Run a plan's allowed targets. The run may wait for a person's yes.",
            json!({"plan": plan}),
            &["plan"],
        ),
        tool(
            "invoke_action",
            Change,
            "Run an action on one target. A Mutation may wait for a person's yes.",
            invoked.into(),
            &["action"],
        ),
        tool("list_runs", Read, "List runs, newest first.", runs, &[]),
        tool(
            "get_run",
            Read,
            "Show a run's status, results and open tasks. It waits a while for one that is at work.",
            json!({"run": run}),
            &["run"],
        ),
        tool(
            "cancel_run",
            Change,
            "Stop a live run, or undo a finished one. It may wait for a person's yes.",
            json!({"run": run, "reason": text("Why, for the record")}),
            &["run", "reason"],
        ),
    ]
}

/// The result is always an object.
pub(super) async fn call(
    engine: &Engine,
    actor: &Arc<Actor>,
    name: &str,
    arguments: Value,
    wait: Wait,
) -> Result<Value, Refusal> {
    let used = serde_json::from_str(&json!({name: arguments}).to_string())
        .map_err(|error| Refusal::Malformed(format!("the arguments can't be read: {error}")))?;
    Ok(match used {
        Use::ListActions { cursor } => {
            let mut page = engine.actions(actor, cursor.as_deref())?;
            // A hundred actions' schemas would fill a model's context, and `describe` has them.
            for action in page.items.iter_mut().filter_map(Value::as_object_mut) {
                action.retain(|key, _| {
                    ["name", "kind", "description", "subject", "key", "approval"].contains(&&**key)
                });
            }
            json!(page)
        }
        Use::SearchOntology { query } => json!({"items": engine.search_ontology(actor, &query)}),
        Use::Describe { name } => engine.describe(actor, &name)?,
        Use::QueryGraph { sparql } => match engine.query_briefly(actor, &sparql).await? {
            Value::Bool(answer) => json!({"answer": answer}),
            rows => rows,
        },
        Use::PlanAction(ForAction { action, request }) => engine.plan(actor, &action, request, wait).await?,
        Use::GetPlan { plan } => engine.get_plan(actor, &plan).await?,
        Use::ExecutePlan { plan } => json!(engine.execute(actor, &plan, wait).await?),
        Use::InvokeAction(KeyedInvocation { idempotency_key, invocation: ForAction { action, request } }) => {
            let claim = idempotency_key.as_deref().filter(|key| !key.is_empty());
            json!(engine.invoke(actor, &action, request, claim, wait).await?)
        }
        Use::ListRuns(filter) => json!(engine.runs(actor, filter).await?),
        Use::GetRun { run } => json!(engine.follow_run(actor, &run, wait).await?),
        Use::CancelRun { run, reason } => json!(engine.cancel(actor, &run, reason, wait).await?),
    })
}
