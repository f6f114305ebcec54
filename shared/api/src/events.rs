//! `POST /v1/events`: a CloudEvent, in the structured or the binary mode of its HTTP binding.

use axum::{Router, routing::post};
use http::StatusCode;
use ontact_engine::{Event, Refusal};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use crate::{
    Shared,
    answer::{self, Answer},
    detached::detached,
    request::Incoming,
};

pub(crate) fn routes() -> Router<Shared> {
    Router::new().route("/v1/events", post(send))
}

async fn send(mut incoming: Incoming) -> Answer {
    let mut envelope = Map::new();
    for name in ["specversion", "type", "source", "id"] {
        if let Some(value) = incoming.header(&format!("ce-{name}"))? {
            let value = percent_decode_str(value)
                .decode_utf8()
                .map_err(|_| Refusal::Malformed(format!("the header ce-{name} is not UTF-8")))?;
            envelope.insert(name.into(), value.into());
        }
    }
    let body: Map<String, Value> = incoming.json().await?;
    if envelope.is_empty() {
        envelope = body;
    } else {
        envelope.insert("data".into(), body.into());
    }
    let (event, wait, Incoming { engine, actor, .. }) =
        (Event::from_json(envelope)?, incoming.wait(), incoming);
    detached(async move {
        answer::json(StatusCode::ACCEPTED, &json!({"runs": engine.send_event(&actor, event, wait).await?}))
    })
    .await
}
