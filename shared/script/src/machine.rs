//! Runs a program up to the next thing that it needs from outside.

use ontact_rdf::{
    Facts, Iri, OrderedSet, Term, Triple,
    sparql::{self, Answer, Error, Limits, Rows, ViewDataset},
};
use serde::{Deserialize, Serialize};

use crate::{
    program::{Call, Form, Operand, Place, Program, Read, Slot, Step},
    statement::HIDDEN,
    table::{self, Row, Table},
};

/// An optimiser may start from a pattern and read a long VALUES again for each match. It can't do so to a
/// subquery with a LIMIT, so that is how more rows than this are sent.
const FEW_ROWS: usize = 100;

/// A script's position and rows. Asking again for what it needs changes nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Machine {
    at: usize,
    tables: Vec<Table>,
    /// The results so far of the current step's calls.
    results: Vec<Option<Vec<Term>>>,
}

#[derive(Debug)]
pub enum Need {
    /// The graph's answer to this SELECT, through [`Machine::answer`].
    Query(String),
    /// The results of these calls, in order, through [`Machine::returned`]. Each argument list is distinct,
    /// and `total` counts those that have already returned too.
    Calls {
        action: Iri,
        calls: Vec<Arguments>,
        total: usize,
    },
    Done(Output),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Arguments {
    pub subject: Option<Term>,
    /// An argument whose variable is unbound is left out.
    pub payload: Vec<(Iri, Term)>,
}

#[derive(Debug)]
pub enum Output {
    Rows(Rows),
    Boolean(bool),
    /// All that was constructed, and the part that doesn't merely repeat what the script read.
    Facts {
        all: Facts,
        stated: Facts,
    },
}

impl Machine {
    pub fn new(program: &Program) -> Self {
        Self { at: 0, tables: vec![vec![Row::first(program)]], results: Vec::new() }
    }

    /// `own` holds the invocation's own facts, starting at the blank node [`PROCESS`](crate::PROCESS). It
    /// must be the same on every call.
    pub fn need(&mut self, program: &Program, own: &Facts, limits: Limits) -> Result<Need, Error> {
        while let Some(step) = program.steps.get(self.at) {
            match step {
                Step::Call(call) => {
                    let calls = self.calls(call);
                    if self.results.len() < calls.len() {
                        let (total, waiting) = (calls.len(), calls.into_iter().skip(self.results.len()));
                        return Ok(Need::Calls {
                            action: call.action.clone(),
                            calls: waiting.collect(),
                            total,
                        });
                    }
                    let table = self.after_calls(call, &calls);
                    self.replace(table, limits)?;
                }
                Step::Read(_) | Step::Match { .. } | Step::Modify { .. } => match self
                    .query(step, program, own)?
                {
                    Some((text, Place::Graph)) => return Ok(Need::Query(text)),
                    Some((text, Place::Local)) => {
                        let answer = sparql::evaluate(&sparql::parse(&text, [])?, &ViewDataset(own), limits)?;
                        self.answer(program, own, answer, limits)?;
                    }
                    None => self.answer(program, own, Answer::Rows(Rows::default()), limits)?,
                },
                _ => self.rearrange(step, program, limits)?,
            }
        }
        Ok(Need::Done(self.output(program)))
    }

    pub fn answer(
        &mut self,
        program: &Program,
        own: &Facts,
        answer: Answer,
        limits: Limits,
    ) -> Result<(), Error> {
        let (Answer::Rows(answer), Some(step)) = (answer, program.steps.get(self.at)) else {
            return Err(Error::Unreadable("the graph didn't answer a SELECT with rows".into()));
        };
        let table = match step {
            Step::Modify { .. } => table::from_answer(program, answer, self.at),
            Step::Match { subject, predicate, object, .. } => {
                let at_hand = self.top().iter().filter_map(|row| Some((row, own.get(row.get(*subject)?)?)));
                let matched = at_hand.flat_map(|(row, entity)| {
                    entity.values(predicate).iter().filter_map(|value| row.with(object, value))
                });
                matched.chain(table::extend(program, &self.sent(step, own), answer, self.at)).collect()
            }
            _ => table::extend(program, &self.sent(step, own), answer, self.at),
        };
        self.replace(table, limits)
    }

    /// The results of the next call. `None`, for an action that declares no result, keeps its rows as they are.
    pub fn returned(&mut self, results: Option<Vec<Term>>) {
        self.results.push(results);
    }

    fn top(&self) -> &[Row] {
        self.tables.last().map_or(&[], Vec::as_slice)
    }

    fn pop(&mut self) -> Table {
        self.tables.pop().unwrap_or_default()
    }

    /// Ends the current step with its new rows.
    fn replace(&mut self, table: Table, limits: Limits) -> Result<(), Error> {
        if table.len() > limits.rows {
            return Err(limits.too_many_rows());
        }
        self.tables.pop();
        self.tables.push(table);
        self.results.clear();
        self.at += 1;
        Ok(())
    }

    /// The rows that a step's query must carry.
    fn sent(&self, step: &Step, own: &Facts) -> Vec<&Row> {
        let at_hand = |row: &Row| matches!(step, Step::Match { subject, .. } if row.get(*subject).is_some_and(|s| own.get(s).is_some()));
        self.top().iter().filter(|row| !at_hand(row)).collect()
    }

