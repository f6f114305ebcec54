//! The stored form of a term: one string, whose first character says what follows.
//!
//! This is part of every stored record and snapshot, so tags may be added but never changed.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Datatype, Iri, Literal, Term};

impl Serialize for Term {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let tag = match self {
            Self::Iri(_) => '<',
            Self::Blank(_) => '_',
            Self::Literal(Literal { text, datatype }) => match datatype {
                Datatype::String => 's',
                Datatype::Boolean => 'b',
                Datatype::Integer => 'i',
                Datatype::Decimal => 'n',
                Datatype::Double => 'e',
                Datatype::Date => 'd',
                Datatype::DateTime => 't',
                Datatype::Language(tag) => return serializer.collect_str(&format_args!("@{tag} {text}")),
                Datatype::Other(iri) => return serializer.collect_str(&format_args!("^{iri} {text}")),
            },
        };
        serializer.serialize_str(&[tag.encode_utf8(&mut [0; 4]), self.text()].concat())
    }
}

fn read(stored: &str) -> Option<Term> {
    let (tag, text) = stored.split_at_checked(1)?;
    let (datatype, text) = match tag {
        "<" => return Some(Term::Iri(Iri::trusted(text))),
        "_" => return Some(Term::Blank(text.into())),
        "s" => (Datatype::String, text),
        "b" => (Datatype::Boolean, text),
        "i" => (Datatype::Integer, text),
        "n" => (Datatype::Decimal, text),
        "e" => (Datatype::Double, text),
        "d" => (Datatype::Date, text),
        "t" => (Datatype::DateTime, text),
        "@" => text.split_once(' ').map(|(tag, text)| (Datatype::Language(tag.into()), text))?,
        "^" => text.split_once(' ').map(|(iri, text)| (Datatype::of(iri), text))?,
        _ => return None,
    };
    Some(Term::literal(text, datatype))
}

impl<'de> Deserialize<'de> for Term {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Stored;
        impl de::Visitor<'_> for Stored {
            type Value = Term;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a stored RDF term")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Term, E> {
                read(text).ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
            }
        }
        deserializer.deserialize_str(Stored)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vocab::xsd;

    #[test]
    fn every_kind_of_term_survives_storage() {
        let terms = vec![
            Term::Iri(Iri::trusted("urn:x:é")),
            Term::Blank("b1".into()),
            Term::string(""),
            Term::string("<not an IRI> \"\n"),
            Term::boolean(true),
            Term::literal("1.10", Datatype::Decimal),
            Term::literal("a b", Datatype::Language("en-gb".into())),
            Term::literal("P3D x", Datatype::of(xsd::DURATION.as_str())),
        ];
        let stored = serde_json::to_string(&terms).unwrap();
        assert_eq!(serde_json::from_str::<Vec<Term>>(&stored).unwrap(), terms);
    }
}
