//! The compiler's output. All validation is done by then, so later code trusts these definitions.
//!
//! These types are stored as JSON, and a run may outlive the release that compiled its snapshot. A new
//! field therefore needs a serde default, and an existing one keeps its name and meaning.

mod action;
mod call;
mod class;
mod handler;
mod project;
mod saga;
mod system;

pub use action::*;
pub use call::*;
pub use class::*;
pub use handler::*;
use ontact_rdf::Facts;
use ontact_shacl::Shape;
pub use project::*;
pub use saga::*;
pub use system::*;

/// A whole project. [`Snapshot::encode`](crate::Snapshot::encode) turns it into bytes.
#[derive(Debug, Clone, Default)]
pub struct Definitions {
    pub project: Project,
    pub actions: Vec<Action>,
    /// Every class of the model, and the structures that [`FieldKind::Node`] and action files' payloads name.
    pub classes: Vec<Class>,
    /// Indexed by `ShapeId`.
    pub shapes: Vec<Shape>,
    /// The triples of the vocabulary and of `model/`, with blank nodes given IRIs. Queries see them beside
    /// the graph, and the types of individuals declared there count for dispatch and `sh:class`.
    pub facts: Facts,
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
