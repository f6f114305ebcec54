//! Action files: a saga on one class, in YAML or JSON.

use ontact_model::{Approval, Handler, Kind, ResultType, Returns, Rule, Saga, Slot, expression::Expression};
use ontact_openapi::tree::Node;
use ontact_rdf::{Iri, Term, Triple, vocab::rdf};

use super::{Behaviour, Contract, Origin, Stated, parameters};
use crate::{
    call::{self, Given, WrittenArgument, WrittenCall, WrittenStep},
    classes::Classes,
    condition,
    context::{Bound, Context},
    graph::Graph,
    nearest::suggest,
    read::{self, Fields, Item, SourceFile},
    report::Report,
    settings::Manifest,
    vocab::{act, other},
};

const KEYS: [&str; 11] = [
    "class_name",
    "action_name",
    "key_property",
    "steps",
    "description",
    "parameters",
    "policy",
    "approval",
    "approvers",
    "max_targets",
    "writeback_property",
];
const LATER: [&str; 7] = ["kind", "result", "returns", "writeback", "mirrors", "refresh", "page"];
const CALL_KEYS: [&str; 6] = ["system", "operation_id", "method", "path", "arg_mapping", "repeatable"];
const STEP_KEYS: [&str; 3] = ["name", "compensation", "healing"];
const LATER_IN_STEP: [&str; 6] = ["pivot", "optional", "when", "await", "redact", "page"];

pub struct ActionFile {
    source: SourceFile,
    root: Option<Node>,
    namespace: Option<Iri>,
}

pub fn read_files(manifests: &[Manifest], report: &Report) -> Vec<ActionFile> {
    let mut files = Vec::new();
    for Manifest { folder, namespace, .. } in manifests {
        for (path, extension) in folder.list("actions", report) {
            if !["yaml", "yml", "json"].contains(&extension.as_str()) {
                folder.pass_over(
                    &path,
                    &extension,
                    ".yaml, .yml or .json; actions in RDF go under model/",
                    report,
                );
            } else if let Some(source) = folder.read(&path, report) {
                let root = read::tree::yaml_or_json(&source, extension == "json", report);
                files.push(ActionFile { source, root, namespace: namespace.clone() });
            }
        }
    }
    files
}

/// A name that can be part of an IRI, a source and a CEL expression.
pub(super) fn checked_name<'a>(name: &'a str, item: Item) -> Option<&'a str> {
    let is_valid = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
    is_valid.then_some(name).or_else(|| {
        item.refuse(
            format!("`{name}` can't be a name"),
            "start with a letter, and use only letters, digits, `_` and `-`",
        )
    })
}

impl ActionFile {
    /// Adds the payload's class to `classes`, and what the graph should know of the action to `triples`.
    pub(super) fn contract<'a>(
        &'a self,
        graph: &Graph,
        classes: &mut Classes,
        triples: &mut Vec<Triple>,
        report: &'a Report,
    ) -> Option<Contract<'a>> {
        let contract = self.read(graph, classes, triples, report);
        if contract.as_ref().is_none_or(|contract| contract.subject.value().is_none()) {
            report.lose_action(self.source.text.clone());
        }
        contract
    }

    fn read<'a>(
        &'a self,
        graph: &Graph,
        classes: &mut Classes,
        triples: &mut Vec<Triple>,
        report: &'a Report,
    ) -> Option<Contract<'a>> {
        let root = Item { key: "", node: self.root.as_ref()?, file: self.source.id, report };
        let (fields, namespace) = (root.fields("an action file", &KEYS, &LATER)?, self.namespace.as_ref()?);
        let class_item = fields.required("class_name");
        let class_name =
            class_item.and_then(|item| graph.names.resolve(item.text()?, namespace, &item.place(), report));
        let class = class_item
            .zip(class_name.as_ref())
            .and_then(|(item, iri)| classes.find(iri, &item.place(), graph, report))
            .map(|class| class.iri.clone());
        let name_item = fields.required("action_name");
        let name = name_item.and_then(|item| checked_name(item.text()?, item));
        let place = name_item.unwrap_or(root).place();
        // Without a name of its own it borrows its file's, so that the rest of it is still checked.
        let name = name.map_or_else(|| report.file_name(root.file), str::to_owned);
        let iri =
            Iri::trusted(format!("{namespace}{}.{name}", class_name.as_ref().map_or("", Iri::local_name)));

        let key =
            fields.required("key_property").and_then(|item| key(item, classes.get(class.as_ref()?)?, graph));
        let payload = match parameters::payload(
            &fields.entries("parameters"),
            &iri,
            namespace,
            graph,
            classes,
            triples,
        ) {
            Some(class) => Stated::Is(class, place.clone()),
            None if fields.has_strays() => Stated::Wrong,
            None => Stated::Absent,
        };
        let described = [
            (&rdf::TYPE, Some(Term::from(&act::ACTION))),
            (&act::KIND, Some(Term::from(&act::MUTATION))),
            (&act::SUBJECT, class.as_ref().map(Term::from)),
            (&act::RESULT, class.as_ref().map(Term::from)),
            (&act::PAYLOAD, payload.value().map(Term::from)),
            (&other::DESCRIPTION, fields.prose("description").map(Term::string)),
        ];
        triples.extend(
            described.into_iter().filter_map(|(predicate, value)| Some(Triple::new(&iri, predicate, value?))),
        );
        Some(Contract {
            kind: Stated::Is(Kind::Mutation, place.clone()),
            subject_required: Stated::Is(true, place.clone()),
            result: Stated::new(class.clone().map(ResultType::Class), place.clone()),
            subject: Stated::new(class, place.clone()),
            max_targets: fields
                .get("max_targets")
                .map_or(Stated::Absent, |item| Stated::new(item.count(), item.place())),
            key,
            payload,
            ..Contract::new(iri, place, Origin::File(fields))
        })
    }
}

