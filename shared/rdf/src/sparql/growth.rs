//! Rewrites a query so that the budget sees what the evaluator would hold unseen: the texts that functions make,
//! what aggregates keep, and rows with no values. Arguments are measured on the way in, so no long text is made.

use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use oxrdf::{NamedNode, Term, Variable};
use spareval::QueryEvaluator;
use spargebra::{
    Query,
    algebra::{AggregateExpression, AggregateFunction, Expression, Function, GraphPattern},
    term::{TermPattern, TriplePattern},
};

use super::{budget, matching, ordering, walk::changing};
use crate::OrderedSet;

/// A constant that is longer takes enough time to copy and hash that the clock must hear of it.
const LONG_CONSTANT: usize = 4 << 10;

const GAUGE: &str = "urn:ontact:gauge:";

/// How an argument changes the most that its function's result can measure.
#[derive(Clone, Copy)]
enum Growth {
    Begins,
    Adds,
    /// Each byte may become three.
    Escapes,
    /// An aggregate may keep it, and this many bytes more.
    Stays(usize),
    /// An aggregate may keep it, with its sort key, in place of another.
    Replaces,
}

#[derive(Default)]
struct Gauges(Vec<(NamedNode, Arc<AtomicUsize>, Growth)>);

impl Gauges {
    fn fit<'e>(&mut self, arguments: impl IntoIterator<Item = (&'e mut Expression, Growth)>) {
        let length = Arc::default();
        for (argument, growth) in arguments {
            let name = NamedNode::new_unchecked(format!("{GAUGE}{}", self.0.len()));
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
                        .chain(rest.iter_mut().map(|next| (next, Growth::Adds))),
                );
            }
            (Function::EncodeForUri, [text]) => self.fit([(text, Growth::Escapes)]),
            (Function::Custom(name), _) if name.as_str().starts_with(GAUGE) => {}
            (_, [Expression::Literal(text), ..]) if text.value().len() <= LONG_CONSTANT => {}
            (_, [text @ Expression::Literal(_), ..]) => self.fit([(text, Growth::Begins)]),
            _ => {}
        }
    }

    fn fit_aggregates(&mut self, pattern: &mut GraphPattern) {
        let GraphPattern::Group { aggregates, variables, .. } = pattern else { return };
        let keeps_few = variables.is_empty() && aggregates.len() <= 2;
        for (_, aggregate) in aggregates {
            let AggregateExpression::FunctionCall { name, expr, distinct } = aggregate else { continue };
            let in_set = if *distinct { 128 } else { 0 };
            let growth = match name {
                AggregateFunction::GroupConcat { separator } => {
                    Growth::Stays(separator.as_ref().map_or(1, String::len) + in_set)
                }
                // These are the evaluator's own terms, which count themselves.
                AggregateFunction::Count if matches!(expr, Expression::Variable(_)) => continue,
                _ if *distinct => Growth::Stays(in_set),
                AggregateFunction::Min | AggregateFunction::Max | AggregateFunction::Sample if !keeps_few => {
                    Growth::Replaces
                }
                _ => continue,
            };
            self.fit([(expr, growth)]);
        }
    }
}

fn measure(length: &AtomicUsize, growth: Growth, argument: &Term) {
    let (own, kind) = match argument {
        Term::Literal(literal) => {
            (literal.value().len(), literal.language().unwrap_or(literal.datatype().as_str()).len())
        }
        Term::NamedNode(node) => (node.as_str().len(), 0),
        Term::BlankNode(node) => (node.as_str().len(), 0),
    };
    // The usual datatypes take no room.
    let whole = own + kind.saturating_sub(64);
    let most = match growth {
        Growth::Begins => own,
        Growth::Adds => length.load(Relaxed) + own,
        Growth::Escapes => 3 * own,
        // A text that grows may have twice the room that it needs, and is copied when it ends.
        Growth::Stays(more) => return budget::keep_bytes(2 * (whole + more)),
        Growth::Replaces => return budget::keep_bytes(2 * whole.saturating_sub(128)),
    };
    budget::check_operand(most);
    length.store(most, Relaxed);
}

