//! What can be wrong with a mapping, and with the data that it is applied to.

use ontact_rdf::{InvalidIri, Iri, Term};

/// A mistake in a mapping. `node` and `predicate` say which statement has it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{node}: {message}")]
pub struct MappingError {
    pub node: Term,
    pub predicate: Option<Iri>,
    pub message: String,
}

/// The input doesn't fit the mapping.
#[derive(Clone, Debug, thiserror::Error)]
pub enum MapError {
    #[error("the mapping reads {}, which wasn't supplied", .0.as_ref().map_or("an input".into(), |name| format!("`{name}`")))]
    MissingSource(Option<String>),
    #[error("the input can't be read as JSON: {0}")]
    Json(String),
    #[error("the input can't be read as XML: {0}")]
    Xml(String),
    #[error("`{expression}` can't be evaluated: {cause}")]
    Expression { expression: String, cause: String },
    #[error("`{0}` selects an array; write `{0}[*]` to map each of its members")]
    Array(String),
    #[error("`{0}` selects an object; refer to one of its fields")]
    Object(String),
    #[error("{0}; use a template such as \"https://example.org/{{field}}\", which encodes its values")]
    Iri(#[from] InvalidIri),
    #[error("`{0}` is not a language tag such as `en` or `pt-BR`")]
    Language(String),
}
