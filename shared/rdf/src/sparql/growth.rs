//! Guards the functions whose result can be far longer than the query: CONCAT, REPLACE and GROUP_CONCAT.
//! Their arguments are measured on the way in, so the text is never made.

use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use oxrdf::{NamedNode, Term};
use spareval::QueryEvaluator;
use spargebra::{
    Query,
    algebra::{AggregateExpression, AggregateFunction, Expression, Function, GraphPattern},
};

use super::{Error, budget, walk::changing};

const LONGEST_TEXT: usize = 32 << 20;

/// How an argument changes the most that its function's result can measure.
#[derive(Clone, Copy)]
enum Growth {
    Begins,
    /// With a separator of this length.
    Adds(usize),
    Multiplies,
}

#[derive(Default)]
struct Gauges(Vec<(NamedNode, Arc<AtomicUsize>, Growth)>);

impl Gauges {
    fn fit<'e>(&mut self, arguments: impl IntoIterator<Item = (&'e mut Expression, Growth)>) {
        let length = Arc::default();
        for (argument, growth) in arguments {
            let name = NamedNode::new_unchecked(format!("urn:ontact:gauge:{}", self.0.len()));
            let inner = mem::replace(argument, Expression::Coalesce(Vec::new()));
            *argument = Expression::FunctionCall(Function::Custom(name.clone()), vec![inner]);
            self.0.push((name, Arc::clone(&length), growth));
        }
    }

    fn fit_function(&mut self, expression: &mut Expression) {
        let Expression::FunctionCall(function, arguments) = expression else { return };
        match (function, arguments.as_mut_slice()) {
            (Function::Concat, [first, rest @ ..]) => {
                self.fit(
                    [(first, Growth::Begins)]
                        .into_iter()
                        .chain(rest.iter_mut().map(|next| (next, Growth::Adds(0)))),
                );
            }
            (Function::Replace, [text, _, with, ..]) => {
                self.fit([(text, Growth::Begins), (with, Growth::Multiplies)])
            }
            _ => {}
        }
    }

    fn fit_aggregates(&mut self, pattern: &mut GraphPattern) {
        let GraphPattern::Group { aggregates, .. } = pattern else { return };
        for (_, aggregate) in aggregates {
            if let AggregateExpression::FunctionCall {
                name: AggregateFunction::GroupConcat { separator },
                expr,
                ..
            } = aggregate
            {
                self.fit([(expr, Growth::Adds(separator.as_ref().map_or(1, String::len)))]);
            }
        }
    }
}

fn measure(length: &AtomicUsize, growth: Growth, argument: &Term) {
    let own = if let Term::Literal(literal) = argument { literal.value().len() } else { 0 };
    let most = match growth {
        Growth::Begins => own,
        Growth::Adds(separator) => length.load(Relaxed) + own + separator,
        Growth::Multiplies => (length.load(Relaxed) + 1).saturating_mul(own),
    };
    if most > LONGEST_TEXT {
        budget::stop(Error::TooLarge(format!(
            "the query could make a text of more than {LONGEST_TEXT} bytes"
        )));
    }
    length.store(most, Relaxed);
}

/// The query with its gauges, and an evaluator that knows them.
pub(super) fn guard(query: &Query) -> (Query, QueryEvaluator) {
    let (mut query, mut gauges) = (query.clone(), Gauges::default());
    changing::each(changing::root_pattern(&mut query), |part| match part {
        changing::Part::Pattern(pattern) => gauges.fit_aggregates(pattern),
        changing::Part::Expression(expression) => gauges.fit_function(expression),
    });
    let teach = |evaluator: QueryEvaluator, (name, length, growth): (_, Arc<AtomicUsize>, _)| {
        evaluator.with_custom_function(name, move |arguments| {
            arguments.first().inspect(|argument| measure(&length, growth, argument)).cloned()
        })
    };
    (query, gauges.0.into_iter().fold(QueryEvaluator::new(), teach))
}
