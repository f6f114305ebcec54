//! SPARQL queries: parsed with guards, and evaluated within limits over any [`Dataset`].

mod budget;
mod dataset;
mod evaluate;
mod exists;
mod growth;
mod matching;
mod ordering;
mod outline;
mod parse;
mod screen;
mod tokens;
mod walk;

use std::time::Duration;

pub use budget::step;
pub use dataset::{Dataset, Matches, Pattern, ViewDataset};
pub use evaluate::evaluate;
pub use parse::parse;
pub use screen::MAX_NESTING;
pub use spargebra::Query;
pub use tokens::{Kind, Token, tokens};
pub use walk::{each_pattern, root_pattern};

use crate::{Term, Triple};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The text isn't a query that we run.
    #[error("{0}")]
    Invalid(String),
    /// The message names the limit.
    #[error("{0}")]
    TooLarge(String),
    /// The dataset couldn't be read, or not just now.
    #[error("{0}")]
    Unreadable(String),
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub rows: usize,
    pub time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { rows: 1_000_000, time: Duration::from_secs(20) }
    }
}

/// What a query may hold for each row that it may have.
const BYTES_IN_A_ROW: usize = 320;
/// However few rows an answer may have, its joins may need this many.
const LEAST_ROWS: usize = 200_000;

impl Limits {
    /// The most that a query may hold at once, and the longest that its answer may be when written out.
    pub fn bytes(&self) -> usize {
        self.rows.max(LEAST_ROWS).saturating_mul(BYTES_IN_A_ROW)
    }

    pub fn too_many_bytes(&self) -> Error {
        let bytes = self.bytes();
        Error::TooLarge(format!(
            "the query needs more than {bytes} bytes for values and text (the limit `rows`)"
        ))
    }

    pub fn too_many_rows(&self) -> Error {
        Error::TooLarge(format!("the query has more than {} rows (the limit `rows`)", self.rows))
    }

    pub fn too_slow(&self) -> Error {
        Error::TooLarge(format!("the query ran for more than {:?} (the limit `query_time`)", self.time))
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rows {
    pub variables: Vec<String>,
    /// Each row has one place for each variable.
    pub rows: Vec<Vec<Option<Term>>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    Rows(Rows),
    Boolean(bool),
    Triples(Vec<Triple>),
}
