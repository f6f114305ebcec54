//! The JSON routes. Each hands its request to the engine.

use axum::{extract::State, response::IntoResponse};
use http::{StatusCode, header::CONTENT_TYPE};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Shared,
    answer::{self, Answer, ok},
    detached::detached,
    request::Call,
};

pub(crate) async fn health(State(api): State<Shared>) -> Answer {
    ok(&json!({"status": "ok", "snapshot": api.engine.snapshot().id()}))
}

pub(crate) async fn metrics(call: Call) -> Answer {
    let text = call.engine.prometheus_metrics(&call.actor)?;
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response())
}

pub(crate) async fn actions(call: Call) -> Answer {
    ok(&call.engine.search_actions(&call.actor, &call.query()?)?)
}

pub(crate) async fn me(State(api): State<Shared>, call: Call) -> Answer {
    ok(&call.engine.me(&call.actor, api.authoring.is_some()))
}

pub(crate) async fn classes(call: Call) -> Answer {
    ok(&call.engine.classes(&call.actor, call.cursor()?.as_deref())?)
}

pub(crate) async fn entities(call: Call) -> Answer {
    let (filter, Call { engine, actor, .. }) = (call.query()?, call);
    ok(&engine.entities(&actor, filter).await?)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EntityRequest {
    subject: String,
}

pub(crate) async fn entity(call: Call) -> Answer {
    let (EntityRequest { subject }, Call { engine, actor, .. }) = (call.query()?, call);
    ok(&engine.entity(&actor, &subject).await?)
}

pub(crate) async fn action(mut call: Call) -> Answer {
    let name = call.name().await?;
    ok(&call.engine.action(&call.actor, &name)?)
}

pub(crate) async fn invoke(mut call: Call) -> Answer {
    let (name, request, wait) = (call.name().await?, call.json().await?, call.wait());
    let (key, Call { engine, actor, .. }) = (call.idempotency_key()?, call);
    detached(async move { answer::run(&engine.invoke(&actor, &name, request, key.as_deref(), wait).await?) })
        .await
}

pub(crate) async fn validate(mut call: Call) -> Answer {
    let (name, request) = (call.name().await?, call.json().await?);
    let Call { engine, actor, .. } = call;
    ok(&engine.validate(&actor, &name, request).await?)
}

fn plan_answer(plan: &Value) -> Answer {
    answer::json(
        if plan.get("ready") == Some(&Value::Bool(true)) { StatusCode::OK } else { StatusCode::ACCEPTED },
        plan,
    )
}

pub(crate) async fn plan(mut call: Call) -> Answer {
    let (name, request, wait) = (call.name().await?, call.json().await?, call.wait());
    let Call { engine, actor, .. } = call;
    detached(async move { plan_answer(&engine.plan(&actor, &name, request, wait).await?) }).await
}

pub(crate) async fn get_plan(mut call: Call) -> Answer {
    let (id, Call { engine, actor, .. }) = (call.name().await?, call);
    plan_answer(&engine.get_plan(&actor, &id).await?)
}

pub(crate) async fn plan_targets(mut call: Call) -> Answer {
    let (id, filter, Call { engine, actor, .. }) = (call.name().await?, call.query()?, call);
    ok(&engine.plan_targets(&actor, &id, filter).await?)
}

pub(crate) async fn execute(mut call: Call) -> Answer {
    let (id, wait, Call { engine, actor, .. }) = (call.name().await?, call.wait(), call);
    detached(async move { answer::run(&engine.execute(&actor, &id, wait).await?) }).await
}

pub(crate) async fn runs(call: Call) -> Answer {
    let (filter, Call { engine, actor, .. }) = (call.query()?, call);
    ok(&engine.runs(&actor, filter).await?)
}

pub(crate) async fn run(mut call: Call) -> Answer {
    let (id, Call { engine, actor, .. }) = (call.name().await?, call);
    ok(&engine.get_run(&actor, &id).await?)
}

pub(crate) async fn run_targets(mut call: Call) -> Answer {
    let (id, cursor, Call { engine, actor, .. }) = (call.name().await?, call.cursor()?, call);
    ok(&engine.run_targets(&actor, &id, cursor.as_deref()).await?)
}

pub(crate) async fn run_events(mut call: Call) -> Answer {
    let (id, cursor, Call { engine, actor, .. }) = (call.name().await?, call.cursor()?, call);
    ok(&engine.run_events(&actor, &id, cursor.as_deref()).await?)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CancelRequest {
    reason: Option<String>,
}

pub(crate) async fn cancel(mut call: Call) -> Answer {
    let CancelRequest { reason } = call.json().await?;
    let (id, wait, Call { engine, actor, .. }) = (call.name().await?, call.wait(), call);
    let reason = reason
        .filter(|reason| !reason.trim().is_empty())
        .unwrap_or_else(|| format!("cancelled by {}", actor.sub));
    detached(async move { answer::run(&engine.cancel(&actor, &id, reason, wait).await?) }).await
}

pub(crate) async fn tasks(call: Call) -> Answer {
    let (filter, Call { engine, actor, .. }) = (call.query()?, call);
    ok(&engine.search_tasks(&actor, filter).await?)
}

pub(crate) async fn task(mut call: Call) -> Answer {
    let (id, Call { engine, actor, .. }) = (call.name().await?, call);
    ok(&engine.task(&actor, &id).await?)
}

pub(crate) async fn answer(mut call: Call) -> Answer {
    let (id, reply, wait, Call { engine, actor, .. }) =
        (call.name().await?, call.json().await?, call.wait(), call);
    detached(async move { answer::run(&engine.answer(&actor, &id, reply, wait).await?) }).await
}
