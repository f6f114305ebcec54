//! A script's Queries over many rows, made together. They have no effects, so none needs a frame or an
//! intent, and each stage of the road is one request for all of them.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, stream};
use ontact_model::{Actor, Saga, Snapshot, source::Scope};
use ontact_ports::{Time, graph::Change, store::MAX_WRITES};
use ontact_rdf::{Iri, OrderedSet, View};
use serde_json::Map;

use super::{Driver, Halt, astray, conclude::say, top, unique};
use crate::{
    Engine,
    cache::Lookup,
    calls::{Attempts, Dial, Rules, Verdict},
    provenance::Authorship,
    records::{Failure, Happening, Invocation, Run, State},
    results::Producer,
    road::{Admitted, Fault, Road},
    session::MARGIN,
};

/// Requests in flight at once.
const CONCURRENCY: usize = 32;

impl Driver<'_> {
    /// Returns how many were made, counted from the first. It stops at one that needs a frame after all: it
    /// isn't a service's, it takes someone's consent, it must wait, or it must be healed.
    pub(super) async fn query_together(
        &mut self,
        snapshot: &Arc<Snapshot>,
        invocations: &[Invocation],
    ) -> Result<usize, Halt> {
        let (engine, run) = (self.engine(), self.session.head.run.clone());
        let actor = invocations.first().map_or(&run.actor, |first| first.actor(&run)).clone();
        let mut admitted = self.admit_all(snapshot, invocations).await?;
        let mut questions = Vec::new();
        for (admitted, invocation) in admitted.iter_mut().zip(invocations) {
            questions.push(engine.cache_question(snapshot, &self.known, admitted, invocation, &actor).await?);
            let located = &mut admitted.located;
            let own = || self.known.own_facts(invocation.subject.as_ref(), &located.payload);
            located.inputs.functions = engine
                .evaluate_functions(
                    snapshot,
                    located.dispatched.handler.saga().into_iter().flat_map(Saga::calls),
                    own,
                )
                .await?;
        }
        let lookups = engine.look_up(questions).await?;

        let (began, until) = (engine.now(), self.session.safe_until());
        let fetches: Vec<_> = admitted
            .iter()
            .zip(&lookups)
            .map(|(admitted, lookup)| fetch(engine, snapshot, (&run, &actor), admitted, lookup, until))
            .collect();
        let mut fetched = stream::iter(fetches).buffered(CONCURRENCY);
        let mut drafts = Vec::new();
        for (number, (admitted, invocation)) in admitted.iter().zip(invocations).enumerate() {
            let Some(Some(responses)) = fetched.next().await.transpose()? else { break };
            let dispatched = &admitted.located.dispatched;
            let producer =
                Producer { snapshot, action: dispatched.action, subject: invocation.subject.as_ref() };
            let scope = Scope { responses: Some(&responses), ..admitted.located.scope(snapshot, &actor) };
            let name = unique(&self.session, self.target.invocations + number);
            let draft = dispatched.handler.saga().filter(|_| !responses.is_empty()).map(|saga| {
                producer.of_saga(saga, scope, &name, self.target.healed.get(&dispatched.action.iri))
            });
            if matches!(draft, Some(Err(_))) && heals(admitted) {
                break;
            }
            drafts.push(draft.transpose().map_err(Halt::Failed)?.map(|draft| (producer, draft)));
        }
        drop(fetched);

        let conclude = |view: &dyn View| {
            drafts
                .iter()
                .map(|draft| draft.as_ref().map(|(producer, draft)| producer.conclude(view, draft)))
                .collect::<Vec<_>>()
        };
        let conclusions = self.known.read(&*engine.ports.graph, snapshot, conclude).await?;
        let (mut change, mut outputs, mut entries) = (Change::default(), Vec::new(), Vec::new());
        for (number, ((conclusion, lookup), admitted)) in
            conclusions.into_iter().zip(lookups).zip(&admitted).enumerate()
        {
            if matches!(conclusion, Some(Err(_))) && heals(admitted) {
                break;
            }
            outputs.push(match (conclusion.transpose().map_err(Halt::Failed)?, lookup) {
                (Some(conclusion), Lookup::Miss(ticket)) => {
                    let place = (self.session.head.number.unwrap_or(0), self.target.invocations + number);
                    let action = &admitted.located.dispatched.action.iri;
                    Authorship { run: &run, place, action, say: say(&self.target), undo: None, locked: None }
                        .write(&mut change, &conclusion.edits, began);
                    change.add.extend(conclusion.typed);
                    entries.extend(
                        ticket
                            .filter(|_| !self.target.healed.contains_key(action))
                            .map(|ticket| engine.put_cached(&ticket, &conclusion.output)),
                    );
                    conclusion.output
                }
                (_, Lookup::Hit(output)) => output,
                (None, Lookup::Miss(_)) => return Err(astray()),
            });
        }
        let made = outputs.len();
        if made == 0 {
            return Ok(0);
        }
        // Two answers may describe one entity, and a change may say only one thing of each property.
        let mut said = OrderedSet::<(Iri, Iri)>::default();
        change
            .assign
            .retain(|assignment| said.insert((assignment.subject.clone(), assignment.property.clone())));
        engine.ports.graph.apply(&change).await?;
        let mut keys = OrderedSet::default();
        entries.retain(|entry| keys.insert(entry.key.clone()));
        for batch in entries.chunks(MAX_WRITES) {
            engine.commit(batch).await?;
        }

        let State::Scripting { machine, .. } = &mut top(&mut self.target)?.state else {
            return Err(astray());
        };
        outputs.into_iter().for_each(|output| machine.returned(output.nodes));
        self.target.invocations += made;
        let name = admitted.first().map_or("", |admitted| &admitted.located.dispatched.action.name);
        self.session.note(Happening::Allowed, format!("{name}: called for {made} rows"));
        self.hold(Duration::ZERO).await?;
        Ok(made)
    }

    /// The first invocations that can be made without a frame. One that is refused gets a frame, to fail in.
    async fn admit_all<'s>(
        &mut self,
        snapshot: &'s Snapshot,
        invocations: &[Invocation],
    ) -> Result<Vec<Admitted<'s>>, Halt> {
        let (engine, deployed, run) =
            (self.engine(), self.engine().snapshot(), self.session.head.run.clone());
        let admit = |view: &dyn View, invocation: &Invocation| {
            let road = Road { snapshot, actor: invocation.actor(&run), now: engine.now() };
            let located = road.locate(view, invocation).ok()?;
            let authorized =
                if deployed.id() != snapshot.id() && deployed.action(&invocation.action).is_some() {
                    Road { snapshot: &deployed, ..road }.admit(view, invocation).ok()?.authorized
                } else {
                    road.decide(&located, invocation).ok()?
                };
            (authorized.consents().is_empty() && located.dispatched.handler.saga().is_some_and(is_plain))
                .then_some(Admitted { located, authorized })
        };
        // The first is tried alone, so that a script of nested scripts doesn't admit every row for each row.
        let first =
            |view: &dyn View| invocations.first().and_then(|invocation| admit(view, invocation)).is_some();
        if !self.known.read(&*engine.ports.graph, snapshot, first).await? {
            return Ok(Vec::new());
        }
        let all = |view: &dyn View| {
            invocations.iter().map(|invocation| admit(view, invocation)).collect::<Vec<_>>()
        };
        Ok(self
            .known
            .read(&*engine.ports.graph, snapshot, all)
            .await?
            .into_iter()
            .map_while(|admitted| admitted)
            .collect())
    }
}

