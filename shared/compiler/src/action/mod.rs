//! Actions, from Turtle and from action files: first every contract, then each policy and handler.

mod contract;
mod declared;
mod file;
mod overloads;
mod parameters;
mod steps;

use ontact_model::{Action, Approval, Cache, Function, Handler, Kind, Project, Rule};
use ontact_rdf::{Iri, OrderedMap, Triple};
use std::time::Duration;

use self::{contract::Origin, file::ActionFile};
pub use self::{
    contract::{Contract, Stated},
    file::{read_files, rule},
};
use crate::{
    classes::Classes,
    context::{Bound, Context},
    graph::Graph,
    report::{Place, Report},
};

const USUAL_MAX_TARGETS: usize = 100;
const USUAL_CACHE_SECONDS: u64 = 300;

/// What an action states beside its contract.
#[derive(Default)]
struct Behaviour {
    label: Option<String>,
    description: Option<String>,
    policy: Vec<Rule>,
    /// It has rules, even if they are wrong.
    has_policy: bool,
    approval: Option<Approval>,
    /// With the place of the first.
    approvers: (Vec<String>, Option<Place>),
    cache_key: Option<Function>,
    handler: Option<Handler>,
}

/// Every contract with what it inherits, and the triples that describe the action files.
pub fn contracts<'a>(
    files: &'a [ActionFile],
    graph: &'a Graph,
    classes: &mut Classes,
    project: &Project,
    report: &'a Report,
) -> (OrderedMap<Iri, Contract<'a>>, Vec<Triple>) {
    let mut triples = Vec::new();
    let mut written = declared::contracts(graph, classes, report);
    written.extend(files.iter().filter_map(|file| file.contract(graph, classes, &mut triples, report)));
    let mut contracts = OrderedMap::<Iri, Contract>::default();
    for contract in written {
        if let Stated::Is(count, place) = &contract.max_targets
            && *count > project.limits.max_targets
        {
            let message = format!("an action can't have more than {} targets", project.limits.max_targets);
            report.error(place, message, "lower it, or raise `max_targets` under [limits]");
        }
        match contracts.get(&contract.iri) {
            Some(first) => {
                let message = format!(
                    "`{}` is already defined in {}",
                    graph.names.show(&first.iri),
                    report.file_name(first.place.file)
                );
                report.error(&contract.place, message, "rename one of the two");
            }
            None => drop(contracts.insert(contract.iri.clone(), contract)),
        }
    }
    (overloads::inherit(contracts, classes, graph, report), triples)
}

pub fn find<'c, 'a>(
    iri: &Iri,
    contracts: &'c OrderedMap<Iri, Contract<'a>>,
    place: &Place,
    graph: &Graph,
    report: &Report,
) -> Option<&'c Contract<'a>> {
    let (found, name) = (contracts.get(iri), graph.names.show(iri));
    if found.is_none() && graph.is_built_in(iri) {
        report.unsupported(place, &format!("the built-in action `{name}`"));
    } else if found.is_none() && !report.may_have_lost_action(iri) && !graph.may_have_lost(iri.local_name()) {
        report.error(place, format!("unknown action `{name}`"), graph.names.suggest(iri, contracts.keys()));
    }
    found
}

/// `default_policy` is `None` when a mistake hides it.
pub fn finish(default_policy: &Option<Vec<Rule>>, context: &Context) -> Vec<Action> {
    let mut actions = OrderedMap::<Iri, Action>::default();
    for contract in context.contracts.values() {
        let mut own = match &contract.origin {
            Origin::Declared(_) if context.graph.is_broken(contract.place.file) => continue,
            Origin::Declared(node) => declared::behaviour(*node, contract, context),
            Origin::File(fields) => file::behaviour(fields, contract, context),
        };
        if matches!(contract.parent, Stated::Absent) {
            settle_root(&mut own, contract, default_policy.as_deref(), context);
        }
        let parent = contract.parent.value().and_then(|parent| actions.get(parent));
        let action = assemble(contract, own, parent, context);
        if let Some((root, class)) = actions.get_mut(&contract.root).zip(action.subject.clone()) {
            root.overloads.push((action.iri.clone(), class));
        }
        actions.insert(action.iri.clone(), action);
    }
    actions.into_values().collect()
}

