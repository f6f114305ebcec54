//! The HTTP API, as one router that both hosts serve. Rules live in the engine: this crate only reads
//! requests, verifies tokens and writes answers.

mod answer;
mod around;
mod asking;
mod authoring;
mod console;
mod detached;
mod events;
mod graph;
mod openapi;
mod request;
mod routes;
mod tokens;
mod webhooks;

use std::sync::Arc;

pub use answer::turn_away;
pub use authoring::Authoring;
use axum::{
    Router,
    routing::{get, post},
};
use ontact_engine::{Engine, Refusal};
use ontact_ports::Time;
pub use request::body_too_large;
pub use tokens::{SigningKey, Verifier};

use crate::answer::Problem;

/// A request extension: the time by which the host needs an answer.
#[derive(Debug, Clone, Copy)]
pub struct Deadline(pub Time);

struct Api {
    engine: Arc<Engine>,
    verifier: Verifier,
    /// Only a host that has the project's files has this.
    authoring: Option<Arc<dyn Authoring>>,
}

type Shared = Arc<Api>;

pub fn router(engine: Arc<Engine>, verifier: Verifier) -> Router {
    finish(all(), Api { engine, verifier, authoring: None })
}

/// With Golden Commands too.
pub fn authoring_router(engine: Arc<Engine>, verifier: Verifier, authoring: Arc<dyn Authoring>) -> Router {
    finish(all(), Api { engine, verifier, authoring: Some(authoring) })
}

fn all() -> Router<Shared> {
    validation()
        .merge(authoring::routes())
        .merge(console::routes())
        .merge(asking::routes())
        .merge(events::routes())
        .merge(webhooks::routes())
        .route("/healthz", get(routes::health))
        .route("/metrics", get(routes::metrics))
        .route("/openapi.json", get(openapi::serve))
        .route("/v1/me", get(routes::me))
        .route("/v1/classes", get(routes::classes))
        .route("/v1/entities", get(routes::entities))
        .route("/v1/entity", get(routes::entity))
        .route("/v1/actions", get(routes::actions))
        .route("/v1/actions/{action}", get(routes::action))
        .route("/v1/actions/{action}/invoke", post(routes::invoke))
        .route("/v1/actions/{action}/plan", post(routes::plan))
        .route("/v1/plans/{id}", get(routes::get_plan))
        .route("/v1/plans/{id}/targets", get(routes::plan_targets))
        .route("/v1/plans/{id}/execute", post(routes::execute))
        .route("/v1/runs", get(routes::runs))
        .route("/v1/runs/{id}", get(routes::run))
        .route("/v1/runs/{id}/targets", get(routes::run_targets))
        .route("/v1/runs/{id}/events", get(routes::run_events))
        .route("/v1/runs/{id}/cancel", post(routes::cancel))
        .route("/v1/tasks", get(routes::tasks))
        .route("/v1/tasks/{id}", get(routes::task))
        .route("/v1/tasks/{id}/answer", post(routes::answer))
        .route("/v1/sparql", get(graph::sparql).post(graph::sparql))
        .route("/v1/data", post(graph::load))
}

/// Only `POST /v1/actions/{action}/validate`.
pub fn validation_router(engine: Arc<Engine>, verifier: Verifier) -> Router {
    finish(validation(), Api { engine, verifier, authoring: None })
}

fn validation() -> Router<Shared> {
    Router::new().route("/v1/actions/{action}/validate", post(routes::validate))
}

fn finish(routes: Router<Shared>, api: Api) -> Router {
    let missing = |uri: http::Uri| async move {
        Problem(Refusal::NotFound(format!("there is nothing at {}", uri.path())))
    };
    routes
        .fallback(missing)
        .method_not_allowed_fallback(answer::wrong_method)
        .layer(tower::layer::layer_fn(around::Around))
        .with_state(Arc::new(api))
}
