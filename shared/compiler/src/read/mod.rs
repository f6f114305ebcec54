//! From files to trees and triples that remember their lines.

mod fields;
mod folder;
pub mod rdf;
pub mod tree;

pub use fields::{Fields, Item, Table};
pub use folder::{Folder, SourceFile};