fn settle_root(own: &mut Behaviour, contract: &Contract, default_policy: Option<&[Rule]>, context: &Context) {
    if !own.has_policy {
        own.policy = default_policy.unwrap_or_default().to_vec();
        if default_policy.is_some_and(<[Rule]>::is_empty) && !context.graph.is_built_in(&contract.iri) {
            let message = format!("nobody may call `{}`", context.show(&contract.iri));
            context.report.warn(
                &contract.place,
                message,
                "give it a policy, or set `default_policy` under [access]",
            );
        }
    }
    if let (None, Some(place)) = (&own.approval, &own.approvers.1) {
        context.report.warn(
            place,
            "approvers are named, but the action asks for no approval",
            "set its approval to true, or to a condition",
        );
    }
}

fn assemble(contract: &Contract, own: Behaviour, parent: Option<&Action>, context: &Context) -> Action {
    let kind = contract.kind.value().copied().unwrap_or(Kind::Mutation);
    let class = contract.subject.value().and_then(|class| context.classes.get(class));
    let class_key = class.and_then(|class| if let [only] = class.key.as_slice() { Some(only) } else { None });
    let seconds = contract.cache_seconds.value().copied().unwrap_or(USUAL_CACHE_SECONDS);
    let key = own.cache_key.or_else(|| parent?.cache.as_ref()?.key.clone());
    let handler = own.handler.or_else(|| parent?.handler.clone());
    // Whoever invokes a mirror wants the graph brought up to date.
    let mirrors = handler.as_ref().and_then(Handler::saga).is_some_and(|saga| saga.mirrors.is_some());
    Action {
        iri: contract.iri.clone(),
        name: context.project.compact(&contract.iri),
        label: own.label.or_else(|| parent?.label.clone()),
        description: own.description.or_else(|| parent?.description.clone()),
        kind,
        subject: contract.subject.value().cloned(),
        subject_required: contract.subject_required.value() == Some(&true),
        key: contract.key.as_ref().or(class_key).cloned(),
        payload: contract.payload.value().cloned(),
        result: contract.result.value().cloned(),
        policy: own.policy,
        approval: own.approval,
        approvers: own.approvers.0,
        max_targets: contract
            .max_targets
            .value()
            .copied()
            .unwrap_or(USUAL_MAX_TARGETS.min(context.project.limits.max_targets)),
        cache: (kind == Kind::Query && seconds > 0 && !mirrors)
            .then(|| Cache { ttl: Duration::from_secs(seconds), key }),
        handler,
        refresh: refresh(contract, context).or_else(|| parent?.refresh.clone()),
        parent: contract.parent.value().cloned(),
        overloads: Vec::new(),
    }
}

/// The Query is given the Mutation's subject, and nothing else.
fn refresh(contract: &Contract, context: &Context) -> Option<Iri> {
    let Stated::Is(iri, place) = &contract.refresh else { return None };
    let (query, name) =
        (find(iri, context.contracts, place, context.graph, context.report)?, context.show(iri));
    let needs = |field: &&ontact_model::Field| field.must_be_given();
    let needed = if let Bound::Payload(class) = context.payload_of(query) {
        class.fields.iter().find(needs)
    } else {
        None
    };
    let (message, help) = match (context.subject_of(contract), context.subject_of(query), needed) {
        _ if contract.kind.value() == Some(&Kind::Query) => {
            ("only a Mutation can refresh its subject".into(), "remove it".into())
        }
        _ if query.kind.value() == Some(&Kind::Mutation) => (
            format!("`{name}` is not a Query"),
            "name the Query that reads the subject from its system".into(),
        ),
        (Bound::Nothing(_), ..) => ("this action has no subject to refresh".into(), "remove it".into()),
        (_, Bound::Nothing(_), _) => {
            (format!("`{name}` takes no subject"), "name a Query that reads one subject".into())
        }
        (Bound::Subject(own), Bound::Subject(taken), _) if !own.is_a(&taken.iri) => (
            format!("`{name}` reads a `{}`", context.show(&taken.iri)),
            format!("name a Query on `{}`", context.show(&own.iri)),
        ),
        (.., Some(field)) => (
            format!("`{name}` needs the parameter `{}`, and a refresh passes none", field.name),
            String::from("give that parameter a default"),
        ),
        _ => return Some(iri.clone()),
    };
    context.report.refuse::<Iri>(place, message as String, help)
}
