//! Reads a request: who is calling, how long they will wait, and what they sent.

use std::{sync::Arc, time::Duration};

use axum::{
    body::Body,
    extract::{FromRequest, FromRequestParts, Path, Query, Request},
};
use bytes::Bytes;
use http::{header::AUTHORIZATION, request::Parts};
use ontact_engine::{Engine, Refusal, Wait};
use ontact_model::{Actor, json::json_within};
use serde::{Deserialize, de::DeserializeOwned};

use crate::{Deadline, Shared, answer::Problem};

const LONGEST_WAIT: Duration = Duration::from_secs(25);

/// An authenticated request. Its body isn't read until the caller is known.
pub(crate) struct Incoming {
    pub engine: Arc<Engine>,
    pub actor: Arc<Actor>,
    pub parts: Parts,
    body: Body,
}

impl FromRequest<Shared> for Incoming {
    type Rejection = Problem;

    async fn from_request(request: Request, api: &Shared) -> Result<Self, Problem> {
        let (parts, body) = request.into_parts();
        let credentials =
            parts.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let token = credentials
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| token.trim());
        let token = token
            .ok_or_else(|| Refusal::Unauthenticated("send a token as `Authorization: Bearer …`".into()))?;
        Ok(Self { engine: api.engine.clone(), actor: api.verifier.verify(token).await?, parts, body })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Paging {
    cursor: Option<String>,
}

impl Incoming {
    pub fn header(&self, name: &str) -> Result<Option<&str>, Refusal> {
        let text = self.parts.headers.get(name).map(|value| std::str::from_utf8(value.as_bytes()));
        text.transpose().map_err(|_| Refusal::Malformed(format!("the header {name} is not UTF-8")))
    }

    pub fn idempotency_key(&self) -> Result<Option<String>, Refusal> {
        let key = self.header("idempotency-key")?.map(|key| key.trim_matches('"'));
        Ok(key.filter(|key| !key.is_empty()).map(str::to_owned))
    }

    /// The one variable part of the path.
    pub async fn name(&mut self) -> Result<String, Refusal> {
        let path = Path::<String>::from_request_parts(&mut self.parts, &()).await;
        path.map(|Path(name)| name).map_err(|error| Refusal::Malformed(error.body_text()))
    }

    pub fn query<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        Query::try_from_uri(&self.parts.uri)
            .map(|Query(query)| query)
            .map_err(|error| Refusal::Malformed(error.body_text()))
    }

    pub fn cursor(&self) -> Result<Option<String>, Refusal> {
        Ok(self.query::<Paging>()?.cursor)
    }

    /// By RFC 7240: `Prefer: wait=N`, or `respond-async`.
    pub fn wait(&self) -> Wait {
        let preferences =
            self.parts.headers.get_all("prefer").into_iter().filter_map(|value| value.to_str().ok());
        let preferences = preferences.flat_map(|value| value.split([',', ';'])).map(str::trim);
        let asked = |preference: &str| match preference.split_once('=') {
            Some((name, seconds)) if name.trim().eq_ignore_ascii_case("wait") => {
                seconds.trim().trim_matches('"').parse().ok()
            }
            _ => preference.eq_ignore_ascii_case("respond-async").then_some(0),
        };
        let wait =
            preferences.filter_map(asked).max().map_or(LONGEST_WAIT, Duration::from_secs).min(LONGEST_WAIT);
        let until = self.engine.ports().clock.now() + wait;
        Wait {
            until: self.parts.extensions.get::<Deadline>().map_or(until, |deadline| until.min(deadline.0)),
        }
    }

    pub async fn bytes(&mut self) -> Result<Bytes, Refusal> {
        let limit = self.engine.snapshot().project().limits.request_body;
        let too_large = || body_too_large(limit);
        if self
            .header("content-length")?
            .and_then(|length| length.parse::<usize>().ok())
            .is_some_and(|length| length > limit)
        {
            return Err(too_large());
        }
        axum::body::to_bytes(std::mem::take(&mut self.body), limit).await.map_err(|_| too_large())
    }

    pub async fn text(&mut self) -> Result<String, Refusal> {
        let text = String::from_utf8(self.bytes().await?.into())
            .map_err(|error| Refusal::Malformed(format!("the body is not UTF-8: {error}")))?;
        Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
    }

    /// An empty body is an empty object.
    pub async fn json<T: DeserializeOwned>(&mut self) -> Result<T, Refusal> {
        let (text, nesting) = (self.text().await?, self.engine.snapshot().project().limits.nesting);
        let text = if text.trim().is_empty() { "{}" } else { text.trim_start() };
        let too_deep =
            || Refusal::TooLarge(format!("the body nests more than {nesting} deep (the limit `nesting`)"));
        // Most bodies have too few brackets to need a second look.
        if text.bytes().filter(|byte| matches!(byte, b'{' | b'[')).count() > nesting {
            drop(json_within(text, nesting).ok_or_else(too_deep)?);
        }
        if !text.starts_with('{') {
            return Err(Refusal::Malformed("the body must be a JSON object".into()));
        }
        serde_json::from_str(text)
            .map_err(|error| Refusal::Malformed(format!("the body can't be read: {error}")))
    }
}

pub fn body_too_large(limit: usize) -> Refusal {
    Refusal::TooLarge(format!("the body has more than {limit} bytes (the limit `request_body`)"))
}
