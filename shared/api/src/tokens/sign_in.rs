//! The server's part of OIDC's code flow with PKCE. The browser keeps the state and the verifier. The code is
//! redeemed from here, so that the console talks to no other origin and the issuer needs no CORS.

use ontact_engine::Refusal;
use serde::Deserialize;
use serde_json::Value;

use super::{Issuer, Verifier};

/// A public client, which has no secret.
pub(super) struct Client {
    pub id: String,
    pub scope: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Grant {
    code: String,
    code_verifier: String,
    redirect_uri: String,
}

fn unreachable(cause: String) -> Refusal {
    Refusal::Unavailable(format!("the issuer can't sign anyone in: {cause}"))
}

fn form<const N: usize>(pairs: [(&str, &str); N]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

impl Verifier {
    fn sign_in(&self) -> Option<(&Issuer, &Client)> {
        self.issuer.as_ref().zip(self.client.as_ref())
    }

    /// Where people sign in, short of the parameters that the browser adds. `None` if they can't.
    pub(crate) async fn authorization_url(&self) -> Result<Option<String>, Refusal> {
        let Some((issuer, client)) = self.sign_in() else { return Ok(None) };
        let url = issuer.endpoint("authorization_endpoint", self.clock.now()).await.map_err(unreachable)?;
        let query = form([
            ("response_type", "code"),
            ("client_id", &client.id),
            ("scope", &client.scope),
            ("audience", &issuer.audience),
        ]);
        Ok(Some(format!("{url}{}{query}", if url.contains('?') { '&' } else { '?' })))
    }

    /// The access token or, where the audience is the client itself, the ID token: whichever this API accepts.
    pub(crate) async fn redeem(&self, grant: &Grant) -> Result<String, Refusal> {
        let (issuer, client) = self.sign_in().ok_or_else(|| {
            Refusal::NotFound("signing in needs `issuer` and `client_id` under [auth]".into())
        })?;
        let url = issuer.endpoint("token_endpoint", self.clock.now()).await.map_err(unreachable)?;
        let form = form([
            ("grant_type", "authorization_code"),
            ("client_id", &client.id),
            ("code", &grant.code),
            ("code_verifier", &grant.code_verifier),
            ("redirect_uri", &grant.redirect_uri),
        ]);
        let (granted, answer) = issuer.post_form(&url, form).await.map_err(unreachable)?;
        let text = |name: &str| answer.get(name).and_then(Value::as_str);
        let why = text("error_description").or(text("error")).unwrap_or("it gave no token");
        let mut first_refusal = None;
        for token in ["access_token", "id_token"].into_iter().filter_map(text).filter(|_| granted) {
            match self.verify(token).await {
                Ok(_) => return Ok(token.to_owned()),
                Err(refusal) => first_refusal.get_or_insert(refusal),
            };
        }
        Err(first_refusal.unwrap_or_else(|| Refusal::Unauthenticated(format!("the issuer refused: {why}"))))
    }
}
