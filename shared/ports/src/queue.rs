//! The queue. A message is only a nudge: if it is lost, late or doubled, nothing goes wrong, because
//! the store records when each piece of work is due, and the sweeper picks it up from there.

use std::time::Duration;

use async_trait::async_trait;

use crate::Unavailable;

/// Each lane has its own workers, so that undo never starves behind new work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lane {
    Work,
    Human,
    Healing,
    Compensation,
}

impl Lane {
    pub const ALL: [Self; 4] = [Self::Work, Self::Human, Self::Healing, Self::Compensation];

    pub fn name(self) -> &'static str {
        match self {
            Self::Work => "work",
            Self::Human => "human",
            Self::Healing => "healing",
            Self::Compensation => "compensation",
        }
    }
}

#[async_trait]
pub trait Queue: Send + Sync {
    /// Has a worker look at the item `key`, no sooner than after `delay`. A queue that can't wait so long
    /// sends nothing, and leaves it to the sweeper.
    async fn nudge(&self, lane: Lane, key: &str, delay: Duration) -> Result<(), Unavailable>;
}
