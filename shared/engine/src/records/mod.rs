//! What the engine keeps in the store, and how it reads and commits it.
//!
//! A record is one format byte and then JSON. A run can outlive the release that began it, so a new field
//! needs a serde default, and an existing one keeps its name and meaning.

mod effect;
mod listing;
mod lock;
mod run;
mod target;
mod task;
mod timeline;
mod undo;

use std::time::Duration;

use bytes::Bytes;
pub(crate) use effect::*;
pub(crate) use listing::*;
pub(crate) use lock::*;
use ontact_ports::{
    Lane, Time, Unavailable,
    graph::Change,
    store::{CommitError, Expect, Index, Item, Listing as Place, Version, Write},
};
pub use run::Status;
pub(crate) use run::*;
use serde::{Serialize, de::DeserializeOwned};
pub(crate) use target::*;
pub(crate) use task::*;
pub(crate) use timeline::*;
pub(crate) use undo::*;

use crate::Engine;

const FORMAT: u8 = 1;
/// How long a commit is tried while the store is unavailable, unless its writer can wait longer.
const PATIENCE: Duration = Duration::from_secs(3);
const LISTED_AT_ONCE: usize = 20;
const LISTED_BYTES: usize = 8 << 20;
const CONTESTED_ATTEMPTS: u32 = 30;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A record, or its absence, with the expectation under which it can be replaced.
pub(crate) struct Loaded<T> {
    pub record: Option<T>,
    pub expect: Expect,
}

pub(crate) fn decode<T: DeserializeOwned>(
    key: &str,
    item: Option<&Item>,
    now: Time,
) -> Result<Loaded<T>, Unavailable> {
    let Some(item) = item else { return Ok(Loaded { record: None, expect: Expect::Absent }) };
    let record = match item.body.split_first() {
        // A store deletes late, so expiry is checked here.
        _ if item.expires.is_some_and(|expires| expires <= now) => None,
        Some((&FORMAT, json)) => Some(
            serde_json::from_slice(json)
                .map_err(|error| Unavailable(format!("the record {key} is damaged: {error}")))?,
        ),
        _ => {
            return Err(Unavailable(format!(
                "the record {key} was written by a newer release; upgrade Ontact"
            )));
        }
    };
    Ok(Loaded { record, expect: Expect::Version(item.version) })
}

/// An item's place among the work that is due. The sweeper reads the lane back from it.
pub(crate) fn due_listing(key: &str, due: Time, lane: Lane) -> Place {
    Place { index: Index::Due, group: DUE.into(), order: [&due.sortable(), lane.name(), key].join(" ") }
}

pub(crate) const DUE: &str = "due";

impl Engine {
    pub(crate) fn item(&self, body: Bytes, expires: Option<Time>) -> Item {
        Item { version: Version(self.ports.clock.random()), body, expires }
    }

    pub(crate) fn put(
        &self,
        key: String,
        expect: Expect,
        record: &impl Serialize,
        expires: Option<Time>,
    ) -> Write {
        let mut body = Vec::with_capacity(2048);
        body.push(FORMAT);
        #[expect(clippy::expect_used, reason = "records have only string keys, and a Vec takes every write")]
        serde_json::to_writer(&mut body, record).expect("a record is JSON");
        Write { key, expect, item: Some(self.item(body.into(), expires)), listings: Vec::new() }
    }

    pub(crate) async fn load<T: DeserializeOwned>(&self, key: &str) -> Result<Loaded<T>, Unavailable> {
        decode(key, self.ports.store.get(&[key]).await?.first().and_then(Option::as_ref), self.now())
    }

    pub(crate) async fn load_all<T: DeserializeOwned>(
        &self,
        keys: &[String],
    ) -> Result<Vec<Loaded<T>>, Unavailable> {
        let items = self.ports.store.get(&keys.iter().map(String::as_str).collect::<Vec<_>>()).await?;
        keys.iter().zip(&items).map(|(key, item)| decode(key, item.as_ref(), self.now())).collect()
    }

