//! How many targets have each status, and what that makes of their run.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

use crate::records::Status;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Tally(BTreeMap<Status, usize>);

impl Tally {
    pub fn add(&mut self, status: Status, count: usize) {
        if count > 0 {
            *self.0.entry(status).or_default() += count;
        }
    }

    pub fn total(&self) -> usize {
        self.0.values().sum()
    }

    pub fn has(&self, status: Status) -> bool {
        self.0.contains_key(&status)
    }

    /// A part of the whole has been counted again.
    pub fn replace(&mut self, old: &Self, new: &Self) {
        new.0.iter().for_each(|(status, count)| self.add(*status, *count));
        self.0.retain(|status, count| {
            *count = count.saturating_sub(old.0.get(status).copied().unwrap_or(0));
            *count > 0
        });
    }

    pub fn status(&self, cancelled: bool) -> Status {
        let unfinished = [Status::Compensating, Status::Running, Status::NeedsAttention, Status::Waiting];
        match unfinished.into_iter().find(|status| self.has(*status)) {
            Some(Status::Running | Status::Compensating) if cancelled => Status::Compensating,
            Some(Status::Compensating) => Status::Running,
            Some(status) => status,
            None if self.has(Status::Succeeded) && self.0.len() == 1 => Status::Succeeded,
            None if self.has(Status::Succeeded) => Status::Partial,
            None if cancelled => Status::Cancelled,
            None => Status::Failed,
        }
    }
}

impl FromIterator<Status> for Tally {
    fn from_iter<I: IntoIterator<Item = Status>>(statuses: I) -> Self {
        let mut tally = Self::default();
        statuses.into_iter().for_each(|status| tally.add(status, 1));
        tally
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<String> =
            self.0.iter().map(|(status, count)| format!("{count} {}", status.name())).collect();
        write!(f, "of its targets, {}", parts.join(", "))
    }
}
