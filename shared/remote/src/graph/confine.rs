//! Makes a query from outside safe to hand to a store whose parser isn't ours.
//!
//! The text is edited token by token, since printing the parsed query can change its meaning.

use ontact_rdf::{
    Iri,
    sparql::{self, Error, Kind, Limits, Query},
};

use super::endpoint::{Dataset, Form};

pub(super) struct Confined {
    pub text: String,
    pub dataset: Dataset,
    pub form: Form,
}

/// Its FROM clauses choose among `readable`, and are taken out: some stores add them to the request's dataset.
pub(super) fn confine(text: &str, readable: &[Iri], limits: Limits) -> Result<Confined, Error> {
    let query = sparql::parse(text, [])?;
    let form = match query {
        Query::Select { .. } => Form::Select,
        Query::Ask { .. } => Form::Ask,
        Query::Construct { .. } | Query::Describe { .. } => Form::Triples,
    };
    // A LIMIT counts solutions, so on a CONSTRUCT it could cut the answer short unnoticed.
    let text = rewrite(text, (form == Form::Select).then_some(limits.rows.saturating_add(1)));
    let Some(asked) = query.dataset() else {
        return Ok(Confined {
            text,
            form,
            dataset: Dataset { default: readable.into(), named: readable.into() },
        });
    };
    if sparql::parse(&text, [])?.dataset().is_some() {
        return Err(Error::Invalid("write FROM and NAMED as words of their own".into()));
    }
    let among = |asked: &[spargebra::term::NamedNode]| {
        readable
            .iter()
            .filter(|graph| asked.iter().any(|name| name.as_str() == graph.as_str()))
            .cloned()
            .collect()
    };
    let dataset =
        Dataset { default: among(&asked.default), named: among(asked.named.as_deref().unwrap_or(&[])) };
    Ok(Confined { text, form, dataset })
}

/// Drops comments and FROM clauses, and caps the outermost LIMIT.
fn rewrite(text: &str, mut cap: Option<usize>) -> String {
    let mut written = String::with_capacity(text.len() + 20);
    let (mut tokens, mut end, mut depth) = (sparql::tokens(text).peekable(), 0, 0_usize);
    while let Some(token) = tokens.next() {
        if token.at > end {
            written.push(' ');
        }
        end = token.at + token.text.len();
        if depth == 0 && token.is("from") {
            tokens.next_if(|next| next.is("named"));
            tokens.next();
            continue;
        }
        if depth == 0
            && token.is("limit")
            && let Some(cap) = cap.take()
        {
            let asked = tokens.next().and_then(|number| number.text.parse().ok());
            written.push_str(&format!("LIMIT {}", asked.unwrap_or(cap).min(cap)));
            continue;
        }
        if depth == 0
            && token.is("values")
            && let Some(cap) = cap.take()
        {
            written.push_str(&format!(" LIMIT {cap} "));
        }
        // Written without its space, a LIMIT is left as it is, and the rows are counted as they are read.
        if depth == 0 && token.kind == Kind::Word && is_joined_limit(token.text) {
            cap = None;
        }
        depth = (depth + usize::from(token.is("{"))).saturating_sub(usize::from(token.is("}")));
        if token.kind == Kind::String {
            push_string(token.text, &mut written)
        } else {
            written.push_str(token.text)
        }
    }
    written.extend(cap.map(|cap| format!(" LIMIT {cap}")));
    written
}

fn is_joined_limit(word: &str) -> bool {
    !word.contains(':') && word.to_ascii_lowercase().contains("limit")
}

/// Many stores decode `\u0022` before they parse, and would end the string where we didn't.
fn push_string(token: &str, written: &mut String) {
    let mut rest = token;
    while let Some((before, after)) = rest.split_once('\\') {
        written.push_str(before);
        written.push('\\');
        let length = match after.chars().next() {
            Some('u') => 5,
            Some('U') => 9,
            other => other.map_or(0, char::len_utf8),
        };
        let (escape, after) = after.split_at_checked(length).unwrap_or((after, ""));
        written.push_str(match escape.get(1..).and_then(|digits| u32::from_str_radix(digits, 16).ok()) {
            Some(0x22) => "\"",
            Some(0x27) => "'",
            Some(0x5c) => "\\",
            Some(0x0a) => "n",
            Some(0x0d) => "r",
            _ => escape,
        });
        rest = after;
    }
    written.push_str(rest);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn confined(text: &str) -> Confined {
        let limits = Limits { rows: 10, ..Limits::default() };
        confine(text, &[Iri::trusted("urn:a"), Iri::trusted("urn:b")], limits).unwrap()
    }

    #[test]
    fn a_select_asks_for_one_row_more_than_it_may_have() {
        for (text, sent) in [
            ("SELECT * {} # all", "SELECT * {} LIMIT 11"),
            ("SELECT * {} limit 3", "SELECT * {} LIMIT 3"),
            ("SELECT * {} LIMIT 99 OFFSET 2", "SELECT * {} LIMIT 11 OFFSET 2"),
            ("SELECT * {} LIMIT99", "SELECT * {} LIMIT99"),
            ("SELECT * {{SELECT * {} LIMIT 99}}", "SELECT * {{SELECT * {} LIMIT 99}} LIMIT 11"),
            ("SELECT * {}VALUES ?a {1}", "SELECT * {} LIMIT 11 VALUES ?a {1}"),
            ("CONSTRUCT WHERE {}", "CONSTRUCT WHERE {}"),
        ] {
            assert_eq!(confined(text).text, sent);
        }
    }

    #[test]
    fn from_chooses_only_among_the_readable_graphs() {
        let query = confined("PREFIX u: <urn:> ASK FROM u:a FROM <urn:other> FROM NAMED <urn:other> {}");
        assert!(!query.text.contains("FROM"), "{}", query.text);
        assert_eq!(query.dataset, Dataset { default: vec![Iri::trusted("urn:a")], named: vec![] });
        assert!(confine("PREFIX u: <urn:> ASK FROMu:other {}", &[], Limits::default()).is_err());
    }

    #[test]
    fn an_escape_cannot_end_a_string_or_a_comment() {
        let query = confined("ASK { ?s ?p \"\\u0022 \\U0000005C \\\\u0022 \\u00e9\" # \\u000A }\n}");
        assert_eq!(query.text, r#"ASK { ?s ?p "\" \\ \\u0022 \u00e9" }"#);
    }
}
