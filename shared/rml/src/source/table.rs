//! The values that a source's references select in each of its records.

use std::borrow::Cow;

use ontact_rdf::Datatype;

use super::Source;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Text,
    Boolean,
    Integer,
    /// A number with a decimal point or an exponent.
    Fraction,
}

impl Kind {
    pub fn of_number(text: &str) -> Self {
        if text.bytes().all(|b| b.is_ascii_digit() || b == b'-') { Self::Integer } else { Self::Fraction }
    }

    pub fn datatype(self) -> Datatype {
        match self {
            Self::Text => Datatype::String,
            Self::Boolean => Datatype::Boolean,
            Self::Integer => Datatype::Integer,
            Self::Fraction => Datatype::Double,
        }
    }
}

pub(crate) struct Value<'a> {
    pub text: Cow<'a, str>,
    pub kind: Kind,
}

/// Filled cell by cell, one record after another. A cell has any number of values.
pub(crate) struct Table<'a> {
    records: usize,
    columns: usize,
    values: Vec<Value<'a>>,
    /// Where each cell starts in `values`, and where the last ends.
    bounds: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    table: &'a Table<'a>,
    pub position: usize,
}

impl<'a> Table<'a> {
    pub fn new(source: &Source, records: usize) -> Self {
        let columns = source.references.len();
        let mut bounds = Vec::with_capacity(records * columns + 1);
        bounds.push(0);
        Self { records, columns, values: Vec::with_capacity(records * columns), bounds }
    }

    pub fn push(&mut self, source: &Source, text: Cow<'a, str>, kind: Kind) {
        if !source.nulls.iter().any(|null| *null == text) {
            self.values.push(Value { text, kind });
        }
    }

    pub fn end_cell(&mut self) {
        self.bounds.push(self.values.len());
    }

    pub fn len(&self) -> usize {
        self.records
    }

    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        (0..self.records).map(|position| Record { table: self, position })
    }
}

impl<'a> Record<'a> {
    pub fn values(self, column: usize) -> &'a [Value<'a>] {
        let cell = self.position * self.table.columns + column;
        let Some(&[start, end]) = self.table.bounds.get(cell..cell + 2) else { return &[] };
        self.table.values.get(start..end).unwrap_or_default()
    }
}
