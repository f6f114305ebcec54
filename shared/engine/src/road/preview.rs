//! What a saga would do, worked out before its first effect. What can't be finished and undone isn't begun.

use ontact_model::{
    Call, Returns, Saga, Slot, Snapshot,
    json::Violation,
    request::{self, Filling, Request},
    source::{Scope, Source},
};
use ontact_rdf::{Iri, View};
use serde_json::{Map, Value, json};

use super::{Located, contract};
use crate::records::Failure;

/// A call as people are shown it. A source that has no value yet appears as it was written.
pub(crate) fn request(call: &Call, scope: Scope<'_>) -> Result<Request, String> {
    request::build(call, |source| match scope.get(source) {
        Some(value) => Filling::Value(value),
        None if source.is_late() && (scope.responses.is_none() || matches!(source, Source::Secret(_))) => {
            Filling::Later
        }
        None => Filling::Missing,
    })
}

/// The request of each step, once every compensation is known to have what it needs too.
pub(crate) fn requests(saga: &Saga, scope: Scope<'_>) -> Result<Vec<Request>, Failure> {
    let unresolved = |what: &str, step: &str, cause: String| {
        Failure::new("unresolved", format!("{what} {step} can't be sent: {cause}"))
    };
    let of = |step: &ontact_model::Step| {
        if let Some(compensation) = &step.compensation {
            request(compensation, scope)
                .map_err(|cause| unresolved("the compensation of step", &step.name, cause))?;
        }
        request(&step.call, scope).map_err(|cause| unresolved("step", &step.name, cause))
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
pub(crate) fn calls(saga: Option<&Saga>, requests: Vec<Request>) -> Vec<Value> {
    let steps = saga.into_iter().flat_map(|saga| &saga.steps);
    steps.zip(requests).map(|(step, request)| shown(&step.name, &step.call, request)).collect()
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
    let Some((saga, name)) = saga.and_then(|saga| Some((saga, saga.writeback.as_ref()?))) else {
        return Vec::new();
    };
    let after = saga.steps.iter().rev().find_map(|step| sent(&step.call, name, scope));
    vec![json!({"property": name, "before": scope.get(&Source::Before(vec![name.clone()])), "after": after})]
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
        saga.writeback
            .as_ref()
            .is_none_or(|name| !violation.path.is_empty() && violation.path.split('[').next() != Some(name))
    });
    if violations.is_empty() {
        return Ok(());
    }
    Err(Failure::new(
        "result_invalid",
        format!("the target doesn't fit its shape: {}", Violation::summary(&violations)),
    ))
}
