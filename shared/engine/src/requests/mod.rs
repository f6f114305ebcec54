//! What callers can ask of the engine. Each request checks its caller's rights itself, so every interface
//! gets the same answers. Their bodies are the JSON of the HTTP API.

pub(crate) mod actions;
mod answer;
mod arguments;
mod ask;
mod cancel;
mod catalog;
mod entities;
mod events;
mod graph;
mod history;
mod invoke;
mod notices;
mod outline;
mod plans;
mod run_list;
mod runs;
mod schedules;
mod tasks;
mod timeline;

use std::time::Duration;

pub use answer::Reply;
pub use arguments::{ForAction, Invoke, PlanRequest};
pub use catalog::ActionFilter;
pub use entities::EntityFilter;
pub use events::Event;
pub(crate) use graph::with_prefixes;
pub(crate) use notices::NOTICES;
use ontact_model::Actor;
use ontact_ports::Time;
pub use plans::TargetFilter;
pub use run_list::RunFilter;
pub use runs::RunView;
use serde::Serialize;
use serde_json::Value;
pub use tasks::TaskFilter;

use crate::{
    Engine, Refusal,
    records::{Head, Record, run_key},
};

/// Items in one page of a list.
const LISTED: usize = 100;

/// How long a request may work and wait. What is unfinished then goes on through the queue.
#[derive(Debug, Clone, Copy)]
pub struct Wait {
    pub until: Time,
}

#[derive(Debug, Serialize)]
pub struct Page {
    pub items: Vec<Value>,
    /// The cursor for the next page.
    pub next: Option<String>,
}

fn is_id(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_hexdigit())
}

fn bad_cursor() -> Refusal {
    Refusal::Malformed("the cursor is not one that this list gave".into())
}

fn page_size(limit: Option<usize>) -> Result<usize, Refusal> {
    Some(limit.unwrap_or(LISTED))
        .filter(|limit| (1..=LISTED).contains(limit))
        .ok_or_else(|| Refusal::Malformed(format!("`limit` must be from 1 to {LISTED}")))
}

fn numeric_cursor(cursor: Option<&str>) -> Result<usize, Refusal> {
    cursor
        .map_or(Ok(0), |cursor| cursor.parse::<u32>().map(|number| number as usize).map_err(|_| bad_cursor()))
}

impl Engine {
    /// An agent is one only by a role of its own: its origin user lends it Queries and the graph, and no more.
    pub(crate) fn is_operator(&self, actor: &Actor) -> bool {
        actor.holds(&self.snapshot().project().access.operate)
    }

    /// Takes the graph's present values out of `changes`, unless the caller may read the graph.
    fn withhold_before(&self, actor: &Actor, changes: Option<&mut Value>) {
        if !actor.reads_as(&self.snapshot().project().access.read_graph) {
            let changes = changes.and_then(Value::as_array_mut).into_iter().flatten();
            for change in changes.filter_map(Value::as_object_mut) {
                change.retain(|name, _| name != "before");
            }
        }
    }

    fn may_see(&self, actor: &Actor, head: &Head) -> bool {
        head.run.actor.sub == actor.sub || head.answered_by.contains(&actor.sub) || self.is_operator(actor)
    }

    /// A run that the caller may not see doesn't exist for them.
    async fn visible_run(&self, actor: &Actor, id: &str) -> Result<Record, Refusal> {
        self.run_if(id, |head| self.may_see(actor, head)).await
    }

    async fn run_if(&self, id: &str, is_open: impl Fn(&Head) -> bool) -> Result<Record, Refusal> {
        let record = if is_id(id) { self.load::<Record>(&run_key(id)).await?.record } else { None };
        record
            .filter(|record| is_open(&record.head))
            .ok_or_else(|| Refusal::NotFound(format!("there is no run {id}")))
    }

    /// The record once it is at rest, or as it stands when the wait is over.
    pub(crate) async fn settled(&self, key: &str, wait: Wait) -> Result<Record, Refusal> {
        let started = self.now();
        loop {
            let record = self
                .load::<Record>(key)
                .await?
                .record
                .ok_or_else(|| Refusal::NotFound("the run is gone".into()))?;
            if record.head.is_at_rest() || !self.pause(started, wait).await {
                return Ok(record);
            }
        }
    }

    /// Sleeps before another look, for longer the longer the wait has been. False when it is over.
    async fn pause(&self, started: Time, wait: Wait) -> bool {
        let now = self.now();
        let pause = (now.since(started) / 8).clamp(Duration::from_millis(1), Duration::from_millis(250));
        if now + pause >= wait.until || self.draining.load(std::sync::atomic::Ordering::SeqCst) {
            return false;
        }
        self.ports.clock.sleep(pause).await;
        true
    }
}
