//! One JSON value as one RDF term, and back, keeping every digit.

use std::str::FromStr;

use bigdecimal::BigDecimal;
use ontact_rdf::{Datatype, Iri, Literal, Term, vocab::rdf};
use serde_json::{Number, Value, json};

use super::Origin;
use crate::{FieldKind, Project};

/// A short text such as `1e999999999` stands for more digits than memory holds.
const MAX_DIGITS: usize = 1000;

/// The error completes a sentence about the field: "must be …".
pub fn read_term(project: &Project, value: &Value, kind: &FieldKind, origin: Origin) -> Result<Term, String> {
    match (kind, value) {
        (_, Value::Object(object)) if object.contains_key("@value") => {
            typed(project, value).ok_or_else(|| "is not a valid typed value".into())
        }
        (FieldKind::Literal(datatype), _) => {
            literal(value, datatype, origin).ok_or_else(|| format!("must be {}", describe(datatype)))
        }
        (FieldKind::Reference(_) | FieldKind::Node(_), Value::String(name)) => reference(project, name),
        (_, Value::Object(object)) if object.len() == 1 && object.contains_key("@id") => {
            reference(project, object.get("@id").and_then(Value::as_str).unwrap_or_default())
        }
        (FieldKind::Reference(_), _) => Err("must be the IRI or CURIE of an existing entity".into()),
        (FieldKind::Node(_), _) => Err("must be an object".into()),
        (FieldKind::Any, Value::String(text)) => Ok(Term::string(text.as_str())),
        (FieldKind::Any, Value::Bool(value)) => Ok(Term::boolean(*value)),
        (FieldKind::Any, Value::Number(number)) => {
            let whole = !number.as_str().contains(['.', 'e', 'E']);
            read_term(
                project,
                value,
                &FieldKind::Literal(if whole { Datatype::Integer } else { Datatype::Decimal }),
                origin,
            )
        }
        (FieldKind::Any, _) => Err("must be a string, a number or a boolean".into()),
    }
}

fn reference(project: &Project, name: &str) -> Result<Term, String> {
    project
        .expand(name)
        .map(Term::Iri)
        .ok_or_else(|| "must be an IRI, or a CURIE with a declared prefix".into())
}

/// JSON-LD's form for a literal that a field's own type can't express.
fn typed(project: &Project, value: &Value) -> Option<Term> {
    let datatype = match (value.get("@language"), value.get("@type")) {
        (Some(tag), None) => {
            let valid = |tag: &&str| {
                tag.starts_with(|c: char| c.is_ascii_alphabetic())
                    && tag
                        .split('-')
                        .all(|part| !part.is_empty() && part.bytes().all(|b| b.is_ascii_alphanumeric()))
            };
            Datatype::Language(tag.as_str().filter(valid)?.to_ascii_lowercase().into())
        }
        (None, Some(name)) => {
            Datatype::of(project.expand(name.as_str()?).filter(|iri| *iri != rdf::LANG_STRING)?.as_str())
        }
        (None, None) => Datatype::String,
        (Some(_), Some(_)) => return None,
    };
    Some(Term::literal(value.get("@value")?.as_str()?, datatype))
}

/// A caller must use JSON's own type. A system may quote its numbers, or leave its identifiers unquoted.
fn literal(value: &Value, datatype: &Datatype, origin: Origin) -> Option<Term> {
    let lenient = origin == Origin::System;
    let text = match value {
        Value::Number(number) if datatype.is_numeric() => digits(number.as_str(), datatype)?,
        // Many clients can't write a long number, and JSON has no infinity.
        Value::String(text) if datatype.is_numeric() && (lenient || *datatype == Datatype::Decimal) => {
            digits(text, datatype)?
        }
        Value::Bool(value) if *datatype == Datatype::Boolean || lenient => value.to_string(),
        Value::Number(number) if lenient => number.to_string(),
        Value::String(text) if lenient || !(datatype.is_numeric() || *datatype == Datatype::Boolean) => {
            text.clone()
        }
        _ => return None,
    };
    let literal = Literal { text: text.into(), datatype: datatype.clone() };
    (literal.is_well_formed() && *datatype.iri() != rdf::LANG_STRING).then_some(Term::Literal(literal))
}

