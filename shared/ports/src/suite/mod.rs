//! The behaviour that every adapter must show. Each function panics on the first fault.
//!
//! `unique` must differ from one run to the next, so that a shared service needs no cleaning.

#![expect(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "these are tests")]

mod graph;
mod store;

pub use graph::check_graph;
pub use store::check_store;