    fn query(&self, step: &Step, program: &Program, own: &Facts) -> Result<Option<(String, Place)>, Error> {
        let rows = self.sent(step, own);
        match step {
            Step::Modify { head, tail, place } => {
                let visible: Vec<Slot> =
                    (1..program.variables.len()).filter(|&s| !program.name(s).starts_with(HIDDEN)).collect();
                let values = table::values_clause(program, &rows, &visible, false);
                Ok(Some((format!("{head} WHERE {{ {values} }} {tail}"), *place)))
            }
            Step::Read(read) | Step::Match { read, .. } if !rows.is_empty() => {
                let Read { text, place, slots, tested } = read;
                let is_own = |slot: &&Slot| {
                    rows.iter()
                        .filter_map(|row| row.get(**slot))
                        .any(|t| matches!(t, Term::Blank(_)) && own.get(t).is_some())
                };
                if let Some(&slot) = tested.iter().find(is_own) {
                    return Err(Error::Invalid(format!(
                        "?{} is a part of the payload, which can't be read through a path, EXISTS or MINUS",
                        program.name(slot)
                    )));
                }
                let mut values = table::values_clause(program, &rows, slots, true);
                if rows.len() > FEW_ROWS {
                    values = format!("{{ SELECT * WHERE {{ {values} }} LIMIT {} }}", rows.len());
                }
                Ok(Some((format!("SELECT * WHERE {{ {values}\n{text} }}"), *place)))
            }
            _ => Ok(None),
        }
    }

    fn calls(&self, call: &Call) -> OrderedSet<Arguments> {
        self.top().iter().map(|row| arguments(call, row)).collect()
    }

    fn after_calls(&self, call: &Call, calls: &OrderedSet<Arguments>) -> Table {
        let extend =
            |row: &Row| match calls.get_index_of(&arguments(call, row)).and_then(|at| self.results.get(at)) {
                Some(Some(results)) => {
                    results.iter().filter_map(|result| row.with(&call.result, result)).collect()
                }
                _ => vec![row.clone()],
            };
        self.top().iter().flat_map(extend).collect()
    }

    /// The steps that only move rows between tables.
    fn rearrange(&mut self, step: &Step, program: &Program, limits: Limits) -> Result<(), Error> {
        let table = match *step {
            Step::Branch { below } => {
                let source = self.tables.iter().rev().nth(below).into_iter().flatten();
                source.enumerate().map(|(origin, row)| Row { origin, values: row.values.clone() }).collect()
            }
            // With no row to join, a subquery's calls would be made for nothing.
            Step::Fresh if self.top().is_empty() => Vec::new(),
            Step::Fresh => vec![Row::first(program)],
            Step::EndOptional => {
                let branch = self.pop();
                table::merge_branches(self.pop(), branch, true)
            }
            Step::EndUnion { branches } => {
                let branches = self.tables.split_off(self.tables.len().saturating_sub(branches));
                table::merge_branches(self.pop(), branches.into_iter().flatten(), false)
            }
            _ => {
                let right = self.pop();
                table::join(program, &self.pop(), &right, limits.rows)
                    .ok_or_else(|| limits.too_many_rows())?
            }
        };
        self.tables.push(Vec::new());
        self.replace(table, limits)
    }

    fn output(&self, program: &Program) -> Output {
        let rows = self.top();
        match program.form {
            Form::Ask => Output::Boolean(!rows.is_empty()),
            Form::Select => Output::Rows(Rows {
                variables: program.columns().into_iter().map(str::to_owned).collect(),
                rows: rows
                    .iter()
                    .map(|row| program.columns.iter().map(|&s| row.get(s).cloned()).collect())
                    .collect(),
            }),
            Form::Construct => {
                let (mut all, mut stated) = (Facts::default(), Facts::default());
                for (number, row) in rows.iter().enumerate() {
                    for template in &program.template {
                        let Some(triple) = instantiate(&template.terms, row, number) else { continue };
                        stated.extend((!template.restated).then(|| triple.clone()));
                        all.insert(triple);
                    }
                }
                Output::Facts { all, stated }
            }
        }
    }
}

fn arguments(call: &Call, row: &Row) -> Arguments {
    let pair = |(property, value): &(Iri, Operand)| Some((property.clone(), row.value(value)?.clone()));
    Arguments {
        subject: call.subject.as_ref().and_then(|subject| row.value(subject)).cloned(),
        payload: call.payload.iter().filter_map(pair).collect(),
    }
}

fn instantiate(terms: &[Operand; 3], row: &Row, number: usize) -> Option<Triple> {
    let term = |operand: &Operand| match operand {
        Operand::Constant(Term::Blank(label)) => Some(Term::Blank(format!("{label}r{number}").into())),
        other => row.value(other).cloned(),
    };
    let [subject, predicate, object] = terms;
    let subject = term(subject).filter(|subject| subject.as_literal().is_none())?;
    Some(Triple::new(subject, term(predicate)?.as_iri()?, term(object)?))
}
