//! Holds what an author wrote as a constant against the field that it is given to, or compared with.

use ontact_model::{
    Field, FieldKind,
    expression::{Compared, Constant},
    json::{Origin, read_value},
};
use ontact_openapi::tree::Node;
use ontact_rdf::{Datatype, Term};
use serde_json::Value;

use crate::{context::Context, nearest::suggest, report::Place};

/// A scalar for a field that takes text becomes the text that was written, such as `1.10`.
pub fn fit(node: &Node, value: &mut Value, field: &Field, origin: Origin, place: &Place, context: &Context) {
    if let Value::Array(values) = value {
        for (node, value) in node.items().iter().zip(values) {
            fit(node, value, field, origin, place, context);
        }
        return;
    }
    // A reference may be a key, which only the graph can tell.
    let is_known = matches!(field.kind, FieldKind::Literal(_)) || !field.choices.is_empty();
    let Some(text) = node.text().filter(|_| is_known && !value.is_null()) else { return };
    if field.kind == FieldKind::Literal(Datatype::String) && !value.is_string() {
        *value = text.into();
    }
    match read_value(context.project, field, value, origin) {
        Ok(term) if field.admits(&term) => {}
        Ok(_) => refuse_choice(text, field, place, context),
        Err(cause) => {
            context.report.error(place, format!("`{}` {cause}, and `{text}` isn't", field.name), ())
        }
    }
}

fn refuse_choice(written: &str, field: &Field, place: &Place, context: &Context) {
    let help = suggest(written, field.choices.iter().map(Term::text));
    let choices = || field.choices.iter().map(Term::text).take(20).collect::<Vec<_>>().join(", ");
    let help = help.unwrap_or_else(|| format!("its choices are {}", choices()));
    context.report.error(place, format!("`{}` can't be `{written}`", field.name), help);
}

/// A comparison that can have only one outcome would silently allow everything, or never ask for approval.
pub fn check_comparison(compared: &Compared, field: &Field, place: &Place, context: &Context) {
    let (name, constant) = (&field.name, &compared.constant);
    let (holds, help) = match (&field.kind, constant) {
        _ if !field.single && !compared.is_membership => {
            ("a list", format!("write `{constant} in …`, or give the property `sh:maxCount 1`"))
        }
        (FieldKind::Literal(Datatype::Date | Datatype::DateTime), _) => (
            "a time",
            "write it as timestamp('2030-01-31T00:00:00Z'); a date is its first moment in UTC".into(),
        ),
        (FieldKind::Literal(Datatype::Boolean), Constant::Boolean(_)) => return,
        (FieldKind::Literal(Datatype::Boolean), _) => {
            ("true or false", "write one of those, with no quotes".into())
        }
        (FieldKind::Literal(datatype), Constant::Number(_)) if datatype.is_numeric() => return,
        (FieldKind::Literal(datatype), _) if datatype.is_numeric() => {
            ("a number", "write a number, with no quotes".into())
        }
        (FieldKind::Any, Constant::Number(_) | Constant::Boolean(_)) => return,
        (_, Constant::Number(_) | Constant::Boolean(_)) => ("text", "put the value in quotes".into()),
        (_, Constant::Text(_)) if !compared.is_equality => return,
        (FieldKind::Reference(_), Constant::Text(text)) if field.choices.is_empty() => {
            match context.project.expand(text) {
                Some(iri) if iri.as_str() == text => return,
                Some(iri) => ("a whole IRI", format!("write '{iri}'")),
                None => ("a whole IRI", "compare one of its fields, such as its key".into()),
            }
        }
        (_, Constant::Text(text)) => {
            if !field.choices.is_empty() && field.choices.iter().all(|choice| choice.text() != text) {
                refuse_choice(text, field, place, context);
            }
            return;
        }
    };
    context.report.error(
        place,
        format!("`{name}` is {holds}, so it can't be compared with {constant}"),
        help,
    );
}
