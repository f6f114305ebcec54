//! Shows a run's timeline: its own events and then, for a run over many, each target's in turn.

use ontact_model::Actor;
use serde_json::{Value, json};

use super::{LISTED, Page, bad_cursor};
use crate::{
    Engine, Refusal,
    records::{Event, Head, Record, Work, events_key, target_key},
};

/// Targets that are read at once.
const TARGETS: usize = 25;

impl Engine {
    /// The cursor is a part of the run's own timeline, or `t` and a target's number.
    pub async fn run_events(&self, actor: &Actor, id: &str, cursor: Option<&str>) -> Result<Page, Refusal> {
        let Record { head, work } = self.visible_run(actor, id).await?;
        let (mut items, mut from) = (Vec::new(), 0);
        match cursor.and_then(|cursor| cursor.strip_prefix('t')) {
            Some(number) => from = super::numeric_cursor(Some(number))?,
            None => {
                let subject =
                    if let Work::Target(target) = &work { json!(target.subject) } else { Value::Null };
                for part in super::numeric_cursor(cursor)?..=head.spilled {
                    if items.len() >= LISTED {
                        return Ok(Page { items, next: Some(part.to_string()) });
                    }
                    items.extend(self.events(&head, part, &subject).await?);
                }
            }
        }
        let Work::Bulk(bulk) = &work else {
            return if from == 0 { Ok(Page { items, next: None }) } else { Err(bad_cursor()) };
        };
        let entries = self.allowed_entries(bulk, from, TARGETS + 1).await?;
        let keys: Vec<String> =
            entries.iter().take(TARGETS).map(|(number, _)| target_key(id, *number)).collect();
        for ((_, entry), loaded) in entries.iter().zip(self.load_all::<Record>(&keys).await?) {
            let Some(Record { head, .. }) = loaded.record else { continue };
            for part in 0..=head.spilled {
                items.extend(self.events(&head, part, &json!(entry.subject)).await?);
            }
        }
        items.sort_by_key(|event| {
            event.get("at").and_then(Value::as_str).and_then(|at| at.parse::<ontact_ports::Time>().ok())
        });
        Ok(Page { items, next: entries.get(TARGETS).map(|(number, _)| format!("t{number}")) })
    }

    async fn events(&self, head: &Head, part: usize, subject: &Value) -> Result<Vec<Value>, Refusal> {
        let events: Vec<Event> = match part < head.spilled {
            true => self.load(&events_key(&head.key(), part)).await?.record.unwrap_or_default(),
            false => head.events.clone(),
        };
        let view = |event: Event| {
            let by = event.by.as_ref().unwrap_or(&head.run.actor.sub);
            json!({"at": event.at.to_string(), "kind": event.kind, "by": by, "subject": subject, "step": event.step, "detail": event.detail, "depth": event.depth, "setback": event.setback, "tokens": event.tokens})
        };
        Ok(events.into_iter().map(view).collect())
    }
}
