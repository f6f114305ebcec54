//! Writes that are made together or not at all.

use std::{iter, mem};

use bytes::{Bytes, BytesMut};
use ontact_ports::Unavailable;
use smallvec::SmallVec;

use super::{Sequence, State, journal, unreadable};

/// The arena is allocated in pieces of this size.
const ARENA: usize = 64 << 10;

/// Its reads don't see its own writes.
pub(crate) struct Transaction<'a> {
    state: &'a State,
    arena: BytesMut,
    /// For each write in the arena.
    are_new: SmallVec<[bool; 32]>,
}

impl Transaction<'_> {
    pub(super) fn run<E>(
        state: &mut State,
        change: impl FnOnce(&mut Transaction<'_>) -> Result<(), E>,
    ) -> Result<Sequence, E> {
        let arena = mem::take(&mut state.arena);
        let mut transaction = Transaction { state, arena, are_new: SmallVec::new() };
        let outcome = change(&mut transaction);
        let (mut arena, are_new) = (transaction.arena, transaction.are_new);
        let mut writes = arena.split().freeze();
        state.arena = arena;
        outcome?;
        state.last.0 += 1;
        state.unwritten.push(writes.clone());
        for ((key, value), is_new) in iter::from_fn(|| journal::next_write(&mut writes)).zip(are_new) {
            state.active.set(key, value, is_new, state.last);
        }
        Ok(state.last)
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<Bytes>, Unavailable> {
        self.state
            .layered(key)
            .map_or_else(|| self.state.reader.get(key).map_err(unreadable), |(value, _)| Ok(value))
    }

    pub fn put(&mut self, key: &[u8], value: &[u8]) {
        self.write(key, Some(value), false);
    }

    /// For a key that is known to be absent. If it is soon deleted, the file never hears of it.
    pub fn put_new(&mut self, key: &[u8], value: &[u8]) {
        self.write(key, Some(value), true);
    }

    pub fn delete(&mut self, key: &[u8]) {
        self.write(key, None, false);
    }

    fn write(&mut self, key: &[u8], value: Option<&[u8]>, is_new: bool) {
        if !self.arena.try_reclaim(key.len() + value.map_or(0, <[u8]>::len) + 8) {
            self.arena.reserve(ARENA);
        }
        journal::encode(&mut self.arena, key, value);
        self.are_new.push(is_new);
    }
}
