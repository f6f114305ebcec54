//! Measures a query's text before it is parsed. The parser has no limits, and can't be interrupted.

use std::{borrow::Cow, fmt::Write};

use spargebra::SparqlParser;

use super::{Error, Kind, Token, tokens, tokens::LONGEST_WORD};

pub const MAX_NESTING: usize = 64;
/// The parser and the evaluator recurse once for each link of a chain such as `a || b || …`.
pub(super) const MAX_OPERATORS: usize = 1000;
/// The parser compares each variable of a list with all the others.
const MAX_VARIABLES: usize = 10_000;
/// What the parser may read again, in bytes, beyond a few times the query. A token counts as `TOKEN` more.
const MAX_REREAD: usize = 8 << 20;
const TOKEN: usize = 32;
/// What a parsed query may take, in bytes, beyond 16 times its text. A term takes `TERM` and its own text.
const MAX_PARSED: usize = 16 << 20;
pub(super) const TERM: usize = 128;

pub(super) struct Screened<'a> {
    /// What to parse.
    pub text: Cow<'a, str>,
    pub depth: usize,
    pub operators: usize,
}

pub(super) fn too_many_operators() -> Error {
    Error::TooLarge(format!("the query has more than {MAX_OPERATORS} patterns and operators"))
}

/// The parser needs no space after a keyword, so one word may hold several.
fn ends_with(word: &str, keyword: &str) -> bool {
    word.get(word.len().saturating_sub(keyword.len())..).is_some_and(|end| end.eq_ignore_ascii_case(keyword))
}

fn holds(word: &str, keyword: &str) -> bool {
    word.as_bytes().windows(keyword.len()).any(|part| part.eq_ignore_ascii_case(keyword.as_bytes()))
}

fn is_name(token: Token<'_>) -> bool {
    token.kind == Kind::Iri || token.kind == Kind::Word && token.text.contains(':')
}

fn ends_term(token: Token<'_>) -> bool {
    token.kind != Kind::Symbol || matches!(token.text, ")" | "]")
}

/// The brackets that are open, and how many times the parser may read what is in them.
///
/// It tries each form of a rule from the start, and remembers nothing. These have two forms that begin alike:
/// `!`, REGEX, SUBSTR, REPLACE, GROUP_CONCAT, a function with an IRI that is a whole condition, and a name that
/// may begin with DISTINCT or SILENT. Each doubles the work on all that it encloses.
#[derive(Default)]
struct Nesting<'a> {
    open: Vec<(&'a str, usize)>,
    /// A `!` has come, and its operand's bracket has not.
    negating: bool,
    reread: usize,
    deepest: usize,
}

impl<'a> Nesting<'a> {
    fn is_in_round(&self) -> bool {
        self.open.last().is_some_and(|(bracket, _)| *bracket == "(")
    }

    fn readings(&self) -> usize {
        self.open.last().map_or(1, |(_, readings)| *readings)
    }

    fn add(&mut self, last: Token<'a>, token: Token<'a>) {
        let length = token.at + token.text.len() - (last.at + last.text.len());
        self.reread = self.reread.saturating_add((self.readings() - 1).saturating_mul(length + TOKEN));
        match token.text {
            "{" | "(" | "[" => {
                let has_two_forms = token.is("(")
                    && (["regex", "substr", "replace", "group_concat"]
                        .iter()
                        .any(|f| ends_with(last.text, f))
                        || is_name(last) && !self.is_in_round());
                let doublings = u32::from(has_two_forms) + u32::from(self.negating);
                self.open.push((token.text, self.readings().saturating_mul(1 << doublings)));
                self.deepest = self.deepest.max(self.open.len());
            }
            "}" | ")" | "]" => _ = self.open.pop(),
            _ => {}
        }
        let prefix = token.text.rsplit_once(':').filter(|_| token.kind == Kind::Word);
        if prefix.is_some_and(|(prefix, _)| holds(prefix, "distinct") || holds(prefix, "silent"))
            && let Some((_, readings)) = self.open.last_mut()
        {
            *readings = readings.saturating_mul(2);
        }
        self.negating = token.is("!") || self.negating && matches!(token.kind, Kind::Word | Kind::Iri);
    }
}

/// What the parsed query will hold.
#[derive(Default)]
struct Size {
    operators: usize,
    variables: usize,
    /// Every step of a path is repeated for each of its objects.
    steps: usize,
    objects: usize,
    describing: bool,
    base: usize,
    namespace: usize,
    longest: usize,
    terms: usize,
}

