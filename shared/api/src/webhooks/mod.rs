//! `POST /hooks/NAME`: an event from a system that signs its requests instead of holding a token.

mod scheme;

use aws_lc_rs::digest;
use axum::{
    Router,
    extract::{Path, Request, State},
    routing::post,
};
use http::{HeaderMap, StatusCode};
use ontact_engine::{Event, Refusal, Wait};
use ontact_model::{
    Webhook,
    request::plain,
    source::{Scope, Source},
};
use serde_json::{Map, Value, json};

use crate::{
    Shared,
    answer::{self, Answer},
    detached::detached,
};

pub(crate) fn routes() -> Router<Shared> {
    Router::new().route("/hooks/{name}", post(receive))
}

async fn receive(State(api): State<Shared>, Path(name): Path<String>, request: Request) -> Answer {
    let (engine, snapshot) = (api.engine.clone(), api.engine.snapshot());
    let webhook = snapshot
        .project()
        .webhooks
        .get(&name)
        .ok_or_else(|| Refusal::NotFound(format!("there is no webhook {name}")))?;
    let ((parts, body), limit) = (request.into_parts(), snapshot.project().limits.request_body);
    let body = axum::body::to_bytes(body, limit).await.map_err(|_| crate::body_too_large(limit))?;

    // The sender is a stranger so far, and is told nothing of how the host is set up.
    let secrets = &engine.ports().secrets;
    let secret = secrets.get(&webhook.secret, false).await.map_err(|cause| cause.0);
    let key = secret.and_then(|secret| {
        let key = secret.and_then(|secret| scheme::key(webhook.scheme, secret.expose()));
        key.ok_or_else(|| {
            format!("its secret is missing or malformed; set {}", secrets.place(&webhook.secret))
        })
    });
    let key = key.map_err(|cause| {
        tracing::error!(webhook = name, cause, "a webhook can't be verified");
        Refusal::Unavailable("the signature can't be checked just now".into())
    })?;
    let now = engine.ports().clock.now();
    scheme::verify(webhook.scheme, &key, &parts.headers, &body, now).map_err(Refusal::Unauthenticated)?;

    let content = read(&body)?;
    if let Some(answer) = scheme::handshake(webhook.scheme, &content) {
        return answer::ok(&answer);
    }
    let event = event(&name, webhook, &parts.headers, &body, content)?;
    // Senders give up within seconds, so the runs go to the queue.
    detached(async move {
        answer::json(StatusCode::OK, &json!({"runs": engine.receive(event, Wait { until: now }).await?}))
    })
    .await
}

/// JSON, a form, or JSON in a form's field `payload`. The Content-Type isn't signed, so it has no say.
fn read(body: &[u8]) -> Result<Value, Refusal> {
    let malformed =
        |cause: &dyn std::fmt::Display| Refusal::Malformed(format!("the body can't be read: {cause}"));
    let text = std::str::from_utf8(body)
        .map_err(|cause| malformed(&cause))?
        .trim_start_matches('\u{feff}')
        .trim_start();
    if text.starts_with(['{', '[']) || !text.contains('=') {
        return serde_json::from_str(text).map_err(|cause| malformed(&cause));
    }
    let form: Map<_, _> =
        form_urlencoded::parse(text.as_bytes()).map(|(name, value)| (name.into(), value.into())).collect();
    match form.get("payload").and_then(Value::as_str) {
        Some(json) => serde_json::from_str(json).map_err(|cause| malformed(&cause)),
        None => Ok(form.into()),
    }
}

fn event(
    name: &str,
    webhook: &Webhook,
    headers: &HeaderMap,
    body: &[u8],
    content: Value,
) -> Result<Event, Refusal> {
    let header: Map<_, _> = headers
        .iter()
        .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())))
        .collect();
    let mut locals = Map::from_iter([("event".to_owned(), content), ("header".to_owned(), header.into())]);
    let (kinds, ids) = scheme::usual_sources(webhook.scheme);
    let text = |own: &Option<Source>, usual: &[&str]| {
        let value = match own {
            Some(source) => Scope::local(source, &locals),
            None => usual.iter().find_map(|text| Scope::local(&Source::parse(text).ok()?.0, &locals)),
        };
        value.map(|value| plain(&value))
    };
    let lacks = |key: &str| {
        Refusal::Malformed(format!("the event has no {key}; see `{key}` under [webhooks.{name}]"))
    };
    let kind = text(&webhook.kind, kinds).ok_or_else(|| lacks("type"))?;
    // A redelivery's body may differ, so its hash must not stand in for an `id` that was misspelt.
    let hash = || webhook.id.is_none().then(|| hex::encode(digest::digest(&digest::SHA256, body)));
    let id = text(&webhook.id, ids).or_else(hash).ok_or_else(|| lacks("id"))?;
    let data = match &webhook.data {
        Some(source) => Scope::local(source, &locals),
        None => locals.remove("event"),
    };
    let fields = [
        ("type", kind.into()),
        ("source", format!("/hooks/{name}").into()),
        ("id", id.into()),
        ("data", data.unwrap_or_default()),
    ];
    Event::from_json(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}
