//! Where an argument's value comes from.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Actor, Function};

/// Names from the outside in. A name that is all digits indexes an array.
pub type Path = Vec<String>;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The target as it is now. A longer path follows references, and `$this` alone is the target's IRI.
    This(Path),
    /// The target as it was before the first step.
    Before(Path),
    Params(Path),
    Actor(Path),
    Step {
        name: String,
        path: Path,
    },
    CancelReason,
    RunId,
    Secret(String),
    Event(Path),
    Constant(Value),
    Function(Box<Function>),
}

const ROOTS: [&str; 9] = ["this", "before", "params", "actor", "steps", "cancel", "run", "secret", "event"];

impl Source {
    /// Reads a source as an author writes it, and says whether it is optional. Text that doesn't start with
    /// one `$` is a constant.
    pub fn parse(text: &str) -> Result<(Self, bool), String> {
        let Some(written) = text.strip_prefix('$').filter(|rest| !rest.starts_with('$')) else {
            return Ok((Self::Constant(text.strip_prefix('$').unwrap_or(text).into()), false));
        };
        let (written, optional) = written.strip_suffix('?').map_or((written, false), |rest| (rest, true));
        let dotted = written.replace('[', ".").replace(']', "");
        let parts: Vec<&str> = dotted.split('.').collect();
        let path = |parts: &[&str]| parts.iter().map(|&part| part.to_owned()).collect();
        let source = match parts.as_slice() {
            _ if parts.iter().any(|part| part.is_empty() || part.contains(char::is_whitespace)) => {
                return Err(format!(
                    "`{text}` is not a source; for a constant that starts with a dollar, write `${text}`"
                ));
            }
            ["this", rest @ ..] => Self::This(path(rest)),
            ["before", rest @ ..] if !rest.is_empty() => Self::Before(path(rest)),
            ["params", rest @ ..] => Self::Params(path(rest)),
            ["actor", rest @ ..] if !rest.is_empty() => Self::Actor(path(rest)),
            ["steps", name, "response", rest @ ..] => {
                Self::Step { name: (*name).to_owned(), path: path(rest) }
            }
            ["steps", ..] => {
                return Err(format!("`{text}` is not a source; write `$steps.NAME.response.FIELD`"));
            }
            ["cancel", "reason"] => Self::CancelReason,
            ["run", "id"] => Self::RunId,
            ["secret", name] => Self::Secret((*name).to_owned()),
            ["event", rest @ ..] => Self::Event(path(rest)),
            [root, ..] => {
                let fix = match (*root, crate::nearest(root, ROOTS)) {
                    ("cancel", _) => "write `$cancel.reason`".to_owned(),
                    ("run", _) => "write `$run.id`".to_owned(),
                    (_, Some(known)) if known == *root => format!("write `${known}.NAME`"),
                    (_, Some(known)) => format!("did you mean `${known}`?"),
                    (_, None) => {
                        format!("sources start with ${}; for a constant, write `${text}`", ROOTS.join(", $"))
                    }
                };
                return Err(format!("`{text}` is not a source; {fix}"));
            }
            [] => return Err("a source can't be empty".into()),
        };
        Ok((source, optional))
    }

    /// Whether its value is unknown until the run is under way.
    pub fn is_late(&self) -> bool {
        matches!(self, Self::Step { .. } | Self::CancelReason | Self::RunId | Self::Secret(_))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (root, path) = match self {
            Self::This(path) => ("this".to_owned(), path),
            Self::Before(path) => ("before".to_owned(), path),
            Self::Params(path) => ("params".to_owned(), path),
            Self::Actor(path) => ("actor".to_owned(), path),
            Self::Event(path) => ("event".to_owned(), path),
            Self::Step { name, path } => (format!("steps.{name}.response"), path),
            Self::CancelReason => return f.write_str("$cancel.reason"),
            Self::RunId => return f.write_str("$run.id"),
            Self::Secret(name) => return write!(f, "$secret.{name}"),
            Self::Constant(value) => return write!(f, "{value}"),
            Self::Function(_) => return f.write_str("its function's value"),
        };
        write!(f, "${root}")?;
        path.iter().try_for_each(|name| write!(f, ".{name}"))
    }
}

/// What one invocation's sources read. It is fixed before the first effect, and kept so that the
/// invocation can be undone.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Inputs {
    /// The target's fields, with the references that the action reads through opened into objects.
    pub target: Map<String, Value>,
    /// The payload, opened in the same way.
    pub params: Map<String, Value>,
    /// The values of request functions, by id.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub functions: Map<String, Value>,
}

