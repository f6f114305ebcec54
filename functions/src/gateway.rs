//! Serves a router behind an API Gateway REST API.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    body::{Body, to_bytes},
    http::{HeaderValue, Response, StatusCode, Uri, header},
};
use lambda_http::{Error, Request, RequestExt, request::RequestContext, service_fn};
use ontact_api::{Deadline, Verifier};
use ontact_engine::Engine;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::json;
use tower::ServiceExt;
use tracing::Instrument;

use crate::host::{Host, before_timeout, variable};

/// API Gateway gives up after 29 s, and a cold start counts against that.
const LONGEST_REQUEST: Duration = Duration::from_secs(27);
const ANSWER_MARGIN: Duration = Duration::from_secs(1);
/// Lambda's limit on an answer, less room for the headers.
const MAX_ANSWER: usize = (6 << 20) - (16 << 10);
/// What a path can't hold. `%` isn't among them, since the gateway leaves escapes as they came.
const NOT_IN_A_PATH: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'?').add(b'`');

pub async fn serve(host: Host, routes: fn(Arc<Engine>, Verifier) -> Router) -> Result<(), Error> {
    let engine = &host.engine;
    let router = routes(engine.clone(), Verifier::new(engine, variable, None)?);
    let snapshot = HeaderValue::from_str(engine.snapshot().id())?;
    let handle = async |mut request: Request| {
        let context = request.lambda_context();
        let latest = engine.ports().clock.now() + LONGEST_REQUEST;
        request.extensions_mut().insert(Deadline(before_timeout(&context, ANSWER_MARGIN).min(latest)));
        let span = tracing::info_span!("request", id = context.request_id);
        let mut response = answer(router.clone(), request).instrument(span).await?;
        host.publish_metrics();
        response.headers_mut().insert("ontact-snapshot", snapshot.clone());
        Ok::<_, Error>(response)
    };
    lambda_http::run(service_fn(&handle)).await
}

async fn answer(router: Router, mut request: Request) -> Result<Response<Body>, Error> {
    let prefix = stage_prefix(&request);
    *request.uri_mut() = uri_without_stage(&request)?;
    request.headers_mut().insert("x-forwarded-prefix", prefix.parse()?);
    let (mut head, body) = router.oneshot(request).await?.into_parts();
    // The gateway sets its own.
    head.headers.remove(header::CONTENT_LENGTH);
    let location = head.headers.get(header::LOCATION).and_then(|location| location.to_str().ok());
    if let Some(path) = location.filter(|location| location.starts_with('/')) {
        head.headers.insert(header::LOCATION, format!("{prefix}{path}").try_into()?);
    }
    let body = to_bytes(body, usize::MAX).await?;
    let media_type = head.headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    if encoded_length(&body, media_type.unwrap_or("text/plain")) <= MAX_ANSWER {
        return Ok(Response::from_parts(head, body.into()));
    }
    let detail = format!(
        "the request was carried out, with status {}, but its answer is over Lambda's limit of 6 MB; ask for less",
        head.status.as_u16()
    );
    head.status = StatusCode::PAYLOAD_TOO_LARGE;
    head.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/problem+json"));
    let problem =
        json!({ "title": "Payload Too Large", "status": 413, "code": "too_large", "detail": detail });
    Ok(Response::from_parts(head, problem.to_string().into()))
}

/// What callers put before our paths: the stage, or a custom domain's base path.
fn stage_prefix(request: &Request) -> String {
    let Some(RequestContext::ApiGatewayV1(context)) = request.request_context_ref() else {
        return String::new();
    };
    let called = context.path.as_deref().unwrap_or_default();
    called.strip_suffix(request.raw_http_path()).unwrap_or_default().to_owned()
}

/// The gateway has decoded the query's names and values, so they are encoded again.
fn uri_without_stage(request: &Request) -> Result<Uri, Error> {
    let path = utf8_percent_encode(request.raw_http_path().trim_start_matches('/'), NOT_IN_A_PATH);
    let parameters = request.query_string_parameters();
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters.iter()).finish();
    Ok(format!("/{path}{}{query}", if query.is_empty() { "" } else { "?" }).parse()?)
}

/// Text travels as a JSON string, and anything else as base64.
fn encoded_length(body: &[u8], media_type: &str) -> usize {
    let media_type = media_type.split(';').next().unwrap_or_default();
    if !(media_type.starts_with("text/") || media_type.ends_with("json") || media_type.ends_with("xml")) {
        return body.len().div_ceil(3) * 4;
    }
    let escaped = |byte: &u8| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        0..0x20 => 6,
        _ => 1,
    };
    body.iter().map(escaped).sum()
}

#[cfg(test)]
mod tests {
    use axum::{
        body::Bytes,
        extract::{Path, RawQuery},
        routing::post,
    };
    use serde_json::Value;

    use super::*;

    async fn call(path: &str, base64: &str) -> (Response<()>, Bytes) {
        let event = json!({
            "httpMethod": "POST", "path": path, "headers": { "Host": "api.test" },
            "multiValueQueryStringParameters": { "q": ["a&b +é", "2"] },
            "requestContext": { "httpMethod": "POST", "stage": "v1", "path": format!("/v1{path}"), "identity": {}, "requestTimeEpoch": 1 },
            "body": base64, "isBase64Encoded": true,
        });
        let echo = async |Path(name): Path<String>, RawQuery(query): RawQuery, body: Bytes| {
            ([(header::LOCATION, "/v1/runs/1")], format!("{name} {} {:?}", query.unwrap(), body.as_ref()))
        };
        let router = Router::new()
            .route("/v1/{name}", post(echo))
            .route("/quotes", post(async || "\"".repeat(4 << 20)))
            .route("/letters", post(async || "a".repeat(5 << 20)));
        let request = lambda_http::request::from_str(&event.to_string()).unwrap();
        let (head, body) = answer(router, request).await.unwrap().into_parts();
        (Response::from_parts(head, ()), to_bytes(body, usize::MAX).await.unwrap())
    }

    #[tokio::test]
    async fn the_router_sees_the_request_as_it_was_sent_and_links_get_the_stage() {
        let (response, body) = call("/v1/ops%3Aa%2Fé b", "AP8=").await;
        assert_eq!(body, "ops:a/é b q=a%26b+%2B%C3%A9&q=2 [0, 255]");
        assert_eq!(response.headers()["location"], "/v1/v1/runs/1");
    }

    #[tokio::test]
    async fn an_answer_that_lambda_would_drop_is_refused_by_name() {
        assert_eq!(call("/letters", "").await.1.len(), 5 << 20);
        let (response, body) = call("/quotes", "").await;
        assert_eq!(response.status(), 413);
        assert_eq!(serde_json::from_slice::<Value>(&body).unwrap()["code"], "too_large");
    }
}
