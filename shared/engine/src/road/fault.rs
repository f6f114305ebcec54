//! Tells a service that is down, which is waited for, from an invocation that has failed.

use ontact_ports::Unavailable;
use ontact_rdf::sparql;

use crate::records::Failure;

/// Why some part of an invocation gave no value.
#[derive(Debug)]
pub(crate) enum Fault {
    /// It is worth trying again.
    Unavailable(Unavailable),
    Failed(Failure),
}

impl Fault {
    pub fn failed(code: &str, message: impl Into<String>) -> Self {
        Self::Failed(Failure::new(code, message))
    }
}

impl From<Unavailable> for Fault {
    fn from(cause: Unavailable) -> Self {
        Self::Unavailable(cause)
    }
}

impl From<crate::Refusal> for Fault {
    fn from(refusal: crate::Refusal) -> Self {
        Self::Failed(refusal.into())
    }
}

impl From<sparql::Error> for Fault {
    fn from(error: sparql::Error) -> Self {
        match error {
            sparql::Error::Unreadable(cause) => Self::Unavailable(Unavailable(cause)),
            sparql::Error::TooLarge(message) => Self::failed("too_large", message),
            sparql::Error::Invalid(message) => Self::failed("script_failed", message),
        }
    }
}
