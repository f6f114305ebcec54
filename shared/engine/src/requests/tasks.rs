//! Shows tasks, to those who may answer them.

use ontact_model::{Actor, policy::Consent};
use ontact_ports::store::{Index, Range};
use ontact_rdf::View;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{LISTED, Page, bad_cursor, is_id, page_size};
use crate::{
    Engine, Refusal,
    known::Known,
    plans::PAGE,
    records::{Invocation, Purpose, Record, TASKS, Task, TaskRecord, Work, names, task_key},
    road::Road,
};

/// The most tasks that one request looks through. A page may then be short, and still have a `next`.
const SCANNED: usize = 1000;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TaskFilter {
    pub run: Option<String>,
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

impl Engine {
    /// Whether `actor` may answer the record's open task, or else why not. With `glance`, policy is asked
    /// only about the first targets of a run over many.
    pub(super) async fn may_answer(
        &self,
        actor: &Actor,
        record: &Record,
        glance: bool,
    ) -> Result<Result<(), String>, Refusal> {
        let Some(task) = record.head.open_task() else { return Ok(Err("the task is closed".into())) };
        if !actor.is_person() {
            return Ok(Err("only a person answers a task".into()));
        }
        let (may, who) = match self.is_named(actor, task) {
            Some(named) => named,
            None => (
                self.is_allowed_too(actor, record, glance).await?,
                "someone whom the policy allows on its targets".into(),
            ),
        };
        Ok(if may { Ok(()) } else { Err(format!("this task is for {who}")) })
    }

    /// Whether `actor` is among those whom the task is for, and who they are. `None` when that depends on policy.
    fn is_named(&self, actor: &Actor, task: &Task) -> Option<(bool, String)> {
        let one_of = |roles: &[String]| format!("someone with the role {}", roles.join(" or "));
        Some(match &task.purpose {
            Purpose::Doubt | Purpose::Stuck | Purpose::Halted { .. } => {
                (self.is_operator(actor), "an operator".into())
            }
            Purpose::Question { assignees, .. } if assignees.is_empty() => {
                (actor.sub == task.requester, task.requester.clone())
            }
            Purpose::Question { assignees, .. } => (actor.holds(assignees), one_of(assignees)),
            Purpose::Proceed(consent) | Purpose::Cancel(consent) => {
                match (names(consent, &actor.sub, &actor.roles, &task.requester)?, consent) {
                    (may, Consent::Approver(roles)) => {
                        (may, format!("{}, other than the requester", one_of(roles)))
                    }
                    (may, _) => (may, task.requester.clone()),
                }
            }
        })
    }

    /// The requester's own targets are checked again before any effect, so their roles are enough here.
    async fn is_allowed_too(&self, actor: &Actor, record: &Record, glance: bool) -> Result<bool, Refusal> {
        let (run, deployed) = (&record.head.run, self.snapshot());
        let own = self.snapshot_by_id(&run.snapshot).await?;
        let road = |snapshot| Road { snapshot, actor, now: self.now() };
        if actor.sub == run.actor.sub {
            return Ok(
                road(&own).open(&run.action, &[]).is_ok() || road(&deployed).open(&run.action, &[]).is_ok()
            );
        }
        let allowed_on = async |invocations: Vec<Invocation>| {
            let all = |view: &dyn View| {
                invocations
                    .iter()
                    .filter(|invocation| road(&deployed).admit(view, invocation).is_err())
                    .count()
                    == 0
            };
            Known::default().read(&*self.ports.graph, &deployed, all).await
        };
        let bulk = match &record.work {
            Work::Bulk(bulk) => bulk,
            Work::Target(target) => {
                let asked = target
                    .stack
                    .last()
                    .map(|frame| Invocation { grants: Vec::new(), ..frame.invocation.clone() });
                return Ok(asked.is_some() && allowed_on(asked.into_iter().collect()).await?);
            }
        };
        let mut from = 0;
        loop {
            let entries = self.allowed_entries(bulk, from, if glance { PAGE } else { 10 * PAGE }).await?;
            let Some((last, _)) = entries.last() else { return Ok(true) };
            from = last + 1;
            let invocation = |(_, entry): (usize, crate::plans::Entry)| {
                Invocation::new(run.action.clone(), entry.subject, run.payload.clone())
            };
            let allowed = allowed_on(entries.into_iter().map(invocation).collect()).await?;
            if !allowed || glance {
                return Ok(allowed);
            }
        }
    }

    /// Tasks that are open to the caller's answer, oldest first.
    pub async fn tasks(&self, actor: &Actor, cursor: Option<&str>) -> Result<Page, Refusal> {
        self.search_tasks(actor, TaskFilter { cursor: cursor.map(str::to_owned), ..TaskFilter::default() })
            .await
    }

    pub async fn search_tasks(&self, actor: &Actor, filter: TaskFilter) -> Result<Page, Refusal> {
        let TaskFilter { run, limit, cursor } = filter;
        let limit = page_size(limit)?;
        if cursor.as_deref().is_some_and(|cursor| !is_id(cursor)) {
            return Err(bad_cursor());
        }
        let (index, group) = match run {
            None => (Index::Recent, TASKS.into()),
            Some(run) if is_id(&run) => (Index::Owner, format!("{TASKS} {run}")),
            Some(_) => return Err(Refusal::Malformed("`run` must be a run's id".into())),
        };
        let mut range = Range { index, group, above: cursor, below: None, descending: false, limit: LISTED };
        let mut items = Vec::new();
        for _ in 0..SCANNED / LISTED {
            let listed = self.ports.store.list(&range).await?;
            let keys: Vec<String> = listed.iter().map(|listed| listed.key.clone()).collect();
            let tasks = self.load_some::<TaskRecord>(&keys).await?;
            let read = tasks.len();
            let mut open: Vec<_> = tasks.into_iter().filter_map(|loaded| loaded.record).collect();
            // A run is far larger than its task, which is mostly enough to tell that it is for someone else.
            open.retain(|open| {
                actor.is_person() && self.is_named(actor, &open.task).is_none_or(|(may, _)| may)
            });
            let records = self
                .load_some::<Record>(&open.iter().map(|open| open.record.clone()).collect::<Vec<_>>())
                .await?;
            let is_full = records.len() < open.len();
            for (open, loaded) in open.iter().zip(records) {
                if let Some(record) = loaded.record
                    && self.is_open(open, &record)
                    && self.may_answer(actor, &record, true).await?.is_ok()
                {
                    if items.len() == limit {
                        return Ok(Page { items, next: range.above });
                    }
                    items.push(self.task_view(actor, open, &record, Ok(())));
                }
                range.above = Some(open.task.id.clone());
            }
            if is_full {
                break;
            }
            if read == listed.len() && read < LISTED {
                return Ok(Page { items, next: None });
            }
            range.above = listed.iter().take(read).next_back().map(|last| last.order.clone());
            if read < listed.len() {
                break;
            }
        }
        Ok(Page { items, next: range.above })
    }

    pub(super) fn is_open(&self, found: &TaskRecord, record: &Record) -> bool {
        record.head.open_task().is_some_and(|task| {
            task.id == found.task.id && task.expires.is_none_or(|expires| expires > self.now())
        })
    }

    pub(super) async fn find_task(
        &self,
        id: &str,
    ) -> Result<(TaskRecord, Record, ontact_ports::store::Expect), Refusal> {
        let missing = || Refusal::NotFound(format!("there is no task {id}"));
        let found = if is_id(id) { self.load::<TaskRecord>(&task_key(id)).await?.record } else { None }
            .ok_or_else(missing)?;
        let loaded = self.load::<Record>(&found.record).await?;
        Ok((found, loaded.record.ok_or_else(missing)?, loaded.expect))
    }

    pub async fn task(&self, actor: &Actor, id: &str) -> Result<Value, Refusal> {
        let (found, record, _) = self.find_task(id).await?;
        let may_answer = match self.is_open(&found, &record) {
            true => self.may_answer(actor, &record, true).await?,
            false => Err("the task is closed".into()),
        };
        if self.may_see(actor, &record.head) || may_answer.is_ok() {
            return Ok(self.task_view(actor, &found, &record, may_answer));
        }
        Err(Refusal::NotFound(format!("there is no task {id}")))
    }

    fn task_view(
        &self,
        actor: &Actor,
        found: &TaskRecord,
        record: &Record,
        may_answer: Result<(), String>,
    ) -> Value {
        let TaskRecord { task, answer, .. } = found;
        let answer = answer
            .as_ref()
            .map(|a| json!({"by": a.by, "at": a.at.to_string(), "answer": a.answer, "reason": a.reason}));
        let purpose = match task.purpose {
            Purpose::Proceed(_) => "proceed",
            Purpose::Cancel(_) => "cancel",
            Purpose::Question { .. } => "question",
            Purpose::Doubt => "doubt",
            Purpose::Stuck => "stuck",
            Purpose::Halted { .. } => "halted",
        };
        let (snapshot, targets) =
            (self.snapshot(), if let Work::Bulk(bulk) = &record.work { bulk.total } else { 1 });
        let action = snapshot.project().expand(&task.action).and_then(|iri| snapshot.action(&iri));
        let key = match &record.work {
            Work::Target(target) => target.key.as_ref().filter(|_| target.subject == task.subject),
            Work::Bulk(_) => task.subject.as_ref().and(task.targets.first()).and_then(|only| only.get("key")),
        };
        let (mut changes, mut planned) = (json!(task.changes), task.targets.clone());
        self.withhold_before(actor, Some(&mut changes));
        planned.iter_mut().for_each(|target| self.withhold_before(actor, target.get_mut("changes")));
        json!({
            "id": task.id,
            "kind": task.kind(),
            "purpose": purpose,
            "label": task.label,
            "description": action.and_then(|action| action.description.as_ref()),
            "may_answer": may_answer.is_ok(),
            "why_not": may_answer.err(),
            "may_see_run": self.may_see(actor, &record.head),
            "target_count": targets,
            "choices": task.choices(),
            "allow_multiple": matches!(task.purpose, Purpose::Question { multiple: true, .. }),
            "fields": task.fields,
            "open": self.is_open(found, record),
            "run": record.head.run.id,
            "plan": if let Work::Bulk(bulk) = &record.work { Some(&bulk.plan) } else { None },
            "action": task.action,
            "requested_by": task.requester,
            "subject": task.subject,
            "key": key,
            "payload": task.payload,
            "calls": task.calls,
            "changes": changes,
            "irreversible": task.irreversible,
            "targets": planned,
            "opened_at": task.opened.to_string(),
            "expires_at": task.expires.map(|expires| expires.to_string()),
            "answer": answer,
        })
    }
}
