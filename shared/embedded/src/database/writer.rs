//! Gets writes to the disk: one thread syncs the journal, and another writes checkpoints.

use std::{mem, sync::Arc};

use ontact_ports::Unavailable;
use tokio::sync::oneshot;

use super::{
    Sequence, Shared,
    journal::{self, GENERATION, Journal},
};

/// How many lone syncs it takes to believe that the crowd has gone.
const CROWD_MEMORY: u32 = 16;

/// The first to wait for a sync, who decides when it begins. If they go away, it begins at once.
pub(super) struct Leader<'a>(&'a Shared);

/// Hears when the sync is done, and may lead it.
type Waiter<'a> = (oneshot::Receiver<()>, Option<Leader<'a>>);

impl Leader<'_> {
    pub fn sync(self) {
        let is_alone = self.0.state.lock().crowded == 0;
        if let Some(mut journal) = is_alone.then(|| self.0.journal.try_lock()).flatten() {
            self.0.flush(&mut journal);
        }
    }
}

impl Drop for Leader<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        if state.led {
            state.asked = true;
            self.0.is_asked.notify_one();
        }
    }
}

impl Shared {
    pub(super) fn check(&self) -> Result<(), Unavailable> {
        self.failure.borrow().clone().map_or(Ok(()), |cause| Err(Unavailable(cause)))
    }

    fn fail(&self, cause: impl std::fmt::Display) {
        tracing::error!(%cause, "the data folder can't be written");
        self.failure.send_replace(Some(format!("the data folder can't be written: {cause}")));
        self.state.lock().waiting.clear();
        self.layers_changed.notify_all();
    }

    /// `None` if the write is durable already.
    pub(super) fn join_waiters(&self, written: Sequence) -> Result<Option<Waiter<'_>>, Unavailable> {
        let mut state = self.state.lock();
        if state.durable >= written {
            return Ok(None);
        }
        self.check()?;
        let (sender, receiver) = oneshot::channel();
        state.crowded = if state.waiting.is_empty() { state.crowded.saturating_sub(1) } else { CROWD_MEMORY };
        state.waiting.push((written, sender));
        Ok(Some((receiver, (!mem::replace(&mut state.led, true)).then(|| Leader(self)))))
    }

    pub(super) fn write_journal(&self) {
        loop {
            let mut state = self.state.lock();
            self.is_asked.wait_while(&mut state, |state| !state.asked && !state.closing);
            let closing = state.closing;
            drop(state);
            self.flush(&mut self.journal.lock());
            if closing {
                return;
            }
        }
    }

    /// Makes every write so far durable, and wakes those who wait for them.
    pub(super) fn flush(&self, journal: &mut Journal) {
        let mut state = self.state.lock();
        // Writers must not outrun the checkpoints for long, or memory would have no bound.
        let far_ahead = journal.length() > 2 * GENERATION;
        self.layers_changed.wait_while(&mut state, |state| {
            far_ahead && state.frozen.is_some() && self.check().is_ok() && !state.closing
        });
        (state.led, state.asked) = (false, false);
        if self.check().is_err() {
            return state.waiting.clear();
        }
        let (writes, last) = (mem::replace(&mut state.unwritten, Vec::with_capacity(32)), state.last);
        let size = journal::size(&writes);
        let turns = journal.length() + size > GENERATION && state.frozen.is_none();
        if turns {
            let next = state.active.successor();
            state.frozen = Some((Arc::new(mem::replace(&mut state.active, next)), journal.generation()));
            self.layers_changed.notify_all();
        }
        drop(state);

        let appended = if size == 0 { Ok(()) } else { journal.append(&writes) };
        if let Err(cause) = appended.and_then(|()| if turns { journal.turn() } else { Ok(()) }) {
            return self.fail(cause);
        }
        let mut state = self.state.lock();
        state.durable = last;
        let done: Vec<_> = state.waiting.extract_if(.., |(written, _)| *written <= last).collect();
        drop(state);
        for (_, waiter) in done {
            // A waiter that has gone away needs no answer.
            let _ = waiter.send(());
        }
    }

    pub(super) fn write_checkpoints(&self) {
        loop {
            let mut state = self.state.lock();
            self.layers_changed.wait_while(&mut state, |state| state.frozen.is_none() && !state.closing);
            let Some((layer, generation)) = state.frozen.clone() else { return };
            drop(state);
            match self.file.checkpoint(&layer, generation) {
                Ok(reader) => {
                    let mut state = self.state.lock();
                    (state.reader, state.frozen) = (Arc::new(reader), None);
                    self.layers_changed.notify_all();
                }
                Err(cause) => return self.fail(cause),
            }
        }
    }
}
