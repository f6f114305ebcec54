//! The adapters that both hosts share: the system's clock, HTTP, and a graph in a remote SPARQL store.

mod client;
mod clock;

pub use client::HttpClient;
pub use clock::SystemClock;
