//! Golden Commands over HTTP, on a host that has the project's files.

use std::sync::Arc;

use axum::{
    Router,
    extract::State,
    routing::{get, post},
};
use http::StatusCode;
use ontact_engine::Refusal;
use ontact_model::MODEL_PROVIDERS;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Shared,
    answer::{self, Answer, ok},
    request::Incoming,
};

/// Each method may block, and is called on a thread that may.
pub trait Authoring: Send + Sync {
    /// The entries of `golden.yaml`.
    fn commands(&self) -> Result<Value, Refusal>;
    /// The dry run of each.
    fn check(&self) -> Result<Value, Refusal>;
    /// Starts a build, unless one is under way.
    fn start_build(&self, by: String, command: String, systems: Vec<String>) -> Result<(), Refusal>;
    /// The latest build, or null.
    fn build(&self) -> Value;
}

pub(crate) fn routes() -> Router<Shared> {
    Router::new()
        .route("/v1/golden", get(commands))
        .route("/v1/golden/check", post(check))
        .route("/v1/golden/build", get(build).post(start_build))
}

fn admit(api: &Shared, incoming: &Incoming) -> Result<Arc<dyn Authoring>, Refusal> {
    let authoring = api.authoring.clone();
    let authoring = authoring
        .ok_or_else(|| Refusal::NotFound("only the embedded host has a project's Golden Commands".into()))?;
    incoming.engine.may_author(&incoming.actor).map(|()| authoring)
}

async fn blocking(work: impl FnOnce() -> Result<Value, Refusal> + Send + 'static) -> Result<Value, Refusal> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| Refusal::Unavailable(format!("the request was cut short: {error}")))?
}

async fn commands(State(api): State<Shared>, incoming: Incoming) -> Answer {
    let (authoring, snapshot) = (admit(&api, &incoming)?, incoming.engine.snapshot());
    let commands = blocking(move || authoring.commands()).await?;

    let systems = snapshot.project().systems.keys().filter(|name| !MODEL_PROVIDERS.contains(&name.as_str()));
    ok(&json!({"commands": commands, "systems": systems.collect::<Vec<_>>()}))
}

async fn check(State(api): State<Shared>, incoming: Incoming) -> Answer {
    let authoring = admit(&api, &incoming)?;
    ok(&json!({"commands": blocking(move || authoring.check()).await?}))
}

async fn build(State(api): State<Shared>, incoming: Incoming) -> Answer {
    ok(&json!({"build": admit(&api, &incoming)?.build()}))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BuildRequest {
    command: String,
    #[serde(default)]
    systems: Vec<String>,
}

async fn start_build(State(api): State<Shared>, mut incoming: Incoming) -> Answer {
    let (authoring, BuildRequest { command, systems }) = (admit(&api, &incoming)?, incoming.json().await?);
    authoring.start_build(incoming.actor.sub.clone(), command, systems)?;
    answer::json(StatusCode::ACCEPTED, &json!({"build": authoring.build()}))
}
