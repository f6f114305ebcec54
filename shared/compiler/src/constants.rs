//! Holds what an author wrote as a constant against the field that it is given to, or compared with.

use ontact_model::{
    Field, FieldKind, Project,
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
        Ok(_) => {
            let (message, help) = no_such_choice(text, field);
            context.report.error(place, message, help);
        }
        Err(cause) => {
            context.report.error(place, format!("`{}` {cause}, and `{text}` isn't", field.name), ())
        }
    }
}

/// A message and its help.
pub type Mistake = (String, String);

fn no_such_choice(written: &str, field: &Field) -> Mistake {
    let choices = || field.choices.iter().map(Term::text);
    let listed = || format!("its choices include {}", choices().take(20).collect::<Vec<_>>().join(", "));
    (format!("`{}` can't be `{written}`", field.name), suggest(written, choices()).unwrap_or_else(listed))
}

/// A comparison that can have only one outcome would silently allow everything, or never ask for approval.
pub fn misfit(compared: &Compared, field: &Field, project: &Project) -> Option<Mistake> {
    let (name, constant) = (&field.name, &compared.constant);
    let among_choices = |is_same: &dyn Fn(&str) -> bool, written: &str| {
        let is_bound = compared.is_equality && !field.choices.is_empty();
        (is_bound && !field.choices.iter().any(|choice| is_same(choice.text())))
            .then(|| no_such_choice(written, field))
    };
    let (holds, help) = match (&field.kind, constant) {
        // The members of one entity are the names of its fields.
        _ if field.single && compared.is_membership => return None,
        _ if !field.single && !compared.is_membership => {
            ("a list", format!("write `{constant} in …`, or give the property `sh:maxCount 1`"))
        }
        (FieldKind::Literal(datatype), _) if datatype.is_moment() => (
            "a time",
            "write it as timestamp('2030-01-31T00:00:00Z'); a date is its first moment in UTC".into(),
        ),
        (FieldKind::Literal(datatype), _) if datatype.is_calendar_duration() && !compared.is_equality => (
            "a duration that may have months",
            "compare it with `==`, or make it an xsd:dayTimeDuration".into(),
        ),
        (FieldKind::Literal(datatype), _) if datatype.is_fixed_duration() => {
            ("a duration", "write it as duration('36h')".into())
        }
        (FieldKind::Literal(Datatype::Boolean), Constant::Boolean(_)) => return None,
        (FieldKind::Literal(Datatype::Boolean), _) => {
            ("true or false", "write one of those, with no quotes".into())
        }
        (FieldKind::Literal(datatype), Constant::Number(number)) if datatype.is_numeric() => {
            return among_choices(&|choice| choice.parse() == Ok(*number), &number.to_string());
        }
        (FieldKind::Literal(datatype), _) if datatype.is_numeric() => {
            ("a number", "write a number, with no quotes".into())
        }
        (FieldKind::Any, Constant::Number(_) | Constant::Boolean(_)) => return None,
        (_, Constant::Number(_) | Constant::Boolean(_)) => ("text", "put the value in quotes".into()),
        (FieldKind::Reference(_), Constant::Text(text))
            if compared.is_equality && field.choices.is_empty() =>
        {
            match project.expand(text) {
                Some(iri) if iri.as_str() == text => return None,
                Some(iri) => ("a whole IRI", format!("write '{iri}'")),
                None => ("a whole IRI", "compare one of its fields, such as its key".into()),
            }
        }
        (_, Constant::Text(text)) => return among_choices(&|choice| choice == text, text),
    };
    Some((format!("`{name}` is {holds}, so it can't be compared with {constant}"), help))
}
