//! A sorted table inside a snapshot. Its index is searched in place, and a value is read and decoded when
//! first used, so opening one costs little whatever its size.
//!
//! The index is a count; then for each entry the end of its key, and the start, end and CRC of its JSON among
//! the snapshot's values; and then the keys. Numbers are little-endian `u32`.

use std::sync::OnceLock;

use bytes::Bytes;
use serde::{Serialize, de::DeserializeOwned};

use super::file::{SnapshotError, Values, number, push_number};

/// Entries share a cell's allocation in runs of this many.
const RUN: usize = 256;
/// The numbers of one entry.
const WIDTH: usize = 4;

type Cells<T> = Box<[OnceLock<Box<T>>]>;

pub(super) struct Table<T> {
    numbers: Bytes,
    keys: Bytes,
    values: Values,
    decoded: Vec<OnceLock<Cells<T>>>,
}

/// Adds to `values`, and returns the index. `entries` must already be in key order, unless the table is only
/// read by position.
pub(super) fn encode<'k, V: Serialize>(
    values: &mut Vec<u8>,
    entries: impl IntoIterator<Item = (&'k str, V)>,
) -> serde_json::Result<Vec<u8>> {
    let (mut numbers, mut keys) = (Vec::new(), Vec::<u8>::new());
    for (key, value) in entries {
        keys.extend(key.as_bytes());
        let start = values.len();
        serde_json::to_writer(&mut *values, &value)?;
        for number in [keys.len(), start, values.len(), crc32fast::hash(values.split_at(start).1) as usize] {
            push_number(&mut numbers, number)?;
        }
    }
    let mut index = Vec::with_capacity(4 + numbers.len() + keys.len());
    push_number(&mut index, numbers.len() / (4 * WIDTH))?;
    index.extend(numbers);
    index.extend(keys);
    Ok(index)
}

impl<T: DeserializeOwned> Table<T> {
    pub fn open(index: &Bytes, values: &Values) -> Option<Self> {
        let count = number(index, 0)?;
        let keys = count.checked_mul(4 * WIDTH)?.checked_add(4).filter(|start| *start <= index.len())?;
        let decoded = (0..count.div_ceil(RUN)).map(|_| OnceLock::new()).collect();
        Some(Self {
            numbers: index.slice(4..keys),
            keys: index.slice(keys..),
            values: values.clone(),
            decoded,
        })
    }

    pub fn len(&self) -> usize {
        self.numbers.len() / (4 * WIDTH)
    }

    fn key_bytes(&self, entry: usize) -> Option<&[u8]> {
        let end = |entry| number(&self.numbers, entry * WIDTH);
        self.keys.get(entry.checked_sub(1).map_or(Some(0), end)?..end(entry)?)
    }

    pub fn key(&self, entry: usize) -> Option<&str> {
        std::str::from_utf8(self.key_bytes(entry)?).ok()
    }

    fn decode(&self, entry: usize) -> Result<Box<T>, SnapshotError> {
        let [Some(start), Some(end), Some(sum)] =
            [1, 2, 3].map(|field| number(&self.numbers, entry * WIDTH + field))
        else {
            return Err(SnapshotError::Damaged);
        };
        serde_json::from_slice(&self.values.get(start..end, sum)?).map_err(|cause| {
            SnapshotError::Undecodable(self.key(entry).unwrap_or_default().to_owned(), cause)
        })
    }

    /// Decodes each entry, and keeps none.
    pub fn verify(&self) -> Result<(), SnapshotError> {
        (0..self.len()).try_for_each(|entry| self.decode(entry).map(drop))
    }

    #[expect(
        clippy::panic,
        reason = "to take an unreadable overload or shape for an absent one could let a call through"
    )]
    pub fn at(&self, entry: usize) -> Option<&T> {
        let run = self.decoded.get(entry / RUN).filter(|_| entry < self.len())?;
        let cell = run.get_or_init(|| (0..RUN).map(|_| OnceLock::new()).collect()).get(entry % RUN)?;
        Some(cell.get_or_init(|| self.decode(entry).unwrap_or_else(|error| panic!("{error}"))))
    }

    pub fn get(&self, key: &str) -> Option<&T> {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            match self.key_bytes(middle)?.cmp(key.as_bytes()) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Greater => high = middle,
                std::cmp::Ordering::Equal => return self.at(middle),
            }
        }
        None
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &T)> {
        (0..self.len()).filter_map(|entry| Some((self.key(entry)?, self.at(entry)?)))
    }
}
