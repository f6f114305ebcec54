//! One attempt at a call: everything that can go wrong before sending, and then the exchange itself.

use std::time::Duration;

use http::header::RETRY_AFTER;
use ontact_model::{
    Call, Carrier, Outcome, Paging, Snapshot, System, SystemAuth,
    json::json_within,
    request::{self, Filling, escape},
    source::{Scope, Source, redact},
};
use ontact_ports::{HttpError, HttpRequest, Secret, Time};
use serde_json::Value;

use super::{
    Attempts, Rules, Verdict,
    assemble::{assemble, continued, secret_parameter},
    attempts::{Attempt, classify},
    credentials::{Credential, secrets_of},
    link,
    throttle::Pass,
};
use crate::{Engine, road::Fault};

/// How much of an error's body goes into its account.
const QUOTED: usize = 300;
/// A shorter secret could be part of honest data, so it is removed only from errors.
const DISTINCT_SECRET: usize = 8;

/// A call that is ready to send.
pub(crate) struct Dial<'a> {
    engine: &'a Engine,
    snapshot: &'a Snapshot,
    call: &'a Call,
    system: &'a System,
    /// Or the attempt that ended before it could be sent.
    request: Result<HttpRequest, Attempt>,
    credential: Option<Secret>,
    /// Whatever must not come back in a response.
    secrets: Vec<Secret>,
}

impl<'a> Dial<'a> {
    /// `key` is the call's idempotency key, if its system takes one, and `cursor` names a page after the first. Nothing is sent to the system itself.
    pub async fn prepare(
        engine: &'a Engine,
        snapshot: &'a Snapshot,
        call: &'a Call,
        scope: Scope<'_>,
        key: Option<&str>,
        cursor: Option<&Value>,
    ) -> Result<Self, Fault> {
        let system = Engine::system(snapshot, call)?;
        let url = engine.url(&call.system, system)?;
        let mut named = Vec::new();
        for (name, optional) in secrets_of(call, system) {
            named.extend(engine.secret(name, optional, false).await?.map(|secret| (name, secret)));
        }
        let fill = |source: &Source| match source {
            Source::Secret(name) => {
                let found = named.iter().find(|(own, _)| own == name);
                found.map_or(Filling::Missing, |(_, secret)| Filling::Value(secret.expose().into()))
            }
            _ => scope.fill(source),
        };
        let continued = cursor.map(|cursor| continued(call, cursor));
        let origin = cursor.filter(|_| matches!(call.page, Some(Paging::Link))).map(|_| link::origin(url));
        let built = request::build(continued.as_ref().unwrap_or(call), fill)
            .map_err(|cause| Fault::failed("unresolved", cause))?;
        let credential = match system.auth.as_ref().zip(named.first()) {
            Some((auth, (_, secret))) => {
                engine.credential(auth, secret, (url, system.timeout), None).await.map(Some)
            }
            None => Ok(None),
        };
        let sent = credential
            .as_ref()
            .ok()
            .and_then(Option::as_ref)
            .map(|(Credential::Header(_, s) | Credential::Query(_, s))| s.clone());
        let request = match credential {
            Ok(credential) => {
                Ok(assemble(call, system, origin.as_deref().unwrap_or(url), built, credential, key)
                    .map_err(|cause| Fault::failed("unresolved", cause))?)
            }
            Err(attempt) => Err(attempt),
        };
        let token = sent
            .as_ref()
            .and_then(|header| header.expose().split_once(' '))
            .map(|(_, token)| Secret::new(token));
        let secrets = named.into_iter().map(|(_, secret)| secret).chain(token).collect();
        Ok(Self { engine, snapshot, call, system, request, credential: sent, secrets })
    }

    /// Sends it, and adds how that ended to `attempts`.
    pub async fn send(mut self, pass: Pass, attempts: &mut Attempts, rules: &Rules) -> Verdict {
        let (engine, began) = (self.engine, self.engine.now());
        let mut attempt = match std::mem::replace(&mut self.request, Ok(HttpRequest::default())) {
            Ok(request) => self.exchange(request, attempts.doubt).await,
            Err(unsent) => unsent,
        };
        pass.answered(attempt.status, attempt.retry_after, engine.now());
        let outcome = match attempt.outcome {
            Outcome::Done => "done",
            Outcome::Failed => "failed",
            Outcome::Retry => "retry",
            Outcome::Unknown => "unknown",
        };
        engine.metrics.calls.observe(&self.call.system, outcome, engine.now().since(began));
        if attempt.status == Some(401) && attempt.outcome == Outcome::Failed && !attempts.refreshed {
            attempts.refreshed = true;
            if self.refresh().await {
                attempt.outcome = Outcome::Retry;
            }
        }
        attempts.record(attempt, rules, engine.now(), |first, count, longest| {
            engine.backoff(first, count, longest)
        })
    }

