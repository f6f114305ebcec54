//! String templates, such as `https://example.org/order/{id}`.

use ontact_rdf::Iri;
use serde::{Deserialize, Serialize};

use crate::source::Record;

const MAX_REFERENCES: usize = 64;

/// The text before the first reference, then each reference's column with the text that follows it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Template(String, Vec<(usize, String)>);

/// How a value is written into a template.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Escape {
    None,
    Iri,
    Uri,
}

impl Template {
    /// `column` turns a reference into its place in a record.
    pub fn parse(text: &str, mut column: impl FnMut(&str) -> Result<usize, String>) -> Result<Self, String> {
        let mut template = Self(String::new(), Vec::new());
        let mut reference: Option<String> = None;
        let mut characters = text.chars();
        while let Some(mut c) = characters.next() {
            match (c, &reference) {
                ('{', None) => reference = Some(String::new()),
                ('}', Some(name)) => {
                    template.1.push((column(name)?, String::new()));
                    reference = None;
                }
                ('{' | '}', _) => {
                    return Err(format!("a `{c}` is out of place; write `\\{c}` for the character"));
                }
                _ => {
                    if c == '\\' {
                        let escaped = characters.next().filter(|c| matches!(c, '{' | '}' | '\\'));
                        c = escaped
                            .ok_or("a backslash may only come before `{`, `}` or another backslash")?;
                    }
                    let fixed = template.1.last_mut().map_or(&mut template.0, |(_, text)| text);
                    reference.as_mut().unwrap_or(fixed).push(c);
                }
            }
        }
        match reference {
            Some(_) => Err("a `{` is never closed".into()),
            None if template.1.len() > MAX_REFERENCES => {
                Err(format!("it has more than {MAX_REFERENCES} references"))
            }
            None => Ok(template),
        }
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.1.iter().map(|(column, _)| *column)
    }

    /// Whether any escaped values give a valid absolute IRI, so that the results need no check.
    pub fn always_makes_an_iri(&self) -> bool {
        let Some((_, rest)) = self.0.split_once(':') else { return false };
        let past_the_host = match rest.strip_prefix("//") {
            Some(rest) => rest.contains(['/', '?', '#']),
            None => !rest.is_empty() && !rest.starts_with('/'),
        };
        // `z` is not a hexadecimal digit, so a value can't be what completes a `%` escape.
        let sample = self.1.iter().fold(self.0.clone(), |sample, (_, text)| format!("{sample}z{text}"));
        past_the_host && Iri::parse(&sample).is_ok()
    }

    /// Gives `take` the text for each combination of values, building it in `buffer`.
    pub fn expand<E>(
        &self,
        record: Record<'_>,
        escape: Escape,
        buffer: &mut String,
        take: &mut impl FnMut(&str) -> Result<(), E>,
    ) -> Result<(), E> {
        buffer.clone_from(&self.0);
        expand(&self.1, record, escape, buffer, take)
    }
}

fn expand<E>(
    parts: &[(usize, String)],
    record: Record<'_>,
    escape: Escape,
    buffer: &mut String,
    take: &mut impl FnMut(&str) -> Result<(), E>,
) -> Result<(), E> {
    let Some(((column, text), rest)) = parts.split_first() else { return take(buffer) };
    let start = buffer.len();
    for value in record.values(*column) {
        buffer.truncate(start);
        push_escaped(buffer, &value.text, escape);
        buffer.push_str(text);
        expand(rest, record, escape, buffer, take)?;
    }
    Ok(())
}

fn push_escaped(buffer: &mut String, text: &str, escape: Escape) {
    if escape == Escape::None {
        return buffer.push_str(text);
    }
    for c in text.chars() {
        if c.is_ascii_alphanumeric()
            || matches!(c, '-' | '.' | '_' | '~')
            || (escape == Escape::Iri && is_ucschar(c))
        {
            buffer.push(c);
        } else {
            for byte in c.encode_utf8(&mut [0; 4]).bytes() {
                let digits = [byte >> 4, byte & 15].map(|digit| char::from_digit(digit.into(), 16));
                buffer.push('%');
                buffer.extend(digits.iter().flatten().map(char::to_ascii_uppercase));
            }
        }
    }
}

/// The characters beyond ASCII that RFC 3987 allows in any part of an IRI.
fn is_ucschar(c: char) -> bool {
    match u32::from(c) {
        0xA0..=0xD7FF | 0xF900..=0xFDCF | 0xFDF0..=0xFFEF => true,
        code @ (0x1_0000..=0xD_FFFF | 0xE_1000..=0xE_FFFF) => code & 0xFFFF < 0xFFFE,
        _ => false,
    }
}
