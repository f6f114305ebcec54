//! Parses a query, refusing what would overflow the parser's stack or reach another host.

use spargebra::{Query, SparqlParser, algebra::GraphPattern};

use super::{Error, each_pattern, root_pattern};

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

/// Counts brackets and operators outside strings, IRIs and comments.
fn check_size(text: &str) -> Result<(), Error> {
    let (mut rest, mut depth, mut operators) = (text, 0_usize, 0);
    // Whether the last token could be the left side of a comparison, which makes `<` an operator.
    let mut after_operand = false;
    let mut in_expression = vec![false];
    let mut in_values = false;
    while let Some(first) = rest.chars().next() {
        let comparing = after_operand && in_expression.last() == Some(&true);
        let length = match first {
            '"' | '\'' => string_length(rest, first),
            '#' => rest.find(['\n', '\r']).unwrap_or(rest.len()),
            '<' if !comparing => iri_length(rest).unwrap_or(1),
            '\\' => rest.chars().take(2).map(char::len_utf8).sum(),
            c if is_name(c) => name_length(rest),
            c => c.len_utf8(),
        };
        let (token, after) = rest.split_at(length);
        match first {
            '{' | '(' | '[' => {
                depth += 1;
                operators += usize::from(first == '{');
                in_expression.push(first == '(' && !in_values);
            }
            '}' | ')' | ']' => {
                depth = depth.saturating_sub(1);
                in_expression.pop();
                in_values &= first != '}';
            }
            '|' | '&' | '+' | '-' | '*' | '/' | '!' if !in_values => operators += 1,
            _ if token.eq_ignore_ascii_case("values") => in_values = true,
            _ if ["bind", "filter"].iter().any(|word| token.eq_ignore_ascii_case(word)) => operators += 1,
            '.' | ';' => operators += 1,
            _ => {}
        }
        if depth > MAX_NESTING {
            return Err(Error::TooLarge(format!("the query nests more than {MAX_NESTING} deep")));
        }
        if operators > MAX_OPERATORS {
            return Err(Error::TooLarge(format!(
                "the query has more than {MAX_OPERATORS} patterns and operators"
            )));
        }
        if !first.is_whitespace() && first != '#' {
            after_operand =
                is_name(first) || matches!(first, ')' | '"' | '\'') || (first == '<' && length > 1);
            after_operand &= !token.eq_ignore_ascii_case("distinct");
        }
        rest = after;
    }
    Ok(())
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | ':' | '?' | '$' | '@')
}

/// A keyword, variable, prefixed name or number. A number keeps its decimal point.
fn name_length(text: &str) -> usize {
    let number = text.starts_with(|c: char| c.is_ascii_digit());
    text.find(|c: char| !(is_name(c) || (number && c == '.'))).unwrap_or(text.len())
}

fn iri_length(text: &str) -> Option<usize> {
    let (at, end) = text.char_indices().skip(1).find(|&(_, c)| c <= ' ' || "<>\"{}|^`".contains(c))?;
    (end == '>').then_some(at + 1)
}

fn string_length(text: &str, quote: char) -> usize {
    let long = if quote == '"' { "\"\"\"" } else { "'''" };
    let delimiter = if text.starts_with(long) { long } else { long.split_at(1).0 };
    let mut characters = text.char_indices().skip(delimiter.len());
    while let Some((at, c)) = characters.next() {
        if c == '\\' {
            characters.next();
        } else if c == quote && text.split_at(at).1.starts_with(delimiter) {
            return at + delimiter.len();
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deep_or_endless_queries_are_refused_before_parsing() {
        let deep = format!("ASK {{ FILTER({}1{}) }}", "(".repeat(5000), ")".repeat(5000));
        let hidden = format!("ASK {{ FILTER(1<{}1{}>2) }}", "(".repeat(5000), ")".repeat(5000));
        let chain = format!("ASK {{ FILTER(1{}) }}", "+1".repeat(50_000));
        for text in [deep, hidden, chain] {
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
