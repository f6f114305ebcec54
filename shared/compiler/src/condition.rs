//! Parses a CEL condition, and holds what it reads against the variables that it will be given.

use ontact_model::expression::{Expression, Reads};

use crate::{
    action::Contract,
    constants,
    context::{Bound, Context},
    nearest::{nearest, one_of},
    report::{Place, Report},
};

pub const POLICY_VARIABLES: [&str; 4] = ["target", "params", "actor", "now"];

pub fn parse(text: &str, variables: &[&str], place: &Place, report: &Report) -> Option<Expression> {
    let expression = match Expression::parse(text) {
        Ok(expression) => expression,
        Err(cause) => {
            let help =
                text.contains('$').then(|| format!("a condition reads {}, with no `$`", one_of(variables)));
            return report.refuse(place, format!("this condition is not valid CEL: {cause}"), help);
        }
    };
    check_variables(&expression, variables, "a condition", place, report);
    Some(expression)
}

pub fn check_variables(
    expression: &Expression,
    variables: &[&str],
    what: &str,
    place: &Place,
    report: &Report,
) {
    for (name, below) in expression.reads().fields().filter(|(name, _)| !variables.contains(name)) {
        let help = match nearest(name, variables) {
            _ if name == "this" && variables.contains(&"target") => "did you mean `target`?".into(),
            Some(meant) => format!("did you mean `{meant}`?"),
            None if below.is_leaf() => {
                format!("text needs quotes, as in '{name}'; the variables are {}", one_of(variables))
            }
            None => format!("use {}", one_of(variables)),
        };
        report.error(place, format!("unknown variable `{name}` in {what}"), help);
    }
}

/// A policy's or an approval's condition.
pub fn on_action(text: &str, contract: &Contract, place: &Place, context: &Context) -> Option<Expression> {
    let expression = parse(text, &POLICY_VARIABLES, place, context.report)?;
    for (variable, bound) in
        [("target", context.subject_of(contract)), ("params", context.payload_of(contract))]
    {
        if let Some(reads) = expression.reads().field(variable) {
            check(reads, bound, place, context);
        }
    }
    Some(expression)
}

pub fn check<'a>(reads: &Reads, bound: Bound<'a>, place: &Place, context: &Context<'a>) {
    for (name, below) in reads.fields().filter(|(name, _)| *name != "@id") {
        if let Some(field) = context.field(bound, name, place) {
            for compared in below.constants() {
                constants::check_comparison(compared, field, place, context);
            }
            check(below, context.below(field), place, context);
        }
    }
}