fn has_variable(triple: &TriplePattern) -> bool {
    [&triple.subject, &triple.object].iter().any(|end| matches!(end, TermPattern::Variable(_)))
}

/// Whether a pattern may give several rows with no value in them, which nothing would count.
fn may_give_empty_rows(pattern: &GraphPattern, merges_graphs: bool) -> bool {
    let is_counted = |branch: &GraphPattern| match branch {
        GraphPattern::Bgp { patterns } => patterns.iter().any(has_variable),
        _ => false,
    };
    match pattern {
        GraphPattern::Union { left, right } => {
            !(is_counted(right) && (is_counted(left) || matches!(**left, GraphPattern::Union { .. })))
        }
        GraphPattern::Values { bindings, .. } => bindings.iter().any(|row| row.iter().all(Option::is_none)),
        GraphPattern::Project { .. } => true,
        GraphPattern::Bgp { patterns } => merges_graphs && !patterns.iter().all(has_variable),
        _ => false,
    }
}

/// Gives each row of a pattern a value, under a name that no query can write.
fn mark_rows(pattern: &mut GraphPattern, number: usize) {
    *pattern = GraphPattern::Extend {
        inner: Box::new(mem::take(pattern)),
        variable: Variable::new_unchecked(format!("-{number}")),
        expression: Expression::Literal(true.into()),
    };
}

/// Keeps the marks from `COUNT(DISTINCT *)`, to which they would make equal rows differ.
fn hide_marks(pattern: &mut GraphPattern) {
    let GraphPattern::Group { inner, aggregates, .. } = pattern else { return };
    if aggregates
        .iter()
        .any(|(_, aggregate)| *aggregate == AggregateExpression::CountSolutions { distinct: true })
    {
        let mut variables = OrderedSet::default();
        inner.on_in_scope_variable(|variable| _ = variables.insert(variable.clone()));
        **inner =
            GraphPattern::Project { inner: mem::take(inner), variables: variables.into_iter().collect() };
    }
}

/// The query with its gauges, and an evaluator that knows them.
pub(super) fn guard(query: &Query) -> (Query, QueryEvaluator) {
    let (mut query, mut gauges) = (query.clone(), Gauges::default());
    let mut is_matching = false;
    let merges_graphs = query.dataset().is_some_and(|dataset| dataset.default.len() > 1);
    // The outermost projection is the answer, and hides the marks within it.
    let (mut is_hidden, mut is_marked, mut marks) = (false, false, 0);
    changing::each(changing::root_pattern(&mut query), |part| match part {
        changing::Part::Pattern(pattern) => {
            gauges.fit_aggregates(pattern);
            hide_marks(pattern);
            ordering::take_over(pattern);
            // What has just been marked is visited next, within its mark.
            is_marked = is_hidden && !is_marked && may_give_empty_rows(pattern, merges_graphs);
            is_hidden |= matches!(pattern, GraphPattern::Project { .. });
            if is_marked {
                marks += 1;
                mark_rows(pattern, marks);
            }
        }
        changing::Part::Expression(expression) => {
            gauges.fit_function(expression);
            if let Expression::FunctionCall(function, arguments) = expression {
                is_matching |= matching::take_over(function, arguments);
            }
        }
    });
    let teach = |evaluator: QueryEvaluator, (name, length, growth): (_, Arc<AtomicUsize>, _)| {
        evaluator.with_custom_function(name, move |arguments| {
            arguments.first().inspect(|argument| measure(&length, growth, argument)).cloned()
        })
    };
    let evaluator = gauges.0.into_iter().fold(ordering::teach(QueryEvaluator::new()), teach);
    (query, if is_matching { matching::teach(evaluator) } else { evaluator })
}
