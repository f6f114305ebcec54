//! Handles batches of SQS messages, events that come directly, and the schedule that sweeps.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use lambda_runtime::{Error, LambdaEvent, service_fn};
use ontact_aws::Nudge;
use ontact_engine::{Engine, Event, Refusal, Wait};
use ontact_ports::{Time, Unavailable};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tracing::Instrument;

use crate::host::{Host, before_timeout};

/// The engine's deadline is this long before Lambda's. A turn that overruns by half of it is cut off, so
/// that the rest of its batch can still be reported.
const MARGIN: Duration = Duration::from_secs(2);
/// One sweep has sent its nudges before the next begins.
const LONGEST_SWEEP: Duration = Duration::from_secs(50);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Duty {
    /// It takes nudges and nothing else.
    Compensate,
    Dispatch,
}

#[derive(Deserialize)]
struct Message {
    #[serde(rename = "messageId")]
    id: String,
    body: Option<String>,
}

type Json = Map<String, Value>;

pub async fn serve(host: Host, duty: Duty) -> Result<(), Error> {
    let handle = async |LambdaEvent { payload, context }: LambdaEvent<Json>| {
        let span = tracing::info_span!("request", id = context.request_id);
        let answer = answer(&host, duty, payload, before_timeout(&context, MARGIN)).instrument(span).await;
        host.publish_metrics();
        answer
    };
    lambda_runtime::run(service_fn(&handle)).await
}

async fn answer(host: &Host, duty: Duty, mut payload: Json, deadline: Time) -> Result<Value, Error> {
    if let Some(messages) = payload.remove("Records") {
        let patience = (deadline + MARGIN / 2).since(host.engine.ports().clock.now());
        let take = |body| take(host.engine.clone(), duty, body, deadline).in_current_span();
        return Ok(batch(serde_json::from_value(messages)?, patience, take).await);
    }
    match duty {
        Duty::Compensate => Err("this function takes only its queue's messages".into()),
        Duty::Dispatch if payload.get("sweep") == Some(&Value::Bool(true)) => {
            Ok(sweep(host, deadline).await?)
        }
        Duty::Dispatch => Ok(json!({ "runs": deliver(&host.engine, payload, deadline).await? })),
    }
}

/// A message is a nudge or an event. Every event has a source.
async fn take(engine: Arc<Engine>, duty: Duty, body: Json, deadline: Time) -> Result<(), Error> {
    if duty == Duty::Dispatch && (body.contains_key("source") || !body.contains_key("key")) {
        return Ok(deliver(&engine, body, deadline).await.map(drop)?);
    }
    let Nudge { key } = serde_json::from_value(body.into())?;
    Ok(engine.advance(&key, deadline).await?)
}

/// IAM has already decided who may send it.
async fn deliver(engine: &Engine, event: Json, deadline: Time) -> Result<Vec<String>, Refusal> {
    engine.deliver(Event::from_json(event)?, Wait { until: deadline }).await
}

/// Takes the messages at once, and returns the partial batch response.
async fn batch<F>(messages: Vec<Message>, patience: Duration, take: impl Fn(Json) -> F) -> Value
where
    F: Future<Output = Result<(), Error>> + Send + 'static,
{
    let take = async |body: &str| -> Result<(), Error> {
        let body = serde_json::from_str(body.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("it is malformed: {error}"))?;
        // In a task of its own, a panic takes nothing else with it.
        tokio::spawn(tokio::time::timeout(patience, take(body))).await??
    };
    let outcomes =
        join_all(messages.iter().map(|message| take(message.body.as_deref().unwrap_or_default()))).await;
    let failures = messages.iter().zip(outcomes).filter_map(|(message, outcome)| {
        let cause = outcome.err()?;
        tracing::warn!(message_id = message.id, %cause, "a message failed");
        Some(json!({ "itemIdentifier": message.id }))
    });
    json!({ "batchItemFailures": failures.collect::<Vec<_>>() })
}

async fn sweep(host: &Host, deadline: Time) -> Result<Value, Unavailable> {
    let now = host.engine.ports().clock.now();
    let soon = deadline.min(now + LONGEST_SWEEP);
    let (swept, fired) = tokio::join!(host.engine.sweep(now, soon), host.engine.fire_schedules());
    if let Ok(overdue) = &swept {
        // The template's alarm reads this field, and goes off when it stops coming.
        tracing::info!(overdue_seconds = overdue.as_secs(), "swept");
    }
    if let Err(cause) = fired {
        tracing::warn!(%cause, "a schedule is left for the next sweep");
    }
    if let Some(store) = &host.store
        && let Err(cause) = store.collect_chunks(soon).await
    {
        tracing::warn!(%cause, "unused chunks are left for the next sweep");
    }
    if let Err(cause) = host.engine.rescue(deadline).await {
        tracing::warn!(%cause, "late work is left for the next sweep");
    }
    Ok(json!({ "overdue_seconds": swept?.as_secs(), "snapshot": host.engine.snapshot().id() }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_message_that_fails_in_any_way_fails_alone() {
        let nudge = |key: &str| Message { id: key.into(), body: Some(json!({ "key": key }).to_string()) };
        let mut messages = Vec::from(["fine", "down", "panics", "hangs"].map(nudge));
        messages.push(Message { id: "malformed".into(), body: Some("{".into()) });
        let advance = async |body: Json| match body["key"].as_str().unwrap() {
            "fine" => Ok(()),
            "down" => Err("down".into()),
            "hangs" => std::future::pending().await,
            _ => panic!("on purpose"),
        };
        let failed = ["down", "panics", "hangs", "malformed"].map(|id| json!({ "itemIdentifier": id }));
        assert_eq!(
            batch(messages, Duration::from_millis(10), advance).await,
            json!({ "batchItemFailures": failed })
        );
    }
}
