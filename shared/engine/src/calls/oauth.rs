//! OAuth's client-credentials grant. An access token is held in memory until it is nearly out, or refused.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures_util::lock::Mutex as AsyncMutex;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use ontact_model::{Outcome, request::escape};
use ontact_ports::{Secret, Time};
use parking_lot::Mutex;
use serde_json::Value;

use super::{
    attempts::Attempt,
    credentials::{basic, bearer},
};
use crate::Engine;

const TOKEN_RESPONSE: usize = 1 << 20;

type Token = Option<(Secret, Time)>;

/// OAuth access tokens, by what they were issued for. Each has its own lock, so a crowd asks only once.
#[derive(Default)]
pub(crate) struct Tokens(Mutex<BTreeMap<String, Arc<AsyncMutex<Token>>>>);

pub(super) struct Client<'a> {
    pub token_url: &'a str,
    pub id: &'a str,
    pub secret: &'a Secret,
    pub scope: Option<&'a str>,
}

impl Engine {
    /// The value for `Authorization`. The one that has been `refused` isn't given from memory again.
    pub(super) async fn oauth_header(
        &self,
        client: &Client<'_>,
        timeout: Duration,
        refused: Option<&Secret>,
    ) -> Result<Secret, Attempt> {
        let Client { token_url, id, scope, .. } = client;
        let slot = self.tokens.0.lock().entry(format!("{token_url} {id} {scope:?}")).or_default().clone();
        let mut held = slot.lock().await;
        if let Some((header, _)) =
            held.as_ref().filter(|(header, until)| self.now() < *until && Some(header) != refused)
        {
            return Ok(header.clone());
        }
        let (token, until) = self.fetch_token(client, timeout).await?;
        Ok(held.insert((bearer(&token), until)).0.clone())
    }

    async fn fetch_token(
        &self,
        &Client { token_url, id, secret, scope }: &Client<'_>,
        timeout: Duration,
    ) -> Result<(Secret, Time), Attempt> {
        let no_token = |outcome, why: String| Attempt::unanswered(outcome, format!("no OAuth token: {why}"));
        let fields =
            [("grant_type", "client_credentials")].into_iter().chain(scope.map(|scope| ("scope", scope)));
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let request = http::Request::post(token_url)
            .header(AUTHORIZATION, basic(&escape(id), &escape(secret.expose())).expose())
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .header(ACCEPT, "application/json")
            .body(form.into())
            .map_err(|error| no_token(Outcome::Failed, error.to_string()))?;
        let asked = self.now();
        let response = self
            .ports
            .http
            .send(request, timeout, TOKEN_RESPONSE)
            .await
            .map_err(|error| no_token(Outcome::Retry, error.to_string()))?;
        let body: Value = serde_json::from_slice(response.body()).unwrap_or_default();
        let status = response.status();
        let Some(token) = body.get("access_token").and_then(Value::as_str).filter(|_| status.is_success())
        else {
            let transient = status.is_server_error() || status.as_u16() == 429;
            return Err(no_token(
                if transient { Outcome::Retry } else { Outcome::Failed },
                format!("the token endpoint answered {status}"),
            ));
        };
        let lasts = Duration::from_secs(body.get("expires_in").and_then(Value::as_u64).unwrap_or(300));
        Ok((Secret::new(token), asked + lasts / 10 * 9))
    }
}
