//! Turns a bearer token into an actor.

mod issuer;
mod sign_in;
mod signing;

use std::{sync::Arc, time::Duration};

use foldhash::HashMap;
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, Validation};
use ontact_engine::{Engine, Refusal};
use ontact_model::Actor;
use ontact_ports::{Clock, Time};
use parking_lot::RwLock;
use serde_json::{Map, Value};
pub(crate) use sign_in::Grant;
pub use signing::SigningKey;

use self::{issuer::Issuer, sign_in::Client};

/// For clocks that disagree about when a token starts.
const LEEWAY: Duration = Duration::from_secs(60);
/// A signature costs more to check than a whole saga does to run, so a token is checked once in this long.
const REMEMBERED_FOR: Duration = Duration::from_secs(60);
const REMEMBERED: usize = 4096;

/// Who a token names, and until when it needs no second look.
type Verified = (Arc<Actor>, Time);

pub struct Verifier {
    clock: Arc<dyn Clock>,
    /// The embedded host's own key.
    own: Option<(String, DecodingKey)>,
    issuer: Option<Issuer>,
    /// The audience of tokens for `/mcp`, which are agents' wherever they are used.
    mcp_audience: Option<String>,
    client: Option<Client>,
    verified: RwLock<HashMap<Box<str>, Verified>>,
}

fn refuse(why: impl std::fmt::Display) -> Refusal {
    Refusal::Unauthenticated(format!("the token is not valid: {why}"))
}

impl Verifier {
    /// Accepts the tokens of the project's `[auth]`, which `ONTACT_AUTH_*` variables override, and those that
    /// `own` signs.
    pub fn new(
        engine: &Engine,
        variable: impl Fn(&str) -> Option<String>,
        own: Option<&SigningKey>,
    ) -> Result<Self, String> {
        let auth = engine.snapshot().project().auth.clone();
        let setting = |name: &str, declared: Option<String>| {
            variable(name).filter(|value| !value.is_empty()).or(declared)
        };
        let roles_claim =
            setting("ONTACT_AUTH_ROLES_CLAIM", auth.roles_claim).unwrap_or_else(|| "roles".into());
        let issuer = match (setting("ONTACT_AUTH_ISSUER", auth.issuer), setting("ONTACT_AUTH_AUDIENCE", auth.audience)) {
            (Some(url), Some(audience)) => Some(Issuer::new(url, audience, roles_claim, engine.ports().http.clone())?),
            (Some(_), None) => return Err("an issuer needs an audience, or tokens for any other service would pass; set `audience` under [auth], or ONTACT_AUTH_AUDIENCE".into()),
            (None, _) if own.is_none() => return Err("no token could be verified; set `issuer` under [auth], or ONTACT_AUTH_ISSUER".into()),
            (None, _) => None,
        };
        let own = own.map(|key| Ok::<_, String>((key.id(), key.decoding()?))).transpose()?;
        let beside_the_api =
            issuer.as_ref().map(|issuer| format!("{}/mcp", issuer.audience.trim_end_matches('/')));
        let mcp_audience = setting("ONTACT_AUTH_MCP_AUDIENCE", beside_the_api);
        Ok(Self {
            clock: engine.ports().clock.clone(),
            own,
            issuer,
            mcp_audience,
            client: setting("ONTACT_AUTH_CLIENT_ID", auth.client_id).map(|id| Client {
                id,
                scope: setting("ONTACT_AUTH_SCOPE", auth.scope).unwrap_or_else(|| "openid profile".into()),
            }),
            verified: RwLock::default(),
        })
    }

    pub(crate) fn mcp_audience(&self) -> Option<&str> {
        self.mcp_audience.as_deref()
    }

    pub fn issuer_url(&self) -> Option<&str> {
        self.issuer.as_ref().map(|issuer| issuer.url.as_str())
    }

    /// A token for an MCP endpoint is in a model's hands. Unless it names its agent, that is its client.
    fn mark_agent(&self, claims: &mut Map<String, Value>) {
        let audiences =
            claims.get("aud").map(|aud| aud.as_array().map_or(std::slice::from_ref(aud), Vec::as_slice));
        let is_mcp = |audience: &str| Some(audience) == self.mcp_audience() || audience.ends_with("/mcp");
        if audiences.into_iter().flatten().filter_map(Value::as_str).any(is_mcp) {
            let client = ["client_id", "azp"].into_iter().find_map(|name| claims.get(name)?.as_str());
            let act = serde_json::json!({"sub": client.unwrap_or("mcp")});
            claims.entry("act").or_insert(act);
        }
    }

    pub(crate) async fn verify(&self, token: &str) -> Result<Arc<Actor>, Refusal> {
        let now = self.clock.now();
        if let Some((actor, _)) = self.verified.read().get(token).filter(|(_, until)| now < *until) {
            return Ok(actor.clone());
        }
        let (actor, expires) = self.check(token, now).await?;
        let mut verified = self.verified.write();
        if verified.len() >= REMEMBERED {
            verified.clear();
        }
        verified.insert(token.into(), (actor.clone(), expires.min(now + REMEMBERED_FOR)));
        Ok(actor)
    }

    async fn check(&self, token: &str, now: Time) -> Result<(Arc<Actor>, Time), Refusal> {
        let header = jsonwebtoken::decode_header(token).map_err(|_| refuse("it is not a signed JWT"))?;
        let mut validation = Validation::new(header.alg);
        // Times are checked below, against the engine's clock.
        (validation.validate_exp, validation.validate_aud) = (false, false);
        let (key, roles_claim) = match (&self.own, &self.issuer) {
            (Some((id, key)), _) if header.kid.as_ref() == Some(id) && header.alg == Algorithm::ES256 => {
                (key.clone(), "roles")
            }
            (_, Some(issuer)) => {
                validation.validate_aud = true;
                validation.set_required_spec_claims(&["exp", "iss", "aud"]);
                validation.set_issuer(&[&issuer.url]);
                validation.set_audience(&[&issuer.audience, self.mcp_audience().unwrap_or(&issuer.audience)]);
                (issuer.key(header.kid.as_deref(), now).await?, issuer.roles_claim.as_str())
            }
            _ => return Err(refuse("it wasn't signed with this data folder's key")),
        };
        // A published key can't be a shared secret.
        if key.family() == AlgorithmFamily::Hmac {
            return Err(refuse("its algorithm is not accepted"));
        }
        let mut claims =
            jsonwebtoken::decode::<Map<String, Value>>(token, &key, &validation).map_err(refuse)?.claims;
        self.mark_agent(&mut claims);
        let time =
            |name: &str| claims.get(name).and_then(Value::as_f64).map(|seconds| Time((seconds * 1e6) as i64));
        let expires = time("exp").filter(|expires| now < *expires).ok_or_else(|| refuse("it has expired"))?;
        if time("nbf").is_some_and(|starts| now + LEEWAY < starts) {
            return Err(refuse("its time has not come"));
        }
        Ok((
            Arc::new(Actor::from_claims(claims, roles_claim).ok_or_else(|| refuse("it has no `sub`"))?),
            expires,
        ))
    }
}
