//! Handles batches of SQS messages, and the schedule that sweeps.

use std::time::Duration;

use futures_util::future::join_all;
use lambda_runtime::{Error, LambdaEvent, service_fn};
use ontact_aws::Nudge;
use ontact_ports::{Time, Unavailable};
use serde::Deserialize;
use serde_json::{Value, json};
use tracing::Instrument;

use crate::host::{Host, before_timeout};

/// The engine's deadline is this long before Lambda's. A turn that overruns by half of it is cut off, so
/// that the rest of its batch can still be reported.
const MARGIN: Duration = Duration::from_secs(2);
/// One sweep ends before the next begins.
const LONGEST_SWEEP: Duration = Duration::from_secs(50);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Duty {
    Queues,
    QueuesAndSweeps,
}

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "Records")]
    messages: Option<Vec<Message>>,
    #[serde(default)]
    sweep: bool,
}

#[derive(Deserialize)]
struct Message {
    #[serde(rename = "messageId")]
    id: String,
    body: Option<String>,
}

pub async fn serve(host: Host, duty: Duty) -> Result<(), Error> {
    let handle = async |LambdaEvent { payload, context }: LambdaEvent<Event>| {
        let deadline = before_timeout(&context, MARGIN);
        let advance = |key: String| {
            let (engine, span) =
                (host.engine.clone(), tracing::info_span!("turn", id = context.request_id, key));
            async move { engine.advance(&key, deadline).await }.instrument(span)
        };
        match payload.messages {
            Some(messages) => {
                let patience = (deadline + MARGIN / 2).since(host.engine.ports().clock.now());
                Ok(batch(messages, patience, advance).await)
            }
            None if payload.sweep && duty == Duty::QueuesAndSweeps => Ok(sweep(&host, deadline).await?),
            None => Err(Error::from("this function takes no such event")),
        }
    };
    lambda_runtime::run(service_fn(&handle)).await
}

/// Takes the messages' turns at once, and returns the partial batch response.
async fn batch<F>(messages: Vec<Message>, patience: Duration, advance: impl Fn(String) -> F) -> Value
where
    F: Future<Output = Result<(), Unavailable>> + Send + 'static,
{
    let take = async |body: &str| -> Result<(), Error> {
        let nudge: Nudge = serde_json::from_str(body).map_err(|error| format!("it is malformed: {error}"))?;
        // In a task of its own, a panic takes nothing else with it.
        Ok(tokio::spawn(tokio::time::timeout(patience, advance(nudge.key))).await???)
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
    let deadline = deadline.min(now + LONGEST_SWEEP);
    let overdue_seconds = host.engine.sweep(now, deadline).await?.as_secs();
    // The template's alarm reads this field, and goes off when it stops coming.
    tracing::info!(overdue_seconds, "swept");
    if let Some(store) = &host.store
        && let Err(cause) = store.collect_chunks(deadline).await
    {
        tracing::warn!(%cause, "unused chunks are left for the next sweep");
    }
    Ok(json!({ "overdue_seconds": overdue_seconds, "snapshot": host.engine.snapshot().id() }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_message_that_fails_in_any_way_fails_alone() {
        let nudge = |key: &str| Message { id: key.into(), body: Some(json!({ "key": key }).to_string()) };
        let mut messages = Vec::from(["fine", "down", "panics", "hangs"].map(nudge));
        messages.push(Message { id: "malformed".into(), body: Some("{".into()) });
        let advance = async |key: String| match key.as_str() {
            "fine" => Ok(()),
            "down" => Err(Unavailable("down".into())),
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
