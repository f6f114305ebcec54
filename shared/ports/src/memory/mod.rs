//! A store and a graph that never fail and keep nothing: for a project's tests, and for the simulation.

mod graph;
mod store;

pub use graph::MemoryGraph;
pub use store::MemoryStore;
