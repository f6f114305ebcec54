//! REGEX and REPLACE within the budget. The evaluator's own can search for hours with no look at the clock.

use std::cell::RefCell;

use oxrdf::{Literal, NamedNode, Term, vocab::xsd};
use regex::{Regex, RegexBuilder};
use spareval::QueryEvaluator;
use spargebra::algebra::{Expression, Function};

use super::{Error, budget};

/// A regular expression can take thousands of times its length to compile.
pub(super) const LONGEST_PATTERN: usize = 16 << 10;
/// A compiled expression gets the first of these sizes that it fits in. Each `\w` takes 50,000 bytes.
const COMPILED_SIZES: [usize; 2] = [1_000_000, 10_000_000];
const BYTES_IN_A_STATE: usize = 20;
/// One search can't be interrupted. At worst it visits each state for each byte.
const MOST_VISITS: usize = 1 << 30;
/// With no more states than this, no text is too long.
const FEW_STATES: usize = 32;
const MOST_REMEMBERED: usize = 16;

const REGEX: &str = "urn:ontact:function:regex";
const REPLACE: &str = "urn:ontact:function:replace";

struct Compiled {
    pattern: String,
    flags: String,
    states: usize,
    regex: Option<Regex>,
}

thread_local! {
    /// What the query under way has compiled lately.
    static COMPILED: RefCell<Vec<Compiled>> = const { RefCell::new(Vec::new()) };
}

/// Forgets a query's compiled expressions when it ends.
pub(super) struct Memory;

impl Drop for Memory {
    fn drop(&mut self) {
        COMPILED.take();
    }
}

/// At most how many states a pattern has. Each count, such as `{3}`, may repeat all that came before it.
fn states(pattern: &str) -> usize {
    let counts = pattern.split('{').skip(1).filter_map(|rest| {
        let numbers =
            rest.split_once('}').map_or(rest, |(count, _)| count).split(|c: char| !c.is_ascii_digit());
        numbers.filter_map(|number| number.parse::<usize>().ok()).max()
    });
    counts.fold(pattern.len(), |states, count| states.saturating_mul(count.max(1)))
}

/// With its number of states. A pattern that is wrong gives nothing, as SPARQL says, but one that is only too
/// large must not pass for a mismatch.
fn compile(pattern: &str, flags: &str) -> (usize, Option<Regex>) {
    if !flags.chars().all(|flag| "smixq".contains(flag)) {
        return (0, None);
    }
    let quoted = flags.contains('q').then(|| regex::escape(pattern));
    let mut builder = RegexBuilder::new(quoted.as_deref().unwrap_or(pattern));
    builder
        .dot_matches_new_line(flags.contains('s'))
        .multi_line(flags.contains('m'))
        .case_insensitive(flags.contains('i'))
        .ignore_whitespace(flags.contains('x'));
    for size in COMPILED_SIZES {
        match builder.size_limit(size).build() {
            Err(regex::Error::CompiledTooBig(_)) => {}
            built => return (states(pattern).min(size / BYTES_IN_A_STATE), built.ok()),
        }
    }
    let why =
        "a regular expression is too large once compiled; write `[A-Za-z0-9_]` for `\\w`, or smaller counts";
    budget::stop(Error::TooLarge(why.into()))
}

fn simple(term: &Term) -> Option<&str> {
    let Term::Literal(literal) = term else { return None };
    (literal.datatype() == xsd::STRING).then(|| literal.value())
}

/// Calls `work` with the text to search and the compiled pattern, if searching it once is within the limit.
fn search<T>(
    text: &Term,
    pattern: &Term,
    flags: Option<&Term>,
    work: impl FnOnce(&Literal, &Regex) -> T,
) -> Option<T> {
    let Term::Literal(text) = text else { return None };
    (text.datatype() == xsd::STRING || text.language().is_some()).then_some(())?;
    let (pattern, flags) = (simple(pattern)?, flags.map_or(Some(""), simple)?);
    if pattern.len() + flags.len() > LONGEST_PATTERN {
        let why = format!("the query makes a regular expression of more than {LONGEST_PATTERN} bytes");
        budget::stop(Error::TooLarge(why));
    }
    COMPILED.with_borrow_mut(|all| {
        let known = all.iter().position(|known| known.pattern == pattern && known.flags == flags);
        let at = known.unwrap_or_else(|| {
            budget::step(budget::STRIDE);
            // The newest makes way, so that a query with many patterns still finds most of them.
            all.truncate(MOST_REMEMBERED - 1);
            let (states, regex) = compile(pattern, flags);
            all.push(Compiled { pattern: pattern.into(), flags: flags.into(), states, regex });
            all.len() - 1
        });
        let compiled = all.get(at)?;
        let visits = compiled.states.saturating_mul(text.value().len());
        if visits > MOST_VISITS {
            let most = MOST_VISITS / compiled.states;
            let why =
                format!("the query has a regular expression too large for a text of more than {most} bytes");
            budget::stop(Error::TooLarge(why));
        }
        budget::step(visits / 1024);
        Some(work(text, compiled.regex.as_ref()?))
    })
}

fn is_match(arguments: &[Term]) -> Option<Term> {
    let [text, pattern, flags @ ..] = arguments else { return None };
    search(text, pattern, flags.first(), |text, regex| Literal::from(regex.is_match(text.value())).into())
}

fn replace(arguments: &[Term]) -> Option<Term> {
    let [text, pattern, with, flags @ ..] = arguments else { return None };
    let with = simple(with)?;
    search(text, pattern, flags.first(), |literal, regex| {
        let (text, references) = (literal.value(), with.matches('$').count());
        let (mut replaced, mut end) = (String::new(), 0);
        for found in regex.captures_iter(text) {
            let range = found.get(0).map_or(end..end, |whole| whole.range());
            // The search for each match may have read all the rest.
            budget::step(1 + (text.len() - end) / 128);
            replaced += text.get(end..range.start).unwrap_or_default();
            budget::check_operand(replaced.len() + with.len() + references * range.len());
            found.expand(with, &mut replaced);
            end = range.end;
        }
        replaced += text.get(end..).unwrap_or_default();
        budget::check_operand(replaced.len());
        match literal.language() {
            Some(tag) => Literal::new_language_tagged_literal_unchecked(replaced, tag).into(),
            None => Literal::new_simple_literal(replaced).into(),
        }
    })
}

/// Makes a call of REGEX or REPLACE ours, unless it is sure to be quick. Says whether it did.
pub(super) fn take_over(function: &mut Function, arguments: &[Expression]) -> bool {
    let is_small = |argument: &Expression| matches!(argument, Expression::Literal(constant) if states(constant.value()) <= FEW_STATES);
    let name = match function {
        Function::Regex if !arguments.iter().skip(1).all(is_small) => REGEX,
        Function::Replace => REPLACE,
        _ => return false,
    };
    *function = Function::Custom(NamedNode::new_unchecked(name));
    true
}

pub(super) fn teach(evaluator: QueryEvaluator) -> QueryEvaluator {
    evaluator
        .with_custom_function(NamedNode::new_unchecked(REGEX), is_match)
        .with_custom_function(NamedNode::new_unchecked(REPLACE), replace)
}
