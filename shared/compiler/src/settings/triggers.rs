//! `[[triggers]]` and `[notify]`, each held against the action that it starts.

use std::collections::BTreeMap;

use ontact_model::{Notify, Trigger, TriggerOn, expression::Reads, json::Origin, source::Source};
use ontact_rdf::OrderedSet;

use super::Manifest;
use crate::{
    action::{self, Contract},
    call, condition, constants,
    context::{Bound, Context},
    nearest::suggest,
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
    let (fields, report) = (item.fields("a trigger", &KEYS)?, context.report);
    let name = fields.required("name").and_then(|item| match item.string()? {
        name if name == Notify::TRIGGER => {
            item.refuse(format!("`{name}` is the name under which [notify] acts"), "choose another")
        }
        name if names.insert(name.clone()) => Some(name),
        name => item.refuse(format!("there is already a trigger named `{name}`"), ()),
    });
    let on = match (fields.get("event"), fields.get("schedule")) {
        (Some(event), None) => event.string().map(TriggerOn::Event),
        (None, Some(item)) => schedule(item),
        _ => item.refuse("a trigger needs either `event` or `schedule`", ()),
    };
    let is_scheduled = fields.get("schedule").is_some();
    let roots: &[&str] = if is_scheduled { &["event", "trigger"] } else { &["event"] };
    let when =
        fields.get("when").and_then(|when| condition::parse(when.text()?, &["event"], &when.place(), report));
    let (trigger, contract) = starter(&fields, roots, manifest, context)?;
    check_arguments(&fields, &trigger, contract, context);
    check_watermark(&fields, &trigger, contract, context);
    Some(Trigger { name: name?, on: on?, when, ..trigger })
}

/// A parameter that `payload` doesn't give is the task's field of the same name.
pub fn notify(manifest: &Manifest, context: &Context) -> Option<Notify> {
    let item = manifest.get("notify", context.report)?;
    let fields = item.fields("[notify]", &["on", "action", "key", "subject", "payload", "roles"])?;
    let kinds = ["approval", "attention", "escalation", "question"].map(|kind| (kind, kind));
    let on = match fields.get("on") {
        Some(listed) => {
            listed.list().into_iter().filter_map(|kind| kind.choice(&kinds)).map(str::to_owned).collect()
        }
        None => kinds.map(|(kind, _)| kind.to_owned()).into(),
    };
    let (mut trigger, contract) = starter(&fields, &["task"], manifest, context)?;
    if let Bound::Payload(class) = context.payload_of(contract) {
        for field in class.fields.iter().filter(|field| Notify::FIELDS.contains(&field.name.as_str())) {
            let source = Source::Local { root: "task".into(), path: vec![field.name.clone()] };
            trigger.payload.entry(field.name.clone()).or_insert(source);
        }
    }
    if trigger.roles.is_empty() {
        item.refuse::<()>("[notify] needs `roles`", "name a role that the action's policy allows");
    }
    check_arguments(&fields, &trigger, contract, context);
    Some(Notify { on, trigger })
}

/// What to invoke and as whom, with no name or occasion of its own yet. Its sources read `roots`.
fn starter<'a>(
    fields: &Fields,
    roots: &[&str],
    manifest: &Manifest,
    context: &Context<'a>,
) -> Option<(Trigger, &'a Contract<'a>)> {
    let report = context.report;
    let source = |item: Item| {
        let source = call::local_source(item.node, roots, "a trigger", &item.place(), report)?;
        for (root, known) in [("trigger", ["last_success"].as_slice()), ("task", &Notify::FIELDS)] {
            for name in fields_read(&source, root).into_iter().filter(|name| !known.contains(name)) {
                item.refuse::<()>(format!("`${root}` has no `{name}`"), suggest(name, known));
            }
        }
        Some(source)
    };
    let (key, subject) = (fields.get("key").and_then(source), fields.get("subject").and_then(source));
    let mut payload: BTreeMap<_, _> = fields
        .entries("payload")
        .into_iter()
        .filter_map(|item| Some((item.key.to_owned(), source(item)?)))
        .collect();
    let roles = fields.strings("roles");
    let named = fields.required("action")?;
    let action =
        context.graph.names.resolve(named.text()?, manifest.namespace.as_ref()?, &named.place(), report)?;
    let contract = action::find(&action, context.contracts, &named.place(), context.graph, report)?;
    if let Bound::Payload(class) = context.payload_of(contract) {
        for item in fields.entries("payload") {
            if let (Some(Source::Constant(value)), Some(field)) =
                (payload.get_mut(item.key), class.field(item.key))
            {
                constants::fit(item.node, value, field, Origin::Caller, &item.place(), context);
            }
        }
    }
    let (name, on) = (Notify::TRIGGER.into(), TriggerOn::Event(String::new()));
    Some((Trigger { name, on, when: None, action, key, subject, payload, roles }, contract))
}

fn fields_read<'s>(source: &'s Source, root: &str) -> Vec<&'s str> {
    match source {
        Source::Local { root: own, path } if own == root => path.iter().take(1).map(String::as_str).collect(),
        _ => source
            .expressions()
            .filter_map(|expression| expression.reads().field(root))
            .flat_map(Reads::fields)
            .map(|(name, _)| name)
            .collect(),
    }
}

fn check_watermark(fields: &Fields, trigger: &Trigger, contract: &Contract, context: &Context) {
    for item in fields.entries("payload") {
        let Some(source) =
            trigger.payload.get(item.key).filter(|source| !fields_read(source, "trigger").is_empty())
        else {
            continue;
        };
        let field = if let Bound::Payload(class) = context.payload_of(contract) {
            class.field(item.key)
        } else {
            None
        };
        if contract.is_mirror() {
            item.refuse::<()>(
                "a mirror needs the whole listing, and `$trigger.last_success` asks for a part",
                "use one Query for what has changed, and a mirror on a slower schedule",
            );
        } else if matches!(source, Source::Local { .. }) && field.is_some_and(|field| field.must_be_given()) {
            item.refuse::<()>(
                "`$trigger.last_success` has no value until a run has succeeded",
                format!("give the parameter `{}` a default, or make it optional", item.key),
            );
        }
    }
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

fn check_arguments(fields: &Fields, trigger: &Trigger, contract: &Contract, context: &Context) {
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
        let required = class.fields.iter().filter(|field| field.must_be_given());
        for field in required.filter(|field| {
            !trigger.payload.contains_key(&field.name) && !given.iter().any(|item| item.key == field.name)
        }) {
            context.report.error(
                &place,
                format!("`{name}` needs `{}` in the trigger's `payload`", field.name),
                (),
            );
        }
    }
}
