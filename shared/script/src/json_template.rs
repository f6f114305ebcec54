//! The JSON that a `JSON … WHERE` query fills in.

use ontact_rdf::{Term, sparql::Rows};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::source::Tokens;

/// Marks a string that stands for a variable. JSON text can't hold this character unescaped.
const VARIABLE: char = '\u{1}';

/// An object, filled in from the one row, or an array of one member, filled in once for each row.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct JsonTemplate(Value);

impl JsonTemplate {
    pub(crate) fn parse(tokens: Tokens<'_>) -> Result<Self, String> {
        let json: String = tokens
            .iter()
            .map(|token| match (token.variable(), token.iri()) {
                (Some(name), _) => Value::from(format!("{VARIABLE}{name}")).to_string(),
                (_, Some(iri)) => Value::from(iri).to_string(),
                _ => token.text.to_string(),
            })
            .collect();
        match serde_json::from_str(&json) {
            Ok(Value::Array(members)) if members.len() != 1 => {
                Err("an array template has exactly one member".into())
            }
            Ok(template) => Ok(Self(template)),
            Err(error) => Err(format!("the template isn't valid JSON: {error}")),
        }
    }

    /// `Ok(None)` when an object's query has no row. A key whose variable is unbound is left out.
    pub fn fill(&self, answer: &Rows, to_json: impl Fn(&Term) -> Value) -> Result<Option<Value>, String> {
        let fill_from = |template: &Value, row: &[Option<Term>]| {
            fill(template, &|name| {
                row.get(answer.variables.iter().position(|v| v == name)?)?.as_ref().map(&to_json)
            })
        };
        if let Some([member]) = self.0.as_array().map(Vec::as_slice) {
            return Ok(Some(answer.rows.iter().filter_map(|row| fill_from(member, row)).collect()));
        }
        let mut filled = answer.rows.iter().filter_map(|row| fill_from(&self.0, row));
        let first = filled.next();
        if filled.any(|other| Some(&other) != first.as_ref()) {
            return Err(
                "its query has several different rows; for an array write `JSON [ { … } ] WHERE`".into()
            );
        }
        Ok(first)
    }
}

fn fill(template: &Value, value_of: &dyn Fn(&str) -> Option<Value>) -> Option<Value> {
    match template {
        Value::String(text) => text.strip_prefix(VARIABLE).map_or_else(|| Some(template.clone()), value_of),
        Value::Array(members) => Some(members.iter().filter_map(|member| fill(member, value_of)).collect()),
        Value::Object(members) => Some(
            members.iter().filter_map(|(key, member)| Some((key.clone(), fill(member, value_of)?))).collect(),
        ),
        constant => Some(constant.clone()),
    }
}
