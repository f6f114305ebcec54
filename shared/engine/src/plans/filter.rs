//! A plan's `filter`, as a query. Properties come from the class and values are written as terms, so
//! nothing that a caller sends becomes syntax.

use ontact_model::{
    Class, Field, FieldKind, Snapshot,
    json::{Origin, Reader},
    nearest,
};
use ontact_rdf::Term;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Refusal;

const MAX_CONDITIONS: usize = 32;
const MAX_PATH: usize = 8;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    /// A field, or a path of them such as `supplier.name`.
    pub property: String,
    pub op: String,
    #[serde(default)]
    pub value: Value,
}

/// Selects the instances of `class` for which every condition holds of at least one value.
pub(super) fn query(snapshot: &Snapshot, class: &Class, conditions: &[Condition]) -> Result<String, Refusal> {
    if conditions.len() > MAX_CONDITIONS {
        return Err(Refusal::TooLarge(format!("a filter has at most {MAX_CONDITIONS} conditions")));
    }
    let kinds: Vec<String> = snapshot.kinds_of(&class.iri).iter().map(|kind| format!("<{kind}>")).collect();
    let mut text = format!(
        "SELECT DISTINCT ?target WHERE {{ VALUES ?class {{ {} }} ?target a ?class .",
        kinds.join(" ")
    );
    for (number, condition) in conditions.iter().enumerate() {
        let pattern = pattern(snapshot, class, condition, number);
        text.push_str(
            &pattern
                .map_err(|(part, message)| Refusal::invalid(format!("filter[{number}].{part}"), message))?,
        );
    }
    Ok(text + " }")
}

type Mistake = (&'static str, String);

fn pattern(
    snapshot: &Snapshot,
    class: &Class,
    Condition { property, op, value }: &Condition,
    number: usize,
) -> Result<String, Mistake> {
    let fields = path(snapshot, class, property)?;
    let field = *fields.last().ok_or(("property", "can't be empty".to_owned()))?;
    let steps: Vec<String> = fields.iter().map(|field| format!("<{}>", field.property)).collect();
    let (variable, reader) = (format!("?v{number}"), Reader::new(snapshot, Origin::System));
    let reach = format!("?target {} {variable}", steps.join("/"));
    let term = |value: &Value| {
        // A whole number can be compared with a fraction.
        let whole = matches!(&field.kind, FieldKind::Literal(datatype) if datatype.is_integer());
        let number = value.as_number().cloned().or_else(|| value.as_str()?.parse().ok()).filter(|_| whole);
        let any = Field { kind: FieldKind::Any, ..field.clone() };
        reader
            .term(field, value)
            .or_else(|why| number.map_or(Err(why), |number| reader.term(&any, &number.into())))
            .map_err(|why| ("value", why))
    };
    let text = || value.as_str().map(Term::string).ok_or(("value", "must be a string".to_owned()));
    let test = match op.as_str() {
        "is_null" => return Ok(format!("\nFILTER NOT EXISTS {{ {reach} }}")),
        "not_null" => return Ok(format!("\nFILTER EXISTS {{ {reach} }}")),
        "=" | "!=" | ">" | ">=" | "<" | "<=" => format!("{variable} {op} {}", term(value)?),
        "contains" => format!("CONTAINS(STR({variable}), {})", text()?),
        "starts_with" => format!("STRSTARTS(STR({variable}), {})", text()?),
        "in" => {
            let members = value.as_array().ok_or(("value", "must be an array".to_owned()))?;
            let members = members
                .iter()
                .map(|member| Ok(term(member)?.to_string()))
                .collect::<Result<Vec<_>, Mistake>>()?;
            format!("{variable} IN ({})", members.join(", "))
        }
        _ => {
            return Err((
                "op",
                "must be one of =, !=, >, >=, <, <=, in, contains, starts_with, is_null, not_null".into(),
            ));
        }
    };
    Ok(format!("\nFILTER EXISTS {{ {reach} FILTER({test}) }}"))
}

fn path<'s>(snapshot: &'s Snapshot, class: &'s Class, property: &str) -> Result<Vec<&'s Field>, Mistake> {
    let (mut fields, mut class) = (Vec::new(), Some(class));
    for name in property.split('.') {
        let Some(within) = class.filter(|_| fields.len() < MAX_PATH) else {
            return Err(("property", format!("nothing can follow what comes before `{name}`")));
        };
        let field = within.field(name).ok_or_else(|| {
            let hint = nearest(name, within.fields.iter().map(|field| field.name.as_str()))
                .map(|known| format!("; did you mean `{known}`?"));
            (
                "property",
                format!("{} has no property `{name}`{}", within.iri.local_name(), hint.unwrap_or_default()),
            )
        })?;
        class = field.kind.class().and_then(|class| snapshot.class(class));
        fields.push(field);
    }
    Ok(fields)
}