/// A JSON number as XSD writes it: with no exponent and, for an integer, no `.0`.
fn digits(text: &str, datatype: &Datatype) -> Option<String> {
    if text.len() > MAX_DIGITS {
        return None;
    }
    if datatype.is_floating() || !(text.contains(['e', 'E']) || (datatype.is_integer() && text.contains('.')))
    {
        return Some(text.to_owned());
    }
    let exact = BigDecimal::from_str(text)
        .ok()
        .filter(|n| n.fractional_digit_count().unsigned_abs() <= MAX_DIGITS as u64)?;
    Some(if exact.is_integer() { exact.with_scale(0) } else { exact }.to_plain_string())
}

fn describe(datatype: &Datatype) -> String {
    match datatype {
        Datatype::String => "a string".into(),
        Datatype::Boolean => "true or false".into(),
        Datatype::Integer => "an integer".into(),
        Datatype::Decimal | Datatype::Double => "a number".into(),
        Datatype::Date => "a date, such as 2027-01-31".into(),
        Datatype::DateTime => "a date and time, such as 2027-01-31T09:30:00Z".into(),
        _ if *datatype.iri() == rdf::LANG_STRING => {
            r#"text with a language, such as {"@value": "hi", "@language": "en"}"#.into()
        }
        _ => format!("a valid {}", datatype.iri().local_name()),
    }
}

/// With `expected`, the form from which [`read_term`] gives the same term back. Without, the plainest one.
pub fn write_term(term: &Term, expected: Option<&FieldKind>) -> Value {
    let Term::Literal(literal) = term else {
        let names_itself = matches!(expected, None | Some(FieldKind::Reference(_) | FieldKind::Node(_)));
        return if names_itself { term.text().into() } else { json!({"@id": term.text()}) };
    };
    let plain = match literal.as_bool() {
        Some(value) => value.into(),
        None => number(literal).map_or_else(|| literal.text.as_str().into(), Value::Number),
    };
    let survives = match expected {
        None => true,
        Some(FieldKind::Literal(datatype)) => {
            *datatype == literal.datatype || (datatype.is_numeric() && plain.is_number())
        }
        Some(FieldKind::Any) => literal.datatype == Datatype::String || !plain.is_string(),
        Some(_) => false,
    };
    match &literal.datatype {
        _ if survives => plain,
        Datatype::Language(tag) => json!({"@value": literal.text, "@language": tag}),
        other => json!({"@value": literal.text, "@type": Iri::as_str(other.iri())}),
    }
}

fn number(literal: &Literal) -> Option<Number> {
    if !literal.datatype.is_numeric() || !literal.is_well_formed() {
        return None;
    }
    // XSD allows `+1`, `01` and `.5`, which JSON doesn't.
    Number::from_str(&literal.text)
        .ok()
        .or_else(|| Number::from_str(&BigDecimal::from_str(&literal.text).ok()?.to_string()).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(json: &str, datatype: Datatype, origin: Origin) -> Result<String, String> {
        let value = serde_json::from_str(json).unwrap();
        read_term(&Project::default(), &value, &FieldKind::Literal(datatype), origin)
            .map(|term| term.text().to_owned())
    }

    #[test]
    fn numbers_keep_every_digit_both_ways() {
        let long = "12345678901234567890.123456789012345678900";
        assert_eq!(read(long, Datatype::Decimal, Origin::Caller).unwrap(), long);
        assert_eq!(write_term(&Term::literal(long, Datatype::Decimal), None).to_string(), long);
        assert_eq!(read("1.5e3", Datatype::Integer, Origin::Caller).unwrap(), "1500");
        assert_eq!(write_term(&Term::literal("+.50", Datatype::Decimal), None).to_string(), "0.50");
    }

    #[test]
    fn a_caller_must_use_the_right_type_and_a_system_need_not() {
        assert_eq!(read("7", Datatype::String, Origin::Caller), Err("must be a string".into()));
        assert_eq!(read("7", Datatype::String, Origin::System).unwrap(), "7");
        assert!(read("1.5", Datatype::Integer, Origin::System).is_err());
        assert!(read("1e999999999", Datatype::Decimal, Origin::Caller).is_err());
        assert!(read("\"2027-02-30\"", Datatype::Date, Origin::Caller).is_err());
    }
}
