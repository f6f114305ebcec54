//! Asks for a live run to stop, or a finished one to be undone. A worker of the compensation lane does it.

use std::sync::Arc;

use ontact_model::{
    Action, Actor, Kind, Snapshot,
    dispatch::lineage,
    policy::{self, Caller, Consent},
};
use ontact_ports::Lane;
use ontact_rdf::Iri;

use super::{RunView, Wait};
use crate::{
    Engine, Refusal,
    bulk::Bulk,
    known::Known,
    records::{Cancel, Effect, Head, Involved, Record, Run, Status, Target, Work},
};

fn refuse_past_pivot(record: &Record) -> Result<(), Refusal> {
    let why = if let Work::Target(target) = &record.work { target.irreversible() } else { None };
    why.map_or(Ok(()), |why| Err(Refusal::Conflict(format!("the run can't be cancelled: {why}"))))
}

impl Engine {
    pub async fn cancel(
        &self,
        actor: &Actor,
        id: &str,
        reason: String,
        wait: Wait,
    ) -> Result<RunView, Refusal> {
        let record = self.run_to_cancel(actor, id).await?;
        let (own, deployed) = (self.snapshot_by_id(&record.head.run.snapshot).await?, self.snapshot());
        let snapshot = if deployed.action(&record.head.run.action).is_some() { &deployed } else { &own };
        let consents = self.cancel_consents(actor, &record, snapshot).await?;
        refuse_past_pivot(&record)?;
        if record.head.status.is_final() && record.head.signals.cancel.is_none() {
            self.check_undoable(&own, &record).await?;
        }
        let cancel =
            Cancel { by: actor.sub.clone(), reason, at: self.now(), consents, approved_by: Vec::new() };
        let key = record.head.key();
        let tell = |record: &mut Record| {
            let undoing = matches!(&record.work, Work::Target(target) if target.undo.is_some());
            let head = &mut record.head;
            if head.signals.cancel.is_some()
                || undoing
                || matches!(head.status.of_run(), Status::Failed | Status::Cancelled)
            {
                return false;
            }
            head.signals.cancel = Some(cancel.clone());
            if head.status.is_final() {
                head.status = Status::Compensating;
            }
            true
        };
        if self.signal(&key, Lane::Compensation, tell).await? && cancel.consents.is_empty() {
            self.stop_targets(&key, &cancel).await?;
        }
        let view = self.await_run(&key, wait).await?;
        // A pivot that was under way has come first.
        self.load(&key).await?.record.as_ref().map_or(Ok(()), refuse_past_pivot)?;
        Ok(self.as_seen_by(actor, &record.head, view))
    }

    fn works_for_an_operator(&self, actor: &Actor) -> bool {
        actor.reads_as(&self.snapshot().project().access.operate)
    }

    /// An operator's agent may ask for the cancel of a run that it can't read.
    async fn run_to_cancel(&self, actor: &Actor, id: &str) -> Result<Record, Refusal> {
        self.run_if(id, |head| self.may_see(actor, head) || self.works_for_an_operator(actor)).await
    }

    /// A run, and in words who started it and what undoing it would take back.
    pub(crate) async fn run_to_undo(&self, actor: &Actor, id: &str) -> Result<(Arc<Run>, String), Refusal> {
        let Record { head, work } = self.run_to_cancel(actor, id).await?;
        let effects = match &work {
            Work::Bulk(bulk) => format!("{} targets", bulk.total),
            Work::Target(target) => {
                let words = |effect: &Effect| {
                    let on = effect.subject.as_ref().map(|subject| format!(" on {subject}"));
                    format!("{}{}", effect.action.local_name(), on.unwrap_or_default())
                };
                target.effects.iter().map(words).collect::<Vec<_>>().join(", ")
            }
        };
        let account = format!("{}, started by {}: {effects}", head.run.name, head.run.actor.sub);
        Ok((head.run, account))
    }

