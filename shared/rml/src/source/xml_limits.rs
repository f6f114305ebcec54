//! Parses XML from outside, refusing what would overflow the stack, swell, or name another file.

use xmlparser::{ElementEnd, EntityDefinition, Token, Tokenizer};

const MAX_NESTING: usize = 64;
const MAX_EXPANSION: usize = 8 << 20;
/// The parser follows at most this many references for one in the document's own text.
const MAX_NESTED_REFERENCES: usize = 256;

pub(super) fn parse(text: &str) -> Result<roxmltree::Document<'_>, String> {
    check(text)?;
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    roxmltree::Document::parse_with_options(text, options).map_err(|error| error.to_string())
}

fn check(text: &str) -> Result<(), String> {
    let (mut depth, mut longest, mut fan_out) = (0_usize, 0, 1);
    for token in Tokenizer::from(text) {
        match token.map_err(|error| error.to_string())? {
            Token::ElementEnd { end: ElementEnd::Open, .. } => depth += 1,
            Token::ElementEnd { end: ElementEnd::Close(..), .. } => depth = depth.saturating_sub(1),
            Token::EntityDeclaration { name, definition, .. } => match definition {
                EntityDefinition::EntityValue(value) if !value.contains('<') => {
                    longest = longest.max(value.len());
                    if references(&value) > 0 {
                        fan_out = MAX_NESTED_REFERENCES;
                    }
                }
                _ => {
                    return Err(format!(
                        "the entity `{name}` is external or holds markup; only text is expanded"
                    ));
                }
            },
            _ => {}
        }
        if depth > MAX_NESTING {
            return Err(format!("it nests more than {MAX_NESTING} deep"));
        }
    }
    if longest > 0
        && references(text).saturating_mul(longest).saturating_mul(fan_out) > MAX_EXPANSION.max(text.len())
    {
        return Err(format!("its entities could expand to more than {} MiB", MAX_EXPANSION >> 20));
    }
    Ok(())
}

/// The number of references to declared entities.
fn references(text: &str) -> usize {
    let built_in =
        |rest: &str| ["#", "amp;", "lt;", "gt;", "quot;", "apos;"].iter().any(|name| rest.starts_with(name));
    text.split('&').skip(1).filter(|rest| !built_in(rest)).count()
}
