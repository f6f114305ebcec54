//! The redb file, which has everything up to some generation of the journal.

use std::{
    hash::BuildHasher,
    io,
    iter::Peekable,
    ops::Bound,
    path::{Path, PathBuf},
};

use bytes::Bytes;
use foldhash::fast::RandomState;
use parking_lot::Mutex;
use redb::{
    CursorError, DatabaseError, ReadOnlyTable, ReadableDatabase, ReadableTable, Table, TableDefinition,
};

use super::{
    OpenError,
    layer::{Entries, KeyRange, Layer},
};

const ENTRIES: TableDefinition<&[u8], &[u8]> = TableDefinition::new("entries");
const ABOUT: TableDefinition<&str, u64> = TableDefinition::new("about");
/// Of the folder as a whole: the file, the journal, and the keys and values in them.
const FORMAT: u64 = 1;
/// The system's own cache holds the rest.
const CACHE: usize = 16 << 20;
/// Scattered keys are cheaper one by one, so this many are written that way before another gap is tried.
const BETWEEN_GAPS: usize = 32;
const RECENT: usize = 512;
const SMALL: usize = 2048;

pub(super) struct File(redb::Database);

/// The file as one checkpoint left it.
pub(super) struct Reader {
    entries: ReadOnlyTable<&'static [u8], &'static [u8]>,
    /// Small answers, each in the place that its key hashes to. A cached Query asks for the same epochs each
    /// time, and a commit asks again for what its run has read.
    recent: Box<[Mutex<Recent>]>,
    hasher: RandomState,
}

#[derive(Default)]
struct Recent {
    key: Vec<u8>,
    value: Option<Bytes>,
}

impl File {
    pub fn path(folder: &Path) -> PathBuf {
        folder.join("data.redb")
    }

    /// With the last generation that it has.
    pub fn open(folder: &Path) -> Result<(Self, u64), OpenError> {
        let file = match redb::Builder::new().set_cache_size(CACHE).create(Self::path(folder)) {
            Err(DatabaseError::DatabaseAlreadyOpen) => return Err(OpenError::InUse(folder.to_owned())),
            other => Self(other.map_err(redb::Error::from)?),
        };
        match (file.about("format")?, file.about("generation")?) {
            (format, _) if format > FORMAT => Err(OpenError::TooNew(format)),
            (_, generation) => Ok((file, generation)),
        }
    }

    fn about(&self, name: &str) -> Result<u64, redb::Error> {
        match self.0.begin_read()?.open_table(ABOUT) {
            Err(redb::TableError::TableDoesNotExist(_)) => Ok(0),
            table => Ok(table?.get(name)?.map_or(0, |value| value.value())),
        }
    }

    pub fn checkpoint(&self, layer: &Layer, generation: u64) -> Result<Reader, redb::Error> {
        let mut transaction = self.0.begin_write()?;
        // Otherwise the first start after a crash would read the whole file.
        transaction.set_quick_repair(true);
        {
            let (mut entries, mut about) = (transaction.open_table(ENTRIES)?, transaction.open_table(ABOUT)?);
            let mut writes: Vec<_> = layer.entries().map(|(key, value)| (&**key, value)).collect();
            writes.sort_unstable_by_key(|(key, _)| *key);
            let mut writes = writes.into_iter().peekable();
            while writes.peek().is_some() {
                fill_gap(&mut entries, &mut writes)?;
                for (key, value) in writes.by_ref().take(BETWEEN_GAPS) {
                    match value {
                        Some(value) => entries.insert(key, &**value)?,
                        None => entries.remove(key)?,
                    };
                }
            }
            about.insert("format", FORMAT)?;
            about.insert("generation", generation)?;
        }
        transaction.commit()?;
        let recent = (0..RECENT).map(|_| Mutex::default()).collect();
        Ok(Reader {
            entries: self.0.begin_read()?.open_table(ENTRIES)?,
            recent,
            hasher: RandomState::default(),
        })
    }
}

/// Inserts writes for as long as they fall between the same two entries, as those with a new run's id do.
/// That builds full pages, without going down the tree for each.
fn fill_gap<'w>(
    entries: &mut Table<'_, &'static [u8], &'static [u8]>,
    writes: &mut Peekable<impl Iterator<Item = (&'w [u8], Option<&'w Bytes>)>>,
) -> Result<(), redb::Error> {
    let Some(&(first, Some(_))) = writes.peek() else { return Ok(()) };
    let mut gap = entries.lower_bound_mut(Bound::Included(first))?;
    while let Some(&(key, Some(value))) = writes.peek() {
        match gap.insert_before(key, &**value) {
            Err(CursorError::UnorderedKey) => break,
            other => other?,
        }
        writes.next();
    }
    Ok(gap.close()?)
}

impl Reader {
    pub fn each(&self, mut visit: impl FnMut(&[u8], &[u8]) -> io::Result<()>) -> io::Result<()> {
        self.entries.iter().map_err(io::Error::other)?.try_for_each(|entry| {
            let (key, value) = entry.map_err(io::Error::other)?;
            visit(key.value(), value.value())
        })
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<Bytes>, redb::StorageError> {
        let mut recent =
            self.recent.get(self.hasher.hash_one(key) as usize % RECENT).and_then(Mutex::try_lock);
        if let Some(recent) = recent.as_ref().filter(|recent| recent.key == key) {
            return Ok(recent.value.clone());
        }
        let value = self.entries.get(key)?.map(|value| Bytes::copy_from_slice(value.value()));
        if let Some(recent) =
            recent.as_mut().filter(|_| value.as_ref().is_none_or(|value| value.len() <= SMALL))
        {
            key.clone_into(&mut recent.key);
            recent.value.clone_from(&value);
        }
        Ok(value)
    }

    pub fn first(
        &self,
        range: KeyRange<'_>,
        descending: bool,
        count: usize,
    ) -> Result<Entries, redb::StorageError> {
        let entries = self.entries.range(range)?.map(|entry| {
            entry.map(|(key, value)| {
                (Bytes::copy_from_slice(key.value()), Some(Bytes::copy_from_slice(value.value())))
            })
        });
        if descending { entries.rev().take(count).collect() } else { entries.take(count).collect() }
    }
}
