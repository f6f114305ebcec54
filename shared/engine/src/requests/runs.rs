//! Shows runs and their targets.

use std::{collections::BTreeMap, sync::Arc};

use ontact_model::Actor;
use ontact_ports::store::{Index, Range};
use serde::Serialize;
use serde_json::{Value, json};

use super::{LISTED, Page, Wait, numeric_cursor};
use crate::{
    Engine, Refusal,
    agent::healing::Patch,
    bulk::{Bulk, Tally},
    records::{
        Failure, Head, Output, Record, Status, TASKS, Target, Task, TaskRecord, Work, WorkRef, target_key,
    },
};

#[derive(Debug, Serialize)]
pub struct RunView {
    /// A cache hit has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    action: String,
    pub status: Status,
    cached: bool,
    /// Some response had to be read another way than its mapping says.
    healed: bool,
    results: Vec<Value>,
    error: Option<Failure>,
    tasks: Vec<Value>,
    targets: Vec<TargetView>,
    #[serde(flatten)]
    record: Option<RecordView>,
    /// Nothing more will happen to it unless a person acts.
    #[serde(skip)]
    pub at_rest: bool,
}

#[derive(Debug, Serialize)]
struct RecordView {
    counts: Tally,
    /// A cancel might stop or undo something.
    cancellable: bool,
    requested_by: String,
    payload: Arc<serde_json::Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan: Option<String>,
    /// For the author of each healed action: where each reference's value was found.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    patches: BTreeMap<ontact_rdf::Iri, Patch>,
    started_at: String,
    ended_at: Option<String>,
}

#[derive(Debug, Serialize)]
struct TargetView {
    subject: Option<ontact_rdf::Iri>,
    key: Option<Value>,
    status: Status,
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    listing: Option<crate::records::Listed>,
    #[serde(skip)]
    results: Vec<Value>,
    #[serde(skip)]
    healed: BTreeMap<ontact_rdf::Iri, Patch>,
}

impl TargetView {
    fn of(head: &Head, target: &Target) -> Self {
        // A result counts only once it has been written, and until it is undone.
        let results = if head.status == Status::Succeeded { target.results.clone() } else { Vec::new() };
        Self {
            subject: target.subject.clone(),
            key: target.key.clone(),
            status: head.status,
            reason: target.account(),
            listing: target.listed,
            healed: target.healed.clone(),
            results,
        }
    }
}

fn summary(task: &Task) -> Value {
    json!({"id": task.id, "kind": task.kind(), "label": task.label, "choices": task.choices()})
}

impl RunView {
    pub(super) fn cached(action: &str, output: Output) -> Self {
        let (error, tasks, targets, record) = Default::default();
        Self {
            id: None,
            action: action.into(),
            status: Status::Succeeded,
            cached: true,
            healed: false,
            results: output.results,
            error,
            tasks,
            targets,
            record,
            at_rest: true,
        }
    }

    /// For a run of which we know only that it was stored.
    pub(super) fn unfinished(head: &Head) -> Self {
        Self {
            id: Some(head.run.id.clone()),
            status: Status::Running,
            cached: false,
            at_rest: false,
            ..Self::cached(&head.run.name, Output::default())
        }
    }

    /// For a list. One run's results can be as large as a whole page should be.
    pub(super) fn listed(record: &Record) -> Self {
        Self { results: Vec::new(), ..Self::of(&record.head, record.work.borrow()) }
    }

    /// Of a run over many, this has only the counts.
    fn of(head: &Head, work: WorkRef<'_>) -> Self {
        let (targets, counts, plan) = match work {
            WorkRef::Target(target) => {
                (vec![TargetView::of(head, target)], Tally::from_iter([head.status]), None)
            }
            WorkRef::Bulk(bulk) => (Vec::new(), bulk.counts(), Some(bulk.plan.clone())),
        };
        let is_final = head.status.is_final();
        let can_change = match work {
            WorkRef::Target(target) => target.irreversible().is_none() && (!is_final || target.has_effects()),
            // Among several targets, some may have stopped short of their pivots.
            WorkRef::Bulk(bulk) => {
                !is_final || (counts.has(Status::Succeeded) && !(bulk.irreversible && bulk.total == 1))
            }
        };
        let record = RecordView {
            cancellable: match head.status.of_run() {
                Status::Failed | Status::Cancelled | Status::Compensating => false,
                _ => head.signals.cancel.is_none() && can_change,
            },
            patches: BTreeMap::new(),
            counts,
            requested_by: head.run.actor.sub.clone(),
            payload: head.run.payload.clone(),
            plan,
            started_at: head.run.started.to_string(),
            ended_at: head.ended.filter(|_| head.status.is_final()).map(|ended| ended.to_string()),
        };
        let mut view = Self {
            status: head.status.of_run(),
            error: head.error.clone(),
            tasks: head.open_task().map(summary).into_iter().collect(),
            record: Some(record),
            at_rest: head.is_at_rest(),
            ..Self::unfinished(head)
        };
        view.show(targets);
        view
    }

    fn show(&mut self, mut targets: Vec<TargetView>) {
        self.results = targets.iter_mut().flat_map(|target| std::mem::take(&mut target.results)).collect();
        if let Some(record) = &mut self.record {
            record.patches =
                targets.iter_mut().flat_map(|target| std::mem::take(&mut target.healed)).collect();
            self.healed = !record.patches.is_empty();
        }
        self.targets = targets;
    }
}

