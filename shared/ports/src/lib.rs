//! Everything that the engine needs from a host. The engine itself knows no socket, file or clock.

mod clock;
pub mod graph;
mod http;
pub mod memory;
mod queue;
mod secrets;
pub mod store;
#[cfg(feature = "suite")]
pub mod suite;

use std::sync::Arc;

pub use async_trait::async_trait;
pub use clock::{Clock, Time};
pub use graph::Graph;
pub use http::{Http, HttpError, HttpRequest, HttpResponse};
pub use queue::{Lane, Queue};
pub use secrets::{Secret, Secrets};
pub use store::Store;

#[derive(Clone)]
pub struct Ports {
    pub store: Arc<dyn Store>,
    pub queue: Arc<dyn Queue>,
    pub graph: Arc<dyn Graph>,
    pub http: Arc<dyn Http>,
    pub secrets: Arc<dyn Secrets>,
    pub clock: Arc<dyn Clock>,
}

/// A service can't be used just now. This is never a verdict: work waits, and a new request gets 503.
/// A write that ends this way may have landed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(pub String);
