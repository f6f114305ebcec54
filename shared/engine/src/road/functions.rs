//! Request functions, and the invocation's own facts that they and scripts read through `?_process`.

use std::sync::Arc;

use ontact_model::{Call, Function, Snapshot, json::write_term, source::Source};
use ontact_rdf::{Entity, Facts, Iri, OrderedSet, Term, Triple, vocab::rdf};
use ontact_script::{Machine, Need, Output, PROCESS, Program, vocab};
use serde_json::{Map, Value};

use super::{Fault, Payload};
use crate::{Engine, definitions, known::Known, records::Failure};

/// With `entity`, reads of the subject's own properties need no request.
pub(crate) fn own_facts(subject: Option<&Iri>, entity: Option<&Entity>, payload: &Payload) -> Facts {
    let invocation = Term::Blank("invocation".into());
    let mut own = payload.facts.clone();
    own.insert(Triple::new(Term::Blank(PROCESS.into()), &vocab::PARENT, invocation.clone()));
    let entry = own.entity_mut(invocation);
    entry.set(&vocab::SUBJECT, subject.map(Term::from));
    entry.set(&vocab::PAYLOAD, payload.root.clone());
    if let Some((subject, entity)) = subject.zip(entity) {
        *own.entity_mut(subject.into()) = entity.clone();
    }
    own
}

impl Known {
    /// The facts for an invocation's functions.
    pub(crate) fn own_facts(&self, subject: Option<&Iri>, payload: &Payload) -> Facts {
        own_facts(subject, subject.and_then(|subject| self.entity(subject)), payload)
    }
}

impl Engine {
    /// The values of the functions that `calls` use, by id. One with no value is left out.
    pub(crate) async fn evaluate_functions<'c>(
        &self,
        snapshot: &Arc<Snapshot>,
        calls: impl Iterator<Item = &'c Call>,
        own: impl FnOnce() -> Facts,
    ) -> Result<Map<String, Value>, Fault> {
        let mut functions = Vec::new();
        for argument in calls.flat_map(|call| &call.arguments) {
            if let Source::Function(function) = &argument.source {
                functions.push((&argument.slot, function));
            }
        }
        let mut values = Map::new();
        let own = if functions.is_empty() { return Ok(values) } else { own() };
        for (slot, function) in functions {
            let value = self.evaluate(snapshot, function, &own).await.map_err(|fault| match fault {
                Fault::Failed(Failure { message, .. }) => {
                    Fault::failed("unresolved", format!("the function for {slot} failed: {message}"))
                }
                unavailable => unavailable,
            })?;
            values.extend(value.map(|value| (function.id.clone(), value)));
        }
        Ok(values)
    }

    /// Runs a query that calls nothing.
    pub(crate) async fn read(
        &self,
        snapshot: &Arc<Snapshot>,
        program: &Program,
        own: &Facts,
    ) -> Result<Output, Fault> {
        let (mut machine, limits) = (Machine::new(program), snapshot.project().limits.query());
        loop {
            match machine.need(program, own, limits)? {
                Need::Query(text) => {
                    let answer = self.ports.graph.query(&text, &definitions(snapshot), limits).await?;
                    machine.answer(program, own, answer, limits)?;
                }
                Need::Done(output) => return Ok(output),
                Need::Calls { .. } => return Err(Fault::failed("unresolved", "it can't call an action")),
            }
        }
    }

    pub(crate) async fn evaluate(
        &self,
        snapshot: &Arc<Snapshot>,
        function: &Function,
        own: &Facts,
    ) -> Result<Option<Value>, Fault> {
        let Output::Rows(answer) = self.read(snapshot, &function.program, own).await? else {
            return Err(Fault::failed("unresolved", "it is not a SELECT"));
        };
        let to_json = |term: &Term| match &function.datatype {
            Some(datatype) if function.json.is_none() => {
                json_of(&Term::literal(term.text(), datatype.clone()))
            }
            _ => json_of(term),
        };
        let value = function.json.as_ref().map_or_else(
            || {
                let column = answer.variables.iter().position(|name| name == "value");
                let values: OrderedSet<&Term> =
                    answer.rows.iter().filter_map(|row| row.get(column?)?.as_ref()).collect();
                let mut values = values.into_iter().map(to_json).collect::<Result<Vec<_>, _>>()?;
                Ok(if values.len() > 1 { Some(values.into()) } else { values.pop() })
            },
            |template| template.fill(&answer, to_json),
        );
        value.map_err(|message| Fault::failed("unresolved", message))
    }
}

/// An `rdf:JSON` literal is the JSON that it holds.
fn json_of(term: &Term) -> Result<Value, String> {
    match term.as_literal().filter(|literal| *literal.datatype.iri() == rdf::JSON) {
        Some(json) => serde_json::from_str(&json.text)
            .map_err(|error| format!("an rdf:JSON value is not JSON: {error}")),
        None => Ok(write_term(term, None)),
    }
}
