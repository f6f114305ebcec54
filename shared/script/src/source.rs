//! A script's tokens, with prefixed names expanded so that any stretch of them stands alone as SPARQL.

use std::borrow::Cow;

use ontact_rdf::{
    OrderedMap,
    sparql::{self, Kind},
};

use crate::ScriptError;

#[derive(Debug, Clone)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: Cow<'a, str>,
    pub line: usize,
    /// Whether white space came before it. `<=` and `-1` are two tokens with none between.
    spaced: bool,
}

impl Token<'_> {
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn variable(&self) -> Option<&str> {
        self.text.get(1..).filter(|_| self.kind == Kind::Variable)
    }

    pub fn iri(&self) -> Option<&str> {
        self.text.strip_prefix('<')?.strip_suffix('>').filter(|_| self.kind == Kind::Iri)
    }

    pub fn error(&self, message: impl Into<String>) -> ScriptError {
        ScriptError { line: self.line, message: message.into(), help: None }
    }
}

pub(crate) type Tokens<'a> = &'a [Token<'a>];

/// The tokens that follow the PREFIX declarations.
pub(crate) fn read<'a>(text: &'a str, inherited: &[(String, String)]) -> Result<Vec<Token<'a>>, ScriptError> {
    let mut prefixes: OrderedMap<&str, &str> =
        inherited.iter().map(|(p, ns)| (p.as_str(), ns.as_str())).collect();
    let (mut read, mut line, mut end) = (Vec::new(), 1, 0);
    let mut tokens = sparql::tokens(text);
    let (mut counted, mut in_where) = (0, false);
    while let Some(raw) = tokens.next() {
        line += text.get(counted..raw.at).map_or(0, |passed| passed.matches('\n').count());
        let mut token = Token { kind: raw.kind, text: raw.text.into(), line, spaced: raw.at > end };
        (counted, end) = (raw.at, raw.at + raw.text.len());
        if raw.is("prefix") {
            let prefix = tokens.next().and_then(|name| name.text.strip_suffix(':'));
            let namespace = tokens.next().and_then(|iri| iri.text.strip_prefix('<')?.strip_suffix('>'));
            let declared =
                prefix.zip(namespace).ok_or_else(|| token.error("expected `PREFIX name: <namespace>`"))?;
            prefixes.insert(declared.0, declared.1);
            continue;
        }
        if raw.is("base") || raw.is("from") || raw.is("lateral") {
            return Err(token.error(format!("{} can't be used in a script", raw.text.to_uppercase())));
        }
        // In a JSON template, a colon after a key is JSON's own.
        let is_json = read.first().is_some_and(|first: &Token<'_>| first.is("json")) && !in_where;
        let after_key = is_json && read.last().is_some_and(|last| last.kind == Kind::String);
        in_where |= raw.is("where");
        if let Some((prefix, local)) =
            raw.text.split_once(':').filter(|(p, _)| raw.kind == Kind::Word && *p != "_" && !after_key)
        {
            let namespace = prefixes.get(prefix).ok_or_else(|| ScriptError {
                help: Some(format!("declare it in the file, or here with `PREFIX {prefix}: <…>`")),
                ..token.error(format!("the prefix `{prefix}:` is not declared"))
            })?;
            token.kind = Kind::Iri;
            token.text = format!("<{namespace}{}>", local.replace('\\', "")).into();
        }
        read.push(token);
    }
    Ok(read)
}

pub(crate) fn text(tokens: Tokens<'_>) -> String {
    let mut text = String::new();
    for token in tokens {
        if !text.is_empty() && (token.spaced || token.kind == Kind::Iri) {
            text.push(' ');
        }
        text.push_str(&token.text);
    }
    text
}

/// The text with each token on its original line, so that the parser's line numbers are the author's.
pub(crate) fn text_by_line(tokens: Tokens<'_>) -> String {
    let mut whole = String::new();
    let mut line = 1;
    for same_line in tokens.chunk_by(|a, b| a.line == b.line) {
        let starts = same_line.first().map_or(line, |token| token.line);
        let written = text(same_line);
        whole.push_str(&"\n".repeat(starts.saturating_sub(line)));
        whole.push(' ');
        whole.push_str(&written);
        line = starts + written.matches('\n').count();
    }
    whole
}

/// Splits after the bracket that closes the first opening bracket.
pub(crate) fn split_after_brackets(tokens: Tokens<'_>) -> (Tokens<'_>, Tokens<'_>) {
    let mut depth = 0;
    let closing = tokens.iter().position(|token| {
        depth += nesting(token);
        depth == 0 && nesting(token) < 0
    });
    tokens.split_at(closing.map_or(tokens.len(), |at| at + 1))
}

/// Splits before the first token outside all brackets that `found` accepts.
pub(crate) fn split_at_top<'a>(
    tokens: Tokens<'a>,
    found: impl Fn(&Token<'a>) -> bool,
) -> (Tokens<'a>, Tokens<'a>) {
    let mut depth = 0;
    let at = tokens.iter().position(|token| {
        let here = depth == 0 && found(token);
        depth += nesting(token);
        here
    });
    tokens.split_at(at.unwrap_or(tokens.len()))
}

/// What lies between the first and the last token.
pub(crate) fn inside(tokens: Tokens<'_>) -> Tokens<'_> {
    if let [_, inside @ .., _] = tokens { inside } else { &[] }
}

fn nesting(token: &Token<'_>) -> i32 {
    match &*token.text {
        "{" | "(" | "[" => 1,
        "}" | ")" | "]" => -1,
        _ => 0,
    }
}
