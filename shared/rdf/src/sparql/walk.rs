//! Visits every graph pattern of a query, those inside EXISTS too.

use spargebra::{
    Query,
    algebra::{AggregateExpression, Expression, GraphPattern, OrderExpression},
};

/// How to get from a part of a query to the parts within it, for reading or, given `mut`, for changing.
macro_rules! descent {
    ($($mut:tt)?) => {
        pub fn root_pattern(query: &$($mut)? Query) -> &$($mut)? GraphPattern {
            match query {
                Query::Select { pattern, .. }
                | Query::Construct { pattern, .. }
                | Query::Describe { pattern, .. }
                | Query::Ask { pattern, .. } => pattern,
            }
        }

        fn open_pattern<'a>(
            pattern: &'a $($mut)? GraphPattern,
            patterns: &mut Vec<&'a $($mut)? GraphPattern>,
            expressions: &mut Vec<&'a $($mut)? Expression>,
        ) {
            use GraphPattern as P;
            match pattern {
                P::Bgp { .. } | P::Path { .. } | P::Values { .. } => {}
                P::Join { left, right }
                | P::Lateral { left, right }
                | P::Union { left, right }
                | P::Minus { left, right } => {
                    patterns.extend([&$($mut)? **right, &$($mut)? **left]);
                }
                P::LeftJoin { left, right, expression } => {
                    patterns.extend([&$($mut)? **right, &$($mut)? **left]);
                    expressions.extend(expression);
                }
                P::Filter { inner, expr: expression } | P::Extend { inner, expression, .. } => {
                    patterns.push(inner);
                    expressions.push(expression);
                }
                P::OrderBy { inner, expression } => {
                    patterns.push(inner);
                    expressions
                        .extend(IntoIterator::into_iter(expression).map(|(OrderExpression::Asc(e) | OrderExpression::Desc(e))| e));
                }
                P::Group { inner, aggregates, .. } => {
                    patterns.push(inner);
                    expressions.extend(IntoIterator::into_iter(aggregates).filter_map(|(_, aggregate)| match aggregate {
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
            expression: &'a $($mut)? Expression,
            patterns: &mut Vec<&'a $($mut)? GraphPattern>,
            expressions: &mut Vec<&'a $($mut)? Expression>,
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
                | E::Divide(a, b) => expressions.extend([&$($mut)? **a, &$($mut)? **b]),
                E::If(a, b, c) => expressions.extend([&$($mut)? **a, &$($mut)? **b, &$($mut)? **c]),
                E::In(a, list) => expressions.extend(IntoIterator::into_iter(list).chain([&$($mut)? **a])),
                E::Coalesce(list) | E::FunctionCall(_, list) => expressions.extend(list),
            }
        }
    };
}

descent!();

#[derive(Clone, Copy)]
pub(super) enum Part<'a> {
    Pattern(&'a GraphPattern),
    Expression(&'a Expression),
}

impl<'a> Part<'a> {
    /// The parts directly within it.
    pub fn parts(&self) -> impl Iterator<Item = Self> + use<'a> {
        let (mut patterns, mut expressions) = (Vec::new(), Vec::new());
        match self {
            Self::Pattern(pattern) => open_pattern(pattern, &mut patterns, &mut expressions),
            Self::Expression(expression) => open_expression(expression, &mut patterns, &mut expressions),
        }
        patterns.into_iter().map(Self::Pattern).chain(expressions.into_iter().map(Self::Expression))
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

pub(super) mod changing {
    use super::{AggregateExpression, Expression, GraphPattern, OrderExpression, Query};

    descent!(mut);

    pub enum Part<'a> {
        Pattern(&'a mut GraphPattern),
        Expression(&'a mut Expression),
    }

    /// Calls `visit` on each part, before those within it.
    pub fn each(root: &mut GraphPattern, mut visit: impl FnMut(Part<'_>)) {
        let (mut patterns, mut expressions) = (vec![root], Vec::new());
        while let Some(pattern) = patterns.pop() {
            visit(Part::Pattern(pattern));
            open_pattern(pattern, &mut patterns, &mut expressions);
            while let Some(expression) = expressions.pop() {
                visit(Part::Expression(expression));
                open_expression(expression, &mut patterns, &mut expressions);
            }
        }
    }
}
