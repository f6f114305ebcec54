//! A sorted table inside a snapshot. It is searched in place, and an entry is decoded when first used, so
//! opening one costs the same whatever its size.
//!
//! Layout: a count, then for each entry the ends of its key and its value, then the keys and JSON values
//! themselves. Numbers are little-endian `u32`.

use std::sync::OnceLock;

use bytes::Bytes;
use serde::{Serialize, de::DeserializeOwned};

/// Entries share a cell's allocation in runs of this many.
const RUN: usize = 256;

type Cells<T> = Box<[OnceLock<Option<Box<T>>>]>;

pub(crate) struct Table<T> {
    ends: Bytes,
    data: Bytes,
    decoded: Vec<OnceLock<Cells<T>>>,
}

pub(crate) fn number(bytes: &[u8], index: usize) -> Option<usize> {
    let word = bytes.get(index * 4..)?.first_chunk()?;
    usize::try_from(u32::from_le_bytes(*word)).ok()
}

pub(crate) fn push_number(out: &mut Vec<u8>, number: usize) -> serde_json::Result<()> {
    let number = u32::try_from(number).map_err(serde::ser::Error::custom)?;
    out.extend(number.to_le_bytes());
    Ok(())
}

/// `entries` must already be in key order, unless the table is only read by position.
pub(crate) fn encode<'k, V: Serialize>(
    entries: impl IntoIterator<Item = (&'k str, V)>,
) -> serde_json::Result<Vec<u8>> {
    let (mut ends, mut data) = (Vec::new(), Vec::new());
    for (key, value) in entries {
        data.extend(key.as_bytes());
        push_number(&mut ends, data.len())?;
        serde_json::to_writer(&mut data, &value)?;
        push_number(&mut ends, data.len())?;
    }
    let mut table = Vec::with_capacity(4 + ends.len() + data.len());
    push_number(&mut table, ends.len() / 8)?;
    table.extend(ends);
    table.extend(data);
    Ok(table)
}

impl<T: DeserializeOwned> Table<T> {
    pub fn open(bytes: &Bytes) -> Option<Self> {
        let count = number(bytes, 0)?;
        let data = count.checked_mul(8)?.checked_add(4).filter(|start| *start <= bytes.len())?;
        let decoded = (0..count.div_ceil(RUN)).map(|_| OnceLock::new()).collect();
        Some(Self { ends: bytes.slice(4..data), data: bytes.slice(data..), decoded })
    }

    pub fn len(&self) -> usize {
        self.ends.len() / 8
    }

    /// Keys are the even parts, and values the odd ones.
    fn part(&self, index: usize) -> Option<&[u8]> {
        let start = index.checked_sub(1).map_or(Some(0), |before| number(&self.ends, before))?;
        self.data.get(start..number(&self.ends, index)?)
    }

    pub fn key(&self, index: usize) -> Option<&str> {
        std::str::from_utf8(self.part(index * 2)?).ok()
    }

    pub fn at(&self, index: usize) -> Option<&T> {
        let cells =
            self.decoded.get(index / RUN)?.get_or_init(|| (0..RUN).map(|_| OnceLock::new()).collect());
        cells
            .get(index % RUN)?
            .get_or_init(|| serde_json::from_slice(self.part(index * 2 + 1)?).ok())
            .as_deref()
    }

    pub fn get(&self, key: &str) -> Option<&T> {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            match self.part(middle * 2)?.cmp(key.as_bytes()) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Greater => high = middle,
                std::cmp::Ordering::Equal => return self.at(middle),
            }
        }
        None
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &T)> {
        (0..self.len()).filter_map(|index| Some((self.key(index)?, self.at(index)?)))
    }
}
