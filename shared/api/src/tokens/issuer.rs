//! An OIDC issuer's keys: found by discovery, cached, and fetched again when they rotate.

use std::{sync::Arc, time::Duration};

use http::header::CONTENT_TYPE;
use jsonwebtoken::{DecodingKey, jwk::Jwk};
use ontact_engine::Refusal;
use ontact_ports::{Http, Time};
use serde_json::Value;
use tokio::sync::Mutex;

/// A key that the issuer has withdrawn is accepted for at most this long, while the issuer can be reached.
const FRESH_FOR: Duration = Duration::from_secs(600);
/// Tokens with made-up key ids can't make us ask more often than this.
const ASKED_EVERY: Duration = Duration::from_secs(5);
const TIMEOUT: Duration = Duration::from_secs(5);
const LARGEST_DOCUMENT: usize = 1 << 20;

pub(super) struct Issuer {
    pub url: String,
    pub audience: String,
    pub roles_claim: String,
    http: Arc<dyn Http>,
    keys: Mutex<Keys>,
    /// The discovery document or why there is none, and when it was asked for.
    discovered: Mutex<Option<(Result<Value, String>, Time)>>,
}

#[derive(Default)]
struct Keys {
    by_id: Vec<(Option<String>, DecodingKey)>,
    fetched: Time,
    asked: Time,
    /// Why the last fetch failed.
    failure: Option<String>,
}

impl Keys {
    /// A token need not name its key if there is only one.
    fn find(&self, id: Option<&str>) -> Option<&DecodingKey> {
        self.by_id
            .iter()
            .find(|(own, _)| own.as_deref() == id || (id.is_none() && self.by_id.len() == 1))
            .map(|(_, key)| key)
    }
}

/// Keys that came over plain HTTP could be anyone's, unless they never left this machine.
fn check_secure(url: &str) -> Result<(), String> {
    let uri: http::Uri = url.parse().map_err(|_| format!("`{url}` is not a URL"))?;
    let loopback = matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]"));
    match uri.scheme_str() {
        Some("https") => Ok(()),
        Some("http") if loopback => Ok(()),
        _ => Err(format!("the issuer must be reached over https, and `{url}` isn't")),
    }
}

impl Issuer {
    pub fn new(
        url: String,
        audience: String,
        roles_claim: String,
        http: Arc<dyn Http>,
    ) -> Result<Self, String> {
        check_secure(&url)?;
        Ok(Self { url, audience, roles_claim, http, keys: Mutex::default(), discovered: Mutex::default() })
    }

    pub async fn key(&self, id: Option<&str>, now: Time) -> Result<DecodingKey, Refusal> {
        let mut keys = self.keys.lock().await;
        if (keys.find(id).is_none() || now.since(keys.fetched) > FRESH_FOR)
            && now.since(keys.asked) > ASKED_EVERY
        {
            match self.fetch(now).await {
                Ok(by_id) => *keys = Keys { by_id, fetched: now, asked: now, failure: None },
                Err(cause) => (keys.asked, keys.failure) = (now, Some(cause)),
            }
        }
        keys.find(id).cloned().ok_or_else(|| match &keys.failure {
            Some(cause) => Refusal::Unavailable(format!("the issuer's keys can't be fetched: {cause}")),
            None => super::refuse("the issuer has no such key"),
        })
    }

    /// A URL that its discovery document names.
    pub async fn endpoint(&self, name: &str, now: Time) -> Result<String, String> {
        let mut discovered = self.discovered.lock().await;
        discovered.take_if(|(found, asked)| {
            now.since(*asked) > if found.is_ok() { FRESH_FOR } else { ASKED_EVERY }
        });
        let (document, _) = match &mut *discovered {
            Some(known) => known,
            unknown => {
                let url = format!("{}/.well-known/openid-configuration", self.url.trim_end_matches('/'));
                unknown.insert((self.get(&url).await, now))
            }
        };
        let url = document.as_ref()?.get(name).and_then(Value::as_str);
        let url = url.ok_or_else(|| format!("its discovery document has no {name}"))?;
        check_secure(url).map(|()| url.to_owned())
    }

    /// Whether it succeeded, and its JSON either way.
    pub async fn post_form(&self, url: &str, form: String) -> Result<(bool, Value), String> {
        let request = http::Request::post(url).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let request = request.body(form.into()).map_err(|error| error.to_string())?;
        let response =
            self.http.send(request, TIMEOUT, LARGEST_DOCUMENT).await.map_err(|error| error.to_string())?;
        let body = serde_json::from_slice(response.body());
        Ok((
            response.status().is_success(),
            body.map_err(|_| format!("{url} answered {}, and not in JSON", response.status()))?,
        ))
    }

    async fn fetch(&self, now: Time) -> Result<Vec<(Option<String>, DecodingKey)>, String> {
        let set = self.get(&self.endpoint("jwks_uri", now).await?).await?;
        // A set may hold keys of kinds that we don't use.
        let keys = set
            .get("keys")
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter(|key| key.get("use").is_none_or(|u| u == "sig"));
        let keys = keys.filter_map(|key| serde_json::from_str::<Jwk>(&key.to_string()).ok());
        Ok(keys
            .filter_map(|jwk| Some((jwk.common.key_id.clone(), DecodingKey::from_jwk(&jwk).ok()?)))
            .collect())
    }

    async fn get(&self, url: &str) -> Result<Value, String> {
        let request = http::Request::get(url).body(Default::default()).map_err(|error| error.to_string())?;
        let response =
            self.http.send(request, TIMEOUT, LARGEST_DOCUMENT).await.map_err(|error| error.to_string())?;
        if !response.status().is_success() {
            return Err(format!("{url} answered {}", response.status()));
        }
        serde_json::from_slice(response.body()).map_err(|error| format!("{url} is not JSON: {error}"))
    }
}
