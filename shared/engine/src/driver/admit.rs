//! An invocation takes the road: policy on fresh data, the cache, consent, the lock, and then its handler.

use std::sync::Arc;

use ontact_model::{
    Action, ActorKind, Kind, Saga, Snapshot,
    policy::{Consent, outstanding},
    request::Request,
};
use ontact_rdf::{Iri, View};

use super::{Driver, Flow, Halt, Origin, Step, astray, top};
use crate::{
    Refusal,
    cache::Lookup,
    digest,
    records::{Failure, Frame, Happening, Invocation, Purpose, Status},
    results::Producer,
    road::{Admitted, Road, preview},
    session::{Stop, consent_label},
};

impl Driver<'_> {
    pub(super) async fn admit(&mut self) -> Step {
        match self.pass().await {
            Err(Halt::Failed(failure)) if self.target.stack.len() == 1 => Ok(self.skip(failure)),
            other => other,
        }
    }

    /// Nothing has happened to the target, and nothing will.
    pub(super) fn skip(&mut self, failure: Failure) -> Flow {
        self.release_lock();
        self.target.stack.clear();
        self.record_failure(failure);
        self.end(Status::Skipped)
    }

    async fn pass(&mut self) -> Step {
        if let Some(flow) = self.refresh().await? {
            return Ok(flow);
        }
        let (engine, snapshot, run) = (self.engine(), self.snapshot.clone(), self.session.head.run.clone());
        let depth = self.target.stack.len();
        let mut admitted = match self.judge(&snapshot, depth - 1).await? {
            Ok(admitted) => admitted,
            Err(refusal) if self.origin == Origin::Request && depth == 1 && !self.session.is_stored() => {
                return Err(Stop::Refused(refusal).into());
            }
            Err(refusal) => return Err(refusal.into()),
        };
        let (action, handler) = (admitted.located.dispatched.action, admitted.located.dispatched.handler);
        let saga = handler.saga();
        let mutates = action.kind == Kind::Mutation && saga.is_some();
        if depth == 1 {
            self.target.key.clone_from(&admitted.located.key);
        } else if mutates
            && self.target.effects.is_empty()
            && let Err(failure) = self.reconsider(&snapshot).await?
        {
            return Ok(self.skip(failure));
        }

        let invocation = top(&mut self.target)?.invocation.clone();
        let question = engine
            .cache_question(&snapshot, &self.known, &admitted, &invocation, invocation.actor(&run))
            .await?;
        let ticket = match engine.look_up(vec![question]).await?.pop() {
            Some(Lookup::Hit(output))
                if depth == 1 && self.origin == Origin::Request && !self.session.is_stored() =>
            {
                return Ok(Flow::Cached(output));
            }
            Some(Lookup::Hit(output)) => {
                self.session.note(Happening::Cached, action.name.clone());
                return Ok(self.returned(output));
            }
            Some(Lookup::Miss(ticket)) => ticket,
            None => None,
        };

        let subject = invocation.subject.as_ref();
        let requests = match saga {
            Some(saga) => self.preview(&snapshot, saga, &mut admitted, &invocation).await?,
            None => Vec::new(),
        };
        if let Some(flow) = self.obtain_consent(&admitted, saga, requests)? {
            return Ok(flow);
        }
        match subject.filter(|_| mutates) {
            Some(subject) => {
                if let Some(flow) = self.lock(subject).await? {
                    return Ok(flow);
                }
            }
            // A script holds no lock of its own once its subject has been refreshed.
            None if action.kind == Kind::Mutation => self.release_lock(),
            None => {}
        }
        self.start(admitted, ticket)
    }

    /// Dispatches a frame on the run's own definitions, and asks the policy of those deployed now.
    async fn judge<'s>(
        &mut self,
        snapshot: &'s Arc<Snapshot>,
        at: usize,
    ) -> Result<Result<Admitted<'s>, Refusal>, Halt> {
        let (engine, deployed) = (self.engine(), self.engine().snapshot());
        let Frame { invocation, handler, .. } = self.target.stack.get(at).ok_or_else(astray)?;
        let actor = invocation.actor(&self.session.head.run).clone();
        let own = Road { snapshot, actor: &actor, now: engine.now() };
        // A script that is under way may go on calling an action that a later deployment has dropped.
        let redeployed =
            deployed.id() != snapshot.id() && (at == 0 || deployed.action(&invocation.action).is_some());
        let judge = |view: &dyn View| {
            if !redeployed {
                return own.admit(view, invocation);
            }
            let today = Road { snapshot: &deployed, ..own }.admit(view, invocation)?;
            let located = own.locate(view, invocation)?;
            same_overload(&located.dispatched.action.iri, today.located.dispatched.action)?;
            Ok(Admitted { located, authorized: today.authorized })
        };
        if own.open(&invocation.action, &invocation.grants).is_ok() {
            self.known.load(&*engine.ports.graph, snapshot, &invocation.subject).await?;
        }
        let admitted = self.known.read(&*engine.ports.graph, snapshot, judge).await?;
        Ok(admitted.and_then(|admitted| {
            handler
                .iter()
                .try_for_each(|earlier| same_overload(earlier, admitted.located.dispatched.action))?;
            Ok(admitted)
        }))
    }

    /// A script may have waited for days. Before its first effect, its own policy is asked again.
    async fn reconsider(&mut self, snapshot: &Arc<Snapshot>) -> Result<Result<(), Failure>, Halt> {
        let authorized = match self.judge(snapshot, 0).await? {
            Ok(admitted) => admitted.authorized,
            Err(refusal) => return Ok(Err(refusal.into())),
        };
        let given = &self.target.stack.first().ok_or_else(astray)?.permit.given;
        Ok(outstanding(authorized.consents(), given).map_or(Ok(()), |_| Err(unasked())))
    }

    /// Resolves every source that needs no response. What can't be finished and undone isn't begun.
    async fn preview(
        &mut self,
        snapshot: &Arc<Snapshot>,
        saga: &Saga,
        admitted: &mut Admitted<'_>,
        invocation: &Invocation,
    ) -> Result<Vec<Option<Request>>, Halt> {
        let (engine, located, subject) = (self.engine(), &mut admitted.located, invocation.subject.as_ref());
        located.inputs.functions = engine
            .evaluate_functions(snapshot, saga.calls(), || self.known.own_facts(subject, &located.payload))
            .await?;
        for call in saga.calls() {
            engine.check_reachable(snapshot, call).await?;
        }
        let check = |view: &dyn View| preview::check_target(snapshot, view, located, subject);
        self.known.read(&*engine.ports.graph, snapshot, check).await?.map_err(Halt::Failed)?;
        let run = self.session.head.run.clone();
        let scope = located.scope(snapshot, invocation.actor(&run));
        let requests = preview::requests(saga, scope).map_err(Halt::Failed)?;
        if !saga.writes.is_empty() && !saga.writes.iter().any(|write| write.source.is_late()) {
            let producer = Producer { snapshot, action: located.dispatched.action, subject };
            self.judge_result(producer, &producer.of_writeback(saga, scope).map_err(Halt::Failed)?).await?;
        }
        Ok(requests)
    }

    /// `None` once everyone who must has said yes to these very calls.
    fn obtain_consent(
        &mut self,
        admitted: &Admitted<'_>,
        saga: Option<&Saga>,
        requests: Vec<Option<Request>>,
    ) -> Result<Option<Flow>, Halt> {
        let (action, frame) = (admitted.located.dispatched.action, top(&mut self.target)?);
        let wanted = outstanding(admitted.authorized.consents(), &frame.permit.given);
        if wanted.is_none() && frame.permit.given.is_empty() {
            return Ok(None);
        }
        let calls = preview::calls(saga, requests);
        let shown = digest(&calls);
        if *frame.permit.shown.get_or_insert_with(|| shown.clone()) != shown {
            return Err(Halt::Failed(Failure::new(
                "calls_changed",
                "its calls have changed since they were approved",
            )));
        }
        let Some(consent) = wanted else { return Ok(None) };
        if *consent == Consent::Escalation && self.session.head.run.actor.kind == ActorKind::Service {
            return Err(Refusal::Forbidden(format!(
                "the agent lacks the right to {}, and no person started its work",
                action.name
            ))
            .into());
        }
        let needed = frame.permit.needed.get_or_insert_with(|| admitted.authorized.consents().to_vec());
        if !needed.iter().any(|earlier| earlier.covers(consent)) {
            return Err(Halt::Failed(unasked()));
        }
        frame.handler = Some(action.iri.clone());
        let target = admitted
            .located
            .key
            .as_ref()
            .map(|key| key.as_str().map_or_else(|| key.to_string(), str::to_owned));
        let target = target.or(frame.invocation.subject.as_ref().map(ToString::to_string));
        let label =
            consent_label(frame.invocation.actor(&self.session.head.run), consent, &action.name, target);
        let mut task = self.session.task(Purpose::Proceed(consent.clone()), label);
        task.warn_of_pivot(preview::is_irreversible(&self.snapshot, action, &calls));
        (task.action, task.subject, task.calls) =
            (action.name.clone(), frame.invocation.subject.clone(), calls);
        let scope = admitted.located.scope(&self.snapshot, frame.invocation.actor(&self.session.head.run));
        (task.payload, task.changes) = (scope.payload(), preview::changes(saga, scope));
        // Nothing is locked while a person decides, so the subject is refreshed again afterwards.
        frame.refreshed = None;
        self.release_lock();
        self.session.ask(task);
        Ok(Some(Flow::Go))
    }
}

fn unasked() -> Failure {
    Failure::new("approval_needed", "it now needs an approval that wasn't given")
}

fn same_overload(earlier: &Iri, now: &Action) -> Result<(), Refusal> {
    if *earlier == now.iri {
        Ok(())
    } else {
        Err(Refusal::Conflict(format!("it now dispatches to {}", now.name)))
    }
}
