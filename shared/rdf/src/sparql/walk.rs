//! Visits every graph pattern of a query, those inside EXISTS too.

use spargebra::{
    Query,
    algebra::{AggregateExpression, Expression, GraphPattern, OrderExpression},
};

pub fn root_pattern(query: &Query) -> &GraphPattern {
    match query {
        Query::Select { pattern, .. }
        | Query::Construct { pattern, .. }
        | Query::Describe { pattern, .. }
        | Query::Ask { pattern, .. } => pattern,
    }
}

/// Calls `visit` on `root` and on each pattern below it.
pub fn each_pattern<'a>(root: &'a GraphPattern, mut visit: impl FnMut(&'a GraphPattern)) {
    let (mut patterns, mut expressions) = (vec![root], Vec::<&Expression>::new());
    loop {
        while let Some(expression) = expressions.pop() {
            open_expression(expression, &mut patterns, &mut expressions);
        }
        let Some(pattern) = patterns.pop() else { return };
        visit(pattern);
        open_pattern(pattern, &mut patterns, &mut expressions);
    }
}

fn open_pattern<'a>(
    pattern: &'a GraphPattern,
    patterns: &mut Vec<&'a GraphPattern>,
    expressions: &mut Vec<&'a Expression>,
) {
    use GraphPattern as P;
    match pattern {
        P::Bgp { .. } | P::Path { .. } | P::Values { .. } => {}
        P::Join { left, right }
        | P::Lateral { left, right }
        | P::Union { left, right }
        | P::Minus { left, right } => {
            patterns.extend([&**right, &**left]);
        }
        P::LeftJoin { left, right, expression } => {
            patterns.extend([&**right, &**left]);
            expressions.extend(expression);
        }
        P::Filter { inner, expr: expression } | P::Extend { inner, expression, .. } => {
            patterns.push(inner);
            expressions.push(expression);
        }
        P::OrderBy { inner, expression } => {
            patterns.push(inner);
            expressions
                .extend(expression.iter().map(|(OrderExpression::Asc(e) | OrderExpression::Desc(e))| e));
        }
        P::Group { inner, aggregates, .. } => {
            patterns.push(inner);
            expressions.extend(aggregates.iter().filter_map(|(_, aggregate)| match aggregate {
                AggregateExpression::FunctionCall { expr, .. } => Some(expr),
                AggregateExpression::CountSolutions { .. } => None,
            }));
        }
        P::Graph { inner, .. }
        | P::Project { inner, .. }
        | P::Distinct { inner }
        | P::Reduced { inner }
        | P::Slice { inner, .. }
        | P::Service { inner, .. } => patterns.push(inner),
    }
}

fn open_expression<'a>(
    expression: &'a Expression,
    patterns: &mut Vec<&'a GraphPattern>,
    expressions: &mut Vec<&'a Expression>,
) {
    use Expression as E;
    match expression {
        E::NamedNode(_) | E::Literal(_) | E::Variable(_) | E::Bound(_) => {}
        E::Exists(pattern) => patterns.push(pattern),
        E::UnaryPlus(a) | E::UnaryMinus(a) | E::Not(a) => expressions.push(a),
        E::Or(a, b)
        | E::And(a, b)
        | E::Equal(a, b)
        | E::SameTerm(a, b)
        | E::Greater(a, b)
        | E::GreaterOrEqual(a, b)
        | E::Less(a, b)
        | E::LessOrEqual(a, b)
        | E::Add(a, b)
        | E::Subtract(a, b)
        | E::Multiply(a, b)
        | E::Divide(a, b) => expressions.extend([&**a, &**b]),
        E::If(a, b, c) => expressions.extend([&**a, &**b, &**c]),
        E::In(a, list) => expressions.extend(list.iter().chain([&**a])),
        E::Coalesce(list) | E::FunctionCall(_, list) => expressions.extend(list),
    }
}
