//! The JSON routes. Each hands its request to the engine.

use axum::{extract::State, response::IntoResponse};
use http::{StatusCode, header::CONTENT_TYPE};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Shared,
    answer::{self, Answer, ok},
    detached::detached,
    request::Incoming,
};

pub(crate) async fn health(State(api): State<Shared>) -> Answer {
    ok(&json!({"status": "ok", "snapshot": api.engine.snapshot().id()}))
}

pub(crate) async fn metrics(incoming: Incoming) -> Answer {
    let text = incoming.engine.prometheus_metrics(&incoming.actor)?;
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response())
}

pub(crate) async fn actions(incoming: Incoming) -> Answer {
    ok(&incoming.engine.search_actions(&incoming.actor, &incoming.query()?)?)
}

pub(crate) async fn me(State(api): State<Shared>, incoming: Incoming) -> Answer {
    ok(&incoming.engine.me(&incoming.actor, api.authoring.is_some()))
}

pub(crate) async fn classes(incoming: Incoming) -> Answer {
    ok(&incoming.engine.classes(&incoming.actor, incoming.cursor()?.as_deref())?)
}

pub(crate) async fn entities(incoming: Incoming) -> Answer {
    let (filter, Incoming { engine, actor, .. }) = (incoming.query()?, incoming);
    ok(&engine.entities(&actor, filter).await?)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EntityRequest {
    subject: String,
}

pub(crate) async fn entity(incoming: Incoming) -> Answer {
    let (EntityRequest { subject }, Incoming { engine, actor, .. }) = (incoming.query()?, incoming);
    ok(&engine.entity(&actor, &subject).await?)
}

pub(crate) async fn action(mut incoming: Incoming) -> Answer {
    let name = incoming.name().await?;
    ok(&incoming.engine.action(&incoming.actor, &name)?)
}

pub(crate) async fn invoke(mut incoming: Incoming) -> Answer {
    let (name, request, wait) = (incoming.name().await?, incoming.json().await?, incoming.wait());
    let (key, Incoming { engine, actor, .. }) = (incoming.idempotency_key()?, incoming);
    detached(async move { answer::run(&engine.invoke(&actor, &name, request, key.as_deref(), wait).await?) })
        .await
}

pub(crate) async fn validate(mut incoming: Incoming) -> Answer {
    let (name, request) = (incoming.name().await?, incoming.json().await?);
    let Incoming { engine, actor, .. } = incoming;
    ok(&engine.validate(&actor, &name, request).await?)
}

fn plan_answer(plan: &Value) -> Answer {
    answer::json(
        if plan.get("ready") == Some(&Value::Bool(true)) { StatusCode::OK } else { StatusCode::ACCEPTED },
        plan,
    )
}

pub(crate) async fn plan(mut incoming: Incoming) -> Answer {
    let (name, request, wait) = (incoming.name().await?, incoming.json().await?, incoming.wait());
    let Incoming { engine, actor, .. } = incoming;
    detached(async move { plan_answer(&engine.plan(&actor, &name, request, wait).await?) }).await
}

pub(crate) async fn get_plan(mut incoming: Incoming) -> Answer {
    let (id, Incoming { engine, actor, .. }) = (incoming.name().await?, incoming);
    plan_answer(&engine.get_plan(&actor, &id).await?)
}

pub(crate) async fn plan_targets(mut incoming: Incoming) -> Answer {
    let (id, filter, Incoming { engine, actor, .. }) = (incoming.name().await?, incoming.query()?, incoming);
    ok(&engine.plan_targets(&actor, &id, filter).await?)
}

pub(crate) async fn execute(mut incoming: Incoming) -> Answer {
    let (id, wait, Incoming { engine, actor, .. }) = (incoming.name().await?, incoming.wait(), incoming);
    detached(async move { answer::run(&engine.execute(&actor, &id, wait).await?) }).await
}

pub(crate) async fn runs(incoming: Incoming) -> Answer {
    let (filter, Incoming { engine, actor, .. }) = (incoming.query()?, incoming);
    ok(&engine.runs(&actor, filter).await?)
}

pub(crate) async fn run(mut incoming: Incoming) -> Answer {
    let (id, Incoming { engine, actor, .. }) = (incoming.name().await?, incoming);
    ok(&engine.get_run(&actor, &id).await?)
}

pub(crate) async fn run_targets(mut incoming: Incoming) -> Answer {
    let (id, cursor, Incoming { engine, actor, .. }) = (incoming.name().await?, incoming.cursor()?, incoming);
    ok(&engine.run_targets(&actor, &id, cursor.as_deref()).await?)
}

pub(crate) async fn run_events(mut incoming: Incoming) -> Answer {
    let (id, cursor, Incoming { engine, actor, .. }) = (incoming.name().await?, incoming.cursor()?, incoming);
    ok(&engine.run_events(&actor, &id, cursor.as_deref()).await?)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CancelRequest {
    reason: Option<String>,
}

pub(crate) async fn cancel(mut incoming: Incoming) -> Answer {
    let CancelRequest { reason } = incoming.json().await?;
    let (id, wait, Incoming { engine, actor, .. }) = (incoming.name().await?, incoming.wait(), incoming);
    let reason = reason
        .filter(|reason| !reason.trim().is_empty())
        .unwrap_or_else(|| format!("cancelled by {}", actor.sub));
    detached(async move { answer::run(&engine.cancel(&actor, &id, reason, wait).await?) }).await
}

pub(crate) async fn tasks(incoming: Incoming) -> Answer {
    let (filter, Incoming { engine, actor, .. }) = (incoming.query()?, incoming);
    ok(&engine.search_tasks(&actor, filter).await?)
}

pub(crate) async fn task(mut incoming: Incoming) -> Answer {
    let (id, Incoming { engine, actor, .. }) = (incoming.name().await?, incoming);
    ok(&engine.task(&actor, &id).await?)
}

pub(crate) async fn answer(mut incoming: Incoming) -> Answer {
    let (id, reply, wait, Incoming { engine, actor, .. }) =
        (incoming.name().await?, incoming.json().await?, incoming.wait(), incoming);
    detached(async move { answer::run(&engine.answer(&actor, &id, reply, wait).await?) }).await
}
