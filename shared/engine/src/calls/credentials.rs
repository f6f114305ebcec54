//! A system's address and credentials. A secret is read as a call is sent, and is kept nowhere.

use std::time::Duration;

use base64::{Engine as _, engine::general_purpose::STANDARD};
use http::header::AUTHORIZATION;
use ontact_model::{Call, Carrier, Snapshot, System, SystemAuth, source::Source};
use ontact_ports::Secret;

use super::{attempts::Attempt, oauth::Client};
use crate::{Engine, road::Fault};

/// Where a credential goes in a request.
pub(super) enum Credential {
    Header(String, Secret),
    Query(String, Secret),
}

pub(super) fn bearer(token: &Secret) -> Secret {
    Secret::new(&format!("Bearer {}", token.expose()))
}

pub(super) fn basic(username: &str, password: &str) -> Secret {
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
        let (variable, urls) = (|| System::url_variable(name), &self.settings.system_urls);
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
        let value = match auth {
            SystemAuth::ApiKeyHeader { .. } | SystemAuth::ApiKeyQuery { .. } => secret.clone(),
            SystemAuth::Basic { username, .. } => basic(username, secret.expose()),
            SystemAuth::Bearer { .. } => bearer(secret),
            SystemAuth::Oauth2 { token_url, client_id, scope, .. } => {
                let token_url =
                    if token_url.starts_with('/') { format!("{url}{token_url}") } else { token_url.clone() };
                let client = Client { token_url: &token_url, id: client_id, secret, scope: scope.as_deref() };
                self.oauth_header(&client, timeout, refused).await?
            }
        };
        Ok(match auth.carrier() {
            Carrier::Header(name) => Credential::Header(name.to_owned(), value),
            Carrier::Query(name) => Credential::Query(name.to_owned(), value),
            Carrier::Authorization | Carrier::Bearer => Credential::Header(AUTHORIZATION.to_string(), value),
        })
    }
}
