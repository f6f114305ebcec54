//! Where an argument's value comes from.

mod scope;
mod template;

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::{
    scope::{Inputs, Scope, descend, redact},
    template::Part,
};
use crate::{Function, expression::Expression};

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
    /// `$trigger`, `$task`, `$header` or `$response`, each of which has a value in one place only.
    Local {
        root: String,
        path: Path,
    },
    /// Text with `${…}` in it, or one of those alone, which keeps its type.
    Template(Vec<Part>),
}

const ROOTS: [&str; 9] = ["this", "before", "params", "actor", "steps", "cancel", "run", "secret", "event"];

impl Source {
    /// Reads a source as an author writes it, and says whether it is optional. Text that doesn't start with
    /// one `$`, and has no `${…}`, is a constant.
    pub fn parse(text: &str) -> Result<(Self, bool), String> {
        let Some(written) = text.strip_prefix('$').filter(|rest| !rest.starts_with(['$', '{'])) else {
            return template::parse(text);
        };
        if written.contains("${") {
            return Err(format!("`{text}` is not a source; inside text, write every value as `${{…}}`"));
        }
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
            ["header", name] => Self::Local { root: "header".into(), path: vec![name.to_ascii_lowercase()] },
            [root @ ("trigger" | "task" | "response"), rest @ ..] => {
                Self::Local { root: (*root).into(), path: path(rest) }
            }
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
            || self.expressions().any(Expression::is_late)
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let parts = if let Self::Template(parts) = self { parts.as_slice() } else { &[] };
        parts
            .iter()
            .filter_map(|part| if let Part::Value(expression) = part { Some(expression) } else { None })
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
            Self::Local { root, path } => (root.clone(), path),
            Self::Template(parts) => return parts.iter().try_for_each(|part| write!(f, "{part}")),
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Actor;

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
