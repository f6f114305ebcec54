//! Bounds what a query holds in memory, and how long it works between reads.
//!
//! The evaluator has no hook for either: it sorts and joins in place, and swallows errors. So the terms that
//! it holds count themselves, and a query that is past its budget is ended by unwinding.

use std::{
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    time::Instant,
};

use super::{Error, Limits};
use crate::Term;

/// What a query may hold for each row that it may have, in values. Text counts as a value for each `VALUE` bytes.
const VALUES_IN_A_ROW: usize = 8;
const VALUE: usize = 128;
/// However few rows an answer may have, its joins may need this many.
const LEAST_ROWS: usize = 100_000;

thread_local! {
    static QUERY: Cell<Option<(Instant, Limits)>> = const { Cell::new(None) };
    static ROOM: Cell<usize> = const { Cell::new(usize::MAX) };
    static STEPS: Cell<u32> = const { Cell::new(0) };
}

/// Ends the query under way. Unlike a panic, it prints nothing.
pub(super) fn stop(why: Error) -> ! {
    resume_unwind(Box::new(why))
}

/// Runs a query, which must drop every [`Held`] that it makes.
pub(super) fn within<T>(limits: Limits, query: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let room = limits.rows.max(LEAST_ROWS).saturating_mul(VALUES_IN_A_ROW);
    let outer = (QUERY.replace(Some((Instant::now(), limits))), ROOM.replace(room));
    let outcome = catch_unwind(AssertUnwindSafe(|| query().inspect(|_| check_time())));
    QUERY.set(outer.0);
    ROOM.set(outer.1);
    outcome.unwrap_or_else(|cause| {
        // The evaluator's sort can panic on values of mixed types.
        let panicked =
            |_| Error::Invalid("the query can't be evaluated: it orders values of mixed types".into());
        Err(cause.downcast().map_or_else(panicked, |why| *why))
    })
}

fn check_time() {
    if let Some((_, limits)) = QUERY.get().filter(|(started, limits)| started.elapsed() > limits.time) {
        stop(limits.too_slow());
    }
}

/// Counts work, and looks at the clock now and then.
pub(super) fn step(size: usize) {
    let steps = STEPS.get().saturating_add(u32::try_from(size).unwrap_or(u32::MAX));
    STEPS.set(if steps < 4096 { steps } else { 0 });
    if steps >= 4096 {
        check_time();
    }
}

/// Takes room for so many values, until the query ends.
fn take(values: usize) {
    let Some(room) = ROOM.get().checked_sub(values) else {
        stop(Error::TooLarge("the query holds more values or text than the limit `rows` has room for".into()))
    };
    ROOM.set(room);
    step(values);
}

/// Takes room for the text of a term of the answer, which is a copy of its own.
pub(super) fn keep(term: Term) -> Term {
    take(term.text().len() / VALUE);
    term
}

/// A term in the evaluator's hands.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Held(Term);

impl Held {
    pub fn new(term: impl Into<Term>) -> Self {
        let held = Self(term.into());
        take(held.size());
        held
    }

    pub fn term(&self) -> &Term {
        &self.0
    }

    fn size(&self) -> usize {
        1 + self.0.text().len() / VALUE
    }
}

impl Clone for Held {
    fn clone(&self) -> Self {
        Self::new(self.0.clone())
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        ROOM.set(ROOM.get().saturating_add(self.size()));
    }
}
