//! The structure of a valid query, in written order. The SPARQL parser can't give this: it moves each
//! FILTER to the end of its group.

use crate::{
    ScriptError,
    source::{Tokens, inside, split_after_brackets, split_at_top},
    statement::{Pattern, Variables, patterns},
};

pub(crate) struct Query<'a> {
    /// What comes before WHERE.
    pub head: Tokens<'a>,
    pub body: Vec<Element<'a>>,
    /// GROUP BY, ORDER BY, LIMIT and so on.
    pub tail: Tokens<'a>,
}

pub(crate) struct Element<'a> {
    pub tokens: Tokens<'a>,
    pub kind: Kind<'a>,
}

pub(crate) enum Kind<'a> {
    /// One statement, up to its full stop.
    Triples(Vec<Pattern>),
    Filter,
    Bind,
    Values,
    /// MINUS or GRAPH, which only the graph can evaluate.
    Opaque,
    Optional(Vec<Element<'a>>),
    /// The branches of a UNION, or one group in braces.
    Union(Vec<Vec<Element<'a>>>),
    Subquery(Query<'a>),
}

/// `tokens` starts at SELECT, or just after ASK or a CONSTRUCT template.
pub(crate) fn query<'a>(tokens: Tokens<'a>, variables: &mut Variables) -> Result<Query<'a>, ScriptError> {
    let (head, rest) = split_at_top(tokens, |token| token.is("{"));
    let head = head.split_last().filter(|(last, _)| last.is("where")).map_or(head, |(_, head)| head);
    let (body, tail) = split_after_brackets(rest);
    Ok(Query { head, body: group(inside(body), variables)?, tail })
}

pub(crate) fn group<'a>(
    mut tokens: Tokens<'a>,
    variables: &mut Variables,
) -> Result<Vec<Element<'a>>, ScriptError> {
    if tokens.first().is_some_and(|token| token.is("select")) {
        return Ok(vec![Element { tokens, kind: Kind::Subquery(query(tokens, variables)?) }]);
    }
    let mut elements = Vec::new();
    while let Some((first, after_first)) = tokens.split_first() {
        if first.is(".") {
            tokens = after_first;
            continue;
        }
        let (own, rest) = split_after_brackets(tokens);
        let (kind, rest) = match first.text.to_ascii_lowercase().as_str() {
            "filter" => (Kind::Filter, rest),
            "bind" => (Kind::Bind, rest),
            "values" => (Kind::Values, split_after_brackets(split_at_top(tokens, |token| token.is("{")).1).1),
            "minus" | "graph" => (Kind::Opaque, rest),
            "optional" => (Kind::Optional(group(inside(own.get(1..).unwrap_or_default()), variables)?), rest),
            "{" => union(tokens, variables)?,
            _ => {
                let ends = [".", "{", "filter", "bind", "values", "minus", "graph", "optional"];
                let (statement, rest) = split_at_top(tokens, |token| ends.iter().any(|end| token.is(end)));
                (Kind::Triples(patterns(statement, variables)?), rest)
            }
        };
        elements.push(Element { tokens: tokens.split_at(tokens.len() - rest.len()).0, kind });
        tokens = rest;
    }
    Ok(elements)
}

fn union<'a>(
    mut tokens: Tokens<'a>,
    variables: &mut Variables,
) -> Result<(Kind<'a>, Tokens<'a>), ScriptError> {
    let mut branches = Vec::new();
    loop {
        let (branch, rest) = split_after_brackets(tokens);
        branches.push(group(inside(branch), variables)?);
        match rest.split_first() {
            Some((word, next)) if word.is("union") => tokens = next,
            _ => return Ok((Kind::Union(branches), rest)),
        }
    }
}

/// Every triple pattern outside EXISTS, MINUS and GRAPH.
pub(crate) fn all_patterns<'e>(elements: &'e [Element<'_>]) -> Vec<&'e Pattern> {
    let of = |element: &'e Element<'_>| match &element.kind {
        Kind::Triples(patterns) => patterns.iter().collect(),
        Kind::Optional(group) => all_patterns(group),
        Kind::Union(branches) => branches.iter().flat_map(|branch| all_patterns(branch)).collect(),
        Kind::Subquery(query) => all_patterns(&query.body),
        Kind::Filter | Kind::Bind | Kind::Values | Kind::Opaque => Vec::new(),
    };
    elements.iter().flat_map(of).collect()
}
