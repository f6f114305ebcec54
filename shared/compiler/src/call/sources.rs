//! Reads sources, and checks that each can have a value where it is used.

use ontact_model::{Field, FieldKind, source::Source};
use ontact_openapi::{Operation, Type, tree::Node};
use ontact_rdf::{Datatype, OrderedMap};
use serde_json::Value;

use crate::{
    context::{Bound, Context},
    nearest::suggest,
    report::{Place, Report},
    settings::check_secret,
};

#[derive(Clone, Copy)]
pub struct Scope<'s, 'a> {
    pub context: &'s Context<'a>,
    pub subject: Bound<'a>,
    pub payload: Bound<'a>,
    /// Each step's position and operation.
    pub steps: &'s OrderedMap<&'s str, (usize, Option<Operation<'a>>)>,
    /// The position of the step that this call makes or undoes.
    pub at: usize,
    pub is_compensation: bool,
}

/// Whether the value is a source, or has one inside.
pub fn has_source(node: &Node) -> bool {
    node.text().is_some_and(|text| text.starts_with('$') && !text.starts_with("$$"))
        || node.items().iter().any(has_source)
        || node.entries().any(|(_, node)| has_source(node))
}

/// A source or a constant, and whether it is optional.
pub fn read_source(node: &Node, place: &Place, report: &Report) -> Option<(Source, bool)> {
    let Some(text) = node.text().filter(|_| has_source(node)) else {
        if has_source(node) {
            return report.refuse(place, "a source can be inside a list or a map only in a body", ());
        }
        return Some((Source::Constant(constant(node, place, report)?), false));
    };
    refuse_interpolation(text, place, report)?;
    if let Some(root) = ["$trigger", "$response"].into_iter().find(|root| text.starts_with(root)) {
        report.unsupported(place, &format!("`{root}`"));
        return None;
    }
    let split = |error: String| match error.split_once("; ") {
        Some((message, help)) => report.error(place, message, help),
        None => report.error(place, error, ()),
    };
    Source::parse(text).map_err(split).ok()
}

fn refuse_interpolation(text: &str, place: &Place, report: &Report) -> Option<()> {
    let is_plain = !text.strip_prefix("$$").unwrap_or(text).contains("${");
    is_plain.then_some(()).or_else(|| {
        report.refuse(
            place,
            "this version of Ontact doesn't support `${…}`",
            "send one source to each slot, such as `$params.NAME`",
        )
    })
}

fn constant(node: &Node, place: &Place, report: &Report) -> Option<Value> {
    match (node.text(), node.is_list(), node.is_map()) {
        (_, true, _) => node.items().iter().map(|item| constant(item, place, report)).collect(),
        (.., true) => {
            node.entries().map(|(key, member)| Some((key, constant(member, place, report)?))).collect()
        }
        (Some(text), ..) if text.contains('$') => {
            refuse_interpolation(text, place, report).map(|()| text.strip_prefix('$').unwrap_or(text).into())
        }
        _ => Some(node.to_json()),
    }
}

fn json_type(field: &Field) -> Option<Type> {
    Some(match &field.kind {
        FieldKind::Literal(Datatype::Boolean) => Type::Boolean,
        FieldKind::Literal(datatype) if datatype.is_integer() => Type::Integer,
        FieldKind::Literal(datatype) if datatype.is_numeric() => Type::Number,
        FieldKind::Literal(_) | FieldKind::Reference(_) => Type::String,
        FieldKind::Node(_) | FieldKind::Any => return None,
    })
}

impl<'a> Scope<'_, 'a> {
    /// The types that the source's value may have, if they are known.
    pub fn check(&self, source: &Source, place: &Place) -> Option<Vec<Type>> {
        let report = self.context.report;
        match source {
            Source::This(path) if path.is_empty() => match self.subject {
                Bound::Nothing(reason) => {
                    report.refuse(place, format!("there is no `$this` here: {reason}"), ())
                }
                _ => Some(vec![Type::String]),
            },
            Source::This(path) | Source::Before(path) => self.follow(self.subject, path, place),
            Source::Params(path) => self.follow(self.payload, path, place),
            Source::Step { name, path } => self.step(name, path, place),
            Source::CancelReason if !self.is_compensation => {
                report.refuse(place, "`$cancel.reason` has a value only in a compensation", ())
            }
            Source::Event(_) => report.refuse(
                place,
                "`$event` has a value only in a trigger",
                "have the trigger pass it as a parameter",
            ),
            Source::Secret(name) => check_secret(name, place, report).map(|()| vec![Type::String]),
            Source::CancelReason | Source::RunId => Some(vec![Type::String]),
            Source::Actor(_) | Source::Constant(_) | Source::Function(_) => None,
        }
    }

    fn follow(&self, mut bound: Bound<'a>, path: &[String], place: &Place) -> Option<Vec<Type>> {
        let (mut found, mut is_array) = (Some(Type::Object), false);
        for name in path {
            if is_array && name.parse::<usize>().is_ok() {
                is_array = false;
            } else if name == "@id" {
                return None;
            } else {
                let field = self.context.field(bound, name, place)?;
                (bound, found, is_array) =
                    (self.context.below(field), json_type(field), is_array || !field.single);
            }
        }
        Some(vec![if is_array { Type::Array } else { found? }])
    }

    fn step(&self, name: &str, path: &[String], place: &Place) -> Option<Vec<Type>> {
        let report = self.context.report;
        let Some(&(at, operation)) = self.steps.get(name) else {
            return report.refuse(place, format!("unknown step `{name}`"), suggest(name, self.steps.keys()));
        };
        if at > self.at || (at == self.at && !self.is_compensation) {
            let help =
                "a step reads the responses of earlier steps, and a compensation that of its own step too";
            return report.refuse(
                place,
                format!("the step `{name}` has no response yet at this point"),
                help,
            );
        }
        let mut schema = operation?.response::<&str>(&[]).ok()?;
        match operation?.response(path) {
            Ok(found) => schema = found,
            // A name applied to an array picks that field from each member.
            Err(unknown) if picks_from_array(&mut schema, path) && unknown.name.parse::<usize>().is_err() => {
                return Some(vec![Type::Array]);
            }
            Err(unknown) => {
                let missing = format!("{}.{}", unknown.parent, unknown.name);
                let message =
                    format!("the response of the step `{name}` has no `{}`", missing.trim_start_matches('.'));
                return report.refuse(place, message, suggest(&unknown.name, &unknown.known));
            }
        }
        let types = [Type::String, Type::Integer, Type::Number, Type::Boolean, Type::Array, Type::Object];
        Some(types.into_iter().filter(|candidate| schema.allows(*candidate)).collect())
    }
}

fn picks_from_array(schema: &mut ontact_openapi::Schema, path: &[String]) -> bool {
    let mut has_picked = false;
    for name in path {
        let picked = || {
            schema
                .allows(Type::Array)
                .then(|| schema.items().child(name))
                .flatten()
                .inspect(|_| has_picked = true)
        };
        let Some(child) = schema.child(name).or_else(picked) else { return false };
        *schema = child;
    }
    has_picked
}
