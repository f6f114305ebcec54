//! A JSON object as facts about a new node.

use ontact_rdf::{Entity, Facts, Iri, Term, vocab::rdf};
use serde_json::{Map, Value};

use super::{Violation, child_path, read_term, write_term};
use crate::{Class, Field, FieldKind, Project, Snapshot, nearest};

/// Enough to mend a request by, however many it has.
const MAX_VIOLATIONS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// A payload or a person's answer. An unknown key is refused, and nothing can be stated of an existing
    /// entity: every node is new.
    Caller,
    /// A system's response. Unknown keys are passed over, and an entity may be described inline.
    System,
}

pub struct Reader<'s> {
    snapshot: &'s Snapshot,
    origin: Origin,
    /// Every node is blank.
    pub facts: Facts,
    /// Each node, outermost first.
    pub nodes: Vec<Node<'s>>,
    pub violations: Vec<Violation>,
}

pub struct Node<'s> {
    pub term: Term,
    pub class: &'s Class,
    /// Its place in the JSON.
    pub path: String,
    /// The fields that the JSON had, null ones too.
    pub present: Vec<&'s Field>,
    /// The `@id` that a system gave it.
    pub id: Option<Iri>,
    /// A system only referred to it, by its key.
    pub is_mention: bool,
}

impl<'s> Reader<'s> {
    pub fn new(snapshot: &'s Snapshot, origin: Origin) -> Self {
        Self { snapshot, origin, facts: Facts::default(), nodes: Vec::new(), violations: Vec::new() }
    }

    fn refuse(&mut self, path: String, message: impl Into<String>) {
        if self.violations.len() < MAX_VIOLATIONS {
            self.violations.push(Violation::new(path, message));
        }
    }

    pub fn object(&mut self, object: &Map<String, Value>, class: &'s Class, path: String) -> Term {
        let at = self.nodes.len();
        let term = Term::Blank(format!("j{at}").into());
        let id = object.get("@id").and_then(Value::as_str).filter(|_| self.origin == Origin::System);
        let id = id.and_then(|id| Iri::parse(id).ok());
        self.nodes.push(Node {
            term: term.clone(),
            class,
            path: path.clone(),
            present: Vec::new(),
            id,
            is_mention: false,
        });

        let mut entity = Entity::with_capacity(object.len() + 1);
        if !class.structure {
            entity.insert(&rdf::TYPE, Term::from(&class.iri));
        }
        let mut present = Vec::new();
        for (name, value) in object {
            match class.field(name) {
                Some(field) => {
                    present.push(field);
                    self.field(&mut entity, field, value, child_path(&path, name));
                }
                None if self.origin == Origin::Caller => {
                    self.refuse(child_path(&path, name), unknown(name, class))
                }
                None => {}
            }
        }
        for field in
            class.fields.iter().filter(|field| self.origin == Origin::Caller && field.default.is_some())
        {
            if entity.values(&field.property).is_empty() {
                entity.set(&field.property, field.default.clone());
            }
        }
        if let Some(node) = self.nodes.get_mut(at) {
            node.present = present;
        }
        *self.facts.entity_mut(term.clone()) = entity;
        term
    }

    fn field(&mut self, entity: &mut Entity, field: &'s Field, value: &Value, path: String) {
        match value {
            Value::Array(_) if field.single && self.origin == Origin::Caller => {
                self.refuse(path, "must be one value, not an array")
            }
            Value::Array(members) => {
                for (index, member) in members.iter().enumerate() {
                    self.value(entity, field, member, format!("{path}[{index}]"));
                }
            }
            _ => self.value(entity, field, value, path),
        }
    }

    fn value(&mut self, entity: &mut Entity, field: &'s Field, value: &Value, path: String) {
        let inline = matches!(field.kind, FieldKind::Node(_)) || self.origin == Origin::System;
        let class = field.kind.class().filter(|_| inline).and_then(|class| self.snapshot.class(class));
        let term = match (value, class) {
            (Value::Null, _) => return,
            (Value::Object(object), Some(class)) if !object.contains_key("@value") => {
                self.object(object, class, path)
            }
            _ => match self.term(field, value) {
                Ok(term) => term,
                Err(message) => match class.and_then(|class| self.mention(value, class, &path)) {
                    Some(term) => term,
                    None => return self.refuse(path, message),
                },
            },
        };
        entity.insert(&field.property, term);
    }

    /// A system refers to an entity by its key, where a caller would give its IRI.
    fn mention(&mut self, key: &Value, class: &'s Class, path: &str) -> Option<Term> {
        let is_key = self.origin == Origin::System
            && (key.is_number() || key.as_str().is_some_and(|text| !text.is_empty()));
        let (field, at) =
            (class.identifier().filter(|field| is_key && field.kind.class().is_none())?, self.nodes.len());
        let term = self.object(&Map::from_iter([(field.name.clone(), key.clone())]), class, path.to_owned());
        self.nodes.get_mut(at)?.is_mention = true;
        Some(term)
    }

    pub fn term(&self, field: &Field, value: &Value) -> Result<Term, String> {
        read_value(self.snapshot.project(), field, value, self.origin)
    }
}

/// A choice is matched by value, and one that is an IRI by its local name too.
pub fn read_value(project: &Project, field: &Field, value: &Value, origin: Origin) -> Result<Term, String> {
    let read = read_term(project, value, &field.kind, origin);
    let chosen = |choice: &&Term| {
        read.as_ref().is_ok_and(|term| term.same_value(choice))
            || write_term(choice, None) == *value
            || choice.as_iri().is_some_and(|iri| value.as_str() == Some(iri.local_name()))
    };
    field.choices.iter().find(chosen).cloned().map_or(read, Ok)
}

fn unknown(name: &str, class: &Class) -> String {
    let names = || class.fields.iter().map(|field| field.name.as_str());
    match nearest(name, names()) {
        _ if name.starts_with('@') => {
            "can't be given: to name an existing entity, write its IRI in place of this object".into()
        }
        Some(known) => format!("is not a known key; did you mean `{known}`?"),
        None if class.fields.is_empty() => "is not a known key; there are none".into(),
        None => format!("is not a known key; the keys are {}", names().collect::<Vec<_>>().join(", ")),
    }
}
