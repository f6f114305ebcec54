//! Works out a plan, some pages at a time, handing over to the queue when its turn runs out.

use std::{sync::Arc, time::Duration};

use ontact_model::{Action, Snapshot, dispatch::lineage, policy};
use ontact_ports::{Lane, Time, store::Expect};
use ontact_rdf::View;
use serde_json::{Map, Value};

use super::{Entry, GRACE, PAGE, Plan, Selector, Stage, page_key, plan_key, selection::Candidate};
use crate::{
    Engine, Refusal,
    known::Known,
    records::{Failure, Invocation},
    road::{Admitted, Fault, Road, preview},
    session::MARGIN,
};

/// Candidates that are read from the graph together, and committed together.
const BATCH: usize = 10 * PAGE;
/// Each allowed target of a batch has its own copies of the payload. This bounds them together, in bytes.
const PAYLOADS: usize = 48 << 20;
const LEASE: Duration = Duration::from_secs(60);

pub(crate) struct Planner<'e> {
    engine: &'e Engine,
    snapshot: Arc<Snapshot>,
    pub plan: Plan,
    expect: Expect,
    deadline: Time,
}

impl<'e> Planner<'e> {
    pub fn new(
        engine: &'e Engine,
        snapshot: Arc<Snapshot>,
        plan: Plan,
        expect: Expect,
        deadline: Time,
    ) -> Self {
        Self { engine, snapshot, plan, expect, deadline }
    }

    /// Goes on until the plan is ready, refused or handed over.
    pub async fn plan(&mut self, selector: Selector) -> Result<(), Refusal> {
        let planned = self.go_on(selector).await;
        if let Err(refusal) = &planned
            && self.expect != Expect::Absent
            && !matches!(refusal, Refusal::Unavailable(_))
        {
            self.commit(Stage::Refused { refusal: refusal.clone(), at: self.engine.now() }, Vec::new())
                .await?;
        }
        planned
    }

    async fn go_on(&mut self, selector: Selector) -> Result<(), Refusal> {
        let (engine, snapshot, actor) = (self.engine, self.snapshot.clone(), self.plan.actor.clone());
        let road = Road { snapshot: &snapshot, actor: &actor, now: engine.now() };
        let action = road.open(&self.plan.action, &[])?;
        let payload = self.plan.payload.clone();
        Known::default()
            .read(&*engine.ports.graph, &snapshot, |view: &dyn View| {
                road.payload(view, action, &payload).map(drop)
            })
            .await??;

        let mut candidates = engine.select(&snapshot, road, action, &selector).await?;
        let (resumed, mut after) = match &self.plan.stage {
            Stage::Making { selector, after, .. } => (selector.is_some(), after.clone()),
            _ => (false, None),
        };
        // A later turn selects again, and goes on after the last one that was stored.
        if resumed || candidates.len() > BATCH {
            candidates.sort_unstable_by(|a, b| a.order().cmp(b.order()));
            candidates.retain(|candidate| after.as_deref().is_none_or(|after| candidate.order() > after));
        }
        // Without the right to read the graph, a filter must not show what the caller may not act on.
        let hides =
            matches!(selector, Selector::Filter(_)) && !actor.reads_as(&snapshot.project().access.read_graph);
        let mut batches = candidates.chunks(BATCH);
        loop {
            let batch = batches.next().unwrap_or_default();
            let entries = self.judge(road, action, batch, hides).await?;
            after = batch.last().map(|last| last.order().to_owned()).or(after);
            let now = engine.now();
            if batches.len() == 0 {
                return self
                    .commit(Stage::Ready { expires: now + snapshot.project().limits.plan_expiry }, entries)
                    .await;
            }
            if now + MARGIN > self.deadline {
                engine.keep(&snapshot).await?;
                self.commit(Stage::Making { selector: Some(selector), after, due: now }, entries).await?;
                engine.nudge(Lane::Work, &plan_key(&self.plan.id), now).await;
                return Ok(());
            }
            let (selector, due) =
                if resumed { (Some(selector.clone()), now + LEASE) } else { (None, now + GRACE) };
            self.commit(Stage::Making { selector, after: after.clone(), due }, entries).await?;
        }
    }

    async fn commit(&mut self, stage: Stage, entries: Vec<Entry>) -> Result<(), Refusal> {
        let (engine, first) = (self.engine, self.plan.pages);
        self.plan.stage = stage;
        self.plan.pages += entries.len().div_ceil(PAGE);
        let own = engine.put_plan(&self.plan, self.expect);
        let written = own.item.as_ref().map_or(Expect::Absent, |item| Expect::Version(item.version));
        let page = |(page, entries)| {
            engine.put(
                page_key(&self.plan.id, page),
                Expect::Anything,
                &entries,
                Some(engine.kept_for_a_run()),
            )
        };
        let writes: Vec<_> =
            std::iter::once(own).chain((first..).zip(entries.chunks(PAGE)).map(page)).collect();
        if !engine.commit(&writes).await? {
            return Err(Refusal::Unavailable("another worker has taken the plan over".into()));
        }
        self.expect = written;
        Ok(())
    }

