//! Reads sources, and checks that each can have a value where it is used.

use ontact_model::{
    Field, FieldKind,
    expression::{Expression, Reads},
    source::{Path, Source},
};
use ontact_openapi::{Operation, Type, tree::Node};
use ontact_rdf::{Datatype, OrderedMap};
use serde_json::Value;

use super::Word;
use crate::{
    condition,
    context::{Bound, Context},
    nearest::suggest,
    report::{Place, Report},
    settings::check_secret,
};

const VARIABLES: [&str; 5] = ["target", "before", "params", "actor", "steps"];

/// What the steps after it can know of a step.
pub struct Earlier<'a> {
    pub at: usize,
    pub operation: Option<Operation<'a>>,
    /// It is optional or has a `when`, so it may leave no response.
    pub is_uncertain: bool,
    pub redact: Vec<Path>,
}

#[derive(Clone, Copy)]
pub struct Scope<'s, 'a> {
    pub context: &'s Context<'a>,
    pub subject: Bound<'a>,
    pub payload: Bound<'a>,
    pub steps: &'s OrderedMap<&'s str, Earlier<'a>>,
    /// The position of the step that this call makes or undoes.
    pub at: usize,
    pub is_compensation: bool,
    /// The step has a `when` or is optional, so it may count on another that is.
    pub is_guarded: bool,
    /// The values aren't sent to a system, so none may be a secret.
    pub is_kept: bool,
}

/// Whether the value is a source, or has one inside.
pub fn has_source(node: &Node) -> bool {
    node.text().is_some_and(|text| {
        text.contains('$') && !matches!(Source::parse(text), Ok((Source::Constant(_), _)))
    }) || node.items().iter().any(has_source)
        || node.entries().any(|(_, node)| has_source(node))
}

/// A source or a constant, and whether it is optional.
pub fn read_source(node: &Node, place: &Place, report: &Report) -> Option<(Source, bool)> {
    let Some(text) = node.text().filter(|_| has_source(node)) else {
        if has_source(node) {
            return report.refuse(place, "a source can be inside a list or a map only in a body", ());
        }
        warn_of_source_in_text(node, place, report);
        return Some((Source::Constant(constant(node)), false));
    };
    let split = |error: String| match error.split_once("; ") {
        Some((message, help)) => report.error(place, message, help),
        None => report.error(place, error, ()),
    };
    Source::parse(text).map_err(split).ok()
}

/// A source outside any action, which reads only these `roots`. `what` names its place.
pub fn local_source(
    node: &Node,
    roots: &[&str],
    what: &str,
    place: &Place,
    report: &Report,
) -> Option<Source> {
    let (source, _) = read_source(node, place, report)?;
    source
        .expressions()
        .for_each(|expression| condition::check_variables(expression, roots, "`${…}`", place, report));
    match &source {
        Source::Constant(_) | Source::Template(_) => Some(source),
        Source::Event(_) if roots.contains(&"event") => Some(source),
        Source::Local { root, .. } if roots.contains(&root.as_str()) => Some(source),
        other => {
            let help = format!("use `${}.FIELD` or a constant", roots.first().unwrap_or(&""));
            report.refuse(place, format!("`{other}` can't be used in {what}"), help)
        }
    }
}

/// `Loan for $params.member` is a constant, and is hardly ever meant as one.
fn warn_of_source_in_text(node: &Node, place: &Place, report: &Report) {
    let is_source = |rest: &&str| {
        let root = rest.split_once('.').map(|(root, _)| root);
        root.is_some_and(|root| VARIABLES.contains(&root) || ["this", "event", "secret"].contains(&root))
    };
    if let Some(rest) = node
        .text()
        .filter(|text| !text.starts_with("$$"))
        .and_then(|text| text.split('$').skip(1).find(is_source))
    {
        let name = rest
            .split(|c: char| !c.is_alphanumeric() && !"._".contains(c))
            .next()
            .unwrap_or(rest)
            .trim_end_matches('.');
        let help = match name.split_once('.') {
            Some(("secret", _)) => "a secret must be the whole value".to_owned(),
            Some(("this", field)) => format!("for its value, write `${{target.{field}}}`"),
            _ => format!("for its value, write `${{{name}}}`"),
        };
        report.warn(place, format!("`${name}` is inside text, so it stays as it is written"), help);
    }
    for member in node.items().iter().chain(node.entries().map(|(_, member)| member)) {
        warn_of_source_in_text(member, &place.file.line(member.line), report);
    }
}

