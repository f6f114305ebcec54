//! Pre-binding: gives `$this` and its like their values throughout a query.
//!
//! The query is rewritten once, to read those values from a graph of its own before it matches anything.
//! Each run then supplies that graph. No value is ever written into a query, and blank nodes can be bound.

use std::{iter, mem, ptr};

use ontact_rdf::{
    Facts, Iri, Term, Triple, View,
    sparql::{Dataset, Error, Matches, Pattern, Query, each_pattern, root_pattern},
};
use oxrdf::{NamedNode, Variable};
use spargebra::{algebra::GraphPattern, term::TriplePattern};

pub(super) use graphs::SHAPES_GRAPH;
use graphs::{BINDINGS, NAMESPACE};

mod graphs {
    ontact_rdf::vocabulary!("urn:ontact:shacl:"; SHAPES_GRAPH = "shapes-graph", BINDINGS = "pre-bound");
}

/// The data, the shapes graph, and the values of the pre-bound variables.
pub(super) struct Bound<'a> {
    pub data: &'a dyn View,
    pub shapes: Option<&'a Facts>,
    pub bindings: &'a [(&'a str, &'a Term)],
}

impl Dataset for Bound<'_> {
    fn matching(&self, graph: Option<&Iri>, pattern: Pattern) -> Matches<'_> {
        match (graph, self.shapes) {
            _ if matches!(pattern.subject, Some(Term::Literal(_))) => Box::new(iter::empty()),
            (None, _) => pattern.in_view(self.data),
            (Some(graph), Some(shapes)) if *graph == SHAPES_GRAPH => pattern.in_view(shapes),
            (Some(graph), _) if *graph == BINDINGS => {
                let triple = pattern.predicate.and_then(|predicate| {
                    let value = super::lookup(self.bindings, predicate.as_str().strip_prefix(NAMESPACE)?)?;
                    let matches = pattern.object.is_none_or(|object| object == *value);
                    matches.then(|| Ok(Triple::new(&BINDINGS, &predicate, value.clone())))
                });
                Box::new(triple.into_iter())
            }
            _ => Box::new(iter::empty()),
        }
    }

    fn named_graphs(&self) -> Vec<Iri> {
        self.shapes.map(|_| SHAPES_GRAPH.clone()).into_iter().collect()
    }
}

pub(super) fn prepare(mut query: Query, ask: bool, names: &[&str]) -> Result<Query, Error> {
    check(root_pattern(&query), names).map_err(Error::Invalid)?;
    match (&mut query, ask) {
        (Query::Select { pattern, dataset: None, .. }, false)
        | (Query::Ask { pattern, dataset: None, .. }, true) => {
            bind(pattern, &lookup_pattern(names));
            Ok(query)
        }
        (_, true) => Err(Error::Invalid("sh:ask takes an ASK query, without FROM".into())),
        (_, false) => Err(Error::Invalid("sh:select takes a SELECT query, without FROM".into())),
    }
}

/// Refuses what the standard rules out, because pre-binding would have no clear meaning.
fn check(root: &GraphPattern, names: &[&str]) -> Result<(), String> {
    use GraphPattern as P;
    let mut outermost = root;
    while let P::Slice { inner, .. } | P::Distinct { inner } | P::Reduced { inner } = outermost {
        outermost = inner;
    }
    let mut problems = Vec::new();
    each_pattern(root, |pattern| match pattern {
        P::Minus { .. } => problems.push("SHACL doesn't allow MINUS; use FILTER NOT EXISTS".into()),
        P::Values { .. } => problems.push("SHACL doesn't allow VALUES; use FILTER with IN".into()),
        P::Extend { variable, .. } if names.contains(&variable.as_str()) => {
            problems.push(format!("{variable} is pre-bound, so AS can't assign it; use another name"));
        }
        P::Project { variables, .. } if !ptr::eq(pattern, outermost) => {
            let required = names.iter().filter(|name| !matches!(**name, "currentShape" | "shapesGraph"));
            let missing = required.filter(|name| !variables.iter().any(|v| v.as_str() == **name));
            problems.extend(missing.map(|name| format!("a subquery must select the pre-bound ${name}")));
        }
        _ => {}
    });
    if problems.is_empty() { Ok(()) } else { Err(problems.join("; ")) }
}

/// The pattern whose one solution holds the pre-bound values.
fn lookup_pattern(names: &[&str]) -> GraphPattern {
    let graph = NamedNode::new_unchecked(BINDINGS.as_str());
    let patterns = names.iter().map(|name| TriplePattern {
        subject: graph.clone().into(),
        predicate: NamedNode::new_unchecked(format!("{NAMESPACE}{name}")).into(),
        object: Variable::new_unchecked(*name).into(),
    });
    let inner = Box::new(GraphPattern::Bgp { patterns: patterns.collect() });
    GraphPattern::Graph { name: graph.into(), inner }
}

/// Makes every solution of `pattern` carry the values. An EXISTS inherits them from the solution it tests.
fn bind(pattern: &mut GraphPattern, values: &GraphPattern) {
    use GraphPattern as P;
    let is_leaf = |pattern: &P| matches!(pattern, P::Bgp { .. } | P::Path { .. });
    match pattern {
        P::Bgp { .. } | P::Path { .. } => {
            *pattern = P::Lateral { left: Box::new(values.clone()), right: Box::new(mem::take(pattern)) };
        }
        // Matching the right side for each solution of the left keeps the questions to the view narrow.
        P::Join { left, right } if is_leaf(right) => {
            bind(left, values);
            *pattern = P::Lateral { left: mem::take(left), right: mem::take(right) };
        }
        P::LeftJoin { left, right, .. } if is_leaf(right) => bind(left, values),
        P::Join { left, right }
        | P::LeftJoin { left, right, .. }
        | P::Lateral { left, right }
        | P::Union { left, right }
        | P::Minus { left, right } => {
            bind(left, values);
            bind(right, values);
        }
        // Grouping drops variables that HAVING may need.
        P::Group { inner, .. } => {
            bind(inner, values);
            *pattern = P::Join { left: Box::new(mem::take(pattern)), right: Box::new(values.clone()) };
        }
        P::Filter { inner, .. }
        | P::Graph { inner, .. }
        | P::Extend { inner, .. }
        | P::OrderBy { inner, .. }
        | P::Project { inner, .. }
        | P::Distinct { inner }
        | P::Reduced { inner }
        | P::Slice { inner, .. } => bind(inner, values),
        P::Values { .. } | P::Service { .. } => {}
    }
}
