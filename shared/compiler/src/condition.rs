//! Parses a CEL condition, and holds what it reads against the variables that it will be given.

use std::sync::LazyLock;

use ontact_model::{
    Field, FieldKind,
    expression::{Expression, Reads},
};
use ontact_rdf::Iri;

use crate::{
    action::Contract,
    constants,
    context::{Bound, Context},
    nearest::{nearest, one_of},
    report::{Place, Report},
};

const POLICY_VARIABLES: [&str; 4] = ["target", "params", "actor", "now"];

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

/// `default_policy` serves actions of every class, so a comparison is a mistake only if it fits none of them.
pub fn by_default(text: &str, place: &Place, context: &Context) -> Option<Expression> {
    let expression = parse(text, &POLICY_VARIABLES, place, context.report)?;
    for (variable, bound_of) in
        [("target", Context::subject_of as fn(_, _) -> _), ("params", Context::payload_of)]
    {
        if let Some(reads) = expression.reads().field(variable) {
            let bounds: Vec<_> =
                context.contracts.values().map(|contract| bound_of(context, contract)).collect();
            check_constants(reads, &bounds, place, context);
        }
    }
    Some(expression)
}

pub fn check<'a>(reads: &Reads, bound: Bound<'a>, place: &Place, context: &Context<'a>) {
    check_names(reads, bound, place, context);
    check_constants(reads, &[bound], place, context);
}

fn check_names<'a>(reads: &Reads, bound: Bound<'a>, place: &Place, context: &Context<'a>) {
    for (name, below) in reads.fields().filter(|(name, _)| *name != "@id") {
        if let Some(field) = context.field(bound, name, place) {
            check_names(below, context.below(field), place, context);
        }
    }
}

static IDENTIFIER: LazyLock<Field> = LazyLock::new(|| Field {
    name: "@id".into(),
    property: Iri::trusted("@id"),
    kind: FieldKind::Reference(None),
    single: true,
    required: true,
    choices: Vec::new(),
    default: None,
    description: None,
});

fn check_constants<'a>(reads: &Reads, bounds: &[Bound<'a>], place: &Place, context: &Context<'a>) {
    for (name, below) in reads.fields() {
        let field = |bound: &Bound<'a>| match bound {
            _ if name == "@id" => Some(&*IDENTIFIER),
            Bound::Subject(class) | Bound::Payload(class) => class.field(name),
            Bound::Nothing(_) | Bound::Anything => None,
        };
        let fields: Vec<&Field> = bounds.iter().filter_map(field).collect();
        for compared in below.constants() {
            let misfits = fields.iter().map(|field| constants::misfit(compared, field, context.project));
            if let Some((message, help)) = misfits.collect::<Option<Vec<_>>>().and_then(|mut all| all.pop()) {
                context.report.error(place, message, help);
            }
        }
        check_constants(
            below,
            &fields.iter().map(|field| context.below(field)).collect::<Vec<_>>(),
            place,
            context,
        );
    }
}
