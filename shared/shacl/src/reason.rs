//! A plain sentence for each constraint, for shapes that have no `sh:message`.

use ontact_rdf::{Datatype, Term, vocab::xsd};

use crate::shape::{Comparison, Constraint, NodeKind, Qualified};

const LISTED: usize = 20;

impl Constraint {
    /// What the constraint asks, written to follow the name of a property.
    pub fn reason(&self) -> String {
        match self {
            Self::Class(Term::Iri(class)) => format!("must be an instance of {}", class.local_name()),
            Self::Class(class) => format!("must be an instance of {class}"),
            Self::Datatype(datatype) => format!("must be {}", describe(datatype)),
            Self::NodeKind(kind) => format!("must be {}", kind.words()),
            Self::MinCount(1) => "is required".into(),
            Self::MinCount(count) => format!("must have at least {}", counted(*count, "value")),
            Self::MaxCount(0) | Self::Closed(_) => "is not allowed".into(),
            Self::MaxCount(count) => format!("must have at most {}", counted(*count, "value")),
            Self::Range(comparison, bound) => format!("must be {} {}", comparison.words(), bound.text()),
            Self::MinLength(length) => format!("must be at least {} long", counted(*length, "character")),
            Self::MaxLength(length) => format!("must be at most {} long", counted(*length, "character")),
            Self::Pattern(pattern) => format!("must match the pattern {}", pattern.text),
            Self::LanguageIn(tags) => format!("must be in one of the languages {}", tags.join(", ")),
            Self::UniqueLang => "must have at most one value in each language".into(),
            Self::Equals(other) => format!("must have the same values as {}", other.local_name()),
            Self::Disjoint(other) => format!("must share no value with {}", other.local_name()),
            Self::LessThan(other) => format!("must be less than {}", other.local_name()),
            Self::LessThanOrEquals(other) => format!("must not be greater than {}", other.local_name()),
            Self::Not(_) => "must not match the shape given by sh:not".into(),
            Self::And(_) => "must match every shape given by sh:and".into(),
            Self::Or(_) => "must match at least one of the shapes given by sh:or".into(),
            Self::Xone(_) => "must match exactly one of the shapes given by sh:xone".into(),
            Self::Node(_) | Self::Property(_) => "must match its shape".into(),
            Self::Qualified(Qualified { comparison, count, .. }) => {
                format!(
                    "must have {} {} of the qualified shape",
                    comparison.words(),
                    counted(*count, "value")
                )
            }
            Self::HasValue(value) => format!("must have the value {}", show(value)),
            Self::In(members) => {
                let listed: Vec<String> = members.iter().take(LISTED).map(show).collect();
                let more = if members.len() > LISTED {
                    format!(" and {} more", members.len() - LISTED)
                } else {
                    String::new()
                };
                format!("must be one of {}{more}", listed.join(", "))
            }
            Self::Sparql(constraint) => match &constraint.component {
                Some(component) => format!("must satisfy {}", component.local_name()),
                None => "must satisfy the shape's SPARQL constraint".into(),
            },
        }
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn show(term: &Term) -> String {
    match term.as_literal().map(|literal| &literal.datatype) {
        Some(datatype) if datatype.is_numeric() || *datatype == Datatype::Boolean => term.text().to_owned(),
        _ => term.to_string(),
    }
}

fn describe(datatype: &Datatype) -> String {
    match datatype {
        Datatype::String => "a string".into(),
        Datatype::Boolean => "a boolean".into(),
        Datatype::Integer => "an integer".into(),
        Datatype::Decimal => "a decimal number, such as 20.0".into(),
        Datatype::Date => "a date, such as 2030-01-31".into(),
        Datatype::DateTime => "a date and time, such as 2030-01-31T09:00:00Z".into(),
        other => format!("a valid {}", other.iri().as_str().replace(xsd::NAMESPACE, "xsd:")),
    }
}

impl Comparison {
    fn words(self) -> &'static str {
        match self {
            Self::Above => "greater than",
            Self::AtLeast => "at least",
            Self::Below => "less than",
            Self::AtMost => "at most",
        }
    }
}

impl NodeKind {
    fn words(self) -> &'static str {
        match self {
            Self::Iri => "an IRI",
            Self::Blank => "a blank node",
            Self::Literal => "a literal",
            Self::BlankOrIri => "a blank node or an IRI",
            Self::BlankOrLiteral => "a blank node or a literal",
            Self::IriOrLiteral => "an IRI or a literal",
        }
    }
}
