//! Finds and describes an action that a caller may use.

use ontact_model::{
    Action, Actor, Call, Snapshot,
    dispatch::lineage,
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

pub(crate) fn describe(snapshot: &Snapshot, action: &Action) -> Value {
    let project = snapshot.project();
    let call = |call: &Call| json!({"system": call.system, "operation_id": call.operation_id, "method": call.method, "path": call.path});
    let steps =
        action.handler.iter().filter_map(|handler| handler.saga()).flat_map(|saga| &saga.steps).map(|step| {
            let mut described = call(&step.call);
            if let Some(object) = described.as_object_mut() {
                object.shift_insert(0, "name".into(), step.name.as_str().into());
                object.insert("pivot".into(), step.pivot.into());
                object.insert("optional".into(), step.optional.into());
                object.insert("compensation".into(), step.compensation.as_ref().map(call).into());
            }
            described
        });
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
        "steps": steps.collect::<Vec<_>>(),
        "approval": lineage(snapshot, action).any(|action| action.approval.is_some()),
        "max_targets": action.max_targets,
        "overloads": action.parent.as_ref().map(|parent| project.compact(parent)),
    })
}
