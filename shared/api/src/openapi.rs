//! `/openapi.json`: the routes of `openapi/`, and typed paths for each action that the caller may use.
#![expect(
    clippy::indexing_slicing,
    reason = "the document is our own, and reading a name that it lacks gives null"
)]

use std::sync::LazyLock;

use axum::extract::{FromRequest, Request, State};
use http::header::AUTHORIZATION;
use ontact_engine::Refusal;
use ontact_openapi::tree::Tree;
use serde_json::{Map, Value, json};

use crate::{
    Shared,
    answer::{Answer, ok},
    request::Incoming,
};

/// Any request that needs a token can meet these.
const REFUSALS: [&str; 5] = ["400", "401", "403", "413", "503"];

static ROUTES: LazyLock<Result<Value, String>> = LazyLock::new(|| {
    let read =
        |text| Tree::from_yaml(text).map(|tree| tree.root.to_json()).map_err(|error| error.to_string());
    let mut document = read(include_str!("openapi/paths.yaml"))?;
    document["components"]["schemas"] = read(include_str!("openapi/schemas.yaml"))?;
    document["info"]["version"] = env!("CARGO_PKG_VERSION").into();
    let paths = document["paths"].as_object_mut().into_iter().flat_map(Map::values_mut);
    paths.filter_map(Value::as_object_mut).flat_map(Map::values_mut).for_each(expand);
    Ok(document)
});

fn json_of(schema: Value) -> Value {
    json!({"application/json": {"schema": schema}})
}

fn named(kind: &str, name: &str) -> Value {
    json!({"$ref": format!("#/components/{kind}/{name}")})
}

/// Spells out the shorthand that the top of `paths.yaml` explains.
fn expand(operation: &mut Value) {
    let Some(operation) = operation.as_object_mut() else { return };
    let mut take = |key: &str| operation.shift_remove(key).unwrap_or_default();
    let (parameters, body, answers, refusals) =
        (take("parameters"), take("body"), take("answers"), take("refusals"));
    let (items, text) = (
        |list: &Value| list.as_array().cloned().unwrap_or_default(),
        |name: &Value| name.as_str().unwrap_or_default().to_owned(),
    );
    let parameter = |one: Value| one.as_str().map(|name| named("parameters", name)).unwrap_or(one);
    operation.insert("parameters".into(), items(&parameters).into_iter().map(parameter).collect());
    if let Some(name) = body.as_str() {
        operation.insert(
            "requestBody".into(),
            json!({"required": true, "content": json_of(named("schemas", name))}),
        );
    }
    let usual = if operation.contains_key("security") { &[][..] } else { &REFUSALS };
    let responses = operation.entry("responses").or_insert(json!({}));
    for (status, name) in answers.as_object().into_iter().flatten() {
        let description = match status.as_str() {
            "202" => "Accepted, and not finished yet",
            "424" => "The run has failed, is partial or needs attention",
            _ => "Done",
        };
        responses[status] =
            json!({"description": description, "content": json_of(named("schemas", &text(name)))});
    }
    for status in
        usual.iter().map(|&status| status.to_owned()).chain(items(&refusals).iter().map(Value::to_string))
    {
        if responses.get(&status).is_none() {
            responses[status] = named("responses", "Refusal");
        }
    }
}

/// Adds the action's own copies of the three paths that take a payload.
fn add_action(document: &mut Value, action: &Value) {
    let name = action["name"].as_str().unwrap_or_default();
    // Distinct names stay distinct, in the letters that a component's name may have.
    let id: String = name
        .chars()
        .map(|c| match c {
            ':' => "-".into(),
            _ if c.is_ascii_alphanumeric() || c == '.' => c.to_string(),
            _ => format!("_{:x}_", u32::from(c)),
        })
        .collect();
    let (payload, run) = (format!("Payload.{id}"), format!("Run.{id}"));
    let needs_payload =
        action["payload_schema"]["required"].as_array().is_some_and(|names| !names.is_empty());
    let result = Some(&action["result_schema"]).filter(|schema| !schema.is_null());
    let schemas = &mut document["components"]["schemas"];
    schemas[&payload] = action["payload_schema"].clone();
    schemas[&run] = json!({"allOf": [named("schemas", "Run"), {"properties": {"results": {"items": result.unwrap_or(&json!({}))}}}]});
    for (verb, generic) in [("invoke", "Invocation"), ("plan", "PlanRequest"), ("validate", "Invocation")] {
        let mut body = document["components"]["schemas"][generic].clone();
        body["properties"]["payload"] = named("schemas", &payload);
        body["required"] = if needs_payload { json!(["payload"]) } else { json!([]) };
        let mut operation = document["paths"][format!("/v1/actions/{{action}}/{verb}")]["post"].clone();
        operation["operationId"] = format!("{verb}.{id}").into();
        operation["tags"] = json!([name]);
        operation["requestBody"]["content"] = json_of(body);
        if let Some(description) = action["description"].as_str() {
            operation["description"] = description.into();
        }
        if let Some(parameters) = operation["parameters"].as_array_mut() {
            parameters.retain(|parameter| *parameter != named("parameters", "action"));
        }
        for status in ["200", "202", "424"].into_iter().filter(|_| verb == "invoke") {
            operation["responses"][status]["content"] = json_of(named("schemas", &run));
        }
        let segment = ontact_model::request::escape(name).replace("%3A", ":");
        document["paths"][format!("/v1/actions/{segment}/{verb}")] = json!({"post": operation});
    }
}

/// Without a token, it names no action.
pub(crate) async fn serve(State(api): State<Shared>, request: Request) -> Answer {
    let mut document = ROUTES.clone().map_err(Refusal::Unavailable)?;
    if request.headers().contains_key(AUTHORIZATION) {
        let (Incoming { engine, actor, .. }, mut cursor) =
            (Incoming::from_request(request, &api).await?, None);
        loop {
            let page = engine.actions(&actor, cursor.as_deref())?;
            page.items.iter().for_each(|action| add_action(&mut document, action));
            cursor = page.next;
            if cursor.is_none() {
                break;
            }
        }
    }
    ok(&document)
}
