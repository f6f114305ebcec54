//! Bounds what a query holds in memory, and how long it works between reads.
//!
//! The evaluator has no hook for either: it sorts and joins in place, and swallows errors. So the terms that
//! it holds count themselves, and a query that is past its budget is ended by unwinding.

use std::{
    cell::Cell,
    hash::{Hash, Hasher},
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    rc::Rc,
    time::Instant,
};

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

use super::{Error, Limits, outline::Outline};
use crate::{Datatype, Term};

const LONGEST_TEXT: usize = 32 << 20;
/// What a term takes beside its text.
const TERM: usize = 64;
/// The clock is read after this many steps. Handling `BYTES_IN_A_STEP` of text is a step.
pub(super) const STRIDE: usize = 256;
const BYTES_IN_A_STEP: usize = 128;

/// A query gets this fraction of its budget at once. For the rest it needs the process's one [`HEAVY`] turn, so a
/// crowd of queries takes little more memory than the largest of them.
const LIGHT_SHARE: usize = 32;
static HEAVY: ReentrantMutex<()> = ReentrantMutex::new(());

#[derive(Clone, Copy)]
struct Terms {
    started: Instant,
    limits: Limits,
}

/// In bytes, but for `steps`.
struct Account {
    query: Cell<Option<Terms>>,
    room: Cell<usize>,
    /// The room that comes with the turn.
    reserve: Cell<usize>,
    turn: Cell<Option<ReentrantMutexGuard<'static, ()>>>,
    /// What a value takes in a row. Two of them pay for the row, with its unbound places.
    place: Cell<usize>,
    longest_operand: Cell<usize>,
    /// The copies that have been made for the next result.
    outgoing: Cell<usize>,
    steps: Cell<usize>,
}

thread_local! {
    static ACCOUNT: Account = const {
        Account {
            query: Cell::new(None),
            room: Cell::new(usize::MAX),
            reserve: Cell::new(0),
            turn: Cell::new(None),
            place: Cell::new(0),
            longest_operand: Cell::new(LONGEST_TEXT),
            outgoing: Cell::new(0),
            steps: Cell::new(0),
        }
    };
}

impl Account {
    fn swap(&self, other: &Self) {
        self.query.swap(&other.query);
        self.room.swap(&other.room);
        self.reserve.swap(&other.reserve);
        self.turn.swap(&other.turn);
        self.place.swap(&other.place);
        self.longest_operand.swap(&other.longest_operand);
        self.outgoing.swap(&other.outgoing);
    }

    fn check_time(&self) {
        if let Some(query) = self.query.get().filter(|query| query.started.elapsed() > query.limits.time) {
            stop(query.limits.too_slow());
        }
    }

    fn step(&self, size: usize) {
        let steps = self.steps.get() + size;
        self.steps.set(if steps < STRIDE { steps } else { 0 });
        if steps >= STRIDE {
            self.check_time();
        }
    }

    fn become_heavy(&self) {
        let Some(query) = self.query.get().filter(|_| self.reserve.get() > 0) else { return };
        // With any less of its time left, the wait would pass for the query's own slowness.
        let Some(turn) = HEAVY.try_lock_for((query.limits.time / 2).saturating_sub(query.started.elapsed()))
        else {
            stop(Error::Unreadable("the query needs much memory, which another is using; try again".into()))
        };
        self.turn.set(Some(turn));
        self.give_back(self.reserve.take());
    }

    fn take(&self, bytes: usize) {
        if bytes > self.room.get() {
            self.become_heavy();
        }
        let Some(room) = self.room.get().checked_sub(bytes) else {
            stop(self.query.get().map(|query| query.limits).unwrap_or_default().too_many_bytes())
        };
        self.room.set(room);
        self.step(1 + bytes / BYTES_IN_A_STEP);
    }

    fn give_back(&self, bytes: usize) {
        self.room.set(self.room.get().saturating_add(bytes));
    }
}

/// Ends the query under way. Unlike a panic, it prints nothing.
pub(super) fn stop(why: Error) -> ! {
    resume_unwind(Box::new(why))
}

