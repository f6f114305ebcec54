//! The AWS host's adapters: the store on DynamoDB, the queue on SQS, secrets in Secrets Manager, and
//! credentials for the graph.

mod account;
mod graph_auth;
mod queue;
mod secrets;
mod store;

pub use account::Aws;
pub use graph_auth::{NeptuneSigner, SecretCredential};
pub use queue::{Nudge, SqsQueue};
pub use secrets::SecretsManager;
pub use store::DynamoStore;
