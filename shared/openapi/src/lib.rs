//! Reads OpenAPI 2.0, 3.0 and 3.1, and answers questions about operations and their slots.
//!
//! Schemas are followed only as far as a question needs, so `$ref` cycles cost nothing. No `$ref` is ever
//! fetched: one that leads nowhere stands for any value. A document's servers and `basePath` are not read,
//! because a system's `url` replaces them whole.

mod body;
mod document;
mod listing;
mod operation;
mod parameter;
mod schema;
mod slots;
pub mod tree;

pub use body::{Body, BodyKind};
pub use document::Document;
pub use listing::{ListedSlot, Listing};
pub use operation::Operation;
pub use parameter::{Location, Parameter, Serialization, Style};
pub use schema::{Schema, Type};
pub use slots::{Unknown, segments};
pub use tree::Error;
