//! One action in full: beside its description, its rules, its overloads and what its targets can be chosen by.

use ontact_model::{
    Action, Actor, Approval, FieldKind, Handler, ResultType, Rule, Snapshot,
    dispatch::{family, lineage},
    json::result_schema,
};
use ontact_rdf::{Iri, OrderedSet};
use serde_json::{Map, Value, json};

use super::{
    actions::{describe, find, usable},
    catalog::brief,
};
use crate::{Engine, Refusal};

/// The most paths that are offered for a filter.
const PATHS: usize = 200;

impl Engine {
    pub fn action(&self, actor: &Actor, name: &str) -> Result<Value, Refusal> {
        let snapshot = self.snapshot();
        let action = find(&snapshot, actor, name)?;
        let family = family(&snapshot, action)
            .filter(|other| other.iri != action.iri && usable(&snapshot, other, actor).is_ok());
        let policy = lineage(&snapshot, action).map(|own| policy(own, actor, self.is_operator(actor)));
        let mut described = describe(&snapshot, action);
        name_references(&snapshot, action, &mut described);
        if let Some(described) = described.as_object_mut() {
            described.extend([
                ("policy".into(), policy.collect()),
                ("family".into(), family.map(|other| brief(&snapshot, other)).collect()),
                ("work".into(), work(&snapshot, action)),
                ("target_fields".into(), action.subject.as_ref().map(|class| paths(&snapshot, class)).into()),
            ]);
        }
        Ok(described)
    }
}

/// Gives each reference in the payload an `x-class`, so that a form can offer that class's entities.
fn name_references(snapshot: &Snapshot, action: &Action, described: &mut Value) {
    for field in
        action.payload.iter().filter_map(|class| snapshot.class(class)).flat_map(|class| &class.fields)
    {
        let pointer =
            format!("/payload_schema/properties/{}{}", field.name, if field.single { "" } else { "/items" });
        if let (FieldKind::Reference(Some(class)), Some(Value::Object(schema))) =
            (&field.kind, described.pointer_mut(&pointer))
        {
            schema.insert("x-class".into(), snapshot.project().compact(class).into());
        }
    }
}

/// A caller sees the rules that could allow them, as a plan's reasons would show anyway. An operator sees all.
fn policy(action: &Action, actor: &Actor, operator: bool) -> Value {
    let shown = action.policy.iter().filter(|rule| operator || actor.reads_as(&rule.roles));
    let rule =
        |rule: &Rule| json!({"roles": rule.roles, "when": rule.when.as_ref().map(ToString::to_string)});
    let approval = action.approval.as_ref().map(|approval| match approval {
        Approval::Always => json!(true),
        Approval::When(condition) => json!(condition.to_string()),
    });
    json!({
        "action": action.name,
        "rules": shown.map(rule).collect::<Vec<_>>(),
        "approval": approval.unwrap_or(json!(false)),
        "approvers": action.approvers,
    })
}

/// What stands in place of steps, for the handlers that have none.
fn work(snapshot: &Snapshot, action: &Action) -> Value {
    let compact = |iri: &Iri| snapshot.project().compact(iri);
    match &action.handler {
        Some(Handler::Script(script)) => {
            let callees: OrderedSet<&Iri> = script.program.callees().collect();
            json!({"calls": callees.into_iter().map(compact).collect::<Vec<_>>(), "grants": script.grants})
        }
        Some(Handler::Human(human)) => json!({"assignees": human.assignees}),
        Some(Handler::Agent(agent)) => {
            json!({"model": agent.model.as_ref().map(compact), "max_iterations": agent.max_iterations, "grants": agent.grants})
        }
        Some(Handler::Saga(_)) | None => json!({}),
    }
}

/// The JSON Schema of one value of each field, and of each field of what those refer to.
fn paths(snapshot: &Snapshot, class: &Iri) -> Map<String, Value> {
    let of = |class: &Iri, prefix: String| {
        let schema = result_schema(snapshot, &ResultType::Class(class.clone()));
        let fields = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
        let one = |(name, field): (&String, &Value)| {
            (format!("{prefix}{name}"), field.get("items").unwrap_or(field).clone())
        };
        fields.map(one).collect::<Vec<_>>()
    };
    let fields = snapshot.class(class).into_iter().flat_map(|class| &class.fields);
    let beyond = fields.filter_map(|field| Some(of(field.kind.class()?, format!("{}.", field.name))));
    let all = of(class, String::new()).into_iter().chain(beyond.flatten());
    all.filter(|(_, schema)| schema.get("type").is_none_or(|kind| kind != "object")).take(PATHS).collect()
}