/// Runs a query, which must drop every [`Held`] that it makes.
pub(super) fn within<T>(
    limits: Limits,
    outline: &Outline,
    query: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    let other = Account {
        query: Some(Terms { started: Instant::now(), limits }).into(),
        room: (limits.bytes() / LIGHT_SHARE).into(),
        reserve: (limits.bytes() - limits.bytes() / LIGHT_SHARE).into(),
        turn: None.into(),
        place: (16 + 4 * outline.width).into(),
        longest_operand: LONGEST_TEXT.min(limits.bytes() / (2 * outline.operands + 2)).into(),
        outgoing: 0.into(),
        steps: 0.into(),
    };
    ACCOUNT.with(|account| account.swap(&other));
    let outcome = catch_unwind(AssertUnwindSafe(|| query().inspect(|_| ACCOUNT.with(Account::check_time))));
    ACCOUNT.with(|account| account.swap(&other));
    outcome.unwrap_or_else(|cause| {
        let panicked = |_| Error::Invalid("the query can't be evaluated: the evaluator failed on it".into());
        Err(cause.downcast().map_or_else(panicked, |why| *why))
    })
}

/// Counts work, and looks at the clock now and then. A dataset must call it for what it reads and passes over.
/// Outside a query it does nothing.
pub fn step(size: usize) {
    ACCOUNT.with(|account| account.step(size));
}

/// All the text of a term. A datatype or a language tag can be as long as anything else.
pub(super) fn length(term: &Term) -> usize {
    let kind = match term.as_literal().map(|literal| &literal.datatype) {
        Some(Datatype::Language(tag)) => tag.len(),
        Some(Datatype::Other(iri)) => iri.as_str().len(),
        _ => 0,
    };
    term.text().len() + kind
}

/// An expression works on copies, which don't count themselves. They are kept short enough to fit all at once.
pub(super) fn check_operand(bytes: usize) {
    ACCOUNT.with(|account| {
        let most = account.longest_operand.get();
        if bytes > most {
            stop(Error::TooLarge(format!("the query could make a text of more than {most} bytes")));
        }
        if bytes > most / LIGHT_SHARE {
            account.become_heavy();
        }
        account.step(1 + bytes / BYTES_IN_A_STEP);
    });
}

/// Takes room until the query ends.
pub(super) fn keep_bytes(bytes: usize) {
    ACCOUNT.with(|account| account.take(bytes));
}

/// Takes room for the text of a term of the answer, which is a copy of its own.
pub(super) fn keep(term: Term) -> Term {
    keep_bytes(16 + length(&term));
    term
}

/// Takes room for a copy of a term, until [`handed_over`]. One result can repeat a long text many times.
pub(super) fn hand_over(term: &Term) {
    ACCOUNT.with(|account| {
        account.take(length(term));
        account.outgoing.set(account.outgoing.get() + length(term));
    });
}

pub(super) fn handed_over() {
    ACCOUNT.with(|account| account.give_back(account.outgoing.take()));
}

/// A term in the evaluator's hands. Its clones share its text, so each pays only for its place.
pub(super) struct Held(Rc<Term>);

impl Held {
    pub fn new(term: impl Into<Term>) -> Self {
        let term = term.into();
        ACCOUNT.with(|account| account.take(account.place.get() + TERM + length(&term)));
        Self(Rc::new(term))
    }

    pub fn term(&self) -> &Term {
        &self.0
    }
}

impl Clone for Held {
    fn clone(&self) -> Self {
        ACCOUNT.with(|account| account.take(account.place.get()));
        Self(Rc::clone(&self.0))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        let text = if Rc::strong_count(&self.0) == 1 { TERM + length(&self.0) } else { 0 };
        ACCOUNT.with(|account| account.give_back(account.place.get() + text));
    }
}

/// MINUS may do nothing but compare, for hours.
impl PartialEq for Held {
    fn eq(&self, other: &Self) -> bool {
        step(1 + self.0.text().len() / BYTES_IN_A_STEP);
        self.0 == other.0
    }
}

impl Eq for Held {}

impl Hash for Held {
    fn hash<H: Hasher>(&self, state: &mut H) {
        step(self.0.text().len() / BYTES_IN_A_STEP);
        self.0.hash(state);
    }
}
