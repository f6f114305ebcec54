//! A script goes on to its next read, its next calls or its end.

use std::sync::Arc;

use ontact_model::{Handler, Kind, Snapshot, json::write_term, policy::Consent, source::Inputs};
use ontact_rdf::{Iri, OrderedSet, Term};
use ontact_script::{Arguments, Need};
use serde_json::{Map, Value};

use super::{Driver, Flow, Halt, Step, astray, handler_of, top, unique};
use crate::{
    definitions,
    records::{Effect, Failure, Invocation, State},
    results::Producer,
    road::default_subject,
};

/// The most Queries that are made together, between two commits.
const BATCH: usize = 1000;

impl Driver<'_> {
    pub(super) async fn run_script(&mut self) -> Step {
        let (engine, snapshot, depth) = (self.engine(), self.snapshot.clone(), self.target.stack.len());
        if let Some(flow) = self.make_time().await? {
            return Ok(flow);
        }
        let limits = &snapshot.project().limits;
        let frame = top(&mut self.target)?;
        let (action, handler) = handler_of(&snapshot, frame)?;
        let (Handler::Script(script), State::Scripting { machine, own }) = (handler, &mut frame.state) else {
            return Err(astray());
        };
        match machine.need(&script.program, own, limits.query())? {
            Need::Query(text) => {
                let answer = engine.ports.graph.query(&text, &definitions(&snapshot), limits.query()).await?;
                machine.answer(&script.program, own, answer, limits.query())?;
                Ok(Flow::Go)
            }
            Need::Calls { action: named, calls, total } => {
                let callee = snapshot.action(&named).ok_or_else(astray)?;
                let refuse = |code, message: String| Err(Halt::Failed(Failure::new(code, message)));
                if depth >= limits.call_depth {
                    return refuse(
                        "too_large",
                        format!(
                            "actions call actions more than {} deep (the limit `call_depth`)",
                            limits.call_depth
                        ),
                    );
                }
                if callee.kind == Kind::Mutation && total > callee.max_targets {
                    return refuse(
                        "too_many_targets",
                        format!(
                            "the script would call {} {total} times, and its max_targets is {}",
                            callee.name, callee.max_targets
                        ),
                    );
                }
                // A yes to an escalation covers the script's own calls too: nobody is asked twice for one thing.
                let lent = if frame.permit.given.contains(&Consent::Escalation) {
                    self.session.head.run.actor.roles.as_slice()
                } else {
                    &[]
                };
                let grants: OrderedSet<&String> =
                    frame.invocation.grants.iter().chain(&script.grants).chain(lent).collect();
                let above =
                    Invocation { grants: grants.into_iter().cloned().collect(), ..frame.invocation.clone() };
                let together = if callee.kind == Kind::Query { BATCH } else { 1 };
                let invocations =
                    calls.into_iter().take(together).map(|call| invocation(&snapshot, &named, call, &above));
                self.invoke(&snapshot, invocations.collect::<Result<_, _>>()?).await
            }
            Need::Done(output) => {
                let (subject, serial) = (frame.invocation.subject.clone(), frame.serial);
                let producer = Producer { snapshot: &snapshot, action, subject: subject.as_ref() };
                let draft = producer.of_script(output, &unique(&self.session, serial));
                self.known = Default::default();
                let conclusion = self.judge_result(producer, &draft).await?;
                let effect = (action.kind == Kind::Mutation)
                    .then(|| Effect::new(action.iri.clone(), serial, None, Inputs::default()));
                self.conclude(conclusion, effect).await
            }
        }
    }

    /// Makes as many of the calls as can be made at once, or else pushes a frame for the first.
    async fn invoke(&mut self, snapshot: &Arc<Snapshot>, mut invocations: Vec<Invocation>) -> Step {
        self.known = Default::default();
        if invocations.len() < 2 || self.query_together(snapshot, &invocations).await? == 0 {
            invocations.truncate(1);
            invocations.into_iter().for_each(|invocation| self.target.push(invocation));
        }
        Ok(Flow::Go)
    }
}

/// A script's arguments take the same road as a caller's JSON.
fn invocation(
    snapshot: &Snapshot,
    named: &Iri,
    call: Arguments,
    above: &Invocation,
) -> Result<Invocation, Halt> {
    let action = snapshot.action(named).ok_or_else(astray)?;
    let subject = match call.subject {
        Some(Term::Iri(subject)) => Some(subject),
        Some(other) => {
            return Err(Halt::Failed(Failure::new(
                "script_failed",
                format!("{other} can't be the subject of {}", action.name),
            )));
        }
        None => default_subject(action),
    };
    let class = action.payload.as_ref().and_then(|class| snapshot.class(class));
    let mut payload = Map::new();
    for (property, term) in &call.payload {
        let field = class.and_then(|class| class.field_for(property));
        let value = write_term(term, field.map(|field| &field.kind));
        match payload.get_mut(property.local_name()) {
            Some(Value::Array(values)) => values.push(value),
            Some(first) => *first = vec![first.take(), value].into(),
            None => drop(payload.insert(property.local_name().to_owned(), value)),
        }
    }
    Ok(Invocation {
        action: named.clone(),
        subject,
        payload: Arc::new(payload),
        refreshes: false,
        ..above.clone()
    })
}
