//! What validation gives: findings about the data, or a failure to reach a verdict.

use ontact_rdf::{Datatype, Iri, Term, sparql};

use crate::{Path, ShapeId, vocab::sh};

/// One validation result.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub focus: Term,
    pub path: Option<Path>,
    pub value: Option<Term>,
    pub severity: Iri,
    pub component: Iri,
    pub source_shape: Term,
    pub source_constraint: Option<Term>,
    /// The author's `sh:message`s.
    pub messages: Vec<Term>,
    /// The findings behind an `sh:node` failure. They stop 64 levels down, and aren't repeated without end
    /// for a node that is reached in many ways.
    pub details: Vec<Finding>,
    /// Our own words, written to follow the name of what is wrong: `is required`.
    pub reason: String,
}

impl Finding {
    pub fn is_violation(&self) -> bool {
        self.severity == sh::VIOLATION
    }

    /// The author's message, untagged or in English if there is a choice, or else [`Self::reason`].
    pub fn message(&self) -> String {
        let rank = |message: &&Term| match message.as_literal().map(|literal| &literal.datatype) {
            Some(Datatype::Language(tag)) if tag.split('-').next() == Some("en") => 1,
            Some(Datatype::Language(_)) => 2,
            _ => 0,
        };
        self.messages.iter().min_by_key(rank).map_or(self.reason.as_str(), Term::text).to_owned()
    }
}

/// Validation couldn't say whether the data conforms.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("shape number {} is missing from the compiled shapes; compile them again", .0.0)]
    MissingShape(ShapeId),
    #[error("the pattern `{pattern}` can't be used: {cause}")]
    Pattern { pattern: String, cause: String },
    #[error("the SPARQL constraint of {shape} can't be evaluated: {cause}")]
    Query { shape: Term, cause: sparql::Error },
    #[error("the SPARQL constraint of {shape} set ?failure for {focus}")]
    Signalled { shape: Term, focus: Term },
}
