//! The road that every invocation takes, whoever calls: dispatch, the payload's contract, policy.
//!
//! Nothing here does I/O. Each function reads a [`View`], and is run through [`Known::read`](crate::known::Known::read).

pub(crate) mod contract;
mod fault;
pub(crate) mod foresight;
mod functions;
pub(crate) mod preview;

use ontact_model::{
    Action, Actor, Class, Saga, Snapshot,
    dispatch::{self, Dispatched},
    expression::{Binding, Reads, Variables},
    json::{Origin, Reader, Violation, Writer, read_term},
    policy::{self, Authorized, Caller, Denied},
    source::{Inputs, Scope, Source},
    vocab::{ontact, rars},
};
use ontact_ports::Time;
use ontact_rdf::{Facts, Iri, Term, View};
use serde_json::{Map, Value};

pub(crate) use self::{fault::Fault, functions::own_facts};
use crate::{Refusal, known::Overlaid, records::Invocation};

/// An invocation that has been dispatched, and whose payload conforms.
pub(crate) struct Located<'s> {
    pub dispatched: Dispatched<'s>,
    pub inputs: Inputs,
    /// The subject's key.
    pub key: Option<Value>,
    pub payload: Payload,
}

impl<'s> Located<'s> {
    pub fn scope<'a>(&'a self, snapshot: &'a Snapshot, actor: &'a Actor) -> Scope<'a> {
        Scope::new(&self.inputs, actor).of(snapshot, self.dispatched.action)
    }
}

/// An invocation that policy allows.
pub(crate) struct Admitted<'s> {
    pub located: Located<'s>,
    pub authorized: Authorized,
}

#[derive(Default)]
pub(crate) struct Payload {
    pub facts: Facts,
    pub root: Option<Term>,
}

#[derive(Clone, Copy)]
pub(crate) struct Road<'s, 'a> {
    pub snapshot: &'s Snapshot,
    pub actor: &'a Actor,
    pub now: Time,
}

