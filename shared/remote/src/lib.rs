//! The adapters that both hosts share: the system's clock, HTTP, and a graph in a remote SPARQL store.

mod client;
mod clock;
mod graph;

pub use client::HttpClient;
pub use clock::SystemClock;
pub use graph::{Authorize, RemoteGraph, Scheme};
