//! How a snapshot lies in its file, and how damage to it is found.
//!
//! | Part | Holds |
//! |---|---|
//! | Header | The magic bytes, the format version, and the BLAKE3 hash of all that follows |
//! | Sizes | The length of the front, its CRC, and the length of the values |
//! | Front | Sections, each after its length. They are all that is read at first |
//! | Values | What the tables of the front point to |

use std::{io, ops::Range, sync::Arc};

use bytes::Bytes;

const MAGIC: &[u8; 8] = b"ONTACT\0S";
const FORMAT: usize = 1;
const HEADER: usize = 8 + 4 + blake3::OUT_LEN;
const FRONT: usize = HEADER + 3 * 4;

#[derive(Debug, thiserror::Error)]
pub enum SnapshotError {
    #[error("this is not an Ontact snapshot; make one with `ontact compile`")]
    NotASnapshot,
    #[error("the snapshot has format {0}, and this release reads up to {FORMAT}; upgrade Ontact")]
    TooNew(usize),
    #[error("the snapshot is damaged; make it again with `ontact compile`")]
    Damaged,
    #[error("the definition `{0}` nests too deep, or was compiled by another release: {1}")]
    Undecodable(String, serde_json::Error),
    #[error("the snapshot can't be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("the project can't be written as a snapshot: {0}")]
    Unwritable(#[from] serde_json::Error),
}

/// Reads exactly that part of a snapshot's file.
pub type ReadPart = dyn Fn(Range<usize>) -> io::Result<Bytes> + Send + Sync;

pub(super) fn number(bytes: &[u8], index: usize) -> Option<usize> {
    let word = bytes.get(index * 4..)?.first_chunk()?;
    usize::try_from(u32::from_le_bytes(*word)).ok()
}

pub(super) fn push_number(out: &mut Vec<u8>, number: usize) -> serde_json::Result<()> {
    let number = u32::try_from(number).map_err(serde::ser::Error::custom)?;
    out.extend(number.to_le_bytes());
    Ok(())
}

pub(super) fn encode(sections: &[Vec<u8>], values: &[u8]) -> serde_json::Result<Bytes> {
    let (mut front, mut sizes, mut start) = (Vec::new(), Vec::new(), MAGIC.to_vec());
    for section in sections {
        push_number(&mut front, section.len())?;
        front.extend(section);
    }
    for number in [front.len(), crc32fast::hash(&front) as usize, values.len()] {
        push_number(&mut sizes, number)?;
    }
    push_number(&mut start, FORMAT)?;
    let hash = blake3::Hasher::new().update(&sizes).update(&front).update(values).finalize();
    Ok([&start, hash.as_bytes().as_slice(), &sizes, &front, values].concat().into())
}

/// The rest of a file whose front has been read.
#[derive(Clone)]
pub(super) enum Values {
    /// The whole file, which has been checked, and where its values start.
    Held(Bytes, usize),
    Unread(Arc<ReadPart>, Range<usize>, blake3::Hash),
}

pub(super) struct Opened {
    pub hash: blake3::Hash,
    pub front: Bytes,
    pub values: Values,
}

/// A policy with one bit flipped could still decode, so nothing is used unchecked.
fn checked(whole: Bytes, hash: &blake3::Hash) -> Result<Bytes, SnapshotError> {
    let is_intact = whole.get(HEADER..).is_some_and(|rest| blake3::hash(rest) == *hash);
    is_intact.then_some(whole).ok_or(SnapshotError::Damaged)
}

/// The hash, where the values lie, and the front's CRC.
fn header(start: &[u8], size: usize) -> Result<(blake3::Hash, Range<usize>, usize), SnapshotError> {
    let versioned = start.strip_prefix(MAGIC).ok_or(SnapshotError::NotASnapshot)?;
    if let Some(format) = number(versioned, 0).filter(|format| *format > FORMAT) {
        return Err(SnapshotError::TooNew(format));
    }
    let read = || {
        let (hash, sizes) = versioned.get(4..)?.split_first_chunk()?;
        let values = number(sizes, 0)?.checked_add(FRONT)?;
        let fits = values.checked_add(number(sizes, 2)?)? == size;
        fits.then_some((blake3::Hash::from_bytes(*hash), values..size, number(sizes, 1)?))
    };
    read().ok_or(SnapshotError::Damaged)
}

impl Opened {
    pub fn whole(bytes: Bytes) -> Result<Self, SnapshotError> {
        let (hash, values, _) = header(&bytes, bytes.len())?;
        let bytes = checked(bytes, &hash)?;
        Ok(Self { hash, front: bytes.slice(FRONT..values.start), values: Values::Held(bytes, values.start) })
    }

    pub fn in_parts(size: usize, read: Arc<ReadPart>) -> Result<Self, SnapshotError> {
        let (hash, values, sum) = header(&read(0..FRONT.min(size))?, size)?;
        let front = read(FRONT..values.start)?;
        if crc32fast::hash(&front) as usize != sum {
            return Err(SnapshotError::Damaged);
        }
        Ok(Self { hash, front, values: Values::Unread(read, values, hash) })
    }

    pub fn next_section(&mut self) -> Option<Bytes> {
        let end = number(&self.front, 0)?.checked_add(4).filter(|end| *end <= self.front.len())?;
        Some(self.front.split_to(end).slice(4..))
    }
}

impl Values {
    pub fn get(&self, part: Range<usize>, sum: usize) -> Result<Bytes, SnapshotError> {
        let value = match self {
            Self::Held(whole, start) => {
                whole.get(*start..).and_then(|values| values.get(part)).map(|value| whole.slice_ref(value))
            }
            Self::Unread(read, values, _) => Some(read(values.start + part.start..values.start + part.end)?)
                .filter(|value| crc32fast::hash(value) as usize == sum),
        };
        value.ok_or(SnapshotError::Damaged)
    }

    pub fn whole_file(&self) -> Result<Bytes, SnapshotError> {
        match self {
            Self::Held(whole, _) => Ok(whole.clone()),
            Self::Unread(read, values, hash) => checked(read(0..values.end)?, hash),
        }
    }
}
