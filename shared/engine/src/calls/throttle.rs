//! `max_concurrency`: how many calls this process has under way to one system. A 429 stops all of them for a
//! while and halves their number, which then grows back by one with each answer.

use std::{collections::BTreeMap, pin::pin, sync::Arc, time::Duration};

use futures_util::future::{Either, select};
use ontact_model::System;
use ontact_ports::Time;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::Engine;

/// How long a worker waits for its turn before it looks at its own clock again.
const PATIENCE: Duration = Duration::from_secs(1);
/// After a 429 with no `Retry-After`.
const USUAL_PAUSE: Duration = Duration::from_millis(500);
/// One wild `Retry-After` must not stop a system's calls, and its compensations, for hours.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Throttles(Mutex<BTreeMap<String, Arc<Throttle>>>);

#[derive(Default)]
struct Throttle {
    state: Mutex<State>,
    freed: Notify,
}

#[derive(Default)]
struct State {
    under_way: usize,
    /// How many of `max_concurrency` may not be used just now.
    withheld: usize,
    paused_until: Time,
}

/// The right to send one attempt, until it is dropped.
pub(crate) struct Pass(Option<(Arc<Throttle>, usize)>);

impl Engine {
    /// The error is when to ask again.
    pub(crate) async fn pass_for(&self, name: &str, system: &System) -> Result<Pass, Time> {
        let Some(most) = system.max_concurrency else { return Ok(Pass(None)) };
        let throttle = self.throttles.0.lock().entry(name.to_owned()).or_default().clone();
        let mut patience = self.ports.clock.sleep(PATIENCE);
        loop {
            let mut freed = pin!(throttle.freed.notified());
            freed.as_mut().enable();
            {
                let mut state = throttle.state.lock();
                if state.paused_until > self.now() {
                    return Err(state.paused_until);
                }
                if state.under_way < most.saturating_sub(state.withheld).max(1) {
                    state.under_way += 1;
                    return Ok(Pass(Some((throttle.clone(), most))));
                }
            }
            if let Either::Right(_) = select(freed, &mut patience).await {
                return Err(self.now() + Duration::from_millis(10));
            }
        }
    }
}

impl Pass {
    pub(super) fn answered(self, status: Option<u16>, retry_after: Option<Duration>, now: Time) {
        let Some((throttle, most)) = &self.0 else { return };
        let mut state = throttle.state.lock();
        if status == Some(429) {
            // The calls that were refused together count once.
            if state.paused_until <= now {
                state.withheld = most - (most.saturating_sub(state.withheld) / 2).max(1);
            }
            state.paused_until =
                state.paused_until.max(now + retry_after.unwrap_or(USUAL_PAUSE).min(LONGEST_PAUSE));
        } else if status.is_some() && state.withheld > 0 && state.paused_until <= now {
            state.withheld -= 1;
            throttle.freed.notify_one();
        }
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        if let Some((throttle, _)) = &self.0 {
            throttle.state.lock().under_way -= 1;
            throttle.freed.notify_one();
        }
    }
}
