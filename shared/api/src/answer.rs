//! Runs and refusals as HTTP answers.

use axum::response::{IntoResponse, Response};
use http::{
    HeaderValue, StatusCode,
    header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE},
};
use ontact_engine::{Refusal, RunView, Status};
use serde::Serialize;
use serde_json::json;

pub(crate) type Answer = Result<Response, Problem>;

/// A refusal, as RFC 9457 has it.
pub(crate) struct Problem(pub Refusal);

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        Self(refusal)
    }
}

fn body(status: StatusCode, media_type: &'static str, value: &impl Serialize) -> Response {
    let mut bytes = Vec::with_capacity(1024);
    match serde_json::to_writer(&mut bytes, value) {
        Ok(()) => (status, [(CONTENT_TYPE, HeaderValue::from_static(media_type))], bytes).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

fn problem(status: StatusCode, code: &str, detail: &str, violations: Option<&impl Serialize>) -> Response {
    let mut problem = json!({"title": status.canonical_reason(), "status": status.as_u16(), "code": code, "detail": detail});
    if let Some((problem, violations)) = problem.as_object_mut().zip(violations) {
        problem.insert("violations".into(), json!(violations));
    }
    body(status, "application/problem+json", &problem)
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        if let Refusal::Unavailable(cause) = &self.0 {
            tracing::warn!(cause, "a request was turned away");
        }
        self.unlogged()
    }
}

/// For a host that refuses a request before the router has it.
pub fn turn_away(refusal: Refusal) -> Response {
    crate::console::confine(Problem(refusal).unlogged())
}

impl Problem {
    fn unlogged(self) -> Response {
        let status = match &self.0 {
            Refusal::Malformed(_) => StatusCode::BAD_REQUEST,
            Refusal::Unauthenticated(_) => StatusCode::UNAUTHORIZED,
            Refusal::Forbidden(_) => StatusCode::FORBIDDEN,
            Refusal::NotFound(_) => StatusCode::NOT_FOUND,
            Refusal::Conflict(_) => StatusCode::CONFLICT,
            Refusal::Expired(_) => StatusCode::GONE,
            Refusal::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Refusal::InvalidPayload(_) | Refusal::TooManyTargets(_) | Refusal::AmbiguousDispatch(_) => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
            Refusal::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        let violations =
            if let Refusal::InvalidPayload(violations) = &self.0 { Some(violations) } else { None };
        let mut response = problem(status, self.0.code(), &self.0.to_string(), violations);
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        } else if status == StatusCode::SERVICE_UNAVAILABLE {
            response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }
}

pub(crate) async fn wrong_method(method: http::Method) -> Response {
    problem(
        StatusCode::METHOD_NOT_ALLOWED,
        "malformed",
        &format!("this path doesn't take {method}"),
        None::<&()>,
    )
}

pub(crate) fn json(status: StatusCode, value: &impl Serialize) -> Answer {
    Ok(body(status, "application/json", value))
}

pub(crate) fn ok(value: &impl Serialize) -> Answer {
    json(StatusCode::OK, value)
}

/// For a request that set a run going, and waited.
pub(crate) fn run(run: &RunView) -> Answer {
    let status = match run.status {
        _ if !run.at_rest => StatusCode::ACCEPTED,
        Status::Succeeded | Status::Cancelled => StatusCode::OK,
        Status::Failed | Status::Partial | Status::NeedsAttention | Status::Skipped => {
            StatusCode::FAILED_DEPENDENCY
        }
        Status::Pending | Status::Running | Status::Compensating | Status::Waiting => StatusCode::ACCEPTED,
    };
    json(status, run)
}
