//! What the four Lambda functions are made of. Each binary only chooses its rights and its events.

pub mod gateway;
mod host;
mod read_only;
pub mod worker;

pub use host::{Host, run};
pub use lambda_runtime::Error;