impl Size {
    fn add(&mut self, last: Token<'_>, token: Token<'_>, nesting: &Nesting<'_>) {
        let (in_round, at_top) = (nesting.is_in_round(), nesting.open.is_empty());
        let is_word = token.kind == Kind::Word;
        self.operators += match token.text {
            "{" => 1,
            _ if token.in_values => 0,
            "|" | "&" | "+" | "-" | "*" | "/" | "!" | "?" | "~" | "." | ";" => 1,
            "," => usize::from(!in_round),
            // FILTER, BIND, or one of what a query selects, groups by or orders by.
            "(" if !in_round => 1,
            // Each item of a collection stands for patterns of its own.
            "(" => usize::from(ends_term(last) && last.kind != Kind::Word || !token.in_expression),
            _ if token.kind == Kind::Symbol && !token.is("[") => 0,
            _ if in_round => usize::from(ends_term(last) && !last.is("as") && !token.is("as")),
            _ if at_top => usize::from(self.describing || is_word && holds(token.text, "from")),
            // The parser ends a name at its second full stop.
            _ if is_word => token.text.matches('.').count().saturating_sub(1),
            _ => 0,
        };
        self.describing |= at_top && is_word && holds(token.text, "describe");
        self.variables += usize::from(token.kind == Kind::Variable);
        self.steps += usize::from(matches!(token.text, "/" | "|") && !token.in_expression);
        self.objects += usize::from(token.is(",") && !in_round);
        if at_top && token.kind == Kind::Iri {
            // Each BASE may be relative to the one before.
            self.base += if ends_with(last.text, "base") { token.text.len() } else { 0 };
            self.namespace = self.namespace.max(self.base + token.text.len());
        }
        let length = match token.kind {
            Kind::Symbol if token.is("(") && token.in_values => 0,
            Kind::Symbol => return,
            Kind::Word if is_name(token) => token.text.len() + self.namespace,
            Kind::Iri => token.text.len() + self.base,
            _ => token.text.len(),
        };
        self.terms = self.terms.saturating_add(length + if length == 0 { TERM / 4 } else { TERM });
        self.longest = self.longest.max(if token.in_values || token.in_expression { 0 } else { length });
    }

    /// A subject, a predicate or a graph's name is copied into each of its patterns.
    fn bytes(&self) -> usize {
        let copies = (self.operators + self.steps * self.objects).saturating_mul(self.longest + 4 * TERM);
        self.terms.saturating_add(copies)
    }
}

fn invalid(text: &str, token: Token<'_>, cause: &str) -> Error {
    let before = text.split_at(token.at).0;
    let (line, column) =
        (before.split('\n').count(), before.chars().rev().take_while(|&c| c != '\n').count() + 1);
    Error::Invalid(format!("error at {line}:{column}: {cause}"))
}

/// Refuses a token of which the parser would read more than we have measured.
fn check_token(text: &str, last: Token<'_>, token: Token<'_>) -> Result<(), Error> {
    let is_long_string = token.text.starts_with("'''") || token.text.starts_with("\"\"\"");
    let cause = match token.kind {
        Kind::Symbol if token.is("<") && last.is("<") => "`<<` is SPARQL 1.2, which isn't supported",
        Kind::Word if token.text.split(':').next().is_some_and(|word| word.len() > LONGEST_WORD) => {
            "this is too long for a keyword or a prefix"
        }
        // The parser would try it again as an empty string, and then read its content as more of the query.
        Kind::String
            if is_long_string
                && SparqlParser::new().parse_query(&format!("ASK{{?s ?p {}}}", token.text)).is_err() =>
        {
            "this string isn't closed, or has a wrong escape or language tag"
        }
        _ => return Ok(()),
    };
    Err(invalid(text, token, cause))
}

pub(super) fn screen(text: &str) -> Result<Screened<'_>, Error> {
    let (mut nesting, mut size) = (Nesting::default(), Size::default());
    let mut last = Token { kind: Kind::Symbol, text: "", at: 0, in_values: false, in_expression: false };
    let (mut escaped, mut copied) = (String::new(), 0);
    for token in tokens(text) {
        check_token(text, last, token)?;
        // If the parser took this `<` for "less than", it would find brackets that we haven't counted. With its
        // first character as an escape, it can only be an IRI.
        if token.kind == Kind::Iri
            && !token.in_values
            && nesting.is_in_round()
            && (ends_term(last) || last.is("}"))
            && let Some(first) = token.text.chars().nth(1).filter(|first| !matches!(first, '>' | '\\'))
        {
            _ = write!(
                escaped,
                "{}\\U{:08X}",
                text.get(copied..=token.at).unwrap_or_default(),
                u32::from(first)
            );
            copied = token.at + 1 + first.len_utf8();
        }
        size.add(last, token, &nesting);
        nesting.add(last, token);
        last = token;
        if nesting.deepest > MAX_NESTING {
            return Err(Error::TooLarge(format!("the query nests more than {MAX_NESTING} deep")));
        }
        if size.operators > MAX_OPERATORS {
            return Err(too_many_operators());
        }
    }
    // What follows the last token is read again too.
    nesting.add(last, Token { kind: Kind::Symbol, text: "", at: text.len(), ..last });
    let past = if nesting.reread > MAX_REREAD + 2 * text.len() {
        "nests `!`, REGEX, SUBSTR or REPLACE too deep to be read in time; give inner parts names with BIND"
            .into()
    } else if size.variables > MAX_VARIABLES {
        format!("mentions variables more than {MAX_VARIABLES} times")
    } else if size.bytes() > MAX_PARSED + 16 * text.len() {
        "has too many terms, or would be too many times larger with its names written out; send it in parts"
            .into()
    } else {
        let text = if copied == 0 { text.into() } else { (escaped + text.split_at(copied).1).into() };
        return Ok(Screened { text, depth: nesting.deepest, operators: size.operators });
    };
    Err(Error::TooLarge(format!("the query {past}")))
}
