//! What is known of the whole project by the time that policies and handlers are compiled.

use ontact_model::{Class, Field, FieldKind, Project};
use ontact_rdf::{Iri, OrderedMap};

use crate::{
    action::{Contract, Stated},
    classes::Classes,
    graph::Graph,
    nearest::suggest,
    report::{Place, Report},
    settings::Systems,
};

pub struct Context<'a> {
    pub report: &'a Report,
    pub graph: &'a Graph,
    pub classes: &'a Classes,
    pub systems: &'a Systems,
    /// Parents come before their overloads.
    pub contracts: &'a OrderedMap<Iri, Contract<'a>>,
    pub project: &'a Project,
}

/// What a name such as `target` or `$params` stands for.
#[derive(Clone, Copy)]
pub enum Bound<'a> {
    /// The action has no such thing, for this reason.
    Nothing(&'static str),
    /// It may have any fields, or the mistake that hides them has been reported.
    Anything,
    Subject(&'a Class),
    Payload(&'a Class),
}

impl<'a> Context<'a> {
    pub fn show(&self, iri: &Iri) -> String {
        self.graph.names.show(iri)
    }

    pub fn subject_of(&self, contract: &Contract) -> Bound<'a> {
        match &contract.subject {
            Stated::Absent => Bound::Nothing("this action has no subject"),
            stated => {
                stated.value().and_then(|iri| self.classes.get(iri)).map_or(Bound::Anything, Bound::Subject)
            }
        }
    }

    pub fn payload_of(&self, contract: &Contract) -> Bound<'a> {
        match &contract.payload {
            Stated::Absent => Bound::Nothing("this action has no parameters"),
            stated => {
                stated.value().and_then(|iri| self.classes.get(iri)).map_or(Bound::Anything, Bound::Payload)
            }
        }
    }

    /// The field `name` of what is bound. With `None`, nothing more can be checked below it.
    pub fn field(&self, bound: Bound<'a>, name: &str, place: &Place) -> Option<&'a Field> {
        let class = match bound {
            Bound::Nothing(reason) => {
                return self.report.refuse(place, format!("there is no `{name}` here: {reason}"), ());
            }
            Bound::Anything => return None,
            Bound::Subject(class) | Bound::Payload(class) => class,
        };
        let found = class.field(name);
        if found.is_none() && name != "@id" && !self.graph.may_have_lost(name) {
            let help = suggest(name, class.fields.iter().map(|field| &field.name));
            let (message, otherwise) = match bound {
                Bound::Payload(_) => (format!("unknown parameter `{name}`"), "declare it"),
                _ => (
                    format!("`{}` has no property `{name}`", self.show(&class.iri)),
                    "add it to a shape of that class",
                ),
            };
            self.report.error(place, message, help.unwrap_or_else(|| otherwise.into()));
        }
        found
    }

    /// What a field's values stand for.
    pub fn below(&self, field: &Field) -> Bound<'a> {
        match (&field.kind, field.kind.class().and_then(|class| self.classes.get(class))) {
            (_, Some(class)) => Bound::Subject(class),
            (FieldKind::Literal(_), _) => {
                Bound::Nothing("it is read from a plain value, which has no fields")
            }
            _ => Bound::Nothing("it is read from a property whose shape has no sh:class"),
        }
    }
}
