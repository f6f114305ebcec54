//! What a saga sets on its subject once its steps have succeeded.

use ontact_model::{
    Argument, Saga, Step,
    json::{Origin, Reader},
    request::assemble,
    source::Scope,
};
use ontact_rdf::{Entity, Term, vocab::rdf};
use serde_json::{Map, Value};

use super::{Draft, Identity, Producer, drafts::statements};
use crate::{records::Failure, road::preview};

pub(crate) fn assembled(what: &str, arguments: &[Argument], scope: Scope<'_>) -> Result<Value, Failure> {
    assemble(what, arguments, |source| scope.fill(source)).map_err(|cause| Failure::new("unresolved", cause))
}

/// The latest value that any response gave under this name, or else the latest that was sent under it.
fn by_name<'a>(name: &String, saga: &'a Saga, scope: Scope<'_>) -> Option<(&'a Step, Value)> {
    let answered =
        |step: &Step| scope.responses?.get(&step.name)?.get(name).filter(|value| !value.is_null()).cloned();
    let sent =
        |step: &Step| scope.responses?.get(&step.name).and_then(|_| preview::sent(&step.call, name, scope));
    let last = |value_of: &dyn Fn(&Step) -> Option<Value>| {
        saga.steps.iter().rev().find_map(|step| Some((step, value_of(step)?)))
    };
    last(&answered).or_else(|| last(&sent))
}

/// Keeps a writeback's new nodes apart from a result's.
fn own_label(term: &Term) -> Term {
    if let Term::Blank(label) = term { Term::Blank(format!("w{label}").into()) } else { term.clone() }
}

impl<'s> Producer<'s> {
    /// It has no results.
    pub fn of_writeback(&self, saga: &Saga, scope: Scope<'_>) -> Result<Draft<'s>, Failure> {
        let mut draft = Draft::default();
        let class = self.action.subject.as_ref().and_then(|class| self.snapshot.class(class));
        let values = match saga.writeback.as_ref().and_then(|name| Some((name, by_name(name, saga, scope)?)))
        {
            Some((name, (step, value))) => {
                draft.step = Some(step.name.clone());
                Map::from_iter([(name.clone(), value)]).into()
            }
            None => assembled("writeback", &saga.writes, scope)?,
        };
        let (Value::Object(values), Some(subject), Some(class)) = (values, self.subject, class) else {
            return Ok(draft);
        };
        let mut reader = Reader::new(self.snapshot, Origin::System);
        reader.object(&values, class, String::new());
        draft.statements = statements(reader, Identity::Keyed)?;
        for statement in &mut draft.statements {
            let mut entity = Entity::default();
            for (property, value) in statement.entity.pairs() {
                entity.insert(property, own_label(value));
            }
            (statement.node, statement.entity) = (own_label(&statement.node), entity);
        }
        if let Some(own) = draft.statements.first_mut() {
            (own.node, own.prevails) = (subject.into(), true);
            own.entity.set(&rdf::TYPE, None);
        }
        Ok(draft)
    }
}
