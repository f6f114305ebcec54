//! An ordered, durable map of bytes: a journal and a layer in memory, in front of a redb file.
//!
//! A write goes to the layer and to the journal, and concurrent writes share one sync. When the journal is
//! full, the layer is frozen and written to the file in one transaction. A run's record changes several
//! times within a few milliseconds, and this way only its last version reaches the B-tree.

mod backup;
mod file;
mod journal;
mod layer;
mod transaction;
mod writer;

use std::{
    ops::Bound,
    path::{Path, PathBuf},
    sync::Arc,
    thread::JoinHandle,
};

use bytes::{Bytes, BytesMut};
use ontact_ports::Unavailable;
use parking_lot::{Condvar, Mutex};
use tokio::sync::{oneshot, watch};

pub(crate) use self::transaction::Transaction;
use self::{
    file::{File, Reader},
    journal::Journal,
    layer::Layer,
};

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("another process is using the data folder {0}; stop it, or name another with --data")]
    InUse(PathBuf),
    #[error("the data folder has format {0}, which only a newer release can read; upgrade Ontact")]
    TooNew(u64),
    #[error("the data folder can't be opened")]
    Io(#[from] std::io::Error),
    #[error("the data folder can't be opened")]
    File(#[from] redb::Error),
}

/// A write's place in the journal's order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sequence(u64);

struct State {
    active: Layer,
    /// On its way into the file, with the journal generation that it completes.
    frozen: Option<(Arc<Layer>, u64)>,
    reader: Arc<Reader>,
    /// Where the next writes are encoded. The layers' keys and values are slices of it, so that nothing which
    /// lasts lies among a run's small, short-lived allocations.
    arena: BytesMut,
    /// The transactions that the journal doesn't have yet.
    unwritten: Vec<Bytes>,
    last: Sequence,
    durable: Sequence,
    waiting: Vec<(Sequence, oneshot::Sender<()>)>,
    /// Counts down the syncs since writers last met. At zero a lone writer syncs by itself, which spares it
    /// two thread switches.
    crowded: u32,
    /// Somebody waits for the next sync, and will ask for it.
    led: bool,
    /// The journal's thread has been asked to sync.
    asked: bool,
    closing: bool,
}

struct Shared {
    state: Mutex<State>,
    journal: Mutex<Journal>,
    file: File,
    is_asked: Condvar,
    /// `frozen` has been set or cleared.
    layers_changed: Condvar,
    /// Once a write has failed, what is in memory can't be trusted, and nothing more is served.
    failure: watch::Sender<Option<String>>,
}

pub struct Database {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

fn unreadable(error: impl std::fmt::Display) -> Unavailable {
    Unavailable(format!("the data folder can't be read: {error}"))
}

impl Database {
    /// Replays whatever the journal has beyond the file. Only one process can have a folder open.
    pub fn open(folder: &Path) -> Result<Arc<Self>, OpenError> {
        std::fs::create_dir_all(folder)?;
        let (file, checkpointed) = File::open(folder)?;
        let mut replayed = Layer::default();
        let journal = Journal::replay(folder, checkpointed, |key, value| {
            replayed.set(key, value, false, Sequence::default())
        })?;
        // The journal goes on under a new generation, so nothing after a torn write can ever pass for ours.
        let reader = file.checkpoint(&replayed, journal.generation() - 1)?;
        std::fs::File::open(folder)?.sync_all()?;
        let state = State {
            active: Layer::default(),
            frozen: None,
            reader: Arc::new(reader),
            arena: BytesMut::new(),
            unwritten: Vec::new(),
            last: Sequence::default(),
            durable: Sequence::default(),
            waiting: Vec::new(),
            crowded: 0,
            led: false,
            asked: false,
            closing: false,
        };
        let (is_asked, layers_changed) = Default::default();
        let shared = Arc::new(Shared {
            state: state.into(),
            journal: journal.into(),
            file,
            is_asked,
            layers_changed,
            failure: watch::Sender::new(None),
        });
        let spawn = |name: &str, work: fn(&Shared)| {
            let shared = shared.clone();
            std::thread::Builder::new().name(name.into()).spawn(move || work(&shared))
        };
        let threads =
            vec![spawn("journal", Shared::write_journal)?, spawn("checkpoint", Shared::write_checkpoints)?];
        Ok(Arc::new(Self { shared, threads }))
    }

    /// Waits until a write to the disk fails, and says why. The process should then end: a restart finds
    /// everything that was acknowledged.
    pub async fn failure(&self) -> String {
        let mut failure = self.shared.failure.subscribe();
        failure.wait_for(Option::is_some).await.ok().and_then(|cause| cause.clone()).unwrap_or_default()
    }

    /// The values, and the newest write among them, which may not be durable yet.
    pub(crate) fn get<K: AsRef<[u8]>>(
        &self,
        keys: &[K],
    ) -> Result<(Vec<Option<Bytes>>, Sequence), Unavailable> {
        let (layered, reader) = {
            let state = self.shared.state.lock();
            (keys.iter().map(|key| state.layered(key.as_ref())).collect::<Vec<_>>(), state.reader.clone())
        };
        let newest = layered.iter().flatten().map(|(_, written)| *written).max().unwrap_or_default();
        let value = |(key, layered): (&K, Option<(Option<Bytes>, Sequence)>)| {
            layered.map_or_else(|| reader.get(key.as_ref()), |(value, _)| Ok(value))
        };
        Ok((keys.iter().zip(layered).map(value).collect::<Result<_, _>>().map_err(unreadable)?, newest))
    }

    /// Up to `limit` entries that lie strictly between two keys, which have the same first byte.
    pub(crate) fn scan(
        &self,
        above: &[u8],
        below: &[u8],
        descending: bool,
        limit: usize,
    ) -> Result<Vec<(Bytes, Bytes)>, Unavailable> {
        let (mut above, mut below, mut found) =
            (Bytes::copy_from_slice(above), Bytes::copy_from_slice(below), Vec::new());
        while found.len() < limit && above < below {
            // Each source gives its first entries. The merge is complete only as far as the shortest of them reaches.
            let (range, want) =
                ((Bound::Excluded(&*above), Bound::Excluded(&*below)), (limit - found.len()).max(16));
            let (active, frozen, reader) = {
                let state = self.shared.state.lock();
                (state.active.first(range, descending, want), state.frozen.clone(), state.reader.clone())
            };
            let frozen = frozen.map(|(layer, _)| layer.first(range, descending, want)).unwrap_or_default();
            let sources = [reader.first(range, descending, want).map_err(unreadable)?, frozen, active];
            let ends = sources
                .iter()
                .filter(|source| source.len() == want)
                .filter_map(|source| Some(source.last()?.0.clone()));
            let end = if descending { ends.max() } else { ends.min() };
            let reached =
                |key: &Bytes| end.as_ref().is_none_or(|end| if descending { key >= end } else { key <= end });
            // Newest first, and the sort is stable, so the newest of each key is the one that stays.
            let mut merged: Vec<_> =
                sources.into_iter().rev().flatten().filter(|(key, _)| reached(key)).collect();
            merged.sort_by(|(this, _), (that, _)| this.cmp(that));
            merged.dedup_by(|(this, _), (that, _)| this == that);
            let live = merged.into_iter().filter_map(|(key, value)| Some((key, value?)));
            if descending {
                found.extend(live.rev())
            } else {
                found.extend(live)
            }
            let Some(end) = end else { break };
            *if descending { &mut below } else { &mut above } = end;
        }
        found.truncate(limit);
        Ok(found)
    }

    /// Every entry whose key continues `prefix`, in order. It reads a little at a time, so writers go on.
    pub(crate) fn under(
        &self,
        prefix: Vec<u8>,
    ) -> impl Iterator<Item = Result<(Bytes, Bytes), Unavailable>> + '_ {
        let (end, mut above, mut size) = (after_all(&prefix), Some(Bytes::from(prefix)), 16);
        let batches = std::iter::from_fn(move || {
            let batch = self.scan(&above.take()?, &end, false, size);
            above = batch
                .as_ref()
                .ok()
                .filter(|batch| batch.len() == size)
                .and_then(|batch| Some(batch.last()?.0.clone()));
            size = 1024.min(size * 4);
            Some(batch.map_or_else(|error| vec![Err(error)], |batch| batch.into_iter().map(Ok).collect()))
        });
        batches.flatten()
    }

    /// Runs `change` with no other writer at work. Its writes are made together if it returns `Ok`, and are
    /// visible at once. They are durable once [`Self::sync`] has returned for them or for any later write.
    pub(crate) fn write<E: From<Unavailable>>(
        &self,
        change: impl FnOnce(&mut Transaction<'_>) -> Result<(), E>,
    ) -> Result<Sequence, E> {
        self.shared.check()?;
        Transaction::run(&mut self.shared.state.lock(), change)
    }

    pub(crate) async fn sync(&self, written: Sequence) -> Result<(), Unavailable> {
        let Some((done, leader)) = self.shared.join_waiters(written)? else { return Ok(()) };
        if let Some(leader) = leader {
            // Every task that is ready goes first, and may join in. So the busier the host, the more a sync carries.
            tokio::task::yield_now().await;
            leader.sync();
        }
        done.await.or_else(|_| self.shared.check())
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.shared.state.lock().closing = true;
        self.shared.is_asked.notify_all();
        self.shared.layers_changed.notify_all();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

/// A key above every key that continues `prefix`. Our keys end in text or in fewer bytes than this adds.
pub(crate) fn after_all(prefix: &[u8]) -> Vec<u8> {
    [prefix, &[0xff; 40]].concat()
}

impl State {
    /// `None` if only the file can say.
    fn layered(&self, key: &[u8]) -> Option<(Option<Bytes>, Sequence)> {
        self.active.get(key).or_else(|| self.frozen.as_ref()?.0.get(key))
    }
}
