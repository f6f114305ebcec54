//! A system: where it is, how a call proves who sends it, and what its answers mean.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Encoding, expression::Expression, variable_name};

/// The systems that every project has, for its language models.
pub const MODEL_PROVIDERS: [&str; 2] = ["anthropic", "openai"];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct System {
    /// With no trailing slash. A deployment can override it, or supply it when it is `None`.
    pub url: Option<String>,
    pub auth: Option<SystemAuth>,
    pub timeout: Duration,
    pub idempotency_header: Option<String>,
    pub idempotency_window: Duration,
    pub headers: Vec<(String, String)>,
    /// For calls that no OpenAPI operation describes. The compiler copies it into each [`Call`](crate::Call).
    pub encoding: Encoding,
    /// Tried in order before the standard table. CEL over `status` and `response`.
    pub outcomes: Vec<(Expression, Outcome)>,
    /// The most calls that one process has under way.
    #[serde(default)]
    pub max_concurrency: Option<usize>,
}

impl System {
    /// The environment variable by which a deployment gives the URL of the system `name`.
    pub fn url_variable(name: &str) -> String {
        variable_name("ONTACT_SYSTEM_", name, "_URL")
    }
}

impl Default for System {
    fn default() -> Self {
        Self {
            url: None,
            auth: None,
            timeout: Duration::from_secs(10),
            idempotency_header: None,
            idempotency_window: Duration::from_secs(24 * 3600),
            headers: Vec::new(),
            encoding: Encoding::Json,
            outcomes: Vec::new(),
            max_concurrency: None,
        }
    }
}

/// Each `secret` is a secret's name, never its value.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SystemAuth {
    ApiKeyHeader {
        header: String,
        secret: String,
    },
    ApiKeyQuery {
        query: String,
        secret: String,
    },
    Basic {
        username: String,
        secret: String,
    },
    Bearer {
        secret: String,
    },
    /// The client-credentials grant. A `token_url` that starts with `/` is a path under the system's URL.
    Oauth2 {
        token_url: String,
        client_id: String,
        scope: Option<String>,
        secret: String,
    },
}

/// The part of a request that holds its credential.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Carrier<'a> {
    Header(&'a str),
    Query(&'a str),
    /// The `Authorization` header, with a scheme other than `Bearer`.
    Authorization,
    Bearer,
}

impl SystemAuth {
    pub fn carrier(&self) -> Carrier<'_> {
        match self {
            Self::ApiKeyHeader { header, .. } => Carrier::Header(header),
            Self::ApiKeyQuery { query, .. } => Carrier::Query(query),
            Self::Basic { .. } => Carrier::Authorization,
            Self::Bearer { .. } | Self::Oauth2 { .. } => Carrier::Bearer,
        }
    }

    pub fn secret(&self) -> &str {
        match self {
            Self::ApiKeyHeader { secret, .. }
            | Self::ApiKeyQuery { secret, .. }
            | Self::Basic { secret, .. }
            | Self::Bearer { secret }
            | Self::Oauth2 { secret, .. } => secret,
        }
    }
}

/// How one attempt at a call ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Done,
    /// It didn't happen, and sending it again won't help.
    Failed,
    /// It didn't happen, and may be sent again.
    Retry,
    /// It may have happened.
    Unknown,
}
