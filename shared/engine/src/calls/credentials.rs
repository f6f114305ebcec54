//! A system's address and credentials. A secret is read as a call is sent, and is kept nowhere.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use base64::{Engine as _, engine::general_purpose::STANDARD};
use futures_util::lock::Mutex as AsyncMutex;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use ontact_model::{
    Call, Outcome, Snapshot, System, SystemAuth, request::escape, source::Source, variable_name,
};
use ontact_ports::{Secret, Time};
use parking_lot::Mutex;
use serde_json::Value;

use super::attempts::Attempt;
use crate::{Engine, road::Fault};

const TOKEN_RESPONSE: usize = 1 << 20;

type Token = Option<(Secret, Time)>;

/// OAuth access tokens, by what they were issued for. Each has its own lock, so a crowd asks only once.
#[derive(Default)]
pub(crate) struct Tokens(Mutex<BTreeMap<String, Arc<AsyncMutex<Token>>>>);

/// Where a credential goes in a request.
pub(super) enum Credential {
    Header(String, Secret),
    Query(String, Secret),
}

fn basic(username: &str, password: &str) -> Secret {
    Secret::new(&format!("Basic {}", STANDARD.encode(format!("{username}:{password}"))))
}

/// The names of the secrets that a call needs, each with whether it can do without.
pub(super) fn secrets_of<'c>(call: &'c Call, system: &'c System) -> impl Iterator<Item = (&'c str, bool)> {
    let own = call.arguments.iter().filter_map(|argument| match &argument.source {
        Source::Secret(name) => Some((name.as_str(), argument.optional)),
        _ => None,
    });
    system.auth.as_ref().map(|auth| (auth.secret(), false)).into_iter().chain(own)
}

impl Engine {
    pub(crate) fn system<'s>(snapshot: &'s Snapshot, call: &Call) -> Result<&'s System, Fault> {
        let undefined = || Fault::failed("unresolved", format!("the system {} is not defined", call.system));
        snapshot.project().systems.get(&call.system).ok_or_else(undefined)
    }

    pub(super) fn url<'a>(&'a self, name: &str, system: &'a System) -> Result<&'a str, Fault> {
        let (variable, urls) = (|| variable_name("ONTACT_SYSTEM_", name, "_URL"), &self.settings.system_urls);
        let url = (!urls.is_empty())
            .then(|| urls.get(&variable()))
            .flatten()
            .or(system.url.as_ref())
            .map(|url| url.trim().trim_end_matches('/'));
        url.ok_or_else(|| {
            Fault::failed("unresolved", format!("the system {name} has no URL; set {}", variable()))
        })
    }

    pub(super) async fn secret(
        &self,
        name: &str,
        optional: bool,
        fresh: bool,
    ) -> Result<Option<Secret>, Fault> {
        match self.ports.secrets.get(name, fresh).await? {
            None if !optional => Err(Fault::failed(
                "unresolved",
                format!("the secret {name} has no value; set {}", self.ports.secrets.place(name)),
            )),
            found => Ok(found),
        }
    }

    /// Checks that this deployment could send the call at all, and returns its timeout.
    pub(crate) async fn check_reachable(&self, snapshot: &Snapshot, call: &Call) -> Result<Duration, Fault> {
        let system = Self::system(snapshot, call)?;
        self.url(&call.system, system)?;
        for (name, optional) in secrets_of(call, system) {
            self.secret(name, optional, false).await?;
        }
        match self.settings.longest_turn {
            Some(turn) if system.timeout + crate::session::MARGIN * 5 > turn => Err(Fault::failed(
                "unresolved",
                format!(
                    "the timeout of system {}, {:?}, can't fit in a function that runs for {turn:?}",
                    call.system, system.timeout
                ),
            )),
            _ => Ok(system.timeout),
        }
    }

    /// `refused` is the credential that the system has just turned down. The error is an attempt that never
    /// reached the system.
    pub(super) async fn credential(
        &self,
        auth: &SystemAuth,
        secret: &Secret,
        (url, timeout): (&str, Duration),
        refused: Option<&Secret>,
    ) -> Result<Credential, Attempt> {
        let bearer = |token: &Secret| Secret::new(&format!("Bearer {}", token.expose()));
        let authorization = match auth {
            SystemAuth::ApiKeyHeader { header, .. } => {
                return Ok(Credential::Header(header.clone(), secret.clone()));
            }
            SystemAuth::ApiKeyQuery { query, .. } => {
                return Ok(Credential::Query(query.clone(), secret.clone()));
            }
            SystemAuth::Basic { username, .. } => basic(username, secret.expose()),
            SystemAuth::Bearer { .. } => bearer(secret),
            SystemAuth::Oauth2 { token_url, client_id, scope, .. } => {
                let token_url =
                    if token_url.starts_with('/') { format!("{url}{token_url}") } else { token_url.clone() };
                let slot = self
                    .tokens
                    .0
                    .lock()
                    .entry(format!("{token_url} {client_id} {scope:?}"))
                    .or_default()
                    .clone();
                let mut held = slot.lock().await;
                match held.as_ref().filter(|(header, until)| self.now() < *until && Some(header) != refused) {
                    Some((header, _)) => header.clone(),
                    None => {
                        let client = basic(&escape(client_id), &escape(secret.expose()));
                        let (token, until) =
                            self.fetch_token(&token_url, &client, scope.as_deref(), timeout).await?;
                        held.insert((bearer(&token), until)).0.clone()
                    }
                }
            }
        };
        Ok(Credential::Header(AUTHORIZATION.to_string(), authorization))
    }

    async fn fetch_token(
        &self,
        url: &str,
        client: &Secret,
        scope: Option<&str>,
        timeout: Duration,
    ) -> Result<(Secret, Time), Attempt> {
        let no_token = |outcome, why: String| Attempt::unanswered(outcome, format!("no OAuth token: {why}"));
        let fields =
            [("grant_type", "client_credentials")].into_iter().chain(scope.map(|scope| ("scope", scope)));
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let request = http::Request::post(url)
            .header(AUTHORIZATION, client.expose())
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