    /// Whether there is now another credential to try.
    async fn refresh(&self) -> bool {
        let (Some(auth), Some((name, _))) = (&self.system.auth, secrets_of(self.call, self.system).next())
        else {
            return false;
        };
        let (Ok(Some(secret)), Ok(url)) =
            (self.engine.secret(name, false, true).await, self.engine.url(&self.call.system, self.system))
        else {
            return false;
        };
        let fresh =
            self.engine.credential(auth, &secret, (url, self.system.timeout), self.credential.as_ref()).await;
        matches!(fresh, Ok(Credential::Header(_, fresh) | Credential::Query(_, fresh)) if Some(&fresh) != self.credential.as_ref())
    }

    async fn exchange(&self, request: HttpRequest, repeated: bool) -> Attempt {
        let limits = &self.snapshot.project().limits;
        let asked = matches!(self.call.page, Some(Paging::Link)).then(|| request.uri().to_string());
        let mut link = Ok(None);
        let (status, retry_after, body) =
            match self.engine.ports.http.send(request, self.system.timeout, limits.response_body).await {
                Ok(response) => {
                    let wait = response
                        .headers()
                        .get(RETRY_AFTER)
                        .and_then(|value| retry_after(value.to_str().ok()?, self.engine.now()));
                    if let Some(asked) = asked {
                        link = link::next(response.headers(), &asked, &self.secret_parameters());
                    }
                    (response.status(), wait, Ok(response.into_body()))
                }
                Err(HttpError::TooLarge(status)) => (
                    status,
                    None,
                    Err(format!(
                        "its response has more than {} bytes (the limit `response_body`)",
                        limits.response_body
                    )),
                ),
                Err(HttpError::NotSent(cause)) => {
                    return Attempt::unanswered(Outcome::Retry, self.scrub(cause, 1));
                }
                Err(HttpError::Lost(cause)) => {
                    return Attempt::unanswered(Outcome::Unknown, self.scrub(cause, 1));
                }
            };
        let text = body
            .as_ref()
            .map(|body| self.scrub(plainly(String::from_utf8_lossy(body).into_owned()), DISTINCT_SECRET));
        let parsed =
            text.as_ref().map_err(|flaw| (*flaw).clone()).and_then(|text| parse(text, limits.nesting));
        let (mut response, flaw) =
            parsed.map_or_else(|flaw| (Value::Null, Some(flaw)), |response| (response, None));
        let outcome = classify(
            self.system,
            status.as_u16(),
            &response,
            retry_after.is_some(),
            repeated && self.call.method == "DELETE",
        );
        let mut account = status.to_string();
        // Only in JSON of the usual form can a field be found. So text is dropped, and an error isn't quoted.
        let redacts = !self.call.redact.is_empty();
        self.call.redact.iter().for_each(|path| redact(&mut response, path));
        if redacts && response.is_string() {
            response = Value::Null;
        }
        let (link, flaw) = match link {
            Ok(link) => (link.map(|link| self.scrub(link, DISTINCT_SECRET)), flaw),
            Err(why) => (None, Some(why)),
        };
        if let Some(text) =
            text.ok().filter(|text| outcome != Outcome::Done && !redacts && !text.trim().is_empty())
        {
            account =
                format!("{account}: {}", self.scrub(text, 1).trim().chars().take(QUOTED).collect::<String>());
        }
        Attempt { outcome, status: Some(status.as_u16()), response, flaw, retry_after, link, account }
    }

    fn secret_parameters(&self) -> Vec<&str> {
        let own = self.call.arguments.iter().filter_map(secret_parameter);
        let carrier = self.system.auth.as_ref().map(SystemAuth::carrier);
        let auth = if let Some(Carrier::Query(name)) = carrier { Some(name) } else { None };
        own.chain(auth).collect()
    }

    /// Some systems quote the request back, credentials and all.
    fn scrub(&self, mut text: String, shortest: usize) -> String {
        for secret in self.secrets.iter().map(Secret::expose).filter(|secret| secret.len() >= shortest) {
            let in_json = Value::from(secret).to_string();
            for spelling in [secret, in_json.trim_matches('"'), &escape(secret)] {
                if !spelling.is_empty() && text.contains(spelling) {
                    text = text.replace(spelling, "[secret]");
                }
            }
        }
        text
    }
}

/// JSON without its optional escapes, which would hide a secret from [`Dial::scrub`].
fn plainly(text: String) -> String {
    let escaped = text.contains("\\/") || text.contains("\\u");
    let json =
        escaped.then(|| serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}')).ok()).flatten();
    json.map_or(text, |json| json.to_string())
}

/// JSON if it is JSON, null if it is empty, and otherwise the text itself.
fn parse(text: &str, nesting: usize) -> Result<Value, String> {
    let text = text.trim_start_matches('\u{feff}');
    let too_deep = || format!("its response nests more than {nesting} deep (the limit `nesting`)");
    match json_within(text, nesting).ok_or_else(too_deep)? {
        Ok(json) => Ok(json),
        Err(_) if text.trim().is_empty() => Ok(Value::Null),
        Err(_) => Ok(text.into()),
    }
}

fn retry_after(value: &str, now: Time) -> Option<Duration> {
    value
        .trim()
        .parse()
        .ok()
        .map(Duration::from_secs)
        .or_else(|| Some(Time::from_http_date(value)?.since(now)))
}
