//! RML for JSON and XML, in the current and the older vocabulary. A mapping is compiled once, can be
//! stored, and is applied to text that the caller has already read.

mod compile;
mod error;
mod generate;
mod mapped;
mod mapping;
mod repoint;
mod source;
mod template;
mod term_map;

pub use compile::{compile, triples_maps};
pub use error::{MapError, MappingError};
pub use mapped::Mapped;
pub use mapping::{Input, Mapping};
pub use repoint::Reference;