impl Engine {
    pub(super) async fn await_run(&self, key: &str, wait: Wait) -> Result<RunView, Refusal> {
        let started = self.now();
        loop {
            let record = self.settled(key, wait).await?;
            // A run over many is at rest while its targets wait for their retries.
            if !matches!(record.head.status, Status::Running | Status::Compensating)
                || !self.pause(started, wait).await
            {
                return self.view(&record.head, record.work.borrow()).await;
            }
        }
    }

    pub(super) async fn view(&self, head: &Head, work: WorkRef<'_>) -> Result<RunView, Refusal> {
        let mut view = RunView::of(head, work);
        if let WorkRef::Bulk(bulk) = work {
            let (targets, tasks, _) = self.bulk_targets(head, bulk, 0).await?;
            view.show(targets);
            view.tasks.extend(tasks);
            if bulk.total > LISTED
                && (bulk.tally.has(Status::NeedsAttention) || bulk.tally.has(Status::Waiting))
            {
                let range = Range {
                    index: Index::Owner,
                    group: format!("{TASKS} {}", head.run.id),
                    above: None,
                    below: None,
                    descending: false,
                    limit: LISTED,
                };
                let keys: Vec<String> =
                    self.ports.store.list(&range).await?.into_iter().map(|listed| listed.key).collect();
                let open = self
                    .load_all::<TaskRecord>(&keys)
                    .await?
                    .into_iter()
                    .filter_map(|loaded| loaded.record)
                    .filter(|task| task.answer.is_none());
                let more: Vec<Value> =
                    open.map(|open| summary(&open.task)).filter(|task| !view.tasks.contains(task)).collect();
                view.tasks.extend(more);
            }
        }
        Ok(view)
    }

    /// A page of targets, their open tasks, and the number at which the next page starts.
    async fn bulk_targets(
        &self,
        head: &Head,
        bulk: &Bulk,
        from: usize,
    ) -> Result<(Vec<TargetView>, Vec<Value>, Option<usize>), Refusal> {
        let mut entries = self.allowed_entries(bulk, from, LISTED + 1).await?;
        let next = entries.get(LISTED).map(|(number, _)| *number);
        entries.truncate(LISTED);
        let keys: Vec<String> = entries.iter().map(|(number, _)| target_key(&head.run.id, *number)).collect();
        let (mut targets, mut tasks) = (Vec::new(), Vec::new());
        for ((_, entry), loaded) in entries.into_iter().zip(self.load_all::<Record>(&keys).await?) {
            let (status, reason) = bulk.unbegun();
            targets.push(match &loaded.record {
                Some(Record { head, work: Work::Target(target) }) => {
                    tasks.extend(head.open_task().map(summary));
                    TargetView::of(head, target)
                }
                _ => TargetView {
                    subject: entry.subject,
                    key: entry.key,
                    status,
                    reason: reason.map(str::to_owned),
                    listing: None,
                    healed: BTreeMap::new(),
                    results: Vec::new(),
                },
            });
        }
        Ok((targets, tasks, next))
    }

    /// Whoever has asked for a cancel may learn how it goes.
    async fn run_to_follow(&self, actor: &Actor, id: &str) -> Result<Record, Refusal> {
        let cancels = |head: &Head| head.signals.cancel.as_ref().is_some_and(|cancel| cancel.by == actor.sub);
        self.run_if(id, |head| self.may_see(actor, head) || cancels(head)).await
    }

    /// Of a run that they may not read, a caller gets the status and the escalation of its cancel.
    pub(super) fn as_seen_by(&self, actor: &Actor, head: &Head, mut view: RunView) -> RunView {
        if self.may_see(actor, head) {
            return view;
        }
        view.tasks.retain(|task| task.get("kind").is_some_and(|kind| kind == "escalation"));
        RunView { status: view.status, at_rest: view.at_rest, tasks: view.tasks, ..RunView::unfinished(head) }
    }

    /// A run once it has ended or waits for a person, or as it stands when the wait is over.
    pub async fn follow_run(&self, actor: &Actor, id: &str, wait: Wait) -> Result<RunView, Refusal> {
        let head = self.run_to_follow(actor, id).await?.head;
        Ok(self.as_seen_by(actor, &head, self.await_run(&head.key(), wait).await?))
    }

    pub async fn get_run(&self, actor: &Actor, id: &str) -> Result<RunView, Refusal> {
        let record = self.run_to_follow(actor, id).await?;
        Ok(self.as_seen_by(actor, &record.head, self.view(&record.head, record.work.borrow()).await?))
    }

    pub async fn run_targets(&self, actor: &Actor, id: &str, cursor: Option<&str>) -> Result<Page, Refusal> {
        let Record { head, work } = self.visible_run(actor, id).await?;
        let (targets, _, next) = match &work {
            Work::Target(target) => (vec![TargetView::of(&head, target)], Vec::new(), None),
            Work::Bulk(bulk) => self.bulk_targets(&head, bulk, numeric_cursor(cursor)?).await?,
        };
        let item = |t: TargetView| json!({"subject": t.subject, "key": t.key, "status": t.status, "reason": t.reason, "results": t.results});
        Ok(Page {
            items: targets.into_iter().map(item).collect(),
            next: next.map(|number| number.to_string()),
        })
    }
}