/// The responses by step, which are none for a cache hit. `None` if it can't be done by `until`.
async fn fetch(
    engine: &Engine,
    snapshot: &Snapshot,
    (run, actor): (&Run, &Actor),
    admitted: &Admitted<'_>,
    lookup: &Lookup,
    until: Time,
) -> Result<Option<Map<String, serde_json::Value>>, Fault> {
    let mut responses = Map::new();
    let saga = admitted.located.dispatched.handler.saga().filter(|_| matches!(lookup, Lookup::Miss(_)));
    for step in saga.into_iter().flat_map(|saga| &saga.steps) {
        let system = Engine::system(snapshot, &step.call)?;
        let (rules, mut attempts) =
            (Rules::of_step(&step.call, system, false, step.healing), Attempts::default());
        let key = format!("{:016x}", engine.ports.clock.random());
        let response = loop {
            let pause = attempts.not_before.since(engine.now());
            if pause > super::LONGEST_INLINE_PAUSE || engine.now() + pause + system.timeout + MARGIN > until {
                return Ok(None);
            }
            if !pause.is_zero() {
                engine.ports.clock.sleep(pause).await;
            }
            let pass = match engine.pass_for(&step.call.system, system).await {
                Ok(pass) => pass,
                Err(later) => {
                    attempts.not_before = later;
                    continue;
                }
            };
            let scope = Scope {
                responses: Some(&responses),
                run: Some(&run.id),
                ..admitted.located.scope(snapshot, actor)
            };
            match Dial::prepare(engine, snapshot, &step.call, scope, Some(&key), None)
                .await?
                .send(pass, &mut attempts, &rules)
                .await
            {
                Verdict::Again => {}
                Verdict::Done(response) => {
                    break response.map_err(|flaw| Fault::Failed(Failure::new("too_large", flaw)))?;
                }
                Verdict::Failed | Verdict::InDoubt => return Err(Fault::Failed(attempts.failure(step))),
            }
        };
        responses.insert(step.name.clone(), response);
    }
    Ok(Some(responses))
}

/// Each of its steps is made exactly once.
fn is_plain(saga: &Saga) -> bool {
    !saga.is_listing() && saga.steps.iter().all(|step| !step.optional && step.when.is_none())
}

fn heals(admitted: &Admitted<'_>) -> bool {
    admitted.located.dispatched.handler.saga().is_some_and(|saga| saga.steps.iter().any(|step| step.healing))
}
