//! Evaluates a parsed query, stopping at its limits.

use std::{
    cell::Cell,
    iter,
    panic::{AssertUnwindSafe, catch_unwind},
    time::Instant,
};

use spareval::{InternalQuad, QueryEvaluationError, QueryEvaluator, QueryResults, QueryableDataset};
use spargebra::{Query, algebra::GraphPattern};

use super::{Answer, Dataset, Error, Limits, Pattern, Rows, each_pattern, root_pattern};
use crate::{Iri, Term, Triple};

/// The optimiser never looks at the clock, and its time grows much faster than a query does.
const MOST_OPTIMISED_PATTERNS: usize = 100;

pub fn evaluate(query: &Query, dataset: &dyn Dataset, limits: Limits) -> Result<Answer, Error> {
    // Joining VALUES tables reads nothing from the dataset, so the clock below would never be looked at.
    let mut product = 1_usize;
    let mut tables = 0;
    each_pattern(root_pattern(query), |pattern| {
        if let GraphPattern::Values { bindings, .. } = pattern {
            product = product.saturating_mul(bindings.len().max(1));
            tables += 1;
        }
    });
    if tables > 1 && product > limits.rows.saturating_mul(100) {
        return Err(limits.too_many_rows());
    }
    let timed = Timed { dataset, limits, started: Instant::now(), reads: Cell::new(0) };
    // The evaluator's sort can panic on values of mixed types.
    catch_unwind(AssertUnwindSafe(|| collect(query, &timed))).unwrap_or_else(|_| {
        Err(Error::Invalid("the query can't be evaluated: it orders values of mixed types".into()))
    })
}

fn collect(query: &Query, timed: &Timed<'_>) -> Result<Answer, Error> {
    let mut patterns = 0;
    each_pattern(root_pattern(query), |pattern| match pattern {
        GraphPattern::Bgp { patterns: triples } => patterns += triples.len(),
        GraphPattern::Path { .. } => patterns += 1,
        _ => {}
    });
    let mut evaluator = QueryEvaluator::new();
    if patterns > MOST_OPTIMISED_PATTERNS {
        evaluator = evaluator.without_optimizations();
    }
    match evaluator.prepare(query).execute(timed).map_err(explain)? {
        QueryResults::Boolean(answer) => Ok(Answer::Boolean(answer)),
        QueryResults::Solutions(solutions) => {
            let variables = solutions.variables().iter().map(|v| v.as_str().to_owned()).collect();
            let rows = timed.take(solutions, |solution| {
                solution
                    .values()
                    .iter()
                    .map(|value| value.as_ref().map(|term| term.as_ref().into()))
                    .collect()
            })?;
            Ok(Answer::Rows(Rows { variables, rows }))
        }
        QueryResults::Graph(triples) => {
            Ok(Answer::Triples(timed.take(triples, |t| Triple::from(t.as_ref()))?))
        }
    }
}

fn explain(error: QueryEvaluationError) -> Error {
    match error {
        QueryEvaluationError::Dataset(cause) => {
            cause.downcast().map_or_else(|other| Error::Unreadable(other.to_string()), |ours| *ours)
        }
        other => Error::Invalid(other.to_string()),
    }
}

/// A dataset that fails once the query's time is up.
struct Timed<'a> {
    dataset: &'a dyn Dataset,
    limits: Limits,
    started: Instant,
    reads: Cell<u32>,
}

impl Timed<'_> {
    fn tick(&self) -> Result<(), Error> {
        if self.reads.get() < 1024 {
            self.reads.set(self.reads.get() + 1);
        } else if self.started.elapsed() > self.limits.time {
            return Err(self.limits.too_slow());
        } else {
            self.reads.set(0);
        }
        Ok(())
    }

    fn take<T, U>(
        &self,
        results: impl Iterator<Item = Result<T, QueryEvaluationError>>,
        convert: impl Fn(T) -> U,
    ) -> Result<Vec<U>, Error> {
        let mut taken = Vec::new();
        for result in results {
            self.tick()?;
            if taken.len() == self.limits.rows {
                return Err(self.limits.too_many_rows());
            }
            taken.push(convert(result.map_err(explain)?));
        }
        // An expression swallows the errors of its operands, so a late answer may be missing rows.
        if self.started.elapsed() > self.limits.time { Err(self.limits.too_slow()) } else { Ok(taken) }
    }
}

type Quads<'a> = Box<dyn Iterator<Item = Result<InternalQuad<Term>, Error>> + 'a>;

impl<'a> QueryableDataset<'a> for &'a Timed<'a> {
    type InternalTerm = Term;
    type Error = Error;

    #[expect(refining_impl_trait, reason = "the branches return different iterators")]
    fn internal_quads_for_pattern(
        &self,
        subject: Option<&Term>,
        predicate: Option<&Term>,
        object: Option<&Term>,
        graph_name: Option<Option<&Term>>,
    ) -> Quads<'a> {
        let timed = *self;
        if let Err(error) = timed.tick() {
            return Box::new(iter::once(Err(error)));
        }
        let predicate = match predicate {
            None => None,
            Some(Term::Iri(iri)) => Some(iri.clone()),
            Some(_) => return Box::new(iter::empty()),
        };
        let pattern = Pattern { subject: subject.cloned(), predicate, object: object.cloned() };
        let within = move |graph: Option<Iri>, pattern: Pattern| {
            timed.dataset.matching(graph.as_ref(), pattern).map(move |triple| {
                timed.tick()?;
                let Triple { subject, predicate, object } = triple?;
                Ok(InternalQuad {
                    subject,
                    predicate: predicate.into(),
                    object,
                    graph_name: graph.clone().map(Term::Iri),
                })
            })
        };
        match graph_name {
            Some(None) => Box::new(within(None, pattern)),
            Some(Some(Term::Iri(graph))) => Box::new(within(Some(graph.clone()), pattern)),
            Some(Some(_)) => Box::new(iter::empty()),
            None => Box::new(
                timed.dataset.named_graphs().into_iter().flat_map(move |g| within(Some(g), pattern.clone())),
            ),
        }
    }

    fn internal_named_graphs(&self) -> impl Iterator<Item = Result<Term, Error>> + use<'a> {
        self.dataset.named_graphs().into_iter().map(|graph| Ok(graph.into()))
    }

    fn internalize_term(&self, term: oxrdf::Term) -> Result<Term, Error> {
        Ok(term.into())
    }

    fn externalize_term(&self, term: Term) -> Result<oxrdf::Term, Error> {
        self.tick()?;
        Ok((&term).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sparql::{ViewDataset, parse};
    use crate::syntax::{self, Format};

    fn ask(text: &str, limits: Limits) -> Result<Answer, Error> {
        let facts =
            syntax::parse("<urn:a> <urn:p> 1, 2 . <urn:b> <urn:p> 2 .", Format::Turtle, None).unwrap().facts;
        evaluate(&parse(text, []).unwrap(), &ViewDataset(&facts), limits)
    }

    #[test]
    fn a_query_reads_the_view() {
        let Answer::Rows(answer) = ask("SELECT ?s { ?s <urn:p> 2, 1 }", Limits::default()).unwrap() else {
            panic!()
        };
        assert_eq!(answer.rows, [[Some(Term::Iri(Iri::trusted("urn:a")))]]);
    }

    #[test]
    fn too_many_rows_are_refused_rather_than_cut() {
        let limits = Limits { rows: 2, ..Limits::default() };
        assert_eq!(ask("SELECT * { ?s ?p ?o }", limits), Err(limits.too_many_rows()));
    }
}
