//! The writes that are newer than the file.
//!
//! Most keys are only ever looked up, so they lie in a hash map. Those with one first byte are put in order
//! when somebody scans them.

use std::{
    collections::{BTreeMap, BTreeSet, hash_map::Entry},
    ops::Bound,
};

use bytes::Bytes;
use foldhash::HashMap;
use parking_lot::Mutex;

use super::Sequence;

/// Both ends have the same first byte.
pub(super) type KeyRange<'a> = (Bound<&'a [u8]>, Bound<&'a [u8]>);
/// `None` is a deletion.
pub(super) type Entries = Vec<(Bytes, Option<Bytes>)>;

struct Slot {
    value: Option<Bytes>,
    written: Sequence,
    /// Nothing beneath this layer has the key, so deleting it needs no marker.
    is_new: bool,
}

#[derive(Default)]
struct Order {
    sorted: BTreeSet<Bytes>,
    /// Added since the last scan. Some may have gone again.
    unsorted: Vec<Bytes>,
}

#[derive(Default)]
pub(super) struct Layer {
    slots: HashMap<Bytes, Slot>,
    /// For each first byte that has been scanned.
    orders: Mutex<BTreeMap<u8, Order>>,
}

impl Layer {
    /// An empty one, for writes like those that this has had.
    pub fn successor(&self) -> Self {
        let slots = HashMap::with_capacity_and_hasher(self.slots.len().min(1 << 15), Default::default());
        Self { slots, orders: Mutex::default() }
    }

    pub fn get(&self, key: &[u8]) -> Option<(Option<Bytes>, Sequence)> {
        self.slots.get(key).map(|slot| (slot.value.clone(), slot.written))
    }

    pub fn set(&mut self, key: Bytes, value: Option<Bytes>, is_new: bool, written: Sequence) {
        let order = key.first().and_then(|first| self.orders.get_mut().get_mut(first));
        match self.slots.entry(key) {
            Entry::Vacant(place) => {
                if let Some(order) = order {
                    order.unsorted.push(place.key().clone());
                }
                place.insert(Slot { value, written, is_new });
            }
            Entry::Occupied(place) if value.is_none() && place.get().is_new => {
                let (key, _) = place.remove_entry();
                if let Some(order) = order {
                    order.sorted.remove(&key);
                }
            }
            Entry::Occupied(mut place) => (place.get_mut().value, place.get_mut().written) = (value, written),
        }
    }

    pub fn first(&self, range: KeyRange<'_>, descending: bool, count: usize) -> Entries {
        let (Bound::Included([first, ..]) | Bound::Excluded([first, ..])) = range.0 else {
            return Vec::new();
        };
        let mut orders = self.orders.lock();
        let Order { sorted, unsorted } = orders.entry(*first).or_insert_with(|| Order {
            sorted: self.slots.keys().filter(|key| key.first() == Some(first)).cloned().collect(),
            unsorted: Vec::new(),
        });
        sorted.extend(unsorted.drain(..).filter(|key| self.slots.contains_key(key)));
        let entries = sorted.range::<[u8], _>(range).filter_map(|key| Some((key.clone(), self.get(key)?.0)));
        if descending { entries.rev().take(count).collect() } else { entries.take(count).collect() }
    }

    /// In no order.
    pub fn entries(&self) -> impl Iterator<Item = (&Bytes, Option<&Bytes>)> {
        self.slots.iter().map(|(key, slot)| (key, slot.value.as_ref()))
    }
}
