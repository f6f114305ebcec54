//! A compiled shape and its constraints.

use std::cmp::Ordering;

use ontact_rdf::{Iri, OrderedSet, Term};
use serde::{Deserialize, Serialize};

use crate::{Path, pattern::Pattern, sparql::SparqlConstraint, vocab::component};

/// A shape's position among the shapes that were compiled together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ShapeId(pub u32);

/// Where validation finds shapes, so that a snapshot can decode them one at a time.
pub trait ShapeSource {
    fn shape(&self, id: ShapeId) -> Option<&Shape>;
}

/// A node shape or a property shape. A deactivated shape has no constraints.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shape {
    pub node: Term,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<Path>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) targets: Vec<Target>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) constraints: Vec<Constraint>,
    /// `None` is `sh:Violation`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) severity: Option<Iri>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) messages: Vec<Term>,
}

impl Shape {
    pub(crate) fn refers_to_shapes(&self) -> bool {
        use Constraint as C;
        self.constraints.iter().any(|constraint| {
            matches!(
                constraint,
                C::Property(_) | C::Node(_) | C::Not(_) | C::And(_) | C::Or(_) | C::Xone(_) | C::Qualified(_)
            )
        })
    }

    pub(crate) fn has_properties(&self) -> bool {
        self.constraints.iter().any(|constraint| matches!(constraint, Constraint::Property(_)))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Target {
    Node(Term),
    Class(Iri),
    SubjectsOf(Iri),
    ObjectsOf(Iri),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Constraint {
    Class(Term),
    Datatype(ontact_rdf::Datatype),
    NodeKind(NodeKind),
    MinCount(usize),
    MaxCount(usize),
    Range(Comparison, Term),
    MinLength(usize),
    MaxLength(usize),
    Pattern(Pattern),
    LanguageIn(Vec<String>),
    UniqueLang,
    Equals(Iri),
    Disjoint(Iri),
    LessThan(Iri),
    LessThanOrEquals(Iri),
    Not(ShapeId),
    And(Vec<ShapeId>),
    Or(Vec<ShapeId>),
    Xone(Vec<ShapeId>),
    Node(ShapeId),
    Property(ShapeId),
    Qualified(Qualified),
    /// The properties that are allowed.
    Closed(OrderedSet<Iri>),
    HasValue(Term),
    In(OrderedSet<Term>),
    Sparql(Box<SparqlConstraint>),
}

/// A bound on how many values conform to `shape` and to none of `siblings`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Qualified {
    pub shape: ShapeId,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub siblings: Vec<ShapeId>,
    /// `AtLeast` or `AtMost`.
    pub comparison: Comparison,
    pub count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Comparison {
    Above,
    AtLeast,
    Below,
    AtMost,
}

impl Comparison {
    pub fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Above => order.is_gt(),
            Self::AtLeast => order.is_ge(),
            Self::Below => order.is_lt(),
            Self::AtMost => order.is_le(),
        }
    }

    /// Terms that can't be compared never satisfy a comparison.
    pub fn holds(self, left: &Term, right: &Term) -> bool {
        let order = left.as_literal().zip(right.as_literal()).and_then(|(left, right)| left.compare(right));
        order.is_some_and(|order| self.accepts(order))
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum NodeKind {
    Iri,
    Blank,
    Literal,
    BlankOrIri,
    BlankOrLiteral,
    IriOrLiteral,
}

impl NodeKind {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "IRI" => Self::Iri,
            "BlankNode" => Self::Blank,
            "Literal" => Self::Literal,
            "BlankNodeOrIRI" => Self::BlankOrIri,
            "BlankNodeOrLiteral" => Self::BlankOrLiteral,
            "IRIOrLiteral" => Self::IriOrLiteral,
            _ => return None,
        })
    }

    pub fn includes(self, term: &Term) -> bool {
        match term {
            Term::Iri(_) => matches!(self, Self::Iri | Self::BlankOrIri | Self::IriOrLiteral),
            Term::Blank(_) => matches!(self, Self::Blank | Self::BlankOrIri | Self::BlankOrLiteral),
            Term::Literal(_) => matches!(self, Self::Literal | Self::BlankOrLiteral | Self::IriOrLiteral),
        }
    }
}

impl Constraint {
    pub fn component(&self) -> &Iri {
        match self {
            Self::Class(_) => &component::CLASS,
            Self::Datatype(_) => &component::DATATYPE,
            Self::NodeKind(_) => &component::NODE_KIND,
            Self::MinCount(_) => &component::MIN_COUNT,
            Self::MaxCount(_) => &component::MAX_COUNT,
            Self::Range(Comparison::Above, _) => &component::MIN_EXCLUSIVE,
            Self::Range(Comparison::AtLeast, _) => &component::MIN_INCLUSIVE,
            Self::Range(Comparison::Below, _) => &component::MAX_EXCLUSIVE,
            Self::Range(Comparison::AtMost, _) => &component::MAX_INCLUSIVE,
            Self::MinLength(_) => &component::MIN_LENGTH,
            Self::MaxLength(_) => &component::MAX_LENGTH,
            Self::Pattern(_) => &component::PATTERN,
            Self::LanguageIn(_) => &component::LANGUAGE_IN,
            Self::UniqueLang => &component::UNIQUE_LANG,
            Self::Equals(_) => &component::EQUALS,
            Self::Disjoint(_) => &component::DISJOINT,
            Self::LessThan(_) => &component::LESS_THAN,
            Self::LessThanOrEquals(_) => &component::LESS_THAN_OR_EQUALS,
            Self::Not(_) => &component::NOT,
            Self::And(_) => &component::AND,
            Self::Or(_) => &component::OR,
            Self::Xone(_) => &component::XONE,
            Self::Node(_) => &component::NODE,
            Self::Property(_) => &component::PROPERTY,
            Self::Qualified(Qualified { comparison: Comparison::AtLeast, .. }) => {
                &component::QUALIFIED_MIN_COUNT
            }
            Self::Qualified(_) => &component::QUALIFIED_MAX_COUNT,
            Self::Closed(_) => &component::CLOSED,
            Self::HasValue(_) => &component::HAS_VALUE,
            Self::In(_) => &component::IN,
            Self::Sparql(constraint) => constraint.component.as_ref().unwrap_or(&component::SPARQL),
        }
    }
}
