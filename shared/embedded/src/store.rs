//! The store, in the database.
//!
//! | Key | Value |
//! |---|---|
//! | `i` key | the version, the expiry, the keys of the item's rows below, and its body |
//! | a capital for the index, group, NUL, order | the item's key |
//! | `t` expiry, key | the item's key |

use std::sync::Arc;

use bytes::{Buf, BufMut, Bytes};
use ontact_ports::{
    Store, Time, Unavailable, async_trait,
    graph::Change,
    store::{CommitError, Expect, Index, Item, Joint, Listed, Range, Version, Write},
};

use crate::{
    LocalGraph,
    database::{Database, Transaction, after_all},
};

const PURGED_AT_ONCE: usize = 1000;

pub struct LocalStore {
    database: Arc<Database>,
    graph: Option<Arc<LocalGraph>>,
}

fn item_key(key: &[u8]) -> Vec<u8> {
    [b"i", key].concat()
}

fn listing_key(index: Index, group: &str, order: &str) -> Vec<u8> {
    let index = match index {
        Index::Due => b"D",
        Index::Recent => b"R",
        Index::Status => b"T",
        Index::Owner => b"O",
        Index::Subject => b"S",
        Index::Action => b"A",
    };
    [index, group.as_bytes(), b"\0", order.as_bytes()].concat()
}

fn expiry_key(expires: Time, key: &str) -> Vec<u8> {
    [b"t".as_slice(), &expires.0.max(0).to_be_bytes(), key.as_bytes()].concat()
}

fn encode(item: &Item, rows: &[Vec<u8>]) -> Vec<u8> {
    let mut value =
        Vec::with_capacity(17 + rows.iter().map(|row| 2 + row.len()).sum::<usize>() + item.body.len());
    value.put_u64_le(item.version.0);
    value.put_i64_le(item.expires.unwrap_or(Time::NEVER).0);
    value.put_u8(rows.len() as u8);
    for row in rows {
        value.put_u16_le(row.len() as u16);
        value.put_slice(row);
    }
    value.put_slice(&item.body);
    value
}

fn decode(mut value: Bytes) -> Result<(Item, Vec<Bytes>), Unavailable> {
    let mut read = || {
        let (version, expires) = (Version(value.try_get_u64_le().ok()?), Time(value.try_get_i64_le().ok()?));
        let count = value.try_get_u8().ok()?;
        let row = |_| {
            value
                .try_get_u16_le()
                .ok()
                .map(usize::from)
                .filter(|length| *length <= value.len())
                .map(|length| value.split_to(length))
        };
        Some((version, expires, (0..count).map(row).collect::<Option<_>>()?))
    };
    let (version, expires, rows) =
        read().ok_or_else(|| Unavailable("an item in the data folder is damaged".into()))?;
    Ok((
        Item { version, body: value, expires: Some(expires).filter(|expires| *expires != Time::NEVER) },
        rows,
    ))
}

/// A write, encoded before the database is locked.
struct Prepared<'w> {
    write: &'w Write,
    key: Vec<u8>,
    rows: Vec<Vec<u8>>,
    value: Option<Vec<u8>>,
}

impl<'w> Prepared<'w> {
    fn new(write: &'w Write) -> Self {
        let listings =
            write.listings.iter().map(|listing| listing_key(listing.index, &listing.group, &listing.order));
        let rows: Vec<_> = match &write.item {
            Some(item) => {
                listings.chain(item.expires.map(|expires| expiry_key(expires, &write.key))).collect()
            }
            None => Vec::new(),
        };
        Self {
            write,
            key: item_key(write.key.as_bytes()),
            value: write.item.as_ref().map(|item| encode(item, &rows)),
            rows,
        }
    }