impl<'s> Road<'s, '_> {
    pub fn admit(&self, view: &dyn View, invocation: &Invocation) -> Result<Admitted<'s>, Refusal> {
        let located = self.locate(view, invocation)?;
        Ok(Admitted { authorized: self.decide(&located, invocation)?, located })
    }

    /// The named action, for a caller who holds one of its roles. Anyone else learns nothing more.
    pub fn open(&self, action: &Iri, grants: &[String]) -> Result<&'s Action, Refusal> {
        let gone = || {
            Refusal::NotFound(format!(
                "the action {} is no longer defined",
                self.snapshot.project().compact(action)
            ))
        };
        let named = self.snapshot.action(action).ok_or_else(gone)?;
        policy::check_roles(dispatch::lineage(self.snapshot, named), Caller { actor: self.actor, grants })?;
        Ok(named)
    }

    pub fn locate(&self, view: &dyn View, invocation: &Invocation) -> Result<Located<'s>, Refusal> {
        let own = self.snapshot.action(&invocation.action).filter(|_| invocation.is_unasked());
        let named = own.map_or_else(|| self.open(&invocation.action, &invocation.grants), Ok)?;
        let dispatched = self.dispatch(view, named, invocation.subject.as_ref())?;
        let action = dispatched.action;
        let payload = self.payload(view, action, &invocation.payload)?;

        let reads = reads(&dispatched);
        let view = Overlaid { over: &payload.facts, under: view };
        let open = |node: Option<Term>, class: &Option<Iri>, variable: &str| {
            let (writer, nothing) = (Writer { snapshot: self.snapshot, view: &view }, Reads::new());
            let both = node.zip(self.class(class.as_ref()));
            both.map(|(node, class)| writer.opened(&node, class, reads.field(variable).unwrap_or(&nothing)))
                .unwrap_or_default()
        };
        let target = open(invocation.subject.as_ref().map(Term::from), &action.subject, "target");
        let params = open(payload.root.clone(), &action.payload, "params");
        let key = action.key.as_ref().and_then(|key| target.get(key.local_name()));
        let key = key
            .map(|key| if let Some([one]) = key.as_array().map(Vec::as_slice) { one } else { key })
            .cloned();
        Ok(Located { dispatched, inputs: Inputs { target, params, functions: Map::new() }, key, payload })
    }

    pub fn decide(&self, located: &Located<'_>, invocation: &Invocation) -> Result<Authorized, Denied> {
        if invocation.is_unasked() {
            return Ok(Authorized::for_the_runtime());
        }
        let Located { dispatched, inputs, .. } = located;
        let typed =
            |object, class: &Option<Iri>| Binding::Typed(object, self.class(class.as_ref()), self.snapshot);
        let variables = Variables::default()
            .with("target", typed(&inputs.target, &dispatched.action.subject))
            .with("params", typed(&inputs.params, &dispatched.action.payload));
        policy::decide(
            &dispatched.chain,
            Caller { actor: self.actor, grants: &invocation.grants },
            &variables,
            self.now.0,
        )
    }

    fn class(&self, iri: Option<&Iri>) -> Option<&'s Class> {
        self.snapshot.class(iri?)
    }

    /// Only the graph says which types a subject has. A request can't claim any.
    pub fn dispatch(
        &self,
        view: &dyn View,
        named: &'s Action,
        subject: Option<&Iri>,
    ) -> Result<Dispatched<'s>, Refusal> {
        let types: Option<Vec<&Iri>> = match (subject, &named.subject) {
            (None, _) if named.subject_required => {
                return Err(Refusal::Malformed(format!("{} needs a subject", named.name)));
            }
            (None, _) => None,
            (Some(_), None) => return Err(Refusal::Malformed(format!("{} takes no subject", named.name))),
            (Some(subject), Some(_)) => {
                let entity = view.entity(&subject.into());
                Some(
                    entity
                        .ok_or_else(|| Refusal::NotFound(format!("there is no {subject}")))?
                        .types()
                        .collect(),
                )
            }
        };
        dispatch::dispatch(self.snapshot, named, types.as_deref())
            .map_err(|error| Refusal::of_dispatch(&error, subject.map_or("", Iri::as_str)))
    }

    pub fn payload(
        &self,
        view: &dyn View,
        action: &Action,
        json: &Map<String, Value>,
    ) -> Result<Payload, Refusal> {
        let Some(class) = self.class(action.payload.as_ref()) else {
            let unknown = |name: &String| {
                Violation::new(name, format!("is not a known key; {} takes no payload", action.name))
            };
            let violations: Vec<Violation> = json.keys().take(100).map(unknown).collect();
            return if violations.is_empty() {
                Ok(Payload::default())
            } else {
                Err(Refusal::InvalidPayload(violations))
            };
        };
        let mut reader = Reader::new(self.snapshot, Origin::Caller);
        let root = reader.object(json, class, String::new());
        let violations =
            contract::check_read(self.snapshot, &Overlaid { over: &reader.facts, under: view }, &reader);
        if violations.is_empty() {
            Ok(Payload { facts: reader.facts, root: Some(root) })
        } else {
            Err(Refusal::InvalidPayload(violations))
        }
    }

    /// The subject that a caller means by a key.
    pub fn by_key(&self, view: &dyn View, action: &Action, key: &Value) -> Result<Iri, Refusal> {
        let field = self
            .class(action.subject.as_ref())
            .zip(action.key.as_ref())
            .and_then(|(class, key)| class.field_for(key));
        let (Some(class), Some(field)) = (&action.subject, field) else {
            return Err(Refusal::Malformed(format!(
                "{} has no key property; name its target by `subject`",
                action.name
            )));
        };
        // A key is often typed where JSON's types are not at hand, so "7" finds 7.
        let term = read_term(self.snapshot.project(), key, &field.kind, Origin::System)
            .map_err(|message| Refusal::Malformed(format!("the key {message}")))?;
        let mut found = view.subjects(Some(&field.property), Some(&term));
        found.retain(|subject| view.is_instance(subject, &class.into()));
        let described = || format!("{} with {} {key}", class.local_name(), field.name);
        match found.as_slice() {
            [Term::Iri(subject)] => Ok(subject.clone()),
            [] => Err(Refusal::NotFound(format!("there is no {}", described()))),
            _ => Err(Refusal::Conflict(format!(
                "there is more than one {}; name one by `subject`",
                described()
            ))),
        }
    }

    pub fn by_name(&self, name: &str) -> Result<Iri, Refusal> {
        let unusable = || {
            Refusal::Malformed(format!(
                "the subject `{name}` is not an IRI or a CURIE; to look a target up, use `key`"
            ))
        };
        self.snapshot.project().expand(name).ok_or_else(unusable)
    }
}

/// The subject of an invocation that names none.
pub(crate) fn default_subject(action: &Action) -> Option<Iri> {
    (action.subject.as_ref() == Some(&rars::WORKSPACE)).then(|| ontact::WORKSPACE.clone())
}

/// The paths by which conditions and sources reach past the target and the payload into other entities.
fn reads(dispatched: &Dispatched<'_>) -> Reads {
    let mut reads = Reads::new();
    for own in
        dispatched.chain.iter().flat_map(|action| action.conditions()).map(|condition| condition.reads())
    {
        if own.fields().any(|(_, variable)| variable.fields().any(|(_, field)| !field.is_leaf())) {
            reads.merge(own);
        }
    }
    let saga = dispatched.handler.saga();
    for (variable, own) in
        saga.into_iter().flat_map(Saga::expressions).flat_map(|expression| expression.reads().fields())
    {
        reads.add([if variable == "before" { "target" } else { variable }]).merge(own);
    }
    for source in saga.into_iter().flat_map(Saga::sources) {
        let (variable, path) = match source {
            Source::This(path) | Source::Before(path) if path.len() > 1 => ("target", path),
            Source::Params(path) if path.len() > 1 => ("params", path),
            _ => continue,
        };
        reads.add([variable]).add(path.iter().map(String::as_str));
    }
    reads
}
