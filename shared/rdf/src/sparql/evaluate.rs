//! Evaluates a parsed query, stopping at its limits.

use std::iter;

use spareval::{ExpressionTerm, InternalQuad, QueryEvaluationError, QueryResults, QueryableDataset};
use spargebra::Query;

use super::{
    Answer, Dataset, Error, Limits, Pattern, Rows,
    budget::{self, Held},
    growth, matching,
    outline::Outline,
};
use crate::{Iri, Term, Triple};

/// The stack that the optimiser or the evaluator may need for one level of a query, in a debug build.
const LEVEL: usize = 64 << 10;

pub fn evaluate(query: &Query, dataset: &dyn Dataset, limits: Limits) -> Result<Answer, Error> {
    let outline = Outline::of(query, limits)?;
    let stack = (outline.height + 4) * LEVEL;
    stacker::maybe_grow(stack, stack, || {
        budget::within(limits, &outline, || collect(query, &outline, Counted(dataset), limits))
    })
}

fn collect(query: &Query, outline: &Outline, dataset: Counted<'_>, limits: Limits) -> Result<Answer, Error> {
    let _compiled = matching::Memory;
    let (query, mut evaluator) = growth::guard(query);
    if !outline.can_be_optimised {
        evaluator = evaluator.without_optimizations();
    }
    match evaluator.prepare(&super::exists::ordered(query)).execute(dataset).map_err(explain)? {
        QueryResults::Boolean(answer) => Ok(Answer::Boolean(answer)),
        QueryResults::Solutions(solutions) => {
            let variables = solutions.variables().iter().map(|v| v.as_str().to_owned()).collect();
            let rows = take(solutions, limits, |solution| {
                budget::keep_bytes(size_of::<Option<Term>>() * solution.len());
                solution
                    .values()
                    .iter()
                    .map(|value| value.as_ref().map(|term| budget::keep(term.as_ref().into())))
                    .collect()
            })?;
            Ok(Answer::Rows(Rows { variables, rows }))
        }
        QueryResults::Graph(triples) => Ok(Answer::Triples(take(triples, limits, |triple| {
            let Triple { subject, predicate, object } = triple.as_ref().into();
            // The evaluator has a copy too, to tell repeats.
            let text = budget::length(&subject) + predicate.as_str().len() + budget::length(&object);
            budget::keep_bytes(size_of::<Triple>() + 2 * text);
            Triple { subject, predicate, object }
        })?)),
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

fn take<T, U>(
    results: impl Iterator<Item = Result<T, QueryEvaluationError>>,
    limits: Limits,
    convert: impl Fn(T) -> U,
) -> Result<Vec<U>, Error> {
    let mut taken = Vec::new();
    for result in results {
        budget::step(1);
        budget::handed_over();
        if taken.len() == limits.rows {
            return Err(limits.too_many_rows());
        }
        taken.push(convert(result.map_err(explain)?));
    }
    Ok(taken)
}

/// A dataset whose terms count against the query's budget.
struct Counted<'a>(&'a dyn Dataset);

type Quads<'a> = Box<dyn Iterator<Item = Result<InternalQuad<Held>, Error>> + 'a>;

impl<'a> QueryableDataset<'a> for Counted<'a> {
    type InternalTerm = Held;
    type Error = Error;

    #[expect(refining_impl_trait, reason = "the branches return different iterators")]
    fn internal_quads_for_pattern(
        &self,
        subject: Option<&Held>,
        predicate: Option<&Held>,
        object: Option<&Held>,
        graph_name: Option<Option<&Held>>,
    ) -> Quads<'a> {
        let (dataset, term) = (self.0, |held: Option<&Held>| held.map(Held::term).cloned());
        budget::step(4);
        let predicate = match predicate.map(Held::term) {
            None => None,
            Some(Term::Iri(iri)) => Some(iri.clone()),
            Some(_) => return Box::new(iter::empty()),
        };
        let pattern = Pattern { subject: term(subject), predicate, object: term(object) };
        let within = move |graph: Option<Iri>, pattern: Pattern| {
            dataset.matching(graph.as_ref(), pattern).map(move |triple| {
                let Triple { subject, predicate, object } = triple?;
                Ok(InternalQuad {
                    subject: Held::new(subject),
                    predicate: Held::new(predicate),
                    object: Held::new(object),
                    graph_name: graph.clone().map(Held::new),
                })
            })
        };
        match graph_name.map(|graph| graph.map(Held::term)) {
            Some(None) => Box::new(within(None, pattern)),
            Some(Some(Term::Iri(graph))) => Box::new(within(Some(graph.clone()), pattern)),
            Some(Some(_)) => Box::new(iter::empty()),
            None => Box::new(
                dataset.named_graphs().into_iter().flat_map(move |g| within(Some(g), pattern.clone())),
            ),
        }
    }

    fn internal_named_graphs(&self) -> impl Iterator<Item = Result<Held, Error>> + use<'a> {
        self.0.named_graphs().into_iter().map(|graph| Ok(Held::new(graph)))
    }

    fn internalize_term(&self, term: oxrdf::Term) -> Result<Held, Error> {
        Ok(Held::new(term))
    }

    fn externalize_term(&self, held: Held) -> Result<oxrdf::Term, Error> {
        budget::hand_over(held.term());
        Ok(held.term().into())
    }

    fn externalize_expression_term(&self, held: Held) -> Result<ExpressionTerm, Error> {
        budget::check_operand(budget::length(held.term()));
        Ok(oxrdf::Term::from(held.term()).into())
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
