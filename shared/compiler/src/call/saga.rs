//! A whole saga: its steps in order, what each may read of the others, and what it writes and returns.

use ontact_model::{Call, Kind, Returns, Saga, Step, Wait, source::Path};
use ontact_openapi::{Operation, segments};
use ontact_rdf::{Iri, OrderedMap};

use super::{
    Calling, Does, WrittenSaga, WrittenStep, WrittenWait, arguments, compile, paging,
    route::Route,
    sources::{Earlier, Scope},
};
use crate::{
    action::Contract,
    context::{Bound, Context},
    report::{Place, Report},
};

fn calling(step: &WrittenStep) -> Option<&Calling> {
    if let Does::Call(calling) = &step.does { Some(calling) } else { None }
}

/// The saga, and the operation of each of its calls whose system has a document.
pub fn saga<'a>(
    written: &WrittenSaga,
    returns: Returns,
    contract: &Contract,
    context: &Context<'a>,
) -> Option<(Saga, Vec<Option<Operation<'a>>>)> {
    let (report, errors) = (context.report, context.report.errors());
    let routes: Vec<_> = written.steps.iter().map(|step| Route::of(&calling(step)?.call, context)).collect();
    let named = name_steps(&written.steps, &routes, report);
    let (subject, payload) = (context.subject_of(contract), context.payload_of(contract));
    let at = written.steps.len();
    let end = Scope {
        context,
        subject,
        payload,
        steps: &named,
        at,
        is_compensation: false,
        is_guarded: false,
        is_kept: false,
    };

    let (mut steps, mut waits, mut operations) = (Vec::new(), Vec::new(), Vec::new());
    for (at, (step, route)) in written.steps.iter().zip(&routes).enumerate() {
        let scope = Scope { at, is_guarded: step.optional || step.when.is_some(), ..end };
        match &step.does {
            Does::Call(calling) => {
                steps.extend(call_step(step, calling, route.as_ref(), &scope));
                operations.push(route.as_ref().and_then(|route| route.operation));
            }
            Does::Wait(wait) => waits.extend(wait_step(step, wait, steps.len(), &scope)),
        }
    }
    let result = contract.result.value().and_then(|result| context.classes.get(result.class()?));
    let saga = Saga {
        steps,
        waits,
        returns,
        writeback: None,
        writes: arguments::fields(&written.writeback, subject, &end),
        gives: arguments::fields(&written.returns, result.map_or(Bound::Anything, Bound::Subject), &end),
        mirrors: written
            .mirrors
            .as_ref()
            .and_then(|(class, place)| mirrored(class, place, contract, context)),
    };
    check_kind(written, contract, report);
    if report.errors() > errors || saga.steps.len() + saga.waits.len() < written.steps.len() {
        return None;
    }
    warn_about_undo(&saga, written, contract, context);
    Some((saga, operations))
}

fn name_steps<'s, 'a>(
    written: &'s [WrittenStep],
    routes: &[Option<Route<'a>>],
    report: &Report,
) -> OrderedMap<&'s str, Earlier<'a>> {
    let mut named = OrderedMap::default();
    for (at, (step, route)) in written.iter().zip(routes).enumerate() {
        let Some(name) = &step.name else { continue };
        let operation = route.as_ref().and_then(|route| route.operation);
        let whole =
            Earlier { at, operation, is_uncertain: step.optional || step.when.is_some(), redact: Vec::new() };
        // A misspelt path would hide nothing.
        let hidden = |(text, place): &(String, Place)| {
            let path: Path = segments(text);
            if text.starts_with('$') || text.contains(['[', '*']) || path.iter().any(String::is_empty) {
                return report.refuse(
                    place,
                    format!("`{text}` is not a field's path"),
                    "write one such as `card.holder`, which applies to each member of an array on its way",
                );
            }
            if operation.is_none() && text.starts_with("response.") {
                report.warn(
                    place,
                    format!("`{text}` is looked for inside the response"),
                    "leave `response.` out",
                );
            }
            whole.field(name, &path, place, report);
            Some(path)
        };
        let redact = step.redact.iter().filter_map(hidden).collect();
        if named.entry(name.as_str()).or_insert(Earlier { redact, ..whole }).at != at {
            report.error(&step.place, format!("there is already a step named `{name}`"), ());
        }
    }
    named
}

fn call_step<'a>(
    step: &WrittenStep,
    calling: &Calling,
    route: Option<&Route<'a>>,
    scope: &Scope<'_, 'a>,
) -> Option<Step> {
    let context = scope.context;
    let call = compile(&calling.call, route, scope);
    let undo =
        |undo| compile(undo, Route::of(undo, context).as_ref(), &Scope { is_compensation: true, ..*scope });
    let compensation = calling.compensation.as_ref().and_then(undo);
    let when = step.when.as_ref().and_then(|when| scope.condition(when, &[]));
    if let (Some(_), Some(undo)) = (&calling.pivot, &calling.compensation) {
        context.report.error(
            &undo.place,
            "a pivot can't be undone, so it has no compensation",
            "remove one of the two",
        );
    }
    let name = step.name.as_deref()?;
    let own = scope.steps.get(name)?;
    let page = calling.page.as_ref().and_then(|(page, _)| paging::compile(page, (name, own), route, scope));
    Some(Step {
        name: name.to_owned(),
        call: Call { redact: own.redact.clone(), page, ..call? },
        compensation: compensation.map(|undo| Call { redact: own.redact.clone(), ..undo }),
        healing: calling.healing,
        pivot: calling.pivot.is_some(),
        optional: step.optional,
        when,
    })
}

