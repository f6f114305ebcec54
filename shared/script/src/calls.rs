//! Recognises the calls among a statement's patterns, and holds each against its action.

use ontact_rdf::{Iri, OrderedSet, Term, vocab::rdf};

use crate::{
    program::{Call, Operand, Slot},
    statement::{Pattern, Variables, Verb},
};

/// What a script needs to know of the actions that it may call.
pub trait Catalog {
    /// `None` if the IRI is not an action.
    fn callee(&self, action: &Iri) -> Option<Callee>;

    /// For an IRI that is called but is no action: the action that was most likely meant.
    fn nearest_action(&self, unknown: &Iri) -> Option<String>;

    /// Whether the IRI is a declared property, so that a list after it is data and not a call.
    fn is_property(&self, iri: &Iri) -> bool;
}

#[derive(Debug, Clone, Default)]
pub struct Callee {
    /// As messages should name it.
    pub name: String,
    /// Why this script may not call it, such as "a Query can't call a Mutation".
    pub forbidden: Option<String>,
    pub takes_subject: bool,
    pub needs_subject: bool,
    /// The payload's properties, each with whether it is required.
    pub payload: Vec<(Iri, bool)>,
}

/// The catalog of a query that only reads.
pub struct NoCalls;

impl Catalog for NoCalls {
    fn callee(&self, _: &Iri) -> Option<Callee> {
        None
    }

    fn nearest_action(&self, _: &Iri) -> Option<String> {
        None
    }

    fn is_property(&self, _: &Iri) -> bool {
        true
    }
}

pub(crate) enum Part {
    Pattern(Pattern),
    Call(Call),
}

/// A message and its likely fix.
pub(crate) type Mistake = (String, Option<String>);

/// The statement in written order, with each call's list folded into it.
pub(crate) fn parts(
    patterns: &[Pattern],
    catalog: &dyn Catalog,
    variables: &Variables,
    mistakes: &mut Vec<Mistake>,
) -> Vec<Part> {
    let (mut parts, mut cells) = (Vec::new(), OrderedSet::<Slot>::default());
    for pattern in patterns {
        if let Verb::Path(path) = &pattern.verb
            && let Some(callee) = path.split(['<', '>']).find_map(|iri| catalog.callee(&Iri::trusted(iri)))
        {
            mistakes.push((format!("{} can't be called inside a property path", callee.name), None));
        }
        let list = members(&pattern.object, patterns, variables);
        match (pattern.predicate().map(|iri| (iri, catalog.callee(iri))), list) {
            (Some((action, Some(callee))), Some((arguments, own_cells))) => {
                let in_sequence = |slot| {
                    variables.is_hidden(slot) && patterns.iter().any(|p| p.object.slot() == Some(slot))
                };
                if pattern.subject.slot().is_some_and(in_sequence) {
                    mistakes.push((format!("{} can't be called inside a property path", callee.name), None));
                }
                cells.extend(own_cells);
                let call = fold(action, &pattern.subject, arguments, variables, mistakes);
                check(&call, &callee, mistakes);
                parts.push(Part::Call(call));
            }
            (Some((_, Some(Callee { name, .. }))), None) => mistakes.push((
                format!("{name} is an action, so a list of arguments must follow it"),
                Some(format!("write `?result {name} ( ?subject property value … )`")),
            )),
            (Some((iri, None)), Some(_))
                if *iri != rdf::REST && *iri != rdf::FIRST && !catalog.is_property(iri) =>
            {
                let help = catalog.nearest_action(iri).map(|name| format!("did you mean {name}?"));
                mistakes.push((format!("unknown action <{iri}>"), help));
                parts.push(Part::Pattern(pattern.clone()));
            }
            _ => parts.push(Part::Pattern(pattern.clone())),
        }
    }
    parts.retain(
        |part| !matches!(part, Part::Pattern(p) if p.subject.slot().is_some_and(|s| cells.contains(&s))),
    );
    parts
}

/// The members of the list written at `head`, and the variables that stand for its cells.
fn members(head: &Operand, patterns: &[Pattern], variables: &Variables) -> Option<(Vec<Operand>, Vec<Slot>)> {
    let (mut members, mut cells, mut cell) = (Vec::new(), Vec::new(), head);
    while *cell != Operand::Constant(Term::from(&rdf::NIL)) {
        cells.push(cell.slot().filter(|slot| variables.is_hidden(*slot) && !cells.contains(slot))?);
        let link = |predicate: &Iri| {
            patterns.iter().find(|p| p.subject == *cell && p.predicate() == Some(predicate))
        };
        members.push(link(&rdf::FIRST)?.object.clone());
        cell = &link(&rdf::REST)?.object;
    }
    Some((members, cells))
}

fn fold(
    action: &Iri,
    result: &Operand,
    arguments: Vec<Operand>,
    variables: &Variables,
    mistakes: &mut Vec<Mistake>,
) -> Call {
    if arguments.iter().filter_map(Operand::slot).any(|slot| variables.is_hidden(slot)) {
        let help = "for several values, repeat the property: `ex:tag \"a\" ex:tag \"b\"`";
        mistakes.push(("an argument can't be a list or a blank node".into(), Some(help.into())));
    }
    let starts_with_subject = arguments.len() % 2 == 1;
    let mut arguments = arguments.into_iter();
    let subject = if starts_with_subject { arguments.next() } else { None };
    let mut payload = Vec::new();
    while let (Some(property), Some(value)) = (arguments.next(), arguments.next()) {
        match property {
            Operand::Constant(Term::Iri(property)) => payload.push((property, value)),
            other => mistakes.push((
                format!("{} stands where an argument's property should", variables.write(&other)),
                Some("arguments are the subject, if any, and then pairs of a property and its value".into()),
            )),
        }
    }
    Call { action: action.clone(), result: result.clone(), subject, payload }
}

fn check(call: &Call, callee: &Callee, mistakes: &mut Vec<Mistake>) {
    let name = &callee.name;
    if let Some(reason) = &callee.forbidden {
        mistakes.push((format!("{name} can't be called here: {reason}"), None));
    }
    match call.subject {
        None if callee.needs_subject => {
            mistakes.push((format!("{name} needs a subject"), Some("put it first in the list".into())));
        }
        Some(_) if !callee.takes_subject => mistakes.push((
            format!("{name} takes no subject"),
            Some("a list of odd length starts with the subject; is a property or a value missing?".into()),
        )),
        _ => {}
    }
    for (property, _) in &call.payload {
        if !callee.payload.iter().any(|(known, _)| known == property) {
            let known: Vec<&str> = callee.payload.iter().map(|(known, _)| known.local_name()).collect();
            let help = if known.is_empty() {
                "it takes none".into()
            } else {
                format!("it takes {}", known.join(", "))
            };
            mistakes.push((format!("{name} has no argument <{property}>"), Some(help)));
        }
    }
    for (property, _) in callee.payload.iter().filter(|(_, required)| *required) {
        if !call.payload.iter().any(|(given, _)| given == property) {
            mistakes.push((format!("{name} needs the argument <{property}>"), None));
        }
    }
}
