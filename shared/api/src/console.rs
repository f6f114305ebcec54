//! Serves the console's page and files, and the two requests by which it signs people in. None needs a token.

use axum::{
    Router,
    extract::{Path, Request, State},
    response::{Html, IntoResponse, Response},
    routing::{get, post},
};
use http::{
    HeaderValue,
    header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS},
};
use ontact_engine::Refusal;
use serde_json::json;

use crate::{
    Shared,
    answer::{Answer, ok},
    tokens::Grant,
};

const LARGEST_GRANT: usize = 16 << 10;

pub(crate) fn routes() -> Router<Shared> {
    Router::new()
        .route("/", get(async || Html(ontact_console::page())))
        .route("/console/{version}/{*path}", get(file))
        .route("/auth/config", get(config))
        .route("/auth/token", post(token))
}

/// For every answer, since a browser can be led to any URL.
pub(crate) fn confine(mut response: Response) -> Response {
    let headers = response.headers_mut();
    let is_json = headers.get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().ends_with(b"json"));
    if !is_json {
        headers.insert(
            CONTENT_SECURITY_POLICY,
            HeaderValue::from_static(ontact_console::CONTENT_SECURITY_POLICY),
        );
        headers.insert(REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    }
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

async fn file(Path((version, path)): Path<(String, String)>) -> Answer {
    // A page from before an upgrade must not get a mixture of old and new files.
    let found = ontact_console::file(&path).filter(|_| version == ontact_console::VERSION);
    let (media_type, text) =
        found.ok_or_else(|| Refusal::NotFound("the console has no such file; load the page again".into()))?;
    Ok(([(CONTENT_TYPE, media_type), (CACHE_CONTROL, "public, max-age=31536000, immutable")], text)
        .into_response())
}

async fn config(State(api): State<Shared>) -> Answer {
    ok(&json!({"authorization_url": api.verifier.authorization_url().await?}))
}

async fn token(State(api): State<Shared>, request: Request) -> Answer {
    let body = axum::body::to_bytes(request.into_body(), LARGEST_GRANT).await;
    let body =
        body.map_err(|_| Refusal::TooLarge(format!("the body has more than {LARGEST_GRANT} bytes")))?;
    let grant: Grant = serde_json::from_slice(&body)
        .map_err(|error| Refusal::Malformed(format!("the body can't be read: {error}")))?;
    ok(&json!({"token": api.verifier.redeem(&grant).await?}))
}
