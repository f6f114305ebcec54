//! A script's text to a [`Program`].

mod steps;

use ontact_rdf::{Term, sparql};

use self::steps::Builder;
use crate::{
    Catalog, JsonTemplate, NoCalls, ScriptError,
    locality::Locality,
    outline::{self, all_patterns},
    program::{Form, Operand, Program, TemplateTriple},
    source::{self, Token, Tokens, inside, split_after_brackets, text_by_line},
    statement::{Pattern, Variables, Verb},
};

/// Compiles a CONSTRUCT, SELECT or ASK. Its own prefixes win over `prefixes`.
///
/// A query with no calls may be given its subject's facts when it runs, and then
/// doesn't ask the graph for them. A script must ask, since its calls change them.
pub fn compile(
    text: &str,
    prefixes: &[(String, String)],
    catalog: &dyn Catalog,
) -> Result<Program, Vec<ScriptError>> {
    compile_tokens(&source::read(text, prefixes).map_err(|error| vec![error])?, catalog)
}

/// Compiles `JSON { "key": ?variable } WHERE { … }` to a SELECT and the template for its rows.
pub fn compile_json(
    text: &str,
    prefixes: &[(String, String)],
) -> Result<(Program, JsonTemplate), Vec<ScriptError>> {
    let tokens = source::read(text, prefixes).map_err(|error| vec![error])?;
    let Some((keyword, rest)) = tokens.split_first().filter(|(keyword, _)| keyword.is("json")) else {
        let message = "expected `JSON { \"key\": ?variable } WHERE { … }`".to_owned();
        return Err(vec![ScriptError { line: tokens.first().map_or(1, |t| t.line), message, help: None }]);
    };
    let (written, body) = split_after_brackets(rest);
    let template = JsonTemplate::parse(written).map_err(|message| vec![keyword.error(message)])?;
    let unbound = |token: &&Token<'_>| {
        token.variable().is_some() && !body.iter().any(|t| t.variable() == token.variable())
    };
    if let Some(token) = written.iter().find(unbound) {
        return Err(vec![token.error(format!("{} is never bound in the WHERE clause", token.text))]);
    }
    let written = format!("SELECT * {}", text_by_line(body));
    Ok((compile(&written, &[], &NoCalls)?, template))
}

fn compile_tokens(tokens: Tokens<'_>, catalog: &dyn Catalog) -> Result<Program, Vec<ScriptError>> {
    sparql::parse(&text_by_line(tokens), []).map_err(|error| vec![syntax_error(&error)])?;
    let mut variables = Variables::new();
    let (form, template, rest) = split_form(tokens).map_err(|error| vec![error])?;
    let query = outline::query(rest, &mut variables).map_err(|error| vec![error])?;
    let template = outline::group(template, &mut variables).map_err(|error| vec![error])?;

    let patterns = all_patterns(&query.body);
    let calls = patterns.iter().filter_map(|p| p.predicate()).any(|iri| catalog.callee(iri).is_some());
    let locality = Locality::of(&patterns, !calls);
    let template = all_patterns(&template)
        .into_iter()
        .filter_map(|p| template_triple(p, &patterns, &locality, &variables))
        .collect();

    let mut builder = Builder::new(catalog, variables, locality);
    let columns = builder.query(&query);
    let (steps, variables) = builder.finish()?;
    let columns = if form == Form::Select { columns } else { Vec::new() };
    Ok(Program { variables, steps, form, template, columns })
}

/// The form, a CONSTRUCT's template, and the tokens from which [`outline::query`] goes on.
fn split_form(tokens: Tokens<'_>) -> Result<(Form, Tokens<'_>, Tokens<'_>), ScriptError> {
    match tokens {
        [first, ..] if first.is("select") => Ok((Form::Select, &[], tokens)),
        [first, rest @ ..] if first.is("ask") => Ok((Form::Ask, &[], rest)),
        [first, second, rest @ ..] if first.is("construct") && second.is("where") => {
            Ok((Form::Construct, inside(split_after_brackets(rest).0), rest))
        }
        [first, rest @ ..] if first.is("construct") => {
            let (template, rest) = split_after_brackets(rest);
            Ok((Form::Construct, inside(template), rest))
        }
        _ => Err(ScriptError {
            line: 1,
            message: "a script is a CONSTRUCT, a SELECT or an ASK".into(),
            help: None,
        }),
    }
}

fn template_triple(
    pattern: &Pattern,
    read: &[&Pattern],
    locality: &Locality,
    variables: &Variables,
) -> Option<TemplateTriple> {
    let Verb::One(verb) = &pattern.verb else { return None };
    let term = |operand: &Operand| match operand.slot() {
        Some(slot) if variables.is_hidden(slot) => Operand::Constant(Term::Blank(format!("n{slot}").into())),
        _ => operand.clone(),
    };
    let from_payload = pattern.subject.slot().is_some_and(|slot| locality.is_certain(slot));
    let restated = read.contains(&pattern) && !from_payload;
    Some(TemplateTriple { terms: [term(&pattern.subject), term(verb), term(&pattern.object)], restated })
}

/// The parser says `error at LINE:COLUMN: expected …`, and then lists every token that it would accept.
fn syntax_error(error: &sparql::Error) -> ScriptError {
    let message = error.to_string();
    let located = message.strip_prefix("error at ").and_then(|rest| rest.split_once(':'));
    let line = located.and_then(|(line, _)| line.parse().ok());
    let cause =
        located.and_then(|(_, rest)| rest.split_once(": ")).map_or(message.as_str(), |(_, cause)| cause);
    let (message, help) = match line {
        Some(_) if cause.len() > 120 => (
            "this isn't valid SPARQL".into(),
            Some("look for a stray or missing `.`, `;` or bracket here or just above".into()),
        ),
        Some(_) => (format!("this isn't valid SPARQL: {cause}"), None),
        None => (cause.to_owned(), None),
    };
    ScriptError { line: line.unwrap_or(1), message, help }
}
