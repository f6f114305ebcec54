//! A plan's `filter`, as a query. Properties come from the class and values are written as terms, so
//! nothing that a caller sends becomes syntax.

use std::slice;

use ontact_model::{
    Class, Field, FieldKind, Snapshot,
    json::{Origin, Reader},
    suggestion,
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

/// Selects the instances of `class` for which every condition holds of at least one value, or for `!=` of all.
pub(super) fn query(snapshot: &Snapshot, class: &Class, conditions: &[Condition]) -> Result<String, Refusal> {
    if conditions.len() > MAX_CONDITIONS {
        return Err(Refusal::TooLarge(format!("a filter has at most {MAX_CONDITIONS} conditions")));
    }
    let read = |(number, condition)| {
        Test::read(snapshot, class, condition)
            .map_err(|(part, message)| Refusal::invalid(format!("filter[{number}].{part}"), message))
    };
    let mut tests = conditions.iter().enumerate().map(read).collect::<Result<Vec<_>, _>>()?;
    let kinds: Vec<String> = snapshot.kinds_of(&class.iri).iter().map(|kind| format!("<{kind}>")).collect();
    // The store's index finds the targets of one test. A field with few choices is shared by the most.
    let indexed = tests.iter().enumerate().filter(|(_, test)| !test.exactly.is_empty());
    let first = indexed.min_by_key(|(_, test)| test.path.last().map(|field| !field.choices.is_empty()));
    let start = match first.map(|(number, _)| number) {
        // Given `VALUES ?class`, a store would start from the class.
        Some(number) => {
            format!(
                "{} ?target a ?class FILTER(?class IN ({}))",
                tests.remove(number).lookup(),
                kinds.join(", ")
            )
        }
        None => format!("VALUES ?class {{ {} }} ?target a ?class .", kinds.join(" ")),
    };
    let filters: String = tests.iter().map(Test::filter).collect();
    Ok(format!("SELECT DISTINCT ?target WHERE {{ {start}{filters} }}"))
}

type Mistake = (&'static str, String);

struct Test<'s> {
    path: Vec<&'s Field>,
    /// What must be true of some `?value` at the path's end, if more than that it exists.
    expression: Option<String>,
    negated: bool,
    /// The only terms that pass, if they can be listed. A number or a time has many spellings.
    exactly: Vec<Term>,
}

impl<'s> Test<'s> {
    fn read(
        snapshot: &'s Snapshot,
        class: &'s Class,
        Condition { property, op, value }: &Condition,
    ) -> Result<Self, Mistake> {
        let path = path(snapshot, class, property)?;
        let field = *path.last().ok_or(("property", "can't be empty".to_owned()))?;
        let reader = Reader::new(snapshot, Origin::System);
        let term = |value: &Value| {
            // A whole number can be compared with a fraction.
            let whole = matches!(&field.kind, FieldKind::Literal(datatype) if datatype.is_integer());
            let number =
                value.as_number().cloned().or_else(|| value.as_str()?.parse().ok()).filter(|_| whole);
            let any = Field { kind: FieldKind::Any, ..field.clone() };
            reader
                .term(field, value)
                .or_else(|why| number.map_or(Err(why), |number| reader.term(&any, &number.into())))
                .map_err(|why| ("value", why))
        };
        // A slip in one would select nothing or, after `!=`, everything.
        let choice = |value: &Value| match term(value)? {
            term if field.admits(&term) => Ok(term),
            term => {
                let hint = suggestion(term.text(), field.choices.iter().map(Term::text));
                Err(("value", format!("is not among the choices of {}{hint}", field.name)))
            }
        };
        let text = || value.as_str().map(Term::string).ok_or(("value", "must be a string".to_owned()));
        let (mut exactly, is_list) = (Vec::new(), path.iter().any(|field| !field.single));
        let expression = match op.as_str() {
            "is_null" | "not_null" if value.is_null() || *value == "" || *value == true => None,
            "is_null" | "not_null" => {
                return Err(("value", "must be left out; the opposites are is_null and not_null".into()));
            }
            "=" | "in" => {
                let members = if op == "=" {
                    Some(slice::from_ref(value))
                } else {
                    value.as_array().map(Vec::as_slice)
                };
                let members = members.ok_or(("value", "must be an array".to_owned()))?;
                exactly = members.iter().map(choice).collect::<Result<_, _>>()?;
                Some(format!(
                    "?value IN ({})",
                    exactly.iter().map(Term::to_string).collect::<Vec<_>>().join(", ")
                ))
            }
            "!=" if is_list => Some(format!("?value = {}", choice(value)?)),
            "!=" => Some(format!("?value != {}", choice(value)?)),
            ">" | ">=" | "<" | "<=" => Some(format!("?value {op} {}", term(value)?)),
            "contains" => Some(format!("CONTAINS(STR(?value), {})", text()?)),
            "starts_with" => Some(format!("STRSTARTS(STR(?value), {})", text()?)),
            _ => {
                return Err((
                    "op",
                    "must be one of =, !=, >, >=, <, <=, in, contains, starts_with, is_null, not_null".into(),
                ));
            }
        };
        if !exactly.iter().all(|term| term.as_iri().is_some() || *term == Term::string(term.text())) {
            exactly.clear();
        }
        Ok(Self { path, expression, negated: op == "is_null" || (op == "!=" && is_list), exactly })
    }

    fn lookup(&self) -> String {
        let terms: String = self.exactly.iter().map(|term| format!("{term} ")).collect();
        let steps: Vec<String> = self.path.iter().map(|field| format!("<{}>", field.property)).collect();
        format!("VALUES ?given {{ {terms}}} ?target {} ?given .", steps.join("/"))
    }

    /// Only `is_null` holds where there is no value.
    fn filter(&self) -> String {
        let any = (self.negated && self.expression.is_some()).then(|| self.exists(None, false));
        any.unwrap_or_default() + &self.exists(self.expression.as_deref(), self.negated)
    }

    /// Each link has an EXISTS of its own. Some stores don't order the joins within one, and joins outside would
    /// multiply the rows of fields that have several values.
    fn exists(&self, expression: Option<&str>, negated: bool) -> String {
        let mut inner = expression.map(|test| format!("FILTER({test})")).unwrap_or_default();
        let mut to = "?value".to_owned();
        for (number, field) in self.path.iter().enumerate().rev() {
            let from = if number == 0 { "?target".into() } else { format!("?link{number}") };
            let not = if number == 0 && negated { "NOT " } else { "" };
            inner = format!("\nFILTER {not}EXISTS {{ {from} <{}> {to} {inner} }}", field.property);
            to = from;
        }
        inner
    }
}

fn path<'s>(snapshot: &'s Snapshot, class: &'s Class, property: &str) -> Result<Vec<&'s Field>, Mistake> {
    let (mut fields, mut class) = (Vec::new(), Some(class));
    for name in property.split('.') {
        let Some(within) = class.filter(|_| fields.len() < MAX_PATH) else {
            return Err(("property", format!("nothing can follow what comes before `{name}`")));
        };
        let field = within.field(name).ok_or_else(|| {
            let hint = suggestion(name, within.fields.iter().map(|field| field.name.as_str()));
            ("property", format!("{} has no property `{name}`{hint}", within.iri.local_name()))
        })?;
        class = field.kind.class().and_then(|class| snapshot.class(class));
        fields.push(field);
    }
    Ok(fields)
}
