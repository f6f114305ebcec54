//! `[[triggers]]`, each held against the action that it starts.

use std::collections::BTreeMap;

use ontact_model::{Trigger, TriggerOn, source::Source};
use ontact_rdf::OrderedSet;

use super::Manifest;
use crate::{
    action::{self, Contract},
    call, condition,
    context::{Bound, Context},
    read::{Fields, Item},
};

const KEYS: [&str; 9] = ["name", "event", "schedule", "when", "action", "key", "subject", "payload", "roles"];

pub fn triggers(manifests: &[Manifest], context: &Context) -> Vec<Trigger> {
    let Some((root, imports)) = manifests.split_first() else { return Vec::new() };
    for item in imports.iter().filter_map(|import| import.get("triggers", context.report)) {
        context.report.warn(
            &item.place(),
            "an import's triggers are left out",
            "copy those that you want into the importing project",
        );
    }
    let mut names = OrderedSet::default();
    let items = root.get("triggers", context.report).map(Item::list).unwrap_or_default();
    items.into_iter().filter_map(|item| trigger(item, root, &mut names, context)).collect()
}

fn trigger(
    item: Item,
    manifest: &Manifest,
    names: &mut OrderedSet<String>,
    context: &Context,
) -> Option<Trigger> {
    let (fields, report) = (item.fields("a trigger", &KEYS, &[])?, context.report);
    let name = fields.required("name").and_then(|item| match item.string()? {
        name if names.insert(name.clone()) => Some(name),
        name => item.refuse(format!("there is already a trigger named `{name}`"), ()),
    });
    let on = match (fields.get("event"), fields.get("schedule")) {
        (Some(event), None) => event.string().map(TriggerOn::Event),
        (None, Some(item)) => schedule(item),
        _ => item.refuse("a trigger needs either `event` or `schedule`", ()),
    };
    let when =
        fields.get("when").and_then(|when| condition::parse(when.text()?, &["event"], &when.place(), report));
    let (key, subject) = (fields.get("key").and_then(source), fields.get("subject").and_then(source));
    let payload: BTreeMap<_, _> = fields
        .entries("payload")
        .into_iter()
        .filter_map(|item| Some((item.key.to_owned(), source(item)?)))
        .collect();
    let roles = fields.strings("roles");

    let named = fields.required("action")?;
    let iri =
        context.graph.names.resolve(named.text()?, manifest.namespace.as_ref()?, &named.place(), report)?;
    let contract = action::find(&iri, context.contracts, &named.place(), context.graph, report)?;
    check_arguments(&fields, contract, context);
    Some(Trigger { name: name?, on: on?, when, action: iri, key, subject, payload, roles })
}

fn schedule(item: Item) -> Option<TriggerOn> {
    let text = item.text()?;
    let cause = match text.parse::<croner::Cron>() {
        _ if text.split_whitespace().count() != 5 => "it needs five fields".to_owned(),
        Ok(_) => return Some(TriggerOn::Schedule(text.to_owned())),
        Err(error) => error.to_string(),
    };
    item.refuse(
        format!("`{text}` is not a schedule: {cause}"),
        "write minute, hour, day, month and weekday, as in \"0 * * * *\"",
    )
}

fn source(item: Item) -> Option<Source> {
    match call::read_source(item.node, &item.place(), item.report)?.0 {
        source @ (Source::Event(_) | Source::Constant(_)) => Some(source),
        other => {
            item.refuse(format!("`{other}` can't be used in a trigger"), "use `$event.FIELD` or a constant")
        }
    }
}

fn check_arguments(fields: &Fields, contract: &Contract, context: &Context) {
    let (place, name) = (fields.item.place(), context.show(&contract.iri));
    let mistake = match (fields.get("key"), fields.get("subject"), context.subject_of(contract)) {
        (Some(_), Some(_), _) => Some("a trigger has `key` or `subject`, not both".to_owned()),
        (Some(_), _, Bound::Nothing(_)) | (_, Some(_), Bound::Nothing(_)) => {
            Some(format!("`{name}` takes no subject"))
        }
        (Some(_), _, Bound::Subject(class)) if contract.key.is_none() && class.key.len() != 1 => {
            Some(format!("`{name}` has no key to look up; use `subject`"))
        }
        (None, None, Bound::Subject(class)) if contract.needs_subject(class) => {
            Some(format!("`{name}` needs a `key` or a `subject`"))
        }
        _ => None,
    };
    mistake.into_iter().for_each(|message| context.report.error(&place, message, ()));

    let (payload, given) = (context.payload_of(contract), fields.entries("payload"));
    let unknown =
        given.iter().filter(|item| context.field(payload, item.key, &item.place()).is_none()).count();
    if let (Bound::Payload(class), 0) = (payload, unknown) {
        let required = class.fields.iter().filter(|field| field.required && field.default.is_none());
        for field in required.filter(|field| !given.iter().any(|item| item.key == field.name)) {
            context.report.error(
                &place,
                format!("`{name}` needs `{}` in the trigger's `payload`", field.name),
                (),
            );
        }
    }
}
