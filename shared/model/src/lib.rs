//! What a project declares, as the compiler leaves it in a [`Snapshot`], and the rules that need no I/O:
//! dispatch, policy, sources, requests, and JSON to and from RDF.

mod actor;
mod definitions;
pub mod dispatch;
pub mod expression;
pub mod json;
pub mod policy;
pub mod request;
mod snapshot;
pub mod source;
mod suggest;
pub mod vocab;

pub use actor::{Actor, ActorKind};
pub use definitions::*;
pub use snapshot::{ReadPart, Snapshot, SnapshotError};
pub use suggest::{nearest, suggestion};
