//! RDF as the rest of Ontact holds it: terms that are cheap to clone and can be stored, facts grouped by
//! subject, and SPARQL that is safe to run on text from outside.

mod entity;
mod facts;
mod namespaces;
pub mod sparql;
pub mod syntax;
mod term;
mod term_text;
mod value;
mod view;
pub mod vocab;

pub use arcstr::ArcStr as Text;
pub use entity::Entity;
pub use facts::Facts;
pub use term::{Datatype, InvalidIri, Iri, Literal, Term, Triple};
pub use view::View;

#[doc(hidden)]
pub use arcstr;

/// A hash map that keeps insertion order, so that output never depends on a hash seed.
pub type OrderedMap<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;
/// The set that goes with [`OrderedMap`].
pub type OrderedSet<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;
