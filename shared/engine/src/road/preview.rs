//! What a saga would do, worked out before its first effect. What can't be finished and undone isn't begun.

use ontact_model::{
    Action, Call, Returns, Saga, Slot, Snapshot, Step,
    dispatch::may_pivot,
    expression::Expression,
    json::Violation,
    request::{self, Filling, Request},
    source::{Scope, Source},
};
use ontact_rdf::{Iri, View};
use serde_json::{Map, Value, json};

use super::{Located, contract};
use crate::records::Failure;

/// A source that has no value yet appears as it was written.
fn fill(scope: Scope<'_>, source: &Source) -> Filling {
    match source.is_late() && (scope.responses.is_none() || matches!(source, Source::Secret(_))) {
        true => Filling::Later,
        false => scope.fill(source),
    }
}

/// A call as people are shown it.
pub(crate) fn request(call: &Call, scope: Scope<'_>) -> Result<Request, String> {
    request::build(call, |source| fill(scope, source))
}

/// Whether a step is to be made, as far as `scope` can tell.
pub(crate) fn is_wanted(name: &str, when: Option<&Expression>, scope: Scope<'_>) -> Result<bool, Failure> {
    let Some(when) = when.filter(|when| scope.responses.is_some() || !when.is_late()) else {
        return Ok(true);
    };
    scope.test(when).map_err(|cause| {
        Failure::new(
            "unresolved",
            format!("the `when` of step {name}, `{when}`, can't be evaluated ({cause})"),
        )
    })
}

/// The request of each step that would be made, once everything else is known to have what it needs too.
pub(crate) fn requests(saga: &Saga, scope: Scope<'_>) -> Result<Vec<Option<Request>>, Failure> {
    let unresolved = |what: &str, step: &str, cause: String| {
        Failure::new("unresolved", format!("{what} {step} can't be sent: {cause}"))
    };
    let assemble = |what: &str, arguments| {
        request::assemble(what, arguments, |source| fill(scope, source))
            .map_err(|cause| Failure::new("unresolved", cause))
    };
    for wait in saga.waits.iter().filter(|wait| !wait.optional) {
        if is_wanted(&wait.name, wait.when.as_ref(), scope)? {
            assemble("match", &wait.matches)?;
        }
    }
    assemble("writeback", &saga.writes)?;
    assemble("returns", &saga.gives)?;
    let of = |step: &Step| {
        let sent = || request(&step.call, scope).map_err(|cause| unresolved("step", &step.name, cause));
        let made = match is_wanted(&step.name, step.when.as_ref(), scope).map(|wanted| wanted.then(sent)) {
            Ok(None) => return Ok(None),
            Ok(Some(made)) => made,
            Err(failure) => Err(failure),
        };
        if made.is_err() && step.optional {
            return Ok(None);
        }
        if let Some(compensation) = &step.compensation {
            request(compensation, scope)
                .map_err(|cause| unresolved("the compensation of step", &step.name, cause))?;
        }
        made.map(Some)
    };
    saga.steps.iter().map(of).collect()
}

pub(crate) fn shown(step: &str, call: &Call, request: Request) -> Value {
    let Request { method, path, headers, body } = request;
    let parts = [
        ("step", step.into()),
        ("system", call.system.as_str().into()),
        ("method", method.into()),
        ("path", path.into()),
    ];
    let mut shown: Map<String, Value> =
        parts.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    shown.extend((!headers.is_empty()).then(|| ("headers".into(), headers.into())));
    shown.insert("body".into(), body.unwrap_or_default());
    shown.into()
}

/// The `calls` of a plan or a task.
pub(crate) fn calls(saga: Option<&Saga>, requests: Vec<Option<Request>>) -> Vec<Value> {
    let marked = |(step, request): (&Step, Option<Request>)| {
        let mut call = shown(&step.name, &step.call, request?);
        let marks = [
            step.pivot.then(|| ("pivot".into(), true.into())),
            step.optional.then(|| ("optional".into(), true.into())),
            step.when
                .as_ref()
                .filter(|when| when.is_late())
                .map(|when| ("when".into(), when.to_string().into())),
        ];
        call.as_object_mut()?.extend(marks.into_iter().flatten());
        Some(call)
    };
    saga.into_iter().flat_map(|saga| &saga.steps).zip(requests).filter_map(marked).collect()
}

/// Whether an invocation with these `calls` may come to a pivot.
pub(crate) fn is_irreversible(snapshot: &Snapshot, action: &Action, calls: &[Value]) -> bool {
    calls.iter().any(|call| call.get("pivot").is_some()) || (calls.is_empty() && may_pivot(snapshot, action))
}

/// The value that a call last sends under this name.
pub(crate) fn sent(call: &Call, name: &String, scope: Scope<'_>) -> Option<Value> {
    call.arguments.iter().rev().find_map(|argument| match &argument.slot {
        Slot::Body(path) if path.last() == Some(name) => scope.get(&argument.source),
        Slot::Path(own) | Slot::Query(own) | Slot::Header(own) if own == name => scope.get(&argument.source),
        Slot::Body(path) if path.is_empty() => scope.get(&argument.source)?.get(name).cloned(),
        _ => None,
    })
}

/// The `changes` of a plan. `after` is null where only a system's response can tell.
pub(crate) fn changes(saga: Option<&Saga>, scope: Scope<'_>) -> Vec<Value> {
    let Some(saga) = saga else { return Vec::new() };
    let mapped = request::assemble("writeback", &saga.writes, |source| {
        if source.is_late() { Filling::Value(Value::Null) } else { scope.fill(source) }
    })
    .unwrap_or_default();
    let change = |name: &String| {
        let after = match saga.writeback {
            Some(_) => saga.steps.iter().rev().find_map(|step| sent(&step.call, name, scope)),
            None => Some(mapped.get(name)?.clone()),
        };
        Some(
            json!({"property": name, "before": scope.get(&Source::Before(vec![name.clone()])), "after": after}),
        )
    };
    saga.written_back().collect::<ontact_rdf::OrderedSet<_>>().into_iter().filter_map(change).collect()
}

/// An action file's result is its target. If that already breaks its shape, and not just in the property
/// that will be written back, the saga could only be run and then undone.
pub(crate) fn check_target(
    snapshot: &Snapshot,
    view: &dyn View,
    located: &Located<'_>,
    subject: Option<&Iri>,
) -> Result<(), Failure> {
    let saga = located.dispatched.handler.saga().filter(|saga| matches!(saga.returns, Returns::Target));
    let class = located.dispatched.action.result.as_ref().and_then(|result| snapshot.class(result.class()?));
    let (Some(saga), Some(class), Some(subject)) = (saga, class, subject) else { return Ok(()) };
    let mut violations = contract::check(snapshot, view, &subject.into(), class, "");
    violations.retain(|violation| {
        saga.written_back()
            .all(|name| !violation.path.is_empty() && violation.path.split('[').next() != Some(name))
    });
    if violations.is_empty() {
        return Ok(());
    }
    Err(Failure::new(
        "result_invalid",
        format!("the target doesn't fit its shape: {}", Violation::summary(&violations)),
    ))
}
