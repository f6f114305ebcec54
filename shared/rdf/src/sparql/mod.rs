//! SPARQL queries: parsed with guards, and evaluated within limits over any [`Dataset`].

mod budget;
mod dataset;
mod evaluate;
mod growth;
mod parse;
mod tokens;
mod walk;

use std::time::Duration;

pub use dataset::{Dataset, Matches, Pattern, ViewDataset};
pub use evaluate::evaluate;
pub use parse::{MAX_NESTING, parse};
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
    /// The dataset couldn't be read.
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

impl Limits {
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
