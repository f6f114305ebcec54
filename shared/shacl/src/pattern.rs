//! `sh:pattern`: an XPath regular expression, run by an engine that never backtracks.

use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use crate::Failure;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pattern {
    pub text: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    flags: String,
    #[serde(skip)]
    regex: OnceLock<Result<Regex, String>>,
}

impl Pattern {
    pub fn new(text: &str, flags: &str) -> Result<Self, Failure> {
        let pattern = Self { text: text.to_owned(), flags: flags.to_owned(), regex: OnceLock::new() };
        pattern.regex()?;
        Ok(pattern)
    }

    pub fn regex(&self) -> Result<&Regex, Failure> {
        let built = self.regex.get_or_init(|| self.build()).as_ref();
        built.map_err(|cause| Failure::Pattern { pattern: self.text.clone(), cause: cause.clone() })
    }

    fn build(&self) -> Result<Regex, String> {
        if let Some(flag) = self.flags.chars().find(|flag| !"smixq".contains(*flag)) {
            return Err(format!("`{flag}` is not a flag; sh:flags takes s, m, i, x and q"));
        }
        let has = |flag| self.flags.contains(flag);
        let source = if has('q') { regex::escape(&self.text) } else { translate(&self.text, has('x')) };
        let mut builder = RegexBuilder::new(&source);
        builder.case_insensitive(has('i')).dot_matches_new_line(has('s')).multi_line(has('m'));
        // The last line of the library's message is the cause; the others draw the translated pattern.
        builder
            .build()
            .map_err(|error| error.to_string().lines().last().unwrap_or_default().replace("error: ", ""))
    }
}

/// Rewrites what XPath spells differently from the `regex` crate.
fn translate(text: &str, drop_spaces: bool) -> String {
    let (mut out, mut classes) = (String::new(), 0_usize);
    let mut characters = text.chars().peekable();
    while let Some(c) = characters.next() {
        match c {
            '\\' => match characters.next() {
                Some('i') => out.push_str(r"[\p{L}_:]"),
                Some('I') => out.push_str(r"[^\p{L}_:]"),
                Some('c') => out.push_str(r"[\p{L}\p{M}\p{Nd}_:.·\-]"),
                Some('C') => out.push_str(r"[^\p{L}\p{M}\p{Nd}_:.·\-]"),
                other => out.extend([c].into_iter().chain(other)),
            },
            '-' if classes > 0 && characters.next_if_eq(&'[').is_some() => {
                classes += 1;
                out.push_str("--[");
            }
            '[' | '&' | '~' if classes > 0 => out.extend(['\\', c]),
            ' ' | '\t' | '\n' | '\r' if drop_spaces && classes == 0 => {}
            _ => {
                classes = (classes + usize::from(c == '[')).saturating_sub(usize::from(c == ']'));
                out.push(c);
            }
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, flags: &str, text: &str) -> bool {
        Pattern::new(pattern, flags).unwrap().regex().unwrap().is_match(text)
    }

    #[test]
    fn xpath_syntax_keeps_its_meaning() {
        assert!(matches("^[a-z-[aeiou]]+$", "", "xyz"));
        assert!(!matches("^[a-z-[aeiou]]+$", "", "xaz"));
        assert!(matches(r"^\i\c*$", "", "é-1"));
        assert!(matches("^a b[ ]#$", "xi", "AB #"));
        assert!(!matches("a.c", "q", "abc"));
    }
}
