//! The rows of a running script, and how they travel to a query and back.

use std::fmt::Write;

use ontact_rdf::{OrderedMap, Term, sparql::Rows};
use serde::{Deserialize, Serialize};

use crate::{
    PROCESS,
    program::{Operand, Program, Slot},
};

/// VALUES can't hold a blank node, so one travels as an IRI with this prefix.
const BLANK: &str = "urn:ontact:blank:";
/// Numbers each row that is sent, so that answers find their row even if the store rewrites its literals.
const ROW: &str = "__row";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Row {
    pub values: Vec<Option<Term>>,
    /// In a branch, the row of the table below that this one grew from.
    pub origin: usize,
}

pub(crate) type Table = Vec<Row>;

impl Row {
    pub fn first(program: &Program) -> Self {
        let mut row = Self { values: vec![None; program.variables.len()], origin: 0 };
        row.bind(0, Term::Blank(PROCESS.into()));
        row
    }

    pub fn get(&self, slot: Slot) -> Option<&Term> {
        self.values.get(slot)?.as_ref()
    }

    pub fn value<'a>(&'a self, operand: &'a Operand) -> Option<&'a Term> {
        match operand {
            Operand::Variable(slot) => self.get(*slot),
            Operand::Constant(term) => Some(term),
        }
    }

    /// Binds a variable that isn't yet bound.
    fn bind(&mut self, slot: Slot, term: Term) {
        if let Some(place @ None) = self.values.get_mut(slot) {
            *place = Some(term);
        }
    }

    /// This row with `operand` standing for `term`, unless it already stands for something else.
    pub fn with(&self, operand: &Operand, term: &Term) -> Option<Self> {
        if self.value(operand).is_some_and(|held| held != term) {
            return None;
        }
        let mut row = self.clone();
        if let Some(slot) = operand.slot() {
            row.bind(slot, term.clone());
        }
        Some(row)
    }

    /// This row with the values of an answer's row added. `tag` keeps the answer's own blank nodes apart.
    fn extended(&self, slots: &[Option<Slot>], values: Vec<Option<Term>>, tag: usize) -> Self {
        let mut row = self.clone();
        for (slot, term) in slots.iter().zip(values).filter_map(|(slot, term)| slot.zip(term)) {
            let term = match &term {
                Term::Iri(iri) => {
                    iri.as_str().strip_prefix(BLANK).map_or(term.clone(), |l| Term::Blank(l.into()))
                }
                Term::Blank(label) => Term::Blank(format!("s{tag}x{label}").into()),
                Term::Literal(_) => term,
            };
            row.bind(slot, term);
        }
        row
    }
}

/// A VALUES clause with those of `slots` that some row binds.
pub(crate) fn values_clause(program: &Program, rows: &[&Row], slots: &[Slot], numbered: bool) -> String {
    let slots: Vec<Slot> =
        slots.iter().copied().filter(|&s| rows.iter().any(|row| row.get(s).is_some())).collect();
    let names = slots.iter().map(|&slot| program.name(slot)).chain(numbered.then_some(ROW));
    let mut text = format!("VALUES ({}) {{", names.map(|name| format!(" ?{name}")).collect::<String>());
    for (number, row) in rows.iter().enumerate() {
        text.push_str("\n(");
        for &slot in &slots {
            // Writing to a String can't fail.
            let _ = match row.get(slot) {
                Some(Term::Blank(label)) => write!(text, "<{BLANK}{label}> "),
                Some(term) => write!(text, "{term} "),
                None => write!(text, "UNDEF "),
            };
        }
        if numbered {
            text.push_str(&number.to_string());
        }
        text.push(')');
    }
    text + " }"
}

fn slots_of(program: &Program, answer: &Rows) -> Vec<Option<Slot>> {
    answer.variables.iter().map(|name| program.variables.iter().position(|known| known == name)).collect()
}

/// The rows that were `sent`, each extended by its answers, in their own order.
pub(crate) fn extend(program: &Program, sent: &[&Row], answer: Rows, tag: usize) -> Table {
    let slots = slots_of(program, &answer);
    let column = answer.variables.iter().position(|name| name == ROW);
    let number = |values: &[Option<Term>]| values.get(column?)?.as_ref()?.text().parse::<usize>().ok();
    let mut numbered: Vec<_> =
        answer.rows.into_iter().filter_map(|values| Some((number(&values)?, values))).collect();
    numbered.sort_by_key(|(number, _)| *number);
    numbered
        .into_iter()
        .filter_map(|(number, values)| Some(sent.get(number)?.extended(&slots, values, tag)))
        .collect()
}

pub(crate) fn from_answer(program: &Program, answer: Rows, tag: usize) -> Table {
    let (slots, first) = (slots_of(program, &answer), Row::first(program));
    answer.rows.into_iter().map(|values| first.extended(&slots, values, tag)).collect()
}

/// `None` once there are more than `most` rows.
pub(crate) fn join(program: &Program, left: &Table, right: &Table, most: usize) -> Option<Table> {
    let always_bound = |slot: &Slot| left.iter().chain(right).all(|row| row.get(*slot).is_some());
    let shared: Vec<Slot> = (1..program.variables.len()).filter(always_bound).collect();
    let key = |row: &Row| shared.iter().map(|&slot| row.get(slot).cloned()).collect::<Vec<_>>();
    let mut by_key = OrderedMap::<_, Vec<&Row>>::default();
    for row in right {
        by_key.entry(key(row)).or_default().push(row);
    }
    let merge = |row: &Row, other: &Row| {
        let pairs = row.values.iter().zip(&other.values);
        let values = pairs
            .map(|(a, b)| (a.is_none() || b.is_none() || a == b).then(|| a.clone().or_else(|| b.clone())));
        Some(Row { values: values.collect::<Option<_>>()?, origin: row.origin })
    };
    let matches =
        |row| by_key.get(&key(row)).into_iter().flatten().filter_map(move |other| merge(row, other));
    let joined: Table = left.iter().flat_map(matches).take(most + 1).collect();
    (joined.len() <= most).then_some(joined)
}

/// The rows of `branches` in the order of the rows that they grew from. With `optional`, a row from which
/// nothing grew is kept.
pub(crate) fn merge_branches(base: Table, branches: impl IntoIterator<Item = Row>, optional: bool) -> Table {
    let mut grown: Vec<Table> = vec![Vec::new(); base.len()];
    for row in branches {
        if let Some(rows) = grown.get_mut(row.origin) {
            rows.push(row);
        }
    }
    let merge = |(row, grown): (Row, Table)| match row {
        row if optional && grown.is_empty() => vec![row],
        Row { origin, .. } => grown.into_iter().map(|row| Row { origin, ..row }).collect(),
    };
    base.into_iter().zip(grown).flat_map(merge).collect()
}
