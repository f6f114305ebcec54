//! JSONPaths and bare field names. Plain ones are followed here, and the rest by a library.

use serde_json_path::JsonPath;

use super::json::{Content, Json};
use crate::MapError;

#[derive(Clone, Debug)]
pub(super) enum Selector {
    Plain(Vec<Step>),
    /// A bare name such as `@odata.count`: the field of that name if there is one, or else a path.
    FieldOrPlain(String, Vec<Step>),
    Full(JsonPath),
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Field(String),
    Index(usize),
    Every,
}

impl Selector {
    pub fn parse(text: &str) -> Result<Self, MapError> {
        let rooted =
            text.strip_prefix(['$', '@']).filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
        let path = match rooted {
            Some(rest) => rest.to_owned(),
            None if text.starts_with('[') => text.to_owned(),
            None => format!(".{text}"),
        };
        match plain_steps(&path) {
            Some(steps) if rooted.is_none() && steps.len() > 1 => {
                Ok(Self::FieldOrPlain(text.to_owned(), steps))
            }
            Some(steps) => Ok(Self::Plain(steps)),
            None => {
                JsonPath::parse(&format!("${path}")).map(Self::Full).map_err(|error| MapError::Expression {
                    expression: text.to_owned(),
                    cause: format!("it is not a field name or a JSONPath ({error})"),
                })
            }
        }
    }

    pub fn is_plain(&self) -> bool {
        !matches!(self, Self::Full(_))
    }

    pub fn select<'a, J: Json>(&self, from: &'a J, found: &mut Vec<&'a J>) {
        match self {
            Self::Plain(steps) => follow(steps, from, found),
            Self::FieldOrPlain(name, steps) => match from.field(name) {
                Some(value) => found.push(value),
                None => follow(steps, from, found),
            },
            Self::Full(path) => found.extend(from.query(path).into_iter().flatten()),
        }
    }
}

/// The steps of a path that has only `.name`, `['name']`, `[0]` and wildcards.
fn plain_steps(mut rest: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    while !rest.is_empty() {
        let (step, after) = if let Some(dotted) = rest.strip_prefix('.') {
            let (name, after) = dotted.split_at(dotted.find(['.', '[', ']']).unwrap_or(dotted.len()));
            match name {
                "" => return None,
                "*" => (Step::Every, after),
                _ => (Step::Field(name.to_owned()), after),
            }
        } else {
            let (inside, after) = rest.strip_prefix('[')?.split_once(']')?;
            match inside.strip_prefix('\'').and_then(|name| name.strip_suffix('\'')) {
                Some(name) if !name.contains(['\'', '\\']) => (Step::Field(name.to_owned()), after),
                _ if inside == "*" => (Step::Every, after),
                _ => (Step::Index(inside.parse().ok()?), after),
            }
        };
        steps.push(step);
        rest = after;
    }
    Some(steps)
}

fn follow<'a, J: Json>(steps: &[Step], from: &'a J, found: &mut Vec<&'a J>) {
    let Some((step, rest)) = steps.split_first() else { return found.push(from) };
    let next = |value| follow(rest, value, found);
    match (step, from.content()) {
        (Step::Field(name), _) => from.field(name).into_iter().for_each(next),
        (Step::Index(index), Content::Array(members)) => members.get(*index).into_iter().for_each(next),
        (Step::Every, Content::Array(members)) => members.iter().for_each(next),
        (Step::Every, _) => from.fields().into_iter().for_each(next),
        (Step::Index(_), _) => {}
    }
}