fn wait_step(step: &WrittenStep, wait: &WrittenWait, after: usize, scope: &Scope) -> Option<Wait> {
    let report = scope.context.report;
    let matches = arguments::fields(&wait.matches, Bound::Anything, scope);
    if wait.matches.is_empty() {
        report.error(
            &wait.place,
            "a wait needs `match`, or any event of its type would end it",
            "name a field of the event and its value, as in `match: { id: $steps.NAME.response.id }`",
        );
    } else if matches.iter().any(|field| field.optional) {
        report.error(
            &wait.place,
            "a value to match can't be optional",
            "remove the `?`, and give the step a `when`",
        );
    }
    let when = step.when.as_ref().and_then(|when| scope.condition(when, &[]));
    let fail_when = wait.fail_when.as_ref().and_then(|when| scope.condition(when, &["event"]));
    let name = step.name.clone()?;
    Some(Wait {
        redact: scope.steps.get(name.as_str())?.redact.clone(),
        name,
        after,
        event: wait.event.clone()?,
        matches,
        fail_when,
        timeout: wait.timeout,
        optional: step.optional,
        when,
    })
}

fn mirrored(class: &Iri, place: &Place, contract: &Contract, context: &Context) -> Option<Iri> {
    context.classes.find(class, place, context.graph, context.report)?;
    match contract.result.value().and_then(|result| result.class()) {
        Some(result) if context.classes.is_a(result, class) => Some(class.clone()),
        None if matches!(contract.result, crate::action::Stated::Wrong) => None,
        _ => context.report.refuse(
            place,
            format!(
                "its results aren't instances of `{}`, so it can't mirror that class",
                context.show(class)
            ),
            "a Query mirrors the class of its result",
        ),
    }
}

/// Some forms are only for a Query, and some only for a Mutation.
fn check_kind(written: &WrittenSaga, contract: &Contract, report: &Report) {
    let only = |kind: Kind, place: &Place, what: &str| {
        if contract.kind.value().is_some_and(|own| *own != kind) {
            report.error(
                place,
                format!("only a {kind:?} can {what}"),
                format!("remove it, or make the action a {kind:?}"),
            );
        }
    };
    written.mirrors.iter().for_each(|(_, place)| only(Kind::Query, place, "mirror a class"));
    written.writeback.iter().take(1).for_each(|field| only(Kind::Mutation, &field.slot.1, "write back"));
    for (at, step) in written.steps.iter().enumerate() {
        let Some(calling) = calling(step) else {
            only(Kind::Mutation, &step.place, "wait for an event");
            continue;
        };
        calling.pivot.iter().for_each(|place| only(Kind::Mutation, place, "have a pivot"));
        let is_last = at + 1 == written.steps.len();
        if let Some((_, place)) = &calling.page {
            only(Kind::Query, place, "read pages");
            if !is_last {
                report.error(
                    place,
                    "only the last step can have pages",
                    "each page is mapped as it comes, so move this step to the end",
                );
            }
        }
        if is_last
            && (calling.page.is_some() || written.mirrors.is_some())
            && (step.optional || step.when.is_some())
        {
            report.error(
                &step.place,
                "the step that makes a listing can't be optional or have a `when`",
                "without it the listing would seem to be empty",
            );
        }
    }
}

fn warn_about_undo(saga: &Saga, written: &WrittenSaga, contract: &Contract, context: &Context) {
    let mut pivot = None;
    for (step, written) in saga.steps.iter().zip(written.steps.iter().filter_map(calling)) {
        let reads = matches!(step.call.method.as_str(), "GET" | "HEAD");
        match (contract.kind.value(), &written.compensation, pivot) {
            (Some(Kind::Mutation), None, None) if !reads && !step.pivot && !written.call.is_partial => {
                let message = format!(
                    "the step `{}` of `{}` has no compensation",
                    step.name,
                    context.show(&contract.iri)
                );
                context.report.warn(
                    &written.call.place,
                    message,
                    "without one it can't be undone, and a later failure or a cancel needs a person",
                );
            }
            (Some(Kind::Query), Some(undo), _) => context.report.warn(
                &undo.place,
                "a Query is never undone",
                "remove the compensation, or make the action a Mutation",
            ),
            (_, Some(undo), Some(pivot)) => context.report.warn(
                &undo.place,
                format!(
                    "this step comes after the pivot `{pivot}`, so a failure or a cancel never undoes it"
                ),
                "remove the compensation, or move the step before the pivot",
            ),
            _ => {}
        }
        pivot = pivot.or((step.pivot && !step.optional && step.when.is_none()).then_some(&step.name));
    }
}
