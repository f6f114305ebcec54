//! A node's facts as a JSON object.

use ontact_rdf::{Term, View};
use serde_json::{Map, Value};

use super::write_term;
use crate::{Class, Field, FieldKind, Snapshot, expression::Reads};

/// Parts can refer to one another in a ring, and then the ring is cut here.
const MAX_DEPTH: usize = 16;

#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub snapshot: &'a Snapshot,
    pub view: &'a dyn View,
}

impl<'a> Writer<'a> {
    /// A result: `@id`, `@type` and its fields. `@type` is its most specific class below `declared`.
    pub fn result(&self, node: &Term, declared: &'a Class) -> Map<String, Value> {
        let stated = self.view.entity(node).into_iter().flat_map(|entity| entity.types());
        let narrowest = |best: &'a Class, class: &'a Class| {
            if class.is_a(&best.iri) && !best.is_a(&class.iri) { class } else { best }
        };
        let class = stated.filter_map(|iri| self.snapshot.class(iri)).fold(declared, narrowest);
        let mut object = Map::with_capacity(declared.fields.len() + 2);
        object.insert("@id".into(), node.text().into());
        object.insert("@type".into(), class.iri.as_str().into());
        self.fill(&mut object, node, declared, None, &mut Vec::new());
        object
    }

    /// What sources and conditions see: the node's fields, with each reference that `reads` goes through
    /// opened into an object. Values keep their types, so a payload can be read back from this.
    pub fn opened(&self, node: &Term, class: &Class, reads: &Reads) -> Map<String, Value> {
        self.open(node, class, Some(reads), &mut Vec::new())
    }

    fn open(
        &self,
        node: &Term,
        class: &Class,
        reads: Option<&Reads>,
        above: &mut Vec<Term>,
    ) -> Map<String, Value> {
        let mut object = Map::with_capacity(class.fields.len() + 1);
        if let Term::Iri(iri) = node {
            object.insert("@id".into(), iri.as_str().into());
        }
        self.fill(&mut object, node, class, reads, above);
        object
    }

    fn fill(
        &self,
        object: &mut Map<String, Value>,
        node: &Term,
        class: &Class,
        reads: Option<&Reads>,
        above: &mut Vec<Term>,
    ) {
        let Some(entity) = self.view.entity(node) else { return };
        above.push(node.clone());
        for field in &class.fields {
            let mut values =
                entity.values(&field.property).iter().map(|value| self.value(value, field, reads, above));
            let json = match values.len() {
                0 if field.single || reads.is_some() => None,
                1 if field.single => values.next(),
                _ => Some(values.collect()),
            };
            object.extend(json.map(|json| (field.name.clone(), json)));
        }
        above.pop();
    }

    fn value(&self, value: &Term, field: &Field, reads: Option<&Reads>, above: &mut Vec<Term>) -> Value {
        static NOTHING: Reads = Reads::new();
        let below = reads.map(|reads| reads.field(&field.name).unwrap_or(&NOTHING));
        let is_part =
            matches!(field.kind, FieldKind::Node(_)) && above.len() < MAX_DEPTH && !above.contains(value);
        // In a payload, a part that was given by its IRI stays one.
        let is_part = is_part && (reads.is_none() || matches!(value, Term::Blank(_)));
        let opens = value.as_literal().is_none() && (is_part || below.is_some_and(|below| !below.is_leaf()));
        match field.kind.class().filter(|_| opens).and_then(|class| self.snapshot.class(class)) {
            Some(class) => self.open(value, class, below, above).into(),
            None => write_term(value, reads.map(|_| &field.kind)),
        }
    }
}
