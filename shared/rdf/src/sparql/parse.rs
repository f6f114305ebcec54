//! Parses a query, refusing what would overwhelm the parser or reach another host.

use spargebra::{Query, SparqlParser, algebra::GraphPattern};

use super::{
    Error, each_pattern, root_pattern,
    screen::{MAX_OPERATORS, screen, too_many_operators},
};

/// The stack that the parser may need for one level of brackets, and for one link of a chain, in a debug build.
const LEVEL: usize = 96 << 10;
const LINK: usize = 8 << 10;

/// Parses `text`. Its own prefixes win over `prefixes`.
pub fn parse<'a>(text: &str, prefixes: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Query, Error> {
    let screened = screen(text)?;
    let mut parser = SparqlParser::new();
    for (prefix, namespace) in prefixes {
        parser = parser.with_prefix(prefix, namespace).map_err(|error| Error::Invalid(error.to_string()))?;
    }
    let stack = (screened.depth + 1) * LEVEL + screened.operators * LINK;
    let query = stacker::maybe_grow(stack, stack, || parser.parse_query(&screened.text))
        .map_err(|error| Error::Invalid(error.to_string()))?;
    let (mut federated, mut triples, mut sort_keys) = (false, 0, 0);
    each_pattern(root_pattern(&query), |pattern| match pattern {
        GraphPattern::Service { .. } => federated = true,
        GraphPattern::Bgp { patterns } => triples += patterns.len(),
        GraphPattern::Path { .. } => triples += 1,
        GraphPattern::OrderBy { expression, .. } => sort_keys += expression.len(),
        _ => {}
    });
    if federated {
        return Err(Error::Invalid("SERVICE is not allowed: a query reads only this project's graph".into()));
    }
    // An item of a collection is two triples.
    if triples > 2 * MAX_OPERATORS || sort_keys > MAX_OPERATORS {
        return Err(too_many_operators());
    }
    Ok(query)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deep_or_endless_queries_are_refused_before_parsing() {
        let deep = format!("ASK {{ FILTER({}1{}) }}", "(".repeat(5000), ")".repeat(5000));
        let hidden = format!("ASK {{ FILTER(1<{}1{}>2) }}", "(".repeat(5000), ")".repeat(5000));
        let chain = format!("ASK {{ FILTER(1{}) }}", "+1".repeat(50_000));
        let [numbers, lists] =
            ["1 ", "() [] "].map(|item| format!("ASK {{ ?a ?b ({}) }}", item.repeat(5000)));
        for text in [deep, hidden, chain, numbers, lists] {
            assert!(matches!(parse(&text, []), Err(Error::TooLarge(_))));
        }
    }

    #[test]
    fn brackets_in_strings_and_long_values_tables_are_no_obstacle() {
        let rows = "(<urn:a-b/c#d> -1.5 <urn:x/y>) ".repeat(5000);
        let text =
            format!("ASK {{ VALUES (?a ?b ?c) {{ {rows} }} FILTER(?b < 2 && ?a != '{}') }}", "(".repeat(99));
        parse(&text, []).unwrap();
    }

    #[test]
    fn service_is_refused_even_inside_exists() {
        let text = "ASK { FILTER EXISTS { SERVICE <http://127.0.0.1:1/> { ?s ?p ?o } } }";
        assert!(parse(text, []).unwrap_err().to_string().contains("SERVICE"));
    }
}
