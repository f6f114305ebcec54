//! Splits SPARQL text into tokens, without judging its grammar and without recursion.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A keyword, a function's name, a prefixed name or a blank node's label.
    Word,
    Variable,
    /// With its angle brackets.
    Iri,
    /// With its quotes and its language tag.
    String,
    Number,
    /// Any other single character.
    Symbol,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// The byte at which it starts.
    pub at: usize,
    /// Whether it is part of a VALUES clause.
    pub in_values: bool,
    /// Whether the innermost bracket around it holds an expression.
    pub in_expression: bool,
}

/// No keyword or prefix is longer. Looking further for a prefix's colon, at each word, would take quadratic time.
pub(super) const LONGEST_WORD: usize = 256;

impl Token<'_> {
    /// Whether this is the given keyword, in any case, or the given symbol.
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }
}

/// The tokens of `text`, less white space and comments.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut lexer = Lexer {
        text,
        at: 0,
        last: None,
        brackets: Vec::new(),
        in_values: false,
        expects_expression: false,
        in_modifiers: false,
    };
    std::iter::from_fn(move || lexer.next())
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
    last: Option<Token<'a>>,
    /// For each open bracket, whether it holds an expression. Only there can `<` mean "less than".
    brackets: Vec<bool>,
    in_values: bool,
    /// FILTER or BIND has come, and its bracket has not.
    expects_expression: bool,
    /// In a projection, GROUP BY, HAVING or ORDER BY.
    in_modifiers: bool,
}

impl<'a> Lexer<'a> {
    fn next(&mut self) -> Option<Token<'a>> {
        let mut rest = self.text.get(self.at..)?.trim_start_matches(is_space);
        while rest.starts_with('#') {
            rest = rest.trim_start_matches(|c| c != '\n' && c != '\r').trim_start_matches(is_space);
        }
        let first = rest.chars().next()?;
        let (kind, length) = match first {
            '"' | '\'' => (Kind::String, string_length(rest, first)),
            // A language tag that stands apart from its string is no keyword.
            '@' => (Kind::Word, tag_length(rest)),
            '<' if !self.comparing() => {
                iri_length(rest).map_or((Kind::Symbol, 1), |length| (Kind::Iri, length))
            }
            '?' | '$' if rest.split_at(1).1.starts_with(is_name) => {
                (Kind::Variable, 1 + run(rest.split_at(1).1, is_name))
            }
            _ if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) => {
                (Kind::Number, number_length(rest))
            }
            _ if first == ':' || is_name(first) => (Kind::Word, word_length(rest)),
            _ => (Kind::Symbol, first.len_utf8()),
        };
        let at = self.text.len() - rest.len();
        let text = rest.split_at(length).0;
        self.in_values |= text.eq_ignore_ascii_case("values");
        let in_expression = self.brackets.last() == Some(&true);
        let token = Token { kind, text, at, in_values: self.in_values, in_expression };
        self.track_brackets(token);
        self.at = at + length;
        self.last = Some(token);
        Some(token)
    }

    fn comparing(&self) -> bool {
        let after_operand = |last: Token<'_>| {
            (last.kind != Kind::Symbol && !last.is("distinct")) || last.is(")") || last.is("}")
        };
        self.brackets.last() == Some(&true) && self.last.is_some_and(after_operand)
    }

    fn track_brackets(&mut self, token: Token<'_>) {
        match token.text {
            "(" => {
                // Anywhere else, a round bracket opens a list, a path or a row of VALUES.
                let expression = self.brackets.last().is_none_or(|&inside| inside) || self.in_modifiers;
                let expression = std::mem::take(&mut self.expects_expression) || expression;
                self.brackets.push(expression && !self.in_values);
            }
            "{" | "[" => self.brackets.push(false),
            ")" | "]" | "}" => {
                self.brackets.pop();
                self.in_values &= !token.is("}");
            }
            _ => {}
        }
        if token.is("{") || token.is("}") {
            (self.expects_expression, self.in_modifiers) = (false, false);
        }
        self.expects_expression |= token.is("filter") || token.is("bind");
        self.in_modifiers |= token.is("select") || token.is("by") || token.is("having");
    }
}

/// To SPARQL, the Ogham space is a letter.
fn is_space(c: char) -> bool {
    c.is_whitespace() && c != '\u{1680}'
}

fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || (!c.is_ascii() && !is_space(c))
}

fn tag_length(text: &str) -> usize {
    text.strip_prefix('@').map_or(0, |tag| 1 + run(tag, |c| c.is_ascii_alphanumeric() || c == '-'))
}

fn run(text: &str, accept: impl Fn(char) -> bool) -> usize {
    text.find(|c| !accept(c)).unwrap_or(text.len())
}

fn number_length(text: &str) -> usize {
    let digits = |from: usize| text.get(from..).map_or(0, |rest| run(rest, |c| c.is_ascii_digit()));
    let follows = |at: usize, any: &[char]| text.get(at..).is_some_and(|rest| rest.starts_with(any));
    let mut length = digits(0);
    if follows(length, &['.']) && digits(length + 1) > 0 {
        length += 1 + digits(length + 1);
    }
    if follows(length, &['e', 'E']) {
        let exponent = length + 1 + usize::from(follows(length + 1, &['+', '-']));
        if digits(exponent) > 0 {
            length = exponent + digits(exponent);
        }
    }
    length
}

fn word_length(text: &str) -> usize {
    let prefix = run(text, |c| is_name(c) || c == '-' || c == '.');
    let Some(local) = text.split_at(prefix).1.strip_prefix(':') else {
        return if prefix > LONGEST_WORD { prefix } else { run(text, is_name) };
    };
    let (mut length, mut escaped) = (0, false);
    for (at, c) in local.char_indices() {
        if escaped || is_name(c) || c == ':' || c == '%' || (c == '-' && at > 0) {
            length = at + c.len_utf8();
        } else if c != '\\' && (c != '.' || at == 0) {
            break;
        }
        escaped = !escaped && c == '\\';
    }
    prefix + 1 + length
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
            let end = at + delimiter.len();
            return end + tag_length(text.split_at(end).1);
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> Vec<&str> {
        tokens(text).map(|token| token.text).collect()
    }

    #[test]
    fn a_full_stop_ends_a_name_or_a_number() {
        assert_eq!(
            split("?s ex:a.b-c 1. ?s :p 1.5e3. # x\n?s a ex:C."),
            ["?s", "ex:a.b-c", "1", ".", "?s", ":p", "1.5e3", ".", "?s", "a", "ex:C", "."]
        );
    }

    #[test]
    fn an_angle_bracket_compares_in_an_expression_and_opens_an_iri_in_a_list() {
        assert_eq!(split("{FILTER(?a<2&&?b>1)}").len(), 13);
        assert_eq!(
            split("{?r ex:Act (?s <urn:a#b> 'x'@en-GB)}"),
            ["{", "?r", "ex:Act", "(", "?s", "<urn:a#b>", "'x'@en-GB", ")", "}"]
        );
    }
}