    /// Operators may cancel, and so may a requester who still has the action's roles.
    async fn cancel_consents(
        &self,
        actor: &Actor,
        record: &Record,
        snapshot: &Snapshot,
    ) -> Result<Vec<Consent>, Refusal> {
        let run = &record.head.run;
        let chain = |iri: &Iri| {
            snapshot
                .action(iri)
                .into_iter()
                .flat_map(|action| lineage(snapshot, action))
                .collect::<Vec<&Action>>()
        };
        let mut involved = Involved::default();
        match &record.work {
            Work::Target(target) => involved.add(target),
            // Its targets may have dispatched to overloads, or called actions, with rules of their own.
            Work::Bulk(bulk) => {
                involved.clone_from(&bulk.involved);
                self.involve_page(&mut involved, &run.id, bulk.cursor).await?;
            }
        }
        let (caller, requested) = (Caller { actor, grants: &[] }, run.actor.sub == actor.sub);
        let roles_of = || involved.escalated.iter().chain([&run.action]).map(chain);
        let mut consents = Vec::new();
        if !(self.is_operator(actor)
            || requested && roles_of().all(|chain| policy::holds_roles(chain, caller)))
        {
            if !(self.works_for_an_operator(actor)
                || requested && roles_of().all(|chain| policy::check_roles(chain, caller).is_ok()))
            {
                return Err(Refusal::Forbidden("a run is cancelled by an operator, or by its requester if they still have the action's roles".into()));
            }
            consents.push(Consent::Escalation);
        }
        if let Work::Bulk(bulk) = &record.work {
            let approvers = bulk.needed.iter().filter(|consent| matches!(consent, Consent::Approver(_)));
            approvers.for_each(|consent| policy::add(&mut consents, consent.clone()));
        }
        for action in involved
            .undone
            .iter()
            .chain([&run.action])
            .flat_map(chain)
            .filter(|action| action.kind == Kind::Mutation && !action.approvers.is_empty())
        {
            policy::add(&mut consents, Consent::Approver(action.approvers.clone()));
        }
        Ok(consents)
    }

    /// Refuses the cancel of a finished run that it would leave as it is.
    async fn check_undoable(&self, snapshot: &Snapshot, record: &Record) -> Result<(), Refusal> {
        let nothing = |why: &str| Refusal::Conflict(format!("there is nothing to undo: {why}"));
        if matches!(record.head.status.of_run(), Status::Failed | Status::Cancelled) {
            return Err(nothing(&format!(
                "the run has {}",
                if record.head.status == Status::Cancelled { "been cancelled" } else { "failed" }
            )));
        }
        let obstacle = match &record.work {
            Work::Target(target) => self.obstacle(snapshot, &record.head, target).await?,
            Work::Bulk(bulk) => self.bulk_obstacle(snapshot, &record.head.run.id, bulk).await?,
        };
        obstacle.map_or(Ok(()), |why| Err(nothing(&why)))
    }

    async fn obstacle(
        &self,
        snapshot: &Snapshot,
        head: &Head,
        target: &Target,
    ) -> Result<Option<String>, Refusal> {
        if let Some(why) = target.irreversible() {
            return Ok(Some(why));
        }
        if target.effects.is_empty() {
            return Ok(Some("the run had no effect".into()));
        }
        Ok(self.later_work(snapshot, &mut Known::default(), head, &target.effects).await?)
    }

    /// The first target's, if every target has one.
    async fn bulk_obstacle(
        &self,
        snapshot: &Snapshot,
        run: &str,
        bulk: &Bulk,
    ) -> Result<Option<String>, Refusal> {
        let mut first = None;
        for page in 0..bulk.pages {
            for Record { head, work } in self.begun_targets(run, page).await? {
                if let Work::Target(target) = work
                    && head.status == Status::Succeeded
                {
                    let Some(obstacle) = self.obstacle(snapshot, &head, &target).await? else {
                        return Ok(None);
                    };
                    first.get_or_insert(obstacle);
                }
            }
        }
        Ok(first)
    }

    /// The coordinator sees a cancel only between targets, so those in mid-saga are told at once.
    async fn stop_targets(&self, key: &str, cancel: &Cancel) -> Result<(), Refusal> {
        let Some(Record { head, work: Work::Bulk(bulk) }) = self.load::<Record>(key).await?.record else {
            return Ok(());
        };
        if !bulk.begun || bulk.cancel.is_some() || bulk.cursor >= bulk.pages {
            return Ok(());
        }
        for begun in self.begun_targets(&head.run.id, bulk.cursor).await? {
            if begun.head.lease.is_some() {
                self.signal(&begun.head.key(), Lane::Compensation, |record| {
                    record.head.lease.is_some() && record.tell_to_cancel(cancel)
                })
                .await?;
            }
        }
        Ok(())
    }
}
