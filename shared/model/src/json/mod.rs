//! JSON to and from RDF, by a class's fields, so that callers never need to know RDF.

mod read;
mod scalar;
mod schema;
mod write;

pub use ontact_rdf::syntax::{json_within, nests_deeper};
pub use read::{Node, Origin, Reader, read_value};
pub use scalar::{read_term, write_term};
pub use schema::{result_schema, schema};
use serde::{Deserialize, Serialize};
pub use write::Writer;

/// One way in which a payload or a result breaks its contract.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Violation {
    /// Such as `lines[0].quantity`. Empty for the whole value.
    pub path: String,
    pub message: String,
}

impl Violation {
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into() }
    }

    /// The first few as one sentence.
    pub fn summary(violations: &[Self]) -> String {
        let shown = violations.iter().take(5).map(|v| {
            if v.path.is_empty() { v.message.clone() } else { format!("{}: {}", v.path, v.message) }
        });
        let more = violations.len().checked_sub(6).map(|more| format!("and {} more", more + 1));
        shown.chain(more).collect::<Vec<_>>().join("; ")
    }
}

/// The path of a field of the value at `parent`.
pub fn child_path(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { format!("{parent}.{name}") }
}
