//! The writes that are newer than the file.

use std::{collections::BTreeMap, collections::btree_map::Entry, ops::Bound};

use bytes::Bytes;

use super::Sequence;

pub(super) type KeyRange<'a> = (Bound<&'a [u8]>, Bound<&'a [u8]>);
/// `None` is a deletion.
pub(super) type Entries = Vec<(Bytes, Option<Bytes>)>;

#[derive(Clone)]
struct Slot {
    value: Option<Bytes>,
    written: Sequence,
    /// Nothing beneath this layer has the key, so deleting it needs no marker.
    is_new: bool,
}

#[derive(Clone, Default)]
pub(super) struct Layer(BTreeMap<Bytes, Slot>);

impl Layer {
    pub fn get(&self, key: &[u8]) -> Option<(Option<Bytes>, Sequence)> {
        self.0.get(key).map(|slot| (slot.value.clone(), slot.written))
    }

    pub fn set(&mut self, key: Bytes, value: Option<Bytes>, is_new: bool, written: Sequence) {
        match self.0.entry(key) {
            Entry::Vacant(place) => drop(place.insert(Slot { value, written, is_new })),
            Entry::Occupied(place) if value.is_none() && place.get().is_new => drop(place.remove()),
            Entry::Occupied(mut place) => (place.get_mut().value, place.get_mut().written) = (value, written),
        }
    }

    pub fn first(&self, range: KeyRange<'_>, descending: bool, count: usize) -> Entries {
        let entries = self.0.range::<[u8], _>(range).map(|(key, slot)| (key.clone(), slot.value.clone()));
        if descending { entries.rev().take(count).collect() } else { entries.take(count).collect() }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
        self.0.iter().map(|(key, slot)| (&**key, slot.value.as_deref()))
    }
}
