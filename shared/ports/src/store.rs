//! The store: the one truth about runs, plans, tasks and locks. It knows nothing of what it holds.

use async_trait::async_trait;
use bytes::Bytes;

use crate::{Time, Unavailable, graph::Change};

/// The most writes in one commit.
pub const MAX_WRITES: usize = 25;

/// Chosen at random by each writer, who can therefore tell whether a write that timed out has landed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Version(pub u64);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Item {
    pub version: Version,
    pub body: Bytes,
    /// An item is deleted some time after this, perhaps days. Until then it is still returned.
    pub expires: Option<Time>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expect {
    Anything,
    Absent,
    Version(Version),
}

/// An item has at most one place in each index.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Index {
    /// Work by the time at which it is due.
    Due,
    /// All runs, and all open tasks.
    Recent,
    Status,
    /// What belongs to one caller or one run.
    Owner,
    Subject,
    Action,
}

impl Index {
    pub const ALL: [Self; 6] =
        [Self::Due, Self::Recent, Self::Status, Self::Owner, Self::Subject, Self::Action];

    /// Whether one of its groups can be written by every run at once, so that a store may need to shard it.
    pub fn is_crowded(self) -> bool {
        self != Self::Subject
    }
}

/// An item's place in an index. Each text is at most 200 bytes, not empty, and has no NUL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listing {
    pub index: Index,
    pub group: String,
    /// Unique within the group, and compared as bytes.
    pub order: String,
}

#[derive(Debug, Clone)]
pub struct Write {
    /// At most 200 bytes.
    pub key: String,
    pub expect: Expect,
    /// `None` deletes. A body may have any size.
    pub item: Option<Item>,
    /// These replace the item's earlier places.
    pub listings: Vec<Listing>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CommitError {
    /// Some expectation didn't hold, and this attempt wrote nothing.
    #[error("another write came first")]
    Conflict,
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
}

#[derive(Debug, Clone)]
pub struct Range {
    pub index: Index,
    pub group: String,
    /// Both bounds are on `order`, and both are left out.
    pub above: Option<String>,
    pub below: Option<String>,
    pub descending: bool,
    pub limit: usize,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listed {
    pub order: String,
    pub key: String,
}

#[async_trait]
pub trait Store: Send + Sync {
    /// One answer for each key, in order. Any number of keys, repeated ones too. It sees every commit that
    /// has returned, and none that could still be lost.
    async fn get(&self, keys: &[&str]) -> Result<Vec<Option<Item>>, Unavailable>;

    /// Makes all the writes or none, durably. Their keys are distinct.
    async fn commit(&self, writes: &[Write]) -> Result<(), CommitError>;

    /// Fewer than `limit` means that there are no more. An index may lag behind commits.
    async fn list(&self, range: &Range) -> Result<Vec<Listed>, Unavailable>;

    /// Only for a store whose database holds the graph too.
    fn joint(&self) -> Option<&dyn Joint> {
        None
    }
}

/// A store and a graph that can be written in one commit, which spares a run the commit before its write.
#[async_trait]
pub trait Joint: Send + Sync {
    /// As [`Store::commit`], and the change is made if and only if the writes are.
    async fn commit_with(&self, writes: &[Write], change: &Change) -> Result<(), CommitError>;
}