    /// For a page of a list. It stops early, after one at least, when the records are large.
    pub(crate) async fn load_some<T: DeserializeOwned>(
        &self,
        keys: &[String],
    ) -> Result<Vec<Loaded<T>>, Unavailable> {
        let (mut loaded, mut bytes) = (Vec::new(), 0);
        for keys in keys.chunks(LISTED_AT_ONCE) {
            let items = self.ports.store.get(&keys.iter().map(String::as_str).collect::<Vec<_>>()).await?;
            for (key, item) in keys.iter().zip(items) {
                loaded.push(decode(key, item.as_ref(), self.now())?);
                bytes += item.map_or(0, |item| item.body.len());
                if bytes > LISTED_BYTES {
                    return Ok(loaded);
                }
            }
        }
        Ok(loaded)
    }

    /// Commits, trying again while the store is unavailable. `Ok(false)` means that another write came first.
    /// The first write must be a put: its version shows whether an attempt that timed out had landed.
    pub(crate) async fn commit(&self, writes: &[Write]) -> Result<bool, Unavailable> {
        self.commit_until(writes, None, Time::default()).await
    }

    /// A `change` to the graph is only for a store that is joint with it.
    pub(crate) async fn commit_until(
        &self,
        writes: &[Write],
        change: Option<&Change>,
        until: Time,
    ) -> Result<bool, Unavailable> {
        let (mut attempt, until) = (0, until.max(self.now() + PATIENCE));
        loop {
            let commit = match self.ports.store.joint().zip(change) {
                Some((joint, change)) => joint.commit_with(writes, change),
                None => self.ports.store.commit(writes),
            };
            match commit.await {
                Ok(()) => return Ok(true),
                Err(CommitError::Conflict) if attempt == 0 => return Ok(false),
                Err(CommitError::Conflict) => {
                    let Some(Write { key, item: Some(ours), .. }) = writes.first() else { return Ok(false) };
                    let stored = self.ports.store.get(&[key]).await?.pop().flatten();
                    return Ok(stored.is_some_and(|stored| stored.version == ours.version));
                }
                Err(CommitError::Unavailable(cause)) if self.now() >= until => return Err(cause),
                Err(CommitError::Unavailable(cause)) => {
                    tracing::warn!(%cause, "the store is unavailable");
                    self.ports
                        .clock
                        .sleep(self.backoff(Duration::from_millis(50), attempt, Duration::from_secs(2)))
                        .await;
                    attempt += 1;
                }
            }
        }
    }

    /// Waits before another try at a record that others keep writing first, or gives up.
    pub(crate) async fn give_way(&self, key: &str, attempt: &mut u32) -> Result<(), Unavailable> {
        *attempt += 1;
        if *attempt >= CONTESTED_ATTEMPTS {
            return Err(Unavailable(format!("{key} is changing too fast to be written")));
        }
        let pause = self.backoff(Duration::from_millis(1), *attempt - 1, Duration::from_millis(200));
        self.ports.clock.sleep(pause).await;
        Ok(())
    }

    /// When something that is finished now may be deleted.
    pub(crate) fn retained_until(&self) -> Time {
        self.now() + self.snapshot().project().limits.retention
    }

    /// For what a run writes once and reads to its end: it may wait, be retained, and then be undone.
    pub(crate) fn kept_for_a_run(&self) -> Time {
        let limits = &self.snapshot().project().limits.clone();
        self.retained_until() + limits.retention + limits.task_timeout
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expired_item_is_absent_although_the_store_still_has_it() {
        let item = Item { version: Version(3), body: vec![FORMAT, b'7'].into(), expires: Some(Time(10)) };
        let read = |now| decode::<u8>("k", Some(&item), Time(now)).unwrap();
        assert_eq!((read(9).record, read(10).record), (Some(7), None));
        assert_eq!(read(10).expect, Expect::Version(Version(3)));
    }
}