/// A property is named by its JSON key, or by a CURIE.
fn field_name(item: Item<'_>) -> Option<&str> {
    item.text()?.rsplit([':', '#', '/']).next()
}

fn key(item: Item, class: &ontact_model::Class, graph: &Graph) -> Option<Iri> {
    let name = field_name(item)?;
    let found = class.field(name).map(|field| field.property.clone());
    if found.is_none() && !graph.may_have_lost(name) {
        let help = suggest(name, class.fields.iter().map(|field| &field.name))
            .unwrap_or_else(|| "add it to a shape of that class".into());
        item.refuse::<()>(format!("`{}` has no property `{name}`", graph.names.show(&class.iri)), help);
    }
    found
}

pub fn rule(item: Item, when: impl Fn(Item) -> Option<Expression>) -> Option<Rule> {
    let fields = item.fields("a policy's rule", &["roles", "when"], &[])?;
    let when = fields.get("when").and_then(when);
    let roles = fields.required("roles")?;
    if roles.list().is_empty() {
        return roles.refuse("a rule needs at least one role", ());
    }
    Some(Rule { roles: fields.strings("roles"), when })
}

pub(super) fn behaviour(fields: &Fields, contract: &Contract, context: &Context) -> Behaviour {
    let when = |item: Item| condition::on_action(item.text()?, contract, &item.place(), context);
    let approval =
        |item: Item| match (item.node.as_bool(), item.node.text().map(str::to_lowercase).as_deref()) {
            (Some(asked), _) => asked.then_some(Approval::Always),
            (_, Some(word @ ("yes" | "no" | "on" | "off"))) => {
                item.refuse(format!("`approval` can't be `{word}`"), "write true, false or a condition")
            }
            _ => when(item).map(Approval::When),
        };
    let (rules, approvers) = (fields.list("policy"), fields.strings("approvers"));
    let approvers_place = fields.get("approvers").filter(|_| !approvers.is_empty()).map(|item| item.place());
    Behaviour {
        description: fields.prose("description"),
        has_policy: !rules.is_empty() || fields.has_strays(),
        policy: rules.into_iter().filter_map(|item| rule(item, when)).collect(),
        approval: fields.get("approval").and_then(approval),
        approvers: (approvers, approvers_place),
        handler: saga(fields, contract, context).map(Handler::Saga),
        ..Behaviour::default()
    }
}

fn saga(fields: &Fields, contract: &Contract, context: &Context) -> Option<Saga> {
    let writeback = fields.get("writeback_property").and_then(|item| {
        let subject @ Bound::Subject(_) = context.subject_of(contract) else { return None };
        Some((item, context.field(subject, field_name(item)?, &item.place())?))
    });
    let listed = fields.required("steps")?;
    if listed.list().is_empty() {
        return listed.refuse("an action needs at least one step", ());
    }
    let written: Vec<_> = listed.list().into_iter().filter_map(step).collect();
    let (steps, operations) = call::steps(&written, contract, context)?;
    if let Some((item, field)) = writeback {
        let is_named = |slot: &Slot| match slot {
            Slot::Body(path) => path.is_empty() || path.last() == Some(&field.name),
            Slot::Path(name) | Slot::Query(name) | Slot::Header(name) => *name == field.name,
        };
        let is_sent =
            steps.iter().flat_map(|step| &step.call.arguments).any(|argument| is_named(&argument.slot));
        if !is_sent
            && operations
                .iter()
                .all(|operation| operation.is_some_and(|known| known.response(&[&field.name]).is_err()))
        {
            let help =
                "the value is the response's field of that name, or else the value sent under that name";
            item.refuse::<()>(
                format!("no step sends or receives `{}`, so there is nothing to write back", field.name),
                help,
            );
        }
    }
    Some(Saga { steps, returns: Returns::Target, writeback: writeback.map(|(_, field)| field.name.clone()) })
}

fn step(item: Item) -> Option<WrittenStep> {
    let fields = item.fields("a step", &[STEP_KEYS.as_slice(), &CALL_KEYS].concat(), &LATER_IN_STEP)?;
    let call = written_call(&fields, None);
    let undo = fields.get("compensation").and_then(|item| item.fields("a compensation", &CALL_KEYS, &[]));
    Some(WrittenStep {
        name: fields.required("name").and_then(|name| checked_name(name.text()?, name)).map(str::to_owned),
        compensation: undo.map(|undo| written_call(&undo, call.system.as_ref())),
        healing: fields.flag("healing").unwrap_or_default(),
        call,
    })
}

/// A compensation that names no system calls its step's.
fn written_call(fields: &Fields, inherited: Option<&call::Word>) -> WrittenCall {
    let errors = fields.item.report.errors();
    let word = |item: Item| Some((item.string()?, item.place()));
    let argument = |item: Item| WrittenArgument {
        slot: (item.key.to_owned(), item.place()),
        from: Some((Given::Value(item.node.clone()), item.place())),
    };
    let is_inherited = fields.item.key == "compensation" && fields.get("system").is_none();
    WrittenCall {
        place: fields.item.place(),
        system: if is_inherited { inherited.cloned() } else { fields.required("system").and_then(word) },
        operation_id: fields.get("operation_id").and_then(word),
        method: fields.get("method").and_then(word),
        path: fields.get("path").and_then(word),
        arguments: fields.entries("arg_mapping").into_iter().map(argument).collect(),
        repeatable: fields.flag("repeatable"),
        is_partial: fields.has_strays() || fields.item.report.errors() > errors,
    }
}
