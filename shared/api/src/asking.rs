//! Ask & Act, and MCP.

mod mcp;
mod resource;
mod tools;

use axum::{
    Router,
    routing::{get, post},
};
use serde::Deserialize;
use serde_json::json;

use crate::{
    Shared,
    answer::{self, Answer},
    detached::detached,
    request::Incoming,
};

pub(crate) fn routes() -> Router<Shared> {
    Router::new()
        .route("/v1/ask", post(ask))
        .route("/mcp", post(mcp::serve))
        .route(resource::METADATA, get(resource::metadata))
        .route(&format!("{}/mcp", resource::METADATA), get(resource::metadata))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AskRequest {
    message: String,
    conversation: Option<String>,
}

async fn ask(mut incoming: Incoming) -> Answer {
    let (AskRequest { message, conversation }, wait) = (incoming.json().await?, incoming.wait());
    let (key, Incoming { engine, actor, .. }) = (incoming.idempotency_key()?, incoming);
    detached(async move {
        let (conversation, run) = engine.ask(&actor, message, conversation, key.as_deref(), wait).await?;
        let mut body = json!(run);
        body.as_object_mut().map(|body| body.insert("conversation".into(), conversation.into()));
        answer::json(answer::run(&run)?.status(), &body)
    })
    .await
}