    fn apply(self, transaction: &mut Transaction<'_>) -> Result<(), CommitError> {
        let (old, old_rows) = transaction.get(&self.key)?.map(decode).transpose()?.unzip();
        let found = old.map_or(Expect::Absent, |item| Expect::Version(item.version));
        if self.write.expect != Expect::Anything && self.write.expect != found {
            return Err(CommitError::Conflict);
        }
        let old_rows = old_rows.unwrap_or_default();
        for row in old_rows.iter().filter(|old| !self.rows.iter().any(|new| new == *old)) {
            transaction.delete(row);
        }
        for row in self.rows.into_iter().filter(|new| !old_rows.iter().any(|old| old == new)) {
            transaction.put_new(&row, self.write.key.as_bytes());
        }
        match self.value {
            Some(value) => transaction.put(&self.key, &value),
            None => transaction.delete(&self.key),
        }
        Ok(())
    }
}

impl LocalStore {
    pub fn new(database: Arc<Database>) -> Self {
        Self { database, graph: None }
    }

    /// In the graph's own database, so that both can be written in one commit.
    pub fn beside(graph: Arc<LocalGraph>) -> Self {
        Self { database: graph.database.clone(), graph: Some(graph) }
    }

    async fn commit_all(&self, writes: &[Write], change: Option<&Change>) -> Result<(), CommitError> {
        let prepared: Vec<Prepared<'_>> = writes.iter().map(Prepared::new).collect();
        let change =
            self.graph.as_ref().zip(change).map(|(graph, change)| graph.prepare(change)).transpose()?;
        let written = self.database.write(|transaction| {
            prepared.into_iter().try_for_each(|write| write.apply(transaction))?;
            change.map_or(Ok(()), |change| change.apply(transaction)).map_err(CommitError::from)
        })?;
        Ok(self.database.sync(written).await?)
    }

    /// Deletes the items that expired before `now`.
    pub async fn purge(&self, now: Time) -> Result<(), Unavailable> {
        loop {
            let expired = self.database.scan(b"t", &expiry_key(now, ""), false, PURGED_AT_ONCE)?;
            if expired.is_empty() {
                return Ok(());
            }
            let written = self.database.write(|transaction| {
                for (row, key) in &expired {
                    // It may have been written again since the scan.
                    let key = item_key(key);
                    if let Some((_, rows)) =
                        transaction.get(&key)?.map(decode).transpose()?.filter(|(_, rows)| rows.contains(row))
                    {
                        rows.into_iter().chain([key.into()]).for_each(|key| transaction.delete(&key));
                    }
                }
                Ok::<_, Unavailable>(())
            })?;
            self.database.sync(written).await?;
            if expired.len() < PURGED_AT_ONCE {
                return Ok(());
            }
        }
    }
}

#[async_trait]
impl Store for LocalStore {
    async fn get(&self, keys: &[&str]) -> Result<Vec<Option<Item>>, Unavailable> {
        let (values, newest) =
            self.database.get(&keys.iter().map(|key| item_key(key.as_bytes())).collect::<Vec<_>>())?;
        self.database.sync(newest).await?;
        values.into_iter().map(|value| value.map(|value| Ok(decode(value)?.0)).transpose()).collect()
    }

    async fn commit(&self, writes: &[Write]) -> Result<(), CommitError> {
        self.commit_all(writes, None).await
    }

    fn joint(&self) -> Option<&dyn Joint> {
        self.graph.as_ref().map(|_| self as _)
    }

    async fn list(&self, range: &Range) -> Result<Vec<Listed>, Unavailable> {
        let key = |order: &str| listing_key(range.index, &range.group, order);
        let (start, above) = (key("").len(), key(range.above.as_deref().unwrap_or_default()));
        let below = range.below.as_deref().map_or_else(|| after_all(&key("")), key);
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let found = self.database.scan(&above, &below, range.descending, range.limit)?;
        Ok(found
            .into_iter()
            .map(|(row, key)| Listed { order: text(row.get(start..).unwrap_or_default()), key: text(&key) })
            .collect())
    }
}

#[async_trait]
impl Joint for LocalStore {
    async fn commit_with(&self, writes: &[Write], change: &Change) -> Result<(), CommitError> {
        self.commit_all(writes, Some(change)).await
    }
}
