//! Parses a query, refusing what would overflow the parser's stack or reach another host.

use spargebra::{Query, SparqlParser, algebra::GraphPattern};

use super::{Error, Kind, Token, each_pattern, root_pattern, tokens};

pub const MAX_NESTING: usize = 64;
/// The parser and the evaluator recurse once for each link of a chain such as `a || b || …`.
const MAX_OPERATORS: usize = 1000;

/// Parses `text`. Its own prefixes win over `prefixes`.
pub fn parse<'a>(text: &str, prefixes: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Query, Error> {
    check_size(text)?;
    let mut parser = SparqlParser::new();
    for (prefix, namespace) in prefixes {
        parser = parser.with_prefix(prefix, namespace).map_err(|error| Error::Invalid(error.to_string()))?;
    }
    let query = parser.parse_query(text).map_err(|error| Error::Invalid(error.to_string()))?;
    let mut federated = false;
    each_pattern(root_pattern(&query), |pattern| {
        federated |= matches!(pattern, GraphPattern::Service { .. })
    });
    if federated {
        return Err(Error::Invalid("SERVICE is not allowed: a query reads only this project's graph".into()));
    }
    Ok(query)
}

/// Whether two terms stand side by side, other than a function's name and its arguments.
fn follows_as_item(last: Token<'_>, token: Token<'_>) -> bool {
    let ends = last.kind != Kind::Symbol || matches!(last.text, ")" | "]");
    ends && (token.kind != Kind::Symbol || token.is("[") || token.is("(") && last.kind != Kind::Word)
}

fn check_size(text: &str) -> Result<(), Error> {
    let (mut open, mut operators, mut last) = (Vec::new(), 0, None::<Token<'_>>);
    for token in tokens(text) {
        // Each item of a collection stands for patterns of its own.
        let is_item = open.last() == Some(&"(") && last.is_some_and(|last| follows_as_item(last, token));
        last = Some(token);
        match token.text {
            "{" | "(" | "[" => open.push(token.text),
            "}" | ")" | "]" => _ = open.pop(),
            _ => {}
        }
        let depth = open.len();
        let links = matches!(token.text, "{" | "|" | "&" | "+" | "-" | "*" | "/" | "!" | "." | ";" | ",");
        let in_list = token.is(",") && depth > 1;
        operators += usize::from(
            !token.in_values && !in_list && (links || is_item || token.is("bind") || token.is("filter")),
        );
        if depth > MAX_NESTING {
            return Err(Error::TooLarge(format!("the query nests more than {MAX_NESTING} deep")));
        }
        if operators > MAX_OPERATORS {
            return Err(Error::TooLarge(format!(
                "the query has more than {MAX_OPERATORS} patterns and operators"
            )));
        }
    }
    Ok(())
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
