//! SHACL Core and SHACL-SPARQL: shapes are compiled once, can be stored, and validate any
//! [`View`](ontact_rdf::View) without I/O.

mod compare;
mod compile;
mod finding;
mod path;
mod pattern;
mod reason;
mod report;
mod shape;
mod shapes;
mod sparql;
mod validate;
pub mod vocab;

pub use compare::{Demand, demands};
pub use compile::{ShapeError, compile};
pub use finding::{Failure, Finding};
pub use path::Path;
pub use report::Report;
pub use shape::{Shape, ShapeId, ShapeSource};
pub use shapes::Shapes;
pub use validate::validate_node;