    async fn judge(
        &mut self,
        road: Road<'_, '_>,
        action: &Action,
        batch: &[Candidate],
        hides: bool,
    ) -> Result<Vec<Entry>, Refusal> {
        let (engine, snapshot, mut known) = (self.engine, self.snapshot.clone(), Known::default());
        let subjects: Vec<_> = batch
            .iter()
            .filter_map(|c| if let Candidate::Subject(subject) = c { subject.as_ref() } else { None })
            .collect();
        known.load(&*engine.ports.graph, &snapshot, subjects).await?;
        let judge = |view: &dyn View, candidate: &Candidate| {
            let subject = match candidate {
                Candidate::Subject(subject) => subject.clone(),
                Candidate::Unmatched(key, why) => return Err((serde_json::from_str(key).ok(), why.clone())),
            };
            let invocation = Invocation::new(action.iri.clone(), subject, self.plan.payload.clone());
            let located = road.locate(view, &invocation).map_err(|refusal| (None, refusal.to_string()))?;
            let authorized =
                road.decide(&located, &invocation).map_err(|denied| (located.key.clone(), denied.0))?;
            let sound = preview::check_target(&snapshot, view, &located, invocation.subject.as_ref());
            Ok((Admitted { located, authorized }, sound))
        };
        // Only those that are allowed count, or the refusal would tell how many others a filter had matched.
        let most = (PAYLOADS / weight(&self.plan.payload).max(1)).max(1);
        let judge_all = |view: &dyn View| {
            let mut allowed = 0;
            let has_room = |verdict: &Result<_, _>| {
                allowed += usize::from(verdict.is_ok());
                allowed <= most
            };
            batch.iter().map(|c| judge(view, c)).take_while(has_room).collect::<Vec<_>>()
        };
        let verdicts = known.read(&*engine.ports.graph, &snapshot, judge_all).await?;
        if verdicts.len() < batch.len() {
            return Err(Refusal::TooLarge(format!(
                "a payload this large can be planned for at most {most} targets; choose fewer"
            )));
        }

        let mut entries = Vec::with_capacity(batch.len());
        for (candidate, verdict) in batch.iter().zip(verdicts) {
            let subject = if let Candidate::Subject(subject) = candidate { subject.clone() } else { None };
            let entry = match verdict {
                Ok((admitted, sound)) => self.preview(&known, subject, admitted, sound).await?,
                Err(_) if hides => continue,
                Err((key, reason)) => Entry {
                    subject,
                    key,
                    allowed: false,
                    reason,
                    calls: Vec::new(),
                    changes: Vec::new(),
                    handler: None,
                },
            };
            *if entry.allowed { &mut self.plan.allowed } else { &mut self.plan.denied } += 1;
            let most = entry
                .handler
                .iter()
                .filter_map(|iri| snapshot.action(iri))
                .flat_map(|own| lineage(&snapshot, own));
            if let Some(limiting) = most.into_iter().find(|action| self.plan.allowed > action.max_targets) {
                let Action { name, max_targets, .. } = limiting;
                return Err(Refusal::TooManyTargets(format!(
                    "more than {max_targets} targets are allowed, which is the max_targets of {name}; choose fewer"
                )));
            }
            entries.push(entry);
        }
        Ok(entries)
    }

    /// A target that policy allows, but whose saga couldn't be begun, is shown as not allowed.
    async fn preview(
        &mut self,
        known: &Known,
        subject: Option<ontact_rdf::Iri>,
        admitted: Admitted<'_>,
        sound: Result<(), Failure>,
    ) -> Result<Entry, Refusal> {
        let Admitted { mut located, authorized } = admitted;
        let saga = located.dispatched.handler.saga();
        let mut requests = sound.map(|()| Vec::new());
        if let Some(saga) = saga.filter(|_| requests.is_ok()) {
            let own = || known.own_facts(subject.as_ref(), &located.payload);
            requests = match self.engine.evaluate_functions(&self.snapshot, saga.calls(), own).await {
                Ok(values) => {
                    located.inputs.functions = values;
                    preview::requests(saga, located.scope(&self.snapshot, &self.plan.actor))
                }
                Err(Fault::Failed(failure)) => Err(failure),
                Err(Fault::Unavailable(cause)) => return Err(cause.into()),
            };
        }
        let key = located.key.clone();
        Ok(match requests {
            Ok(requests) => {
                authorized
                    .consents()
                    .iter()
                    .for_each(|consent| policy::add(&mut self.plan.consents, consent.clone()));
                let handler = Some(located.dispatched.action.iri.clone());
                let calls = preview::calls(saga, requests);
                self.plan.irreversible = self.plan.irreversible
                    || preview::is_irreversible(&self.snapshot, located.dispatched.action, &calls);
                Entry {
                    subject,
                    key,
                    allowed: true,
                    reason: authorized.reason().to_owned(),
                    calls,
                    changes: preview::changes(saga, located.scope(&self.snapshot, &self.plan.actor)),
                    handler,
                }
            }
            Err(failure) => Entry {
                subject,
                key,
                allowed: false,
                reason: failure.message,
                calls: Vec::new(),
                changes: Vec::new(),
                handler: None,
            },
        })
    }
}

/// About how many bytes an object takes in memory.
fn weight(object: &Map<String, Value>) -> usize {
    fn of(value: &Value) -> usize {
        128 + match value {
            Value::String(text) => text.len(),
            Value::Number(number) => number.as_str().len(),
            Value::Array(members) => members.iter().map(of).sum(),
            Value::Object(object) => weight(object),
            Value::Null | Value::Bool(_) => 0,
        }
    }
    object.iter().map(|(name, value)| name.len() + of(value)).sum()
}
