//! Records a person's answer. The first valid one wins, and a worker of the human lane acts on it.

use ontact_model::{Actor, Snapshot, source::redact};
use ontact_ports::{Lane, Time};
use ontact_rdf::View;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{RunView, Wait};
use crate::{
    Engine, Refusal,
    driver::answer_facts,
    known::Known,
    records::{Answer, Event, Happening, Purpose, Record, State, Status, Target, Task, Work, run_key},
};

/// How long an answer waits for a worker that is still putting the run to rest.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(5);

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reply {
    pub answer: Option<Value>,
    pub decline: bool,
    pub reason: Option<String>,
    /// The other fields of a question's result.
    pub fields: Map<String, Value>,
    /// What the system answered to a call that was in doubt.
    pub response: Option<Value>,
}

impl Engine {
    pub async fn answer(
        &self,
        actor: &Actor,
        id: &str,
        reply: Reply,
        wait: Wait,
    ) -> Result<RunView, Refusal> {
        let started = self.now();
        let (key, run, lane) = loop {
            let (found, mut record, expect) = self.find_task(id).await?;
            if !self.is_open(&found, &record) {
                let expired = found.task.expires.is_some_and(|expires| expires <= self.now())
                    && found.answer.is_none_or(|answer| answer.by.is_none());
                return Err(if expired {
                    Refusal::Expired("the task has expired".into())
                } else {
                    Refusal::Conflict("the task is already closed".into())
                });
            }
            self.may_answer(actor, &record, false).await?.map_err(Refusal::Forbidden)?;
            // Only signals may be written under a worker's lease.
            if record.head.lease.is_none() || self.is_due(&record.head) {
                let answer = self.check_reply(actor, &found.task, &record, &reply).await?;
                let closed = self.put_task(&record.head, &found.task, Some(&answer));
                deliver(&mut record, &found.task, actor, answer);
                if self.commit(&[self.put_record(&record.head, record.work.borrow(), expect), closed]).await?
                {
                    break (found.record, record.head.run.id.clone(), record.head.lane());
                }
            } else if !self.pause(started, Wait { until: started + PATIENCE }).await {
                return Err(Refusal::Unavailable(
                    "a worker still has the run; answer again in a moment".into(),
                ));
            }
        };
        self.nudge(lane, &key, Time::default()).await;
        let run = run_key(&run);
        if key != run {
            // Until the target has settled and reported, the run still counts it as it was.
            self.settled(&key, wait).await?;
            let joins = |record: &mut Record| {
                let new = !record.head.answered_by.contains(&actor.sub) && record.head.lease.is_none();
                record.head.answered_by.extend(new.then(|| actor.sub.clone()));
                new
            };
            self.signal(&run, Lane::Work, joins).await?;
        }
        self.await_run(&run, wait).await
    }

    async fn check_reply(
        &self,
        actor: &Actor,
        task: &Task,
        record: &Record,
        reply: &Reply,
    ) -> Result<Answer, Refusal> {
        let mut answer = Answer {
            answer: reply.answer.clone(),
            reason: reply.reason.clone(),
            ..Answer::from(actor, self.now())
        };
        let given = match (&reply.answer, reply.decline) {
            (Some(given), false) => given,
            (None, true) if !task.is_attention() => return Ok(answer),
            (None, true) => {
                return Err(Refusal::invalid("decline", "a call for attention can't be declined"));
            }
            _ => return Err(Refusal::invalid("answer", "give either `answer` or `decline: true`")),
        };
        let texts = chosen(task, given).map_err(|message| Refusal::invalid("answer", message))?;
        if task.is_attention() {
            let deployed = self.snapshot();
            self.keep(&deployed).await?;
            (answer.response, answer.snapshot) = (reply.response.clone(), Some(deployed.id().to_owned()));
            if let (Some(response), Work::Target(target)) = (&mut answer.response, &record.work) {
                redact_for(&*self.snapshot_by_id(&record.head.run.snapshot).await?, target, response);
            }
        }
        if let Work::Target(target) = &record.work
            && matches!(
                (&task.purpose, target.stack.last().map(|frame| &frame.state)),
                (Purpose::Question { .. }, Some(State::Asking(_)))
            )
        {
            let snapshot = self.snapshot_by_id(&record.head.run.snapshot).await?;
            let action = target.stack.last().and_then(|frame| snapshot.action(frame.handler.as_ref()?));
            let action =
                action.ok_or_else(|| Refusal::Conflict("the run no longer waits for this answer".into()))?;
            let check = |view: &dyn View| {
                answer_facts(&snapshot, view, action, (actor, answer.at), &texts, &reply.fields)
            };
            let facts = Known::default().read(&*self.ports.graph, &snapshot, check).await?;
            answer.facts = Some(facts.map_err(Refusal::InvalidPayload)?);
        }
        Ok(answer)
    }
}

/// What an operator says that a system answered is stored like its own answer.
fn redact_for(snapshot: &Snapshot, target: &Target, response: &mut Value) {
    let under_way = target.stack.last().and_then(|frame| frame.handler.as_ref());
    let action = under_way.or(target.effects.last().map(|effect| &effect.action));
    if let Some(saga) = action.and_then(|iri| snapshot.action(iri)?.saga()) {
        let paths =
            saga.calls().flat_map(|call| &call.redact).chain(saga.waits.iter().flat_map(|wait| &wait.redact));
        paths.for_each(|path| redact(response, path));
    }
}

/// The answer's texts, if they fit the task's choices.
fn chosen<'a>(task: &Task, given: &'a Value) -> Result<Vec<&'a str>, String> {
    let (choices, multiple) =
        (task.choices(), matches!(task.purpose, Purpose::Question { multiple: true, .. }));
    let members = match given {
        Value::Array(members) if multiple => members.as_slice(),
        one => std::slice::from_ref(one),
    };
    let fits =
        |text: &&str| if choices.is_empty() { !text.trim().is_empty() } else { choices.contains(text) };
    let texts = members.iter().map(|member| member.as_str().filter(fits)).collect::<Option<Vec<_>>>();
    texts.filter(|texts| !texts.is_empty()).ok_or_else(|| match (choices.is_empty(), multiple) {
        (true, _) => "must be text".into(),
        (false, true) => format!("must be one or more of {choices:?}"),
        (false, false) => format!("must be one of {choices:?}"),
    })
}

fn deliver(record: &mut Record, task: &Task, actor: &Actor, answer: Answer) {
    let head = &mut record.head;
    let said = answer
        .answer
        .as_ref()
        .map_or("declined".into(), |said| said.as_str().map_or_else(|| said.to_string(), str::to_owned));
    let because = answer.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    head.events.push(
        Event::new(answer.at, Happening::Answered, format!("{} {}: {said}{because}", task.kind(), task.id))
            .by(&actor.sub),
    );
    if !head.answered_by.contains(&actor.sub) {
        head.answered_by.push(actor.sub.clone());
    }
    let undoing = matches!(task.purpose, Purpose::Cancel(_))
        || matches!(&record.work, Work::Target(target) if target.undo.is_some());
    head.status = if undoing { Status::Compensating } else { Status::Running };
    (head.lease, head.due, head.answer) = (None, Some(answer.at), Some(Box::new(answer)));
}
