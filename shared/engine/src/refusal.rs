//! Why a request was turned away before anything happened.

use ontact_model::{dispatch::DispatchError, json::Violation, policy::Denied};
use ontact_ports::Unavailable;
use ontact_rdf::sparql;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    #[error("{0}")]
    Malformed(String),
    #[error("{0}")]
    Unauthenticated(String),
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Expired(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("{}", Violation::summary(.0))]
    InvalidPayload(Vec<Violation>),
    #[error("{0}")]
    TooManyTargets(String),
    #[error("{0}")]
    AmbiguousDispatch(String),
    #[error("{0}")]
    Unavailable(String),
}

impl Refusal {
    /// Stable, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Malformed(_) => "malformed",
            Self::Unauthenticated(_) => "unauthenticated",
            Self::Forbidden(_) => "forbidden",
            Self::NotFound(_) => "not_found",
            Self::Conflict(_) => "conflict",
            Self::Expired(_) => "expired",
            Self::TooLarge(_) => "too_large",
            Self::InvalidPayload(_) => "invalid_payload",
            Self::TooManyTargets(_) => "too_many_targets",
            Self::AmbiguousDispatch(_) => "ambiguous_dispatch",
            Self::Unavailable(_) => "unavailable",
        }
    }

    pub(crate) fn invalid(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self::InvalidPayload(vec![Violation::new(path, message)])
    }

    pub(crate) fn of_dispatch(error: &DispatchError, subject: &str) -> Self {
        match error {
            DispatchError::WrongClass { .. } => {
                Self::NotFound(format!("{subject} can't be the subject: {error}"))
            }
            DispatchError::Ambiguous { .. } | DispatchError::NoHandler { .. } => {
                Self::AmbiguousDispatch(error.to_string())
            }
        }
    }
}

impl From<Unavailable> for Refusal {
    fn from(cause: Unavailable) -> Self {
        Self::Unavailable(cause.0)
    }
}

impl From<Denied> for Refusal {
    fn from(denied: Denied) -> Self {
        Self::Forbidden(denied.0)
    }
}

impl From<sparql::Error> for Refusal {
    fn from(error: sparql::Error) -> Self {
        match error {
            sparql::Error::Invalid(message) => Self::Malformed(message),
            sparql::Error::TooLarge(message) => Self::TooLarge(message),
            sparql::Error::Unreadable(message) => Self::Unavailable(message),
        }
    }
}
