//! How a request proves itself to the store.

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderValue, header::AUTHORIZATION};
use ontact_ports::{HttpRequest, Secret, Unavailable, async_trait};

#[async_trait]
pub trait Authorize: Send + Sync {
    /// Adds headers to a request that is otherwise complete. With `fresh`, the store has just answered 401.
    async fn authorize(&self, request: &mut HttpRequest, fresh: bool) -> Result<(), Unavailable>;
}

#[derive(Debug, Clone)]
pub enum Scheme {
    Basic { username: String },
    Bearer,
}

impl Scheme {
    /// Basic if `ONTACT_GRAPH_USERNAME` is set.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let username = variable("ONTACT_GRAPH_USERNAME").filter(|name| !name.is_empty());
        username.map_or(Self::Bearer, |username| Self::Basic { username })
    }

    pub fn present(&self, credential: &Secret, request: &mut HttpRequest) -> Result<(), Unavailable> {
        let credential = credential.expose();
        let text = match self {
            Self::Basic { username } => {
                format!("Basic {}", BASE64_STANDARD.encode(format!("{username}:{credential}")))
            }
            Self::Bearer => format!("Bearer {credential}"),
        };
        let mut value = HeaderValue::try_from(text)
            .map_err(|_| Unavailable("the graph's token has a character that a header can't hold".into()))?;
        value.set_sensitive(true);
        request.headers_mut().insert(AUTHORIZATION, value);
        Ok(())
    }
}

pub(super) struct Fixed(pub Scheme, pub Secret);

#[async_trait]
impl Authorize for Fixed {
    async fn authorize(&self, request: &mut HttpRequest, _fresh: bool) -> Result<(), Unavailable> {
        self.0.present(&self.1, request)
    }
}
