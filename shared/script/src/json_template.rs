//! The JSON that a `JSON … WHERE` query fills in.

use ontact_rdf::{
    OrderedMap, OrderedSet, Term,
    sparql::{MAX_NESTING, Rows},
    syntax::nests_deeper,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::source::Tokens;

/// Marks a string that stands for a variable. JSON text can't hold this character unescaped.
const VARIABLE: char = '\u{1}';
const KEY: &str = "@key";

/// JSON with variables in it. A key whose variable is unbound is left out.
///
/// An array of one member repeats, in the order of the rows: once for each value of the member's `"@key"`,
/// or else for each distinct set of values of its own variables. Each repetition is filled in from its rows
/// alone, so arrays can nest. One that has no members is left out, unless it is the whole template.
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
        let template =
            serde_json::from_str(&json).map_err(|error| format!("the template isn't valid JSON: {error}"))?;
        if nests_deeper(&template, MAX_NESTING) {
            return Err(format!("the template nests more than {MAX_NESTING} deep"));
        }
        Ok(Self(template))
    }

    /// `Ok(None)` when an object's query has no row.
    pub fn fill(
        &self,
        answer: &Rows,
        to_json: impl Fn(&Term) -> Result<Value, String>,
    ) -> Result<Option<Value>, String> {
        if answer.rows.is_empty() && !self.0.is_array() {
            return Ok(None);
        }
        let rows: Vec<Row<'_>> = answer.rows.iter().map(Vec::as_slice).collect();
        let filled = Filler { variables: &answer.variables, to_json: &to_json }.fill(&self.0, &rows)?;
        Ok(filled.or_else(|| self.0.is_array().then(|| Value::Array(Vec::new()))))
    }
}

type Row<'a> = &'a [Option<Term>];

fn variable(template: &Value) -> Option<&str> {
    template.as_str()?.strip_prefix(VARIABLE)
}

/// The member of an array that repeats.
fn repeated(template: &Value) -> Option<&Value> {
    fn has_variable(template: &Value) -> bool {
        variable(template).is_some() || parts(template).any(has_variable)
    }
    if let [member] = template.as_array()?.as_slice() {
        Some(member).filter(|member| has_variable(member))
    } else {
        None
    }
}

fn parts(template: &Value) -> impl Iterator<Item = &Value> {
    template
        .as_array()
        .into_iter()
        .flatten()
        .chain(template.as_object().into_iter().flat_map(|object| object.values()))
}

/// The variables that aren't inside an array that repeats.
fn own_variables(template: &Value) -> Vec<&str> {
    let below = parts(template).filter(|_| repeated(template).is_none()).flat_map(own_variables);
    variable(template).into_iter().chain(below).collect()
}

struct Filler<'a> {
    variables: &'a [String],
    to_json: &'a dyn Fn(&Term) -> Result<Value, String>,
}

impl Filler<'_> {
    fn value<'r>(&self, name: &str, row: Row<'r>) -> Option<&'r Term> {
        row.get(self.variables.iter().position(|variable| variable == name)?)?.as_ref()
    }

    fn fill(&self, template: &Value, rows: &[Row<'_>]) -> Result<Option<Value>, String> {
        if let Some(name) = variable(template) {
            let values: OrderedSet<&Term> = rows.iter().filter_map(|row| self.value(name, row)).collect();
            if values.len() > 1 {
                return Err(format!(
                    "?{name} has several values; for an array, put its part of the template in `[ … ]`"
                ));
            }
            return values.first().map(|term| (self.to_json)(term)).transpose();
        }
        if let Some(member) = repeated(template) {
            let key =
                member.get(KEY).and_then(variable).map_or_else(|| own_variables(member), |key| vec![key]);
            let mut groups = OrderedMap::<Vec<Option<&Term>>, Vec<Row<'_>>>::default();
            for &row in rows {
                let values: Vec<_> = key.iter().map(|name| self.value(name, row)).collect();
                if key.is_empty() || values.iter().any(Option::is_some) {
                    groups.entry(values).or_default().push(row);
                }
            }
            let members = groups
                .values()
                .filter_map(|rows| self.fill(member, rows).transpose())
                .collect::<Result<Vec<_>, _>>()?;
            return Ok((!members.is_empty()).then(|| members.into()));
        }
        Ok(Some(match template {
            Value::Array(members) => members
                .iter()
                .filter_map(|member| self.fill(member, rows).transpose())
                .collect::<Result<_, _>>()?,
            Value::Object(members) => {
                let entry = |(key, member): (&String, &Value)| {
                    Some(self.fill(member, rows).transpose()?.map(|value| (key.clone(), value)))
                };
                Value::Object(
                    members
                        .iter()
                        .filter(|(key, _)| *key != KEY)
                        .filter_map(entry)
                        .collect::<Result<_, _>>()?,
                )
            }
            constant => constant.clone(),
        }))
    }
}
