//! A store in memory. It refuses a commit that DynamoDB would.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Bound,
};

use async_trait::async_trait;
use parking_lot::Mutex;

use crate::{
    Store, Unavailable,
    store::{CommitError, Expect, Item, Listed, Listing, MAX_WRITES, Range, Write},
};

#[derive(Default)]
struct Tables {
    items: BTreeMap<String, (Item, Vec<Listing>)>,
    /// For each index and group, the keys by their order.
    groups: BTreeMap<(u8, String), BTreeMap<String, String>>,
}

#[derive(Default)]
pub struct MemoryStore(Mutex<Tables>);

impl MemoryStore {
    /// Everything that it holds, by key.
    pub fn items(&self) -> Vec<(String, Item)> {
        self.0.lock().items.iter().map(|(key, (item, _))| (key.clone(), item.clone())).collect()
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn get(&self, keys: &[&str]) -> Result<Vec<Option<Item>>, Unavailable> {
        let items = &self.0.lock().items;
        Ok(keys.iter().map(|key| items.get(*key).map(|(item, _)| item.clone())).collect())
    }

    async fn commit(&self, writes: &[Write]) -> Result<(), CommitError> {
        let Tables { items, groups } = &mut *self.0.lock();
        let keys: BTreeSet<_> = writes.iter().map(|write| &write.key).collect();
        assert!(keys.len() == writes.len() && writes.len() <= MAX_WRITES, "DynamoDB would refuse {keys:?}");
        let found =
            |key: &String| items.get(key).map_or(Expect::Absent, |(item, _)| Expect::Version(item.version));
        if writes.iter().any(|write| write.expect != Expect::Anything && write.expect != found(&write.key)) {
            return Err(CommitError::Conflict);
        }
        for Write { key, item, listings, .. } in writes {
            for Listing { index, group, order } in items.remove(key).into_iter().flat_map(|(_, old)| old) {
                groups.entry((index as u8, group)).or_default().remove(&order);
            }
            let Some(item) = item else { continue };
            items.insert(key.clone(), (item.clone(), listings.clone()));
            for Listing { index, group, order } in listings.iter().cloned() {
                groups.entry((index as u8, group)).or_default().insert(order, key.clone());
            }
        }
        Ok(())
    }

    async fn list(&self, range: &Range) -> Result<Vec<Listed>, Unavailable> {
        let groups = &self.0.lock().groups;
        let is_empty =
            range.above.as_ref().zip(range.below.as_ref()).is_some_and(|(above, below)| above >= below);
        let Some(group) = groups.get(&(range.index as u8, range.group.clone())).filter(|_| !is_empty) else {
            return Ok(Vec::new());
        };
        let [above, below] =
            [&range.above, &range.below].map(|end| end.as_ref().map_or(Bound::Unbounded, Bound::Excluded));
        let within = group.range::<String, _>((above, below));
        let listed = |(order, key): (&String, &String)| Listed { order: order.clone(), key: key.clone() };
        Ok(match range.descending {
            true => within.rev().take(range.limit).map(listed).collect(),
            false => within.take(range.limit).map(listed).collect(),
        })
    }
}
