//! Action files: a saga on one class, in YAML or JSON.

use ontact_model::{Approval, Handler, Kind, ResultType, Rule, expression::Expression};
use ontact_openapi::tree::Node;
use ontact_rdf::{Iri, Term, Triple, vocab::rdf};

use super::{Behaviour, Contract, Origin, Stated, parameters, steps};
use crate::{
    classes::Classes,
    condition,
    context::Context,
    graph::Graph,
    nearest::suggest,
    read::{self, Fields, Item, SourceFile},
    report::Report,
    settings::Manifest,
    vocab::{act, other},
};

const KEYS: [&str; 18] = [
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
    "writeback",
    "returns",
    "kind",
    "result",
    "cache_ttl",
    "mirrors",
    "refresh",
];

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
        if contract.as_ref().is_none_or(|contract| {
            matches!(contract.subject, Stated::Wrong) || matches!(contract.result, Stated::Wrong)
        }) {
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
        let (fields, namespace) = (root.fields("an action file", &KEYS)?, self.namespace.as_ref()?);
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

        let kinds = [("query", Kind::Query), ("mutation", Kind::Mutation)];
        let kind = fields.get("kind").map_or(Some(Kind::Mutation), |item| item.choice(&kinds));
        // An action that states its kind and has no key takes no subject.
        let needs_key = fields.get("kind").is_none();
        let key_item = if needs_key { fields.required("key_property") } else { fields.get("key_property") };
        let has_subject = needs_key || key_item.is_some() || fields.has_strays();
        let key = key_item.and_then(|item| key(item, classes.get(class.as_ref()?)?, graph));
        let named = |item: Item| graph.names.resolve(item.text()?, namespace, &item.place(), report);
        let stated =
            |key| fields.get(key).map_or(Stated::Absent, |item| Stated::new(named(item), item.place()));
        let result = match fields.get("result") {
            Some(item) => {
                let class = named(item)
                    .and_then(|iri| Some(classes.find(&iri, &item.place(), graph, report)?.iri.clone()));
                Stated::new(class.map(ResultType::Class), item.place())
            }
            None if kind == Some(Kind::Mutation) && (fields.get("returns").is_some() || !has_subject) => {
                Stated::Absent
            }
            None => Stated::new(class.clone().map(ResultType::Class), place.clone()),
        };
        let (refresh, mirrors) = (stated("refresh"), stated("mirrors"));
        let cache_seconds = fields
            .get("cache_ttl")
            .map_or(Stated::Absent, |item| Stated::new(cache_seconds(item, kind), item.place()));
        let subject = if has_subject { Stated::new(class.clone(), place.clone()) } else { Stated::Absent };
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
            (
                &act::KIND,
                Some(Term::from(if kind == Some(Kind::Query) { &act::QUERY } else { &act::MUTATION })),
            ),
            (&act::SUBJECT, subject.value().map(Term::from)),
            (&act::RESULT, result.value().and_then(ResultType::class).map(Term::from)),
            (&act::PAYLOAD, payload.value().map(Term::from)),
            (&other::DESCRIPTION, fields.prose("description").map(Term::string)),
        ];
        triples.extend(
            described.into_iter().filter_map(|(predicate, value)| Some(Triple::new(&iri, predicate, value?))),
        );
        Some(Contract {
            kind: Stated::new(kind, place.clone()),
            subject_required: Stated::Is(has_subject, place.clone()),
            result,
            subject,
            refresh,
            mirrors,
            cache_seconds,
            max_targets: fields
                .get("max_targets")
                .map_or(Stated::Absent, |item| Stated::new(item.count(), item.place())),
            key,
            payload,
            ..Contract::new(iri, place, Origin::File(fields))
        })
    }
}

fn cache_seconds(item: Item, kind: Option<Kind>) -> Option<u64> {
    if kind == Some(Kind::Mutation) {
        return item.refuse("a Mutation is never cached", "remove `cache_ttl`, or add `kind: query`");
    }
    let seconds = item.node.as_number().and_then(|number| u32::try_from(number.as_u64()?).ok());
    seconds
        .map(u64::from)
        .or_else(|| item.refuse("`cache_ttl` must be a whole number of seconds", "0 turns the cache off"))
}

/// A property is named by its JSON key, or by a CURIE.
pub(super) fn field_name(item: Item<'_>) -> Option<&str> {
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
    let fields = item.fields("a policy's rule", &["roles", "when"])?;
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
        handler: steps::saga(fields, contract, context).map(Handler::Saga),
        ..Behaviour::default()
    }
}