/// Everything that sources can read at one moment.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub inputs: &'a Inputs,
    pub actor: &'a Actor,
    /// By step name.
    pub responses: Option<&'a Map<String, Value>>,
    /// The fields that the invocation wrote to its target, which `$this` sees and `$before` doesn't.
    pub written: Option<&'a Map<String, Value>>,
    pub run: Option<&'a str>,
    pub cancel_reason: Option<&'a str>,
}

impl<'a> Scope<'a> {
    /// Before a run: only the sources that need nothing from it have values.
    pub fn new(inputs: &'a Inputs, actor: &'a Actor) -> Self {
        Self { inputs, actor, responses: None, written: None, run: None, cancel_reason: None }
    }

    /// The payload as its caller could have written it, with its defaults filled in.
    pub fn payload(&self) -> Map<String, Value> {
        self.inputs.params.iter().map(|(name, value)| (name.clone(), close(value.clone()))).collect()
    }

    /// `None` when the value is missing or null. A secret never has a value here.
    pub fn get(&self, source: &Source) -> Option<Value> {
        let Inputs { target, params, functions } = self.inputs;
        match source {
            Source::This(path) if path.is_empty() => target.get("@id").cloned(),
            Source::This(path) => {
                match self.written.filter(|w| path.first().is_some_and(|name| w.contains_key(name))) {
                    Some(written) => follow(written, path),
                    None => follow(target, path),
                }
                .map(close)
            }
            Source::Before(path) => follow(target, path).map(close),
            Source::Params(path) if path.is_empty() => Some(self.payload().into()),
            Source::Params(path) => follow(params, path).map(close),
            Source::Actor(path) => follow(&self.actor.claims, path),
            Source::Step { name, path } => descend(self.responses?.get(name)?, path),
            Source::CancelReason => self.cancel_reason.map(Value::from),
            Source::RunId => self.run.map(Value::from),
            Source::Constant(value) => Some(value.clone()),
            Source::Function(function) => functions.get(&function.id).cloned(),
            Source::Secret(_) | Source::Event(_) => None,
        }
    }
}

fn follow(object: &Map<String, Value>, path: &[String]) -> Option<Value> {
    let (name, rest) = path.split_first()?;
    descend(object.get(name)?, rest)
}

/// A name applied to an array picks that field from each member.
fn descend(value: &Value, path: &[String]) -> Option<Value> {
    match (value, path) {
        (Value::Null, _) => None,
        (_, []) => Some(value.clone()),
        (Value::Object(object), _) => follow(object, path),
        (Value::Array(members), [name, rest @ ..]) => match name.parse::<usize>() {
            Ok(index) => descend(members.get(index)?, rest),
            Err(_) => members.iter().map(|member| descend(member, path)).collect(),
        },
        _ => None,
    }
}

/// Turns each opened reference back into its IRI, and each typed value into its text.
fn close(value: Value) -> Value {
    match value {
        Value::Object(mut object) => {
            match object.shift_remove("@id").or_else(|| object.shift_remove("@value")) {
                Some(plain) => plain,
                None => object.into_iter().map(|(name, member)| (name, close(member))).collect(),
            }
        }
        Value::Array(members) => members.into_iter().map(close).collect(),
        plain => plain,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn sources_read_as_they_are_written() {
        for text in ["$this.a.b", "$steps.erp.response.items.0.id", "$cancel.reason", "$secret.erp-key"] {
            assert_eq!(Source::parse(text).unwrap().0.to_string(), text);
        }
        assert!(matches!(Source::parse("$params.x?"), Ok((Source::Params(_), true))));
        assert!(matches!(Source::parse("$$5?"), Ok((Source::Constant(text), false)) if text == "$5?"));
        assert!(Source::parse("$parms.x").unwrap_err().contains("did you mean `$params`"));
    }

    #[test]
    fn an_opened_reference_is_still_its_iri_and_null_is_missing() {
        let target = json!({"supplier": {"@id": "urn:s", "name": "Acme"}, "note": null});
        let inputs = Inputs { target: target.as_object().unwrap().clone(), ..Inputs::default() };
        let actor = Actor::from_claims(json!({"sub": "ana"}).as_object().unwrap().clone(), "roles").unwrap();
        let get = |text| Scope::new(&inputs, &actor).get(&Source::parse(text).unwrap().0);
        assert_eq!(get("$this.supplier"), Some(json!("urn:s")));
        assert_eq!(get("$this.supplier.name"), Some(json!("Acme")));
        assert_eq!(get("$this.note"), None);
    }
}
