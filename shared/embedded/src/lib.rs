//! The embedded host's adapters. The store and the graph share one database in the data folder, so one sync
//! makes both durable.

mod database;
mod graph;
mod queue;
mod secrets;
mod store;

pub use database::{Database, OpenError};
pub use graph::LocalGraph;
pub use queue::LocalQueue;
pub use secrets::VariableSecrets;
pub use store::LocalStore;
