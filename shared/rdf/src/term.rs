//! IRIs, literals and blank nodes, and their conversion to and from `oxrdf`.

use std::{borrow::Borrow, fmt};

use serde::{Deserialize, Serialize};

use crate::{Text, vocab::rdf, vocab::xsd};

/// An absolute IRI.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Iri(Text);

#[derive(Debug, Clone, thiserror::Error)]
#[error("`{text}` is not an absolute IRI: {cause}")]
pub struct InvalidIri {
    text: String,
    cause: String,
}

impl Iri {
    /// Checks text from outside. What passes is safe to write between `<` and `>`.
    pub fn parse(text: &str) -> Result<Self, InvalidIri> {
        match oxrdf::NamedNodeRef::new(text) {
            Ok(_) => Ok(Self(text.into())),
            Err(cause) => Err(InvalidIri { text: text.to_owned(), cause: cause.to_string() }),
        }
    }

    /// For text that a parser has already checked, or that we built from safe parts.
    pub fn trusted(text: impl Into<Text>) -> Self {
        Self(text.into())
    }

    #[doc(hidden)]
    pub const fn constant(text: Text) -> Self {
        Self(text)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What follows the last `#`, `/` or `:`.
    pub fn local_name(&self) -> &str {
        self.0.rsplit(['#', '/', ':']).next().unwrap_or_default()
    }
}

impl Borrow<str> for Iri {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// The bare IRI. [`Term`] displays it between angle brackets.
impl fmt::Display for Iri {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Iri {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}>", self.0)
    }
}

/// A literal's datatype. The usual ones are variants so that they cost nothing to hold or compare.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Datatype {
    String,
    Boolean,
    Integer,
    Decimal,
    Double,
    Date,
    DateTime,
    /// `rdf:langString`, with its lower-case tag.
    Language(Text),
    /// Never one of the above: build it with [`Datatype::of`].
    Other(Iri),
}

impl Datatype {
    pub fn of(iri: &str) -> Self {
        match iri.strip_prefix(xsd::NAMESPACE) {
            Some("string") => Self::String,
            Some("boolean") => Self::Boolean,
            Some("integer") => Self::Integer,
            Some("decimal") => Self::Decimal,
            Some("double") => Self::Double,
            Some("date") => Self::Date,
            Some("dateTime") => Self::DateTime,
            _ => Self::Other(Iri::trusted(iri)),
        }
    }

    pub fn iri(&self) -> &Iri {
        match self {
            Self::String => &xsd::STRING,
            Self::Boolean => &xsd::BOOLEAN,
            Self::Integer => &xsd::INTEGER,
            Self::Decimal => &xsd::DECIMAL,
            Self::Double => &xsd::DOUBLE,
            Self::Date => &xsd::DATE,
            Self::DateTime => &xsd::DATE_TIME,
            Self::Language(_) => &rdf::LANG_STRING,
            Self::Other(iri) => iri,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal {
    pub text: Text,
    pub datatype: Datatype,
}

/// Displays as N-Triples, which is also how SPARQL writes it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Term {
    Iri(Iri),
    Blank(Text),
    Literal(Literal),
}

impl Term {
    pub fn literal(text: impl Into<Text>, datatype: Datatype) -> Self {
        Self::Literal(Literal { text: text.into(), datatype })
    }

    pub fn string(text: impl Into<Text>) -> Self {
        Self::literal(text, Datatype::String)
    }

    pub fn boolean(value: bool) -> Self {
        Self::literal(
            if value { arcstr::literal!("true") } else { arcstr::literal!("false") },
            Datatype::Boolean,
        )
    }

    pub fn integer(value: i64) -> Self {
        Self::literal(value.to_string(), Datatype::Integer)
    }

    pub fn as_iri(&self) -> Option<&Iri> {
        if let Self::Iri(iri) = self { Some(iri) } else { None }
    }

    pub fn as_literal(&self) -> Option<&Literal> {
        if let Self::Literal(literal) = self { Some(literal) } else { None }
    }

    /// The IRI, the blank node's label or the literal's lexical form.
    pub fn text(&self) -> &str {
        match self {
            Self::Iri(iri) => iri.as_str(),
            Self::Blank(label) => label,
            Self::Literal(literal) => &literal.text,
        }
    }

    fn as_ox(&self) -> oxrdf::TermRef<'_> {
        match self {
            Self::Iri(iri) => oxrdf::NamedNodeRef::new_unchecked(iri.as_str()).into(),
            Self::Blank(label) => oxrdf::BlankNodeRef::new_unchecked(label).into(),
            Self::Literal(Literal { text, datatype: Datatype::Language(tag) }) => {
                oxrdf::LiteralRef::new_language_tagged_literal_unchecked(text, tag).into()
            }
            Self::Literal(Literal { text, datatype }) => {
                let datatype = oxrdf::NamedNodeRef::new_unchecked(datatype.iri().as_str());
                oxrdf::LiteralRef::new_typed_literal(text, datatype).into()
            }
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.as_ox(), f)
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl From<Iri> for Term {
    fn from(iri: Iri) -> Self {
        Self::Iri(iri)
    }
}

impl From<&Iri> for Term {
    fn from(iri: &Iri) -> Self {
        Self::Iri(iri.clone())
    }
}

impl From<oxrdf::TermRef<'_>> for Term {
    fn from(term: oxrdf::TermRef<'_>) -> Self {
        match term {
            oxrdf::TermRef::NamedNode(node) => Self::Iri(Iri::trusted(node.as_str())),
            oxrdf::TermRef::BlankNode(node) => Self::Blank(node.as_str().into()),
            oxrdf::TermRef::Literal(literal) => {
                let datatype = match literal.language() {
                    Some(tag) => Datatype::Language(tag.into()),
                    None => Datatype::of(literal.datatype().as_str()),
                };
                Self::literal(literal.value(), datatype)
            }
        }
    }
}

impl From<oxrdf::Term> for Term {
    fn from(term: oxrdf::Term) -> Self {
        term.as_ref().into()
    }
}

impl From<&Term> for oxrdf::Term {
    fn from(term: &Term) -> Self {
        term.as_ox().into_owned()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Triple {
    pub subject: Term,
    pub predicate: Iri,
    pub object: Term,
}

impl Triple {
    pub fn new(subject: impl Into<Term>, predicate: &Iri, object: impl Into<Term>) -> Self {
        Self { subject: subject.into(), predicate: predicate.clone(), object: object.into() }
    }
}

impl From<oxrdf::TripleRef<'_>> for Triple {
    fn from(triple: oxrdf::TripleRef<'_>) -> Self {
        Self {
            subject: oxrdf::TermRef::from(triple.subject).into(),
            predicate: Iri::trusted(triple.predicate.as_str()),
            object: triple.object.into(),
        }
    }
}

/// One line of N-Triples, without the line's end.
impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} <{}> {} .", self.subject, self.predicate, self.object)
    }
}
