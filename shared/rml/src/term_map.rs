//! Term maps, and the terms that they make of a record.

use std::{borrow::Cow, convert::Infallible, str::FromStr};

use bigdecimal::BigDecimal;
use ontact_rdf::{Datatype, Iri, Term};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{
    MapError,
    mapping::TriplesMap,
    source::{Kind, Record},
    template::{Escape, Template},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Expression {
    Constant(String),
    /// A position among the source's references.
    Column(usize),
    Template(Template),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TermMap {
    Constant(Term),
    Iri {
        from: Expression,
        form: Form,
        /// See [`Template::always_makes_an_iri`].
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        valid: bool,
    },
    Blank(Expression),
    /// A new blank node for each record. The number tells term maps apart.
    Fresh(usize),
    /// A literal with the datatype that the value has in its source.
    Natural(Expression),
    Typed(Expression, Datatype),
    WithDatatype(Expression, Box<TermMap>),
    WithLanguage(Expression, Expression),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Form {
    Iri,
    Uri,
    /// Values aren't encoded, and spaces are let through. All else must still be a valid IRI.
    Unsafe,
}

impl TermMap {
    pub fn constant_iri(&self) -> Option<&Iri> {
        if let Self::Constant(term) = self { term.as_iri() } else { None }
    }
}

impl Expression {
    fn each<E>(
        &self,
        record: Record<'_>,
        escape: Escape,
        buffer: &mut String,
        mut take: impl FnMut(&str, Kind) -> Result<(), E>,
    ) -> Result<(), E> {
        match self {
            Self::Constant(text) => take(text, Kind::Text),
            Self::Column(column) => {
                record.values(*column).iter().try_for_each(|value| take(&value.text, value.kind))
            }
            Self::Template(template) => {
                template.expand(record, escape, buffer, &mut |text| take(text, Kind::Text))
            }
        }
    }

    pub fn texts<'a>(&'a self, record: Record<'a>) -> SmallVec<[Cow<'a, str>; 1]> {
        if let Self::Column(column) = self {
            return record.values(*column).iter().map(|value| Cow::Borrowed(&*value.text)).collect();
        }
        let mut texts = SmallVec::new();
        let Ok(()) = self.each::<Infallible>(record, Escape::None, &mut String::new(), |text, _| {
            texts.push(text.to_owned().into());
            Ok(())
        });
        texts
    }
}

/// Makes the terms of one triples map.
pub(crate) struct TermMaker<'a> {
    map: &'a TriplesMap,
    buffer: String,
}

impl<'a> TermMaker<'a> {
    pub fn new(map: &'a TriplesMap) -> Self {
        Self { map, buffer: String::new() }
    }

    pub fn make(
        &mut self,
        map: &TermMap,
        record: Record<'_>,
        take: &mut dyn FnMut(Term),
    ) -> Result<(), MapError> {
        match map {
            TermMap::Constant(term) => take(term.clone()),
            TermMap::Iri { from, form, valid } => self.iris(from, *form, *valid, record, take)?,
            TermMap::Blank(from) => self.each(from, record, |text, _| take(blank(text))),
            TermMap::Fresh(number) => take(Term::Blank(format!("r{number}_{}", record.position).into())),
            TermMap::Natural(from) => {
                self.each(from, record, |text, kind| take(Term::literal(text, kind.datatype())))
            }
            TermMap::Typed(from, datatype) => {
                self.each(from, record, |text, kind| take(typed(text, kind, datatype)))
            }
            TermMap::WithDatatype(from, datatypes) => {
                let mut iris = Vec::new();
                self.make(datatypes, record, &mut |iri| iris.push(iri))?;
                for datatype in iris.iter().map(|iri| Datatype::of(iri.text())) {
                    self.each(from, record, |text, kind| take(typed(text, kind, &datatype)));
                }
            }
            TermMap::WithLanguage(from, tags) => {
                for tag in tags.texts(record) {
                    let datatype = language(&tag)?;
                    self.each(from, record, |text, _| take(Term::literal(text, datatype.clone())));
                }
            }
        }
        Ok(())
    }

    fn each(&mut self, from: &Expression, record: Record<'_>, mut take: impl FnMut(&str, Kind)) {
        let Ok(()) = from.each::<Infallible>(record, Escape::None, &mut self.buffer, |text, kind| {
            take(text, kind);
            Ok(())
        });
    }

    fn iris(
        &mut self,
        from: &Expression,
        form: Form,
        valid: bool,
        record: Record<'_>,
        take: &mut dyn FnMut(Term),
    ) -> Result<(), MapError> {
        let escape = match form {
            Form::Iri => Escape::Iri,
            Form::Uri => Escape::Uri,
            Form::Unsafe => Escape::None,
        };
        let check = |text: &str| match form {
            _ if valid => Ok(Iri::trusted(text)),
            Form::Unsafe => Iri::parse(&text.replace(' ', "%20")).map(|_| Iri::trusted(text)),
            _ => Iri::parse(text),
        };
        let TriplesMap { base, legacy, .. } = self.map;
        from.each(record, escape, &mut self.buffer, |text, _| {
            // RML puts the base in front, and doesn't resolve against it.
            let resolved = check(text).or_else(|error| {
                base.as_ref().and_then(|base| check(&format!("{base}{text}")).ok()).ok_or(error)
            });
            match resolved {
                Ok(iri) => take(iri.into()),
                Err(_) if *legacy => {}
                Err(error) => return Err(error.into()),
            }
            Ok(())
        })
    }
}

/// Distinct texts get distinct labels, and every label is valid in N-Quads.
fn blank(text: &str) -> Term {
    let mut label = String::from("v");
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() { label.push(byte.into()) } else { label += &format!("_{byte:02x}") }
    }
    Term::Blank(label.into())
}

/// JSON may write a number with an exponent, which decimals and integers can't have.
fn typed(text: &str, kind: Kind, datatype: &Datatype) -> Term {
    const LONGEST_EXPONENT: usize = "-308".len();
    if kind == Kind::Fraction
        && text.split_once('e').is_some_and(|(_, exponent)| exponent.len() <= LONGEST_EXPONENT)
        && (*datatype == Datatype::Decimal || datatype.is_integer())
        && let Ok(number) = BigDecimal::from_str(text)
    {
        return Term::literal(number.to_plain_string(), datatype.clone());
    }
    Term::literal(text, datatype.clone())
}

pub(crate) fn language(tag: &str) -> Result<Datatype, MapError> {
    // BCP 47's grammar allows a first part such as `english`, but no such language is registered.
    let registrable = tag.split('-').next().is_some_and(|primary| primary.len() <= 3);
    if registrable && oxrdf::Literal::new_language_tagged_literal("", tag).is_ok() {
        Ok(Datatype::Language(tag.to_ascii_lowercase().into()))
    } else {
        Err(MapError::Language(tag.to_owned()))
    }
}
