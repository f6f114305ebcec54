//! The arguments of an invocation and of a plan, which HTTP, MCP, agents and a project's tests all send.

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use crate::{Condition, Refusal, plans::Selector};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Invoke {
    pub subject: Option<String>,
    pub key: Option<Value>,
    pub payload: Option<Map<String, Value>>,
}

/// At most one of the first four chooses the targets.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlanRequest {
    pub subjects: Option<Vec<String>>,
    pub keys: Option<Vec<Value>>,
    pub filter: Option<Vec<Condition>>,
    pub select: Option<String>,
    pub payload: Option<Map<String, Value>>,
}

/// Arguments with the key `action` among them, where there is no URL to name it.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Map<String, Value>", bound = "T: DeserializeOwned")]
pub struct ForAction<T> {
    pub action: String,
    pub request: T,
}

/// `#[serde(flatten)]` would let a misspelt key through.
impl<T: DeserializeOwned> TryFrom<Map<String, Value>> for ForAction<T> {
    type Error = String;

    fn try_from(mut keys: Map<String, Value>) -> Result<Self, String> {
        let Some(Value::String(action)) = keys.shift_remove("action") else {
            return Err("`action` must be given, as an action's name".into());
        };
        // Only by way of text does every number keep its spelling. A position in that text is no help.
        let request = serde_json::from_str(&Value::from(keys).to_string()).map_err(|error| {
            error.to_string().replace(&format!(" at line {} column {}", error.line(), error.column()), "")
        })?;
        Ok(Self { action, request })
    }
}

fn text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

/// Puts the schemas of a request's own keys between those of `action` and `payload`.
fn for_action<const N: usize>(own: [(&str, Value); N]) -> Map<String, Value> {
    let payload = json!({"type": "object", "description": "As the action's payload_schema says"});
    let all = [("action", text("The action's name"))].into_iter().chain(own).chain([("payload", payload)]);
    all.map(|(name, schema)| (name.to_owned(), schema)).collect()
}

impl Invoke {
    /// The JSON Schema of each key of a [`ForAction<Invoke>`], for a model's tool.
    pub fn schemas() -> Map<String, Value> {
        for_action([("subject", text("The target's IRI")), ("key", text("Or the target's key"))])
    }
}

impl PlanRequest {
    /// The JSON Schema of each key of a [`ForAction<PlanRequest>`], for a model's tool.
    pub fn schemas() -> Map<String, Value> {
        let texts = |description: &str| json!({"type": "array", "items": {"type": "string"}, "description": description});
        let condition = json!({"type": "object", "required": ["property", "op"], "properties": {
            "property": text("A field, or a path such as supplier.name"),
            "op": {"type": "string", "enum": ["=", "!=", ">", ">=", "<", "<=", "in", "contains", "starts_with", "is_null", "not_null"]},
            "value": {},
        }});
        for_action([
            ("subjects", texts("The targets' IRIs")),
            ("keys", texts("Or their keys")),
            (
                "filter",
                json!({"type": "array", "items": condition, "description": "Or conditions that must all hold"}),
            ),
            ("select", text("Or a SPARQL SELECT of ?target")),
        ])
    }

    /// How its targets are chosen, and its payload.
    pub(super) fn into_parts(self) -> Result<(Selector, Map<String, Value>), Refusal> {
        let given = [
            self.subjects.map(Selector::Subjects),
            self.keys.map(Selector::Keys),
            self.filter.map(Selector::Filter),
            self.select.map(Selector::Select),
        ];
        let mut given = given.into_iter().flatten();
        match (given.next(), given.next()) {
            (selector, None) => Ok((selector.unwrap_or(Selector::Nothing), self.payload.unwrap_or_default())),
            _ => Err(Refusal::Malformed("give only one of `subjects`, `keys`, `filter` and `select`".into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_beside_an_action_keep_their_spelling() {
        let payload = r#"{"small":0.0000001,"price":20.50}"#;
        let text = format!(r#"{{"payload": {payload}, "action": "Pay"}}"#);
        let ForAction::<Invoke> { action, request } = serde_json::from_str(&text).unwrap();
        assert_eq!([action, Value::from(request.payload).to_string()], ["Pay", payload]);
    }

    #[test]
    fn a_misspelt_key_is_refused_with_those_that_there_are() {
        let refusal = |json| serde_json::from_value::<ForAction<Invoke>>(json).unwrap_err().to_string();
        assert_eq!(
            refusal(json!({"action": "Pay", "kye": 1})),
            "unknown field `kye`, expected one of `subject`, `key`, `payload`"
        );
        assert!(refusal(json!({"acton": "Pay"})).contains("`action` must be given"));
    }
}
