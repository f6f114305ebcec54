//! A step's `page`, held against its operation's slots and response.

use ontact_model::{
    Cursor, Paging,
    expression::{Expression, Reads},
    source::Source,
};

use super::{
    WrittenPage, arguments,
    route::Route,
    sources::{Earlier, Scope, local_source},
};
use crate::{condition, report::Place};

const VARIABLES: [&str; 3] = ["response", "pages", "records"];

pub fn compile<'a>(
    page: &WrittenPage,
    (name, step): (&str, &Earlier),
    route: Option<&Route<'a>>,
    scope: &Scope<'_, 'a>,
) -> Option<Paging> {
    let WrittenPage::Cursor { slot, from: (from, place), more } = page else { return Some(Paging::Link) };
    let report = scope.context.report;
    let check = |expression: &Expression, place: &Place| {
        for path in expression.reads().field("response").into_iter().flat_map(Reads::leaves) {
            step.field(name, &path, place, report);
        }
    };
    let more = more.as_ref().and_then(|(text, place)| {
        condition::parse(text, &VARIABLES, place, report).inspect(|more| check(more, place))
    });
    let slot = arguments::slot(slot, route, scope);
    let from = local_source(from, &VARIABLES, "a step's `page`", place, report)?;
    match &from {
        Source::Constant(_) => report.error(
            place,
            "`from` is a constant, so every page would be the same",
            "write a source such as `$response.next`",
        ),
        Source::Local { path, .. } => drop(step.field(name, path, place, report)),
        template => template.expressions().for_each(|expression| check(expression, place)),
    }
    Some(Paging::Cursor(Box::new(Cursor { slot: slot?, from, more })))
}
