//! Splits text at its `${…}`.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Source;
use crate::expression::Expression;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Text(String),
    Value(Expression),
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Value(expression) => write!(f, "${{{expression}}}"),
        }
    }
}

/// A constant if it has no expression. `$${` is a plain `${`, and a leading `$$` a plain `$`.
pub(super) fn parse(whole: &str) -> Result<(Source, bool), String> {
    let (mut parts, mut text) = (Vec::new(), String::new());
    let mut rest = whole;
    if let Some(after) = whole.strip_prefix("$$").filter(|after| !after.starts_with('{')) {
        (text, rest) = ("$".into(), after);
    }
    while let Some((before, after)) = rest.split_once("${") {
        text.push_str(before);
        if before.ends_with('$') {
            text.push('{');
            rest = after;
            continue;
        }
        let unclosed =
            || "a `${` is never closed; close it with `}`, or write `$${` for those characters".to_owned();
        let (inside, after) = split_at_close(after).ok_or_else(unclosed)?;
        let expression = Expression::parse(inside).map_err(|cause| {
            let help =
                if inside.contains('$') { "; inside the braces, write `params.x` with no `$`" } else { "" };
            format!("`${{{inside}}}` is not valid CEL: {}{help}", cause.replace("; ", ": "))
        })?;
        parts.extend((!text.is_empty()).then(|| Part::Text(std::mem::take(&mut text))));
        parts.push(Part::Value(expression));
        rest = after;
    }
    text.push_str(rest);
    if parts.is_empty() {
        return Ok((Source::Constant(text.into()), false));
    }
    let optional = parts.len() == 1 && text == "?";
    parts.extend((!optional && !text.is_empty()).then_some(Part::Text(text)));
    Ok((Source::Template(parts), optional))
}

/// What comes before and after the closing brace. One in quotes, or that closes a map, is not it.
fn split_at_close(text: &str) -> Option<(&str, &str)> {
    let (mut depth, mut quote, mut characters) = (0_usize, None, text.char_indices());
    while let Some((at, character)) = characters.next() {
        match (quote, character) {
            (Some(_), '\\') => drop(characters.next()),
            (Some(open), _) => quote = Some(open).filter(|open| *open != character),
            (None, '\'' | '"') => quote = Some(character),
            (None, '{') => depth += 1,
            (None, '}') if depth == 0 => return text.get(..at).zip(text.get(at + 1..)),
            (None, '}') => depth -= 1,
            (None, _) => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Scope;

    fn value(text: &str) -> String {
        let event =
            r#"{"event": {"a": 0.1, "b": 0.2, "price": 20.50, "big": 12345678901234567890.12, "n": 2}}"#;
        let source = Source::parse(text).unwrap().0;
        Scope::local(&source, &serde_json::from_str(event).unwrap()).unwrap_or_default().to_string()
    }

    #[test]
    fn alone_it_keeps_its_type_and_every_digit() {
        assert_eq!(value("${event.a + event.b}"), "0.3");
        assert_eq!(value("${event.big + 0.01}"), "12345678901234567890.13");
        assert_eq!(value("${event.price}"), "20.50");
        assert_eq!(value("${round(event.price / 3, 2)}"), "6.83");
        assert_eq!(value("${{'b': [event.n], 'a': event.n > 1}}"), r#"{"a":true,"b":[2]}"#);
        assert_eq!(value("${event.missing + 1}"), "null");
    }

    #[test]
    fn inside_text_it_is_interpolated() {
        assert_eq!(value("${event.n} at ${round(event.price, 2)}${'}'}?"), r#""2 at 20.50}?""#);
        assert_eq!(value("$$5 or $${event.n} or ${event.n}"), r#""$5 or ${event.n} or 2""#);
        assert!(Source::parse("${event.n}?").unwrap().1);
        assert!(Source::parse("a ${event.n").unwrap_err().contains("never closed"));
    }
}