fn constant(node: &Node) -> Value {
    match node.text().filter(|text| text.contains('$')).map(Source::parse) {
        Some(Ok((Source::Constant(unescaped), _))) => unescaped,
        _ if node.is_list() => node.items().iter().map(constant).collect(),
        _ if node.is_map() => node.entries().map(|(key, member)| (key, constant(member))).collect(),
        _ => node.to_json(),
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
    /// A step's condition, which may read `more` too.
    pub fn condition(&self, (text, place): &Word, more: &[&str]) -> Option<Expression> {
        let expression = condition::parse(text, &[&VARIABLES, more].concat(), place, self.context.report)?;
        self.check_reads(expression.reads(), place);
        Some(expression)
    }

    fn check_reads(&self, reads: &Reads, place: &Place) {
        for (variable, bound) in
            [("target", self.subject), ("before", self.subject), ("params", self.payload)]
        {
            reads
                .field(variable)
                .into_iter()
                .for_each(|reads| condition::check(reads, bound, place, self.context));
        }
        for (name, step) in reads.field("steps").into_iter().flat_map(Reads::fields) {
            for path in step.leaves() {
                match path.split_first() {
                    Some((first, _)) if first != "response" => self.context.report.error(
                        place,
                        format!("a step has no `{first}`"),
                        format!("write `steps.{name}.response.FIELD`"),
                    ),
                    rest => drop(self.step(name, rest.map_or(&[], |(_, rest)| rest), place)),
                }
            }
        }
    }

    /// The types that the source's value may have, if they are known.
    pub fn check(&self, source: &Source, optional: bool, place: &Place) -> Option<Vec<Type>> {
        let report = self.context.report;
        let may_lack =
            |name: &str| self.steps.get(name).is_some_and(|step| step.is_uncertain && step.at < self.at);
        match source {
            Source::Step { name, .. } if may_lack(name) && !optional && !self.is_guarded => report.refuse(
                place,
                format!("the step `{name}` is optional or has a `when`, so it may have no response"),
                format!("write `{source}?`, or read it in a step with `when: has(steps.{name})`"),
            ),
            Source::Secret(_) if self.is_kept => {
                report.refuse(place, "a secret can only be sent in a call", ())
            }
            Source::Local { root, .. } => {
                let home = match root.as_str() {
                    "trigger" => "a scheduled trigger",
                    "task" => "[notify]",
                    "header" => "a webhook's `type`",
                    _ => "a step's `page`",
                };
                report.refuse(place, format!("`${root}` has a value only in {home}"), ())
            }
            Source::Template(parts) => {
                for expression in source.expressions() {
                    condition::check_variables(expression, &VARIABLES, "`${…}`", place, report);
                    self.check_reads(expression.reads(), place);
                }
                (parts.len() > 1).then(|| vec![Type::String])
            }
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
        let Some(step @ &Earlier { at, .. }) = self.steps.get(name) else {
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
        step.field(name, path, place, report)
    }
}

impl Earlier<'_> {
    /// The types of a field that is read from its response.
    pub fn field(&self, name: &str, path: &[String], place: &Place, report: &Report) -> Option<Vec<Type>> {
        let names = || path.iter().filter(|part| part.parse::<usize>().is_err());
        let hides = |hidden: &&Path| path.starts_with(hidden) || names().take(hidden.len()).eq(hidden.iter());
        if let Some(hidden) = self.redact.iter().find(hides) {
            let message = format!("the step `{name}` redacts `{}`, so nothing can read it", hidden.join("."));
            return report.refuse(place, message, "take it out of `redact`, or don't read it");
        }
        let operation = self.operation;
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
