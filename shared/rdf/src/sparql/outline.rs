//! Measures a parsed query. Planning it never looks at the clock, and copies some parts many times.

use oxrdf::Variable;
use spargebra::{
    Query,
    algebra::{Expression, Function, GraphPattern, PropertyPathExpression as Path},
    term::{NamedNodePattern, TermPattern, TriplePattern},
};

use super::{Error, Limits, matching::LONGEST_PATTERN, root_pattern, screen::TERM, walk::Part};
use crate::OrderedSet;

/// What planning may add to a query by copying its expressions, in bytes.
const MAX_COPIED: usize = 32 << 20;
/// One with a class or a count may take megabytes once it is compiled. Any other takes room by its length.
const MAX_REGULAR_EXPRESSIONS: usize = 64;
/// The optimiser's time grows with the fourth power of the patterns that it orders.
const MOST_OPTIMISED_PATTERNS: usize = 100;
/// It also doubles with each OPTIONAL in another, and with each `/` of a path that is repeated or has alternatives.
const MOST_OPTIMISED_EFFORT: usize = 1 << 26;

pub(super) struct Outline {
    /// How deep planning and evaluating recurse.
    pub height: usize,
    /// The places in a row, bound or not.
    pub width: usize,
    /// How many values an expression may hold while it works out another.
    pub operands: usize,
    pub can_be_optimised: bool,
}

/// Where a part stands in its query.
#[derive(Clone, Copy)]
struct Place {
    height: usize,
    operands: usize,
    /// How many times the plan holds or builds it.
    copies: usize,
    /// How many times the optimiser visits it.
    visits: usize,
}

#[derive(Default)]
struct Totals<'a> {
    variables: OrderedSet<&'a str>,
    /// The places that have no name yet.
    unnamed: usize,
    patterns: usize,
    /// Joins that only planning will make, each of which is a level.
    links: usize,
    parts: usize,
    effort: usize,
    tables: usize,
    combinations: usize,
    expression_bytes: usize,
    copied: usize,
    regular_expressions: usize,
    regular_bytes: usize,
}

impl<'a> Totals<'a> {
    fn name(&mut self, variables: impl IntoIterator<Item = &'a Variable>) {
        self.variables.extend(variables.into_iter().map(Variable::as_str));
    }

    fn ends(&mut self, ends: [&'a TermPattern; 2]) -> usize {
        let length = |end: &'a TermPattern| match end {
            TermPattern::Variable(variable) => self.variables.replace(variable.as_str()).map_or(0, str::len),
            TermPattern::BlankNode(node) => self.variables.replace(node.as_str()).map_or(0, str::len),
            TermPattern::NamedNode(node) => node.as_str().len(),
            TermPattern::Literal(literal) => literal.value().len() + literal.datatype().as_str().len(),
        };
        ends.map(length).iter().sum()
    }

    /// Counts a pattern, and gives its size in bytes, without the parts within it.
    fn pattern(&mut self, pattern: &'a GraphPattern, place: Place) -> usize {
        let (mut bytes, mut patterns, mut effort) = (0, 0, 1_usize);
        match pattern {
            GraphPattern::Bgp { patterns: triples } => {
                for TriplePattern { subject, predicate, object } in triples {
                    bytes += 3 * TERM + self.ends([subject, object]);
                    match predicate {
                        NamedNodePattern::Variable(variable) => self.name([variable]),
                        NamedNodePattern::NamedNode(node) => bytes += node.as_str().len(),
                    }
                }
                patterns = triples.len().max(1);
                self.links = self.links.max(patterns);
            }
            GraphPattern::Path { subject, path, object } => {
                (bytes, patterns) = (self.ends([subject, object]), 1);
                let mut paths = vec![(path, 1_usize)];
                while let Some((path, visits)) = paths.pop() {
                    (effort, bytes) = (effort.saturating_add(visits), bytes + TERM);
                    self.links += 1;
                    match path {
                        Path::Sequence(a, b) => {
                            paths.extend([a, b].map(|p| (&**p, visits.saturating_mul(2))))
                        }
                        Path::Alternative(a, b) => paths.extend([a, b].map(|p| (&**p, visits))),
                        Path::Reverse(p) | Path::ZeroOrMore(p) | Path::OneOrMore(p) | Path::ZeroOrOne(p) => {
                            paths.push((p, visits));
                        }
                        Path::NamedNode(node) => bytes += node.as_str().len(),
                        Path::NegatedPropertySet(set) => {
                            bytes += set.iter().map(|n| n.as_str().len()).sum::<usize>()
                        }
                    }
                }
            }
            GraphPattern::Values { variables, bindings } => {
                self.name(variables);
                (self.tables, patterns) = (self.tables + 1, 1);
                self.combinations = self.combinations.max(1).saturating_mul(bindings.len().max(1));
                if place.operands > 0 {
                    bytes = bindings.iter().flatten().flatten().map(|term| term.to_string().len()).sum();
                }
                bytes += bindings.len() * (variables.len() + 1) * TERM;
                effort += bindings.len() / 64;
            }
            GraphPattern::Project { variables, .. } => {
                self.name(variables);
                bytes = variables.iter().map(|variable| variable.as_str().len() + TERM).sum();
            }
            GraphPattern::Extend { variable, .. }
            | GraphPattern::Graph { name: NamedNodePattern::Variable(variable), .. } => self.name([variable]),
            GraphPattern::OrderBy { expression, .. } => {
                self.links += expression.len();
                self.unnamed += expression.len();
            }
            GraphPattern::Group { variables, aggregates, .. } => {
                self.name(variables);
                // Each group has room for every aggregate. The first few are as nothing beside its key.
                self.unnamed += aggregates.len() + 24 * aggregates.len().saturating_sub(4);
            }
            _ => {}
        }
        self.patterns += patterns;
        self.effort = self.effort.saturating_add(effort.max(patterns).saturating_mul(place.visits));
        bytes
    }

