//! Finds and describes an action that a caller may use.

use ontact_model::{
    Action, Actor, Call, Saga, Snapshot,
    dispatch::lineage,
    expression::Expression,
    json::{result_schema, schema},
    nearest,
    policy::{self, Caller},
    vocab::rars,
};
use serde_json::{Value, json};

use crate::Refusal;

pub(crate) fn usable(snapshot: &Snapshot, action: &Action, actor: &Actor) -> Result<(), Refusal> {
    Ok(policy::check_roles(lineage(snapshot, action), Caller { actor, grants: &[] })?)
}

pub(crate) fn is_built_in(snapshot: &Snapshot, action: &Action) -> bool {
    lineage(snapshot, action).any(|above| above.iri.as_str().starts_with(rars::NAMESPACE))
}

/// The action that a CURIE or a local name stands for, if the caller holds one of its roles.
pub(crate) fn find<'s>(snapshot: &'s Snapshot, actor: &Actor, name: &str) -> Result<&'s Action, Refusal> {
    let mut found = snapshot.actions_named(name);
    // An overload often shares its parent's local name, and naming either comes to the same.
    let shared: Vec<&Action> = found.clone();
    found.retain(|action| {
        !lineage(snapshot, action).skip(1).any(|parent| shared.iter().any(|other| other.iri == parent.iri))
    });
    // A project's own action hides a built-in one of the same name.
    let is_own = |action: &&Action| !is_built_in(snapshot, action);
    if found.iter().any(is_own) {
        found.retain(is_own);
    }
    match found.as_slice() {
        [action] => usable(snapshot, action, actor).map(|()| *action),
        [] => {
            let open = snapshot.actions().filter(|action| usable(snapshot, action, actor).is_ok());
            let hint = nearest(
                name,
                open.map(|action| if name.contains(':') { &action.name } else { action.iri.local_name() }),
            );
            Err(Refusal::NotFound(format!(
                "there is no action {name}{}",
                hint.map(|known| format!("; did you mean {known}?")).unwrap_or_default()
            )))
        }
        several => {
            let names: Vec<&str> = several.iter().map(|action| action.name.as_str()).collect();
            Err(Refusal::AmbiguousDispatch(format!(
                "{name} could be {}; give its prefix",
                names.join(" or ")
            )))
        }
    }
}

/// Its calls and its waits, in order.
fn steps(saga: &Saga) -> Vec<Value> {
    let route = |call: &Call| json!({"system": call.system, "operation_id": call.operation_id, "method": call.method, "path": call.path});
    let when = |when: &Option<Expression>| when.as_ref().map(ToString::to_string);
    let waits = saga.waits.iter().map(|wait| {
        let event =
            json!({"event": wait.event, "timeout_seconds": wait.timeout.map(|timeout| timeout.as_secs())});
        (
            wait.after,
            json!({"name": wait.name, "await": event, "optional": wait.optional, "when": when(&wait.when)}),
        )
    });
    let calls = saga.steps.iter().map(|step| {
        let mut described = route(&step.call);
        if let Some(object) = described.as_object_mut() {
            object.shift_insert(0, "name".into(), step.name.as_str().into());
            object.extend([
                ("pivot".into(), step.pivot.into()),
                ("optional".into(), step.optional.into()),
                ("when".into(), when(&step.when).into()),
                ("paged".into(), step.call.page.is_some().into()),
                ("compensation".into(), step.compensation.as_ref().map(route).into()),
            ]);
        }
        described
    });
    // The sort is stable, so a wait stays ahead of the call whose number it has.
    let mut all: Vec<(usize, Value)> = waits.chain(calls.enumerate()).collect();
    all.sort_by_key(|(calls_before, _)| *calls_before);
    all.into_iter().map(|(_, step)| step).collect()
}

pub(crate) fn describe(snapshot: &Snapshot, action: &Action) -> Value {
    let project = snapshot.project();
    json!({
        "name": action.name,
        "iri": action.iri,
        "kind": action.kind,
        "label": action.label,
        "description": action.description,
        "subject": action.subject.as_ref().map(|class| project.compact(class)),
        "subject_required": action.subject_required,
        "key": action.key.as_ref().map(|key| key.local_name()),
        "payload_schema": schema(snapshot, action.payload.as_ref()),
        "result_schema": action.result.as_ref().map(|result| result_schema(snapshot, result)),
        "handler": action.handler.as_ref().map(|handler| handler.name()),
        "steps": action.saga().map(steps).unwrap_or_default(),
        "approval": lineage(snapshot, action).any(|action| action.approval.is_some()),
        "max_targets": action.max_targets,
        "overloads": action.parent.as_ref().map(|parent| project.compact(parent)),
    })
}
