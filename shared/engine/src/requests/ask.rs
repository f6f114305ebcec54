//! Ask & Act: a conversation is a series of `rars-os:DoWork` runs, each told what came of those before it.

use std::sync::Arc;

use ontact_model::{Actor, policy::Consent};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Invoke, Reply, RunView, Wait, is_id};
use crate::{
    Engine, Refusal, digest,
    records::{Head, Purpose, Record, Work, choice, run_key},
};

pub(super) const DO_WORK: &str = "rars-os:DoWork";
/// The earlier messages that the model is told of, and the characters that it is shown of each.
const REMEMBERED: usize = 12;
const SHOWN: usize = 2000;

/// It is named for its first run.
#[derive(Serialize, Deserialize)]
struct Conversation {
    /// The `sub` of whoever began it, and the agent through which they did.
    owner: (String, Option<String>),
    /// The latest messages.
    turns: Vec<Turn>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Turn {
    run: String,
    /// The digest of its idempotency key.
    claim: Option<String>,
    /// The task of that run which it answered, unless it started the run.
    task: Option<String>,
}

fn conversation_key(id: &str) -> String {
    format!("conversation/{id}")
}

fn owner(actor: &Actor) -> (String, Option<String>) {
    (actor.sub.clone(), actor.agent().map(str::to_owned))
}

impl Engine {
    /// Gives the conversation's id, and the run that works on the message or that it answered.
    pub async fn ask(
        &self,
        actor: &Arc<Actor>,
        message: String,
        conversation: Option<String>,
        idempotency_key: Option<&str>,
        wait: Wait,
    ) -> Result<(String, RunView), Refusal> {
        let claim = idempotency_key.map(|key| digest(&key));
        let mut payload = Map::from_iter([("message".to_owned(), json!(message))]);
        if let Some(id) = &conversation {
            let turns = self.conversation(actor, id).await?.turns;
            // A message that is sent again must answer no later task, and have the payload that it first had.
            let before = turns.iter().position(|turn| claim.is_some() && turn.claim == claim);
            if let Some(Turn { run, task: Some(task), .. }) = before.and_then(|at| turns.get(at)) {
                return Ok((id.clone(), self.answer_again(actor, (run, task), &message, wait).await?));
            }
            let asked = turns.iter().take(before.unwrap_or(turns.len())).filter(|turn| turn.task.is_none());
            let keys = asked.map(|turn| run_key(&turn.run));
            let loaded = self.load_all::<Record>(&keys.collect::<Vec<_>>()).await?;
            let earlier: Vec<Record> = loaded.into_iter().filter_map(|loaded| loaded.record).collect();
            if let Some(last) = earlier.last().filter(|_| before.is_none())
                && let Some((task, reply)) = as_answer(&last.head, &message)?
            {
                if claim.is_some() {
                    // First, so that a retry which finds the task closed doesn't start a run of its own.
                    self.add_turn(
                        actor,
                        id,
                        Turn { run: last.head.run.id.clone(), claim, task: Some(task.into()) },
                    )
                    .await?;
                }
                return Ok((id.clone(), self.answer(actor, task, reply, wait).await?));
            }
            payload.insert(
                "earlier".into(),
                earlier.iter().map(recollection).collect::<Value>().to_string().into(),
            );
        }
        let request = Invoke { payload: Some(payload), ..Invoke::default() };
        let run = self.invoke(actor, DO_WORK, request, idempotency_key, wait).await?;
        let turn = Turn { run: run.id.clone().unwrap_or_default(), claim, task: None };
        let id = conversation.unwrap_or_else(|| turn.run.clone());
        self.remember(actor, &id, turn).await;
        Ok((id, run))
    }

    /// The first attempt may have got no further than being remembered.
    async fn answer_again(
        &self,
        actor: &Arc<Actor>,
        (run, task): (&str, &str),
        message: &str,
        wait: Wait,
    ) -> Result<RunView, Refusal> {
        let head = self.visible_run(actor, run).await?.head;
        if head.open_task().is_some_and(|open| open.id == task)
            && let Some((task, reply)) = as_answer(&head, message)?
        {
            match self.answer(actor, task, reply, wait).await {
                Err(Refusal::Conflict(_)) => {}
                other => return other,
            }
        }
        self.follow_run(actor, run, wait).await
    }

    /// Someone else's conversation doesn't exist for the caller, even if they are an operator.
    async fn conversation(&self, actor: &Actor, id: &str) -> Result<Conversation, Refusal> {
        let found = if is_id(id) { self.load(&conversation_key(id)).await?.record } else { None };
        found.filter(|found: &Conversation| found.owner == owner(actor)).ok_or_else(|| {
            Refusal::NotFound(format!("there is no conversation {id}; leave `conversation` out to begin one"))
        })
    }

    /// The message has taken effect, so the caller must get its run whatever becomes of this.
    async fn remember(&self, actor: &Actor, id: &str, turn: Turn) {
        if let Err(cause) = self.add_turn(actor, id, turn).await {
            tracing::warn!(conversation = id, %cause, "a message is missing from its conversation");
        }
    }

    async fn add_turn(&self, actor: &Actor, id: &str, turn: Turn) -> Result<(), Refusal> {
        for _ in 0..8 {
            let loaded = self.load::<Conversation>(&conversation_key(id)).await?;
            let (mut turns, expect) =
                (loaded.record.map(|found| found.turns).unwrap_or_default(), loaded.expect);
            if turns.contains(&turn) {
                return Ok(());
            }
            turns.push(turn.clone());
            turns.drain(..turns.len().saturating_sub(REMEMBERED));
            let conversation = Conversation { owner: owner(actor), turns };
            if self
                .commit(&[self.put(conversation_key(id), expect, &conversation, Some(self.retained_until()))])
                .await?
            {
                return Ok(());
            }
        }
        Err(Refusal::Conflict("too many messages came at once".into()))
    }
}

/// While the last run waits for the conversation's owner, a message is their answer. No model judges a yes.
fn as_answer<'h>(head: &'h Head, message: &str) -> Result<Option<(&'h str, Reply)>, Refusal> {
    let Some(task) = head.open_task() else { return Ok(None) };
    let answer = match &task.purpose {
        Purpose::Question { assignees, .. } if assignees.is_empty() => message.trim(),
        Purpose::Proceed(Consent::Escalation) => {
            match message.trim().trim_end_matches(['.', '!']).to_lowercase().as_str() {
                "yes" | "y" | choice::APPROVE => choice::APPROVE,
                "no" | "n" | choice::REJECT => choice::REJECT,
                _ => return Err(Refusal::Conflict(format!("{}: say yes or no first", task.label))),
            }
        }
        _ => return Ok(None),
    };
    Ok(Some((&task.id, Reply { answer: Some(answer.into()), ..Reply::default() })))
}

fn recollection(Record { head, work }: &Record) -> Value {
    let cut = |text: Option<&Value>| Some(text?.as_str()?.chars().take(SHOWN).collect::<String>());
    let (summary, effects) = match work {
        Work::Target(target) => {
            (target.results.first().and_then(|report| report.get("summary")), target.effects.len())
        }
        Work::Bulk(_) => (None, 0),
    };
    json!({
        "run": head.run.id,
        "message": cut(head.run.payload.get("message")),
        "status": head.status.of_run(),
        "summary": cut(summary),
        "error": head.error.as_ref().map(|failure| &failure.message),
        "effects": effects,
    })
}
