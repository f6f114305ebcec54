//! What sources and the conditions of steps read, and their values.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Part, Source};
use crate::{
    Action, Actor, Snapshot,
    expression::{Binding, Expression, Variables},
};

/// The variables that only some places have.
const LOCALS: [&str; 7] = ["event", "trigger", "task", "header", "response", "pages", "records"];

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
    /// Such as `event`, by name.
    pub locals: Option<&'a Map<String, Value>>,
    /// Whose classes say which of an expression's values are decimals and dates.
    pub action: Option<(&'a Snapshot, &'a Action)>,
}

impl<'a> Scope<'a> {
    /// Before a run: only the sources that need nothing from it have values.
    pub fn new(inputs: &'a Inputs, actor: &'a Actor) -> Self {
        Self {
            inputs,
            actor,
            responses: None,
            written: None,
            run: None,
            cancel_reason: None,
            locals: None,
            action: None,
        }
    }

    #[must_use]
    pub fn of(self, snapshot: &'a Snapshot, action: &'a Action) -> Self {
        Self { action: Some((snapshot, action)), ..self }
    }

    /// The value of a source that reads nothing but `locals`.
    pub fn local(source: &Source, locals: &Map<String, Value>) -> Option<Value> {
        Self::with_locals(locals, |scope| scope.get(source))
    }

    /// Outside any invocation.
    pub fn with_locals<T>(locals: &Map<String, Value>, read: impl FnOnce(Scope<'_>) -> T) -> T {
        let nobody = Actor {
            sub: String::new(),
            roles: Vec::new(),
            kind: crate::ActorKind::Service,
            claims: Map::new(),
        };
        read(Scope { locals: Some(locals), ..Scope::new(&Inputs::default(), &nobody) })
    }

    pub fn test(&self, condition: &Expression) -> Result<bool, String> {
        self.with_variables(condition, |variables| condition.test(variables))
    }

    fn with_variables<T>(&self, expression: &Expression, evaluate: impl Fn(&Variables<'_>) -> T) -> T {
        let read = expression.reads().field("steps");
        let responses = self.responses.into_iter().flatten();
        let responses = responses
            .filter(|(name, _)| read.is_some_and(|read| read.is_leaf() || read.field(name).is_some()));
        let steps: Map<_, _> = responses
            .map(|(name, response)| (name.clone(), serde_json::json!({"response": response})))
            .collect();
        let changed: Option<Map<_, _>> = self
            .written
            .map(|written| self.inputs.target.clone().into_iter().chain(written.clone()).collect());
        let typed = |object, class: fn(&Action) -> &Option<ontact_rdf::Iri>| match self.action {
            Some((snapshot, action)) => {
                Binding::Typed(object, class(action).as_ref().and_then(|iri| snapshot.class(iri)), snapshot)
            }
            None => Binding::Plain(object),
        };
        let variables = Variables::default()
            .with("target", typed(changed.as_ref().unwrap_or(&self.inputs.target), |action| &action.subject))
            .with("before", typed(&self.inputs.target, |action| &action.subject))
            .with("params", typed(&self.inputs.params, |action| &action.payload))
            .with("actor", Binding::Plain(&self.actor.claims))
            .with("steps", Binding::Plain(&steps));
        let locals = LOCALS.into_iter().filter_map(|name| Some((name, self.locals?.get(name)?)));
        evaluate(
            &locals.fold(variables, |variables, (name, value)| variables.with(name, Binding::Any(value))),
        )
    }

    /// A mere path gives its value as it was written, so `20.50` keeps its zero and a date stays a date.
    fn evaluate(&self, expression: &Expression) -> Result<Value, String> {
        let source = expression.as_path().and_then(|mut names| {
            *names.first_mut()? = names.first().map(|root| if *root == "target" { "this" } else { root })?;
            Some(Source::parse(&format!("${}", names.join("."))).ok()?.0)
        });
        let plain = source.and_then(|source| self.get(&source));
        plain.map_or_else(|| self.with_variables(expression, |variables| expression.value(variables)), Ok)
    }

    /// As [`Self::get`], with why an expression gave nothing.
    pub fn try_get(&self, source: &Source) -> Result<Option<Value>, String> {
        let Source::Template(parts) = source else { return Ok(self.get(source)) };
        if let [Part::Value(only)] = parts.as_slice() {
            return self.evaluate(only).map(|value| Some(value).filter(|value| !value.is_null()));
        }
        let text = |part: &Part| match part {
            Part::Text(text) => Ok(text.clone()),
            Part::Value(expression) => self.evaluate(expression).map(|value| crate::request::plain(&value)),
        };
        parts.iter().map(text).collect::<Result<String, _>>().map(|text| Some(text.into()))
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
            Source::Event(path) => descend(self.locals?.get("event")?, path),
            Source::Local { root, path } => descend(self.locals?.get(root)?, path),
            Source::Template(_) => self.try_get(source).ok()?,
            Source::Secret(_) => None,
        }
    }
}

fn follow(object: &Map<String, Value>, path: &[String]) -> Option<Value> {
    let (name, rest) = path.split_first()?;
    descend(object.get(name)?, rest)
}

/// A name applied to an array picks that field from each member.
pub fn descend(value: &Value, path: &[String]) -> Option<Value> {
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

/// Removes a field from a response. A name applied to an array applies to each member.
pub fn redact(value: &mut Value, path: &[String]) {
    let Some((name, rest)) = path.split_first() else { return *value = Value::Null };
    match (value, name.parse::<usize>()) {
        (Value::Object(object), _) if rest.is_empty() => drop(object.shift_remove(name)),
        (Value::Object(object), _) => {
            object.get_mut(name).into_iter().for_each(|member| redact(member, rest))
        }
        (Value::Array(members), Ok(index)) => {
            members.get_mut(index).into_iter().for_each(|member| redact(member, rest))
        }
        (Value::Array(members), Err(_)) => members.iter_mut().for_each(|member| redact(member, path)),
        _ => {}
    }
}