    fn expression(&mut self, expression: &'a Expression, place: Place) -> usize {
        match expression {
            Expression::Variable(variable) | Expression::Bound(variable) => {
                self.name([variable]);
                variable.as_str().len()
            }
            Expression::NamedNode(node) => node.as_str().len(),
            Expression::Literal(literal) => {
                literal.value().len() + literal.language().unwrap_or(literal.datatype().as_str()).len()
            }
            Expression::FunctionCall(Function::Regex | Function::Replace, arguments) => {
                if let Some(Expression::Literal(pattern)) = arguments.get(1) {
                    if pattern.value().contains(['\\', '[', '{']) {
                        self.regular_expressions = self.regular_expressions.saturating_add(place.copies);
                    }
                    let bytes = pattern.value().len().max(16).saturating_mul(place.copies);
                    self.regular_bytes = self.regular_bytes.saturating_add(bytes);
                }
                0
            }
            _ => 0,
        }
    }

    fn check(&self, limits: Limits) -> Result<(), Error> {
        let past = if self.tables > 1 && self.combinations > limits.rows.saturating_mul(100) {
            return Err(limits.too_many_rows());
        } else if self.copied > MAX_COPIED {
            "has too much before IN, or in the condition of an IF; give it a name with BIND".into()
        } else if self.regular_expressions > MAX_REGULAR_EXPRESSIONS {
            format!("has more than {MAX_REGULAR_EXPRESSIONS} regular expressions with classes or counts")
        } else if self.regular_bytes > LONGEST_PATTERN {
            format!("has more than {LONGEST_PATTERN} bytes of regular expressions")
        } else {
            return Ok(());
        };
        Err(Error::TooLarge(format!("the query {past}")))
    }

    /// The optimiser may give each pattern its own copy of a filter.
    fn can_be_optimised(&self) -> bool {
        let patterns = self.patterns;
        patterns <= MOST_OPTIMISED_PATTERNS
            && self.effort.saturating_mul(patterns * self.parts) <= MOST_OPTIMISED_EFFORT
            && self.expression_bytes.saturating_mul(patterns) <= 2 * MAX_COPIED
            && self.regular_expressions * patterns <= 4 * MAX_REGULAR_EXPRESSIONS
            && self.regular_bytes * patterns <= 16 * LONGEST_PATTERN
    }
}

/// Where `inner`, which is directly within `outer`, stands.
fn place_of(inner: Part<'_>, outer: Part<'_>, place: Place) -> Place {
    let mut place = Place { height: place.height + 1, ..place };
    match (outer, inner) {
        (Part::Pattern(GraphPattern::LeftJoin { right, .. }), Part::Pattern(p))
            if std::ptr::eq(p, &**right) =>
        {
            place.visits = place.visits.saturating_mul(2);
        }
        (Part::Expression(Expression::In(tested, list)), Part::Expression(e))
            if std::ptr::eq(e, &**tested) =>
        {
            place.copies = place.copies.saturating_mul(list.len().max(1));
        }
        (Part::Expression(Expression::If(test, ..)), Part::Expression(e)) if std::ptr::eq(e, &**test) => {
            place.copies = place.copies.saturating_mul(2);
        }
        _ => {}
    }
    // These hold nothing while they go on to their next part.
    let holds = !matches!(
        outer,
        Part::Pattern(_)
            | Part::Expression(
                Expression::Or(..) | Expression::And(..) | Expression::Add(..) | Expression::If(..)
            )
    );
    place.operands += usize::from(holds);
    place
}

impl Outline {
    /// Refuses at once what is plainly too much.
    pub fn of(query: &Query, limits: Limits) -> Result<Self, Error> {
        let (mut totals, mut height, mut operands) = (Totals::default(), 0, 0);
        let root = Place { height: 1, operands: 0, copies: 1, visits: 1 };
        let mut parts = vec![(Part::Pattern(root_pattern(query)), root)];
        while let Some((part, place)) = parts.pop() {
            let bytes = TERM
                + match part {
                    Part::Pattern(pattern) => {
                        totals.parts += 1;
                        totals.pattern(pattern, place)
                    }
                    Part::Expression(expression) => totals.expression(expression, place),
                };
            totals.copied = totals.copied.saturating_add(bytes.saturating_mul(place.copies - 1));
            if matches!(part, Part::Expression(_)) || place.operands > 0 {
                totals.expression_bytes =
                    totals.expression_bytes.saturating_add(bytes.saturating_mul(place.copies));
            }
            (height, operands) = (height.max(place.height), operands.max(place.operands));
            parts.extend(part.parts().map(|inner| (inner, place_of(inner, part, place))));
        }
        totals.check(limits)?;
        Ok(Self {
            height: height + totals.links + totals.patterns.min(MOST_OPTIMISED_PATTERNS),
            width: totals.variables.len() + totals.unnamed,
            operands,
            can_be_optimised: totals.can_be_optimised(),
        })
    }
}
