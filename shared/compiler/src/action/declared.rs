//! Actions that the model declares in RDF.

use ontact_model::{Approval, Kind, ResultType, Rule};
use ontact_rdf::{Datatype, Iri, View, vocab::rdfs, vocab::xsd};

use super::{Behaviour, Contract, Origin, Stated};
use crate::{
    classes::Classes,
    condition,
    context::Context,
    graph::{Graph, Resource, Statement},
    handler,
    report::Report,
    vocab::{act, ontact},
};

/// These belong on an action and nowhere else.
static TERMS: [&Iri; 14] = [
    &act::KIND,
    &act::SUBJECT,
    &act::SUBJECT_REQUIRED,
    &act::PAYLOAD,
    &act::RESULT,
    &act::OVERLOADS,
    &act::HANDLER,
    &act::CACHE_TTL,
    &act::CACHE_KEY,
    &ontact::POLICY,
    &ontact::APPROVAL,
    &ontact::APPROVER_ROLE,
    &ontact::MAX_TARGETS,
    &ontact::REFRESH,
];

pub fn contracts<'a>(graph: &'a Graph, classes: &Classes, report: &'a Report) -> Vec<Contract<'a>> {
    let mut contracts = Vec::new();
    for (term, entity) in graph.facts.entities() {
        let node = Resource { term, graph, report };
        let is_typed = entity.types().any(|class| classes.is_a(class, &act::ACTION));
        let Some(iri) = term.as_iri() else {
            if is_typed {
                report.error(&node.place(), "an action needs an IRI, which is its name", ());
            }
            continue;
        };
        // Such a term on a handler is reported with the handler.
        let is_handler = || !graph.facts.subjects(Some(&act::HANDLER), Some(term)).is_empty();
        if !is_typed
            && (!entity.properties().any(|(predicate, _)| TERMS.contains(&predicate)) || is_handler())
        {
            continue;
        }
        let mut contract = Contract::new(iri.clone(), node.place(), Origin::Declared(node));
        if graph.is_broken(contract.place.file) {
            contract.orphan();
        } else if is_typed {
            read_contract(&mut contract, node, classes);
        } else {
            let name = graph.names.show(iri);
            report.error(
                &contract.place,
                format!("`{name}` is described like an action, but isn't one"),
                "add `a rars-act:Action`, or mend its name",
            );
            contract.orphan();
        }
        contracts.push(contract);
    }
    contracts
}

fn stated<'a, T: Clone>(
    node: Resource<'a>,
    predicate: &'a Iri,
    read: impl Fn(Statement<'a>) -> Option<T>,
) -> Stated<T> {
    node.one(predicate).map_or(Stated::Absent, |statement| Stated::new(read(statement), statement.place()))
}

fn read_contract<'a>(contract: &mut Contract, node: Resource<'a>, classes: &Classes) {
    let report = node.report;
    node.allow_only("an action", &TERMS);
    let class =
        |value: Statement| Some(classes.find(value.iri()?, &value.place(), node.graph, report)?.iri.clone());
    contract.parent = stated(node, &act::OVERLOADS, |value| value.iri().cloned());
    contract.kind = stated(node, &act::KIND, |value| match value.value.as_iri() {
        Some(iri) if *iri == act::QUERY => Some(Kind::Query),
        Some(iri) if *iri == act::MUTATION => Some(Kind::Mutation),
        _ => value.expected("`rars-act:Query` or `rars-act:Mutation`"),
    });
    contract.subject = stated(node, &act::SUBJECT, class);
    contract.subject_required = stated(node, &act::SUBJECT_REQUIRED, Statement::flag);
    contract.payload = stated(node, &act::PAYLOAD, class);
    contract.result = stated(node, &act::RESULT, |value| match value.iri()?.as_str() {
        datatype if datatype.starts_with(xsd::NAMESPACE) => Some(ResultType::Literal(Datatype::of(datatype))),
        _ => class(value).map(ResultType::Class),
    });
    contract.refresh = stated(node, &ontact::REFRESH, |value| value.iri().cloned());
    contract.max_targets = stated(node, &ontact::MAX_TARGETS, |value| value.count(1));
    contract.cache_seconds = stated(node, &act::CACHE_TTL, |value| value.count::<u32>(0).map(u64::from));

    if matches!(contract.parent, Stated::Absent) {
        if matches!(contract.kind, Stated::Absent) {
            let help = "add `rars-act:isClassifiedAs rars-act:Query`, or `rars-act:Mutation`";
            report.error(
                &contract.place,
                format!(
                    "`{}` must say whether it is a Query or a Mutation",
                    node.graph.names.show(&contract.iri)
                ),
                help,
            );
        }
        if let (Stated::Is(true, place), Stated::Absent) = (&contract.subject_required, &contract.subject) {
            report.error(
                place,
                "a subject is required, but its class isn't named",
                "add `rars-act:subjectScheme`",
            );
        }
    }
    if let (Some(Kind::Mutation), Stated::Is(1.., place)) = (contract.kind.value(), &contract.cache_seconds) {
        report.warn(place, "a Mutation is never cached", "remove `rars-act:cacheTTL`");
    }
}

pub fn behaviour(node: Resource, contract: &Contract, context: &Context) -> Behaviour {
    let when =
        |value: Statement| condition::on_action(value.text()?, contract, &value.place_of_line(1), context);
    let rule = |value: Statement| {
        let rule = value.resource()?;
        rule.allow_only("a policy's rule", &[&ontact::ROLE, &ontact::WHEN]);
        if !rule.has(&ontact::ROLE) {
            rule.required(&ontact::ROLE, "a policy's rule");
        }
        Some(Rule { roles: rule.strings(&ontact::ROLE), when: rule.one(&ontact::WHEN).and_then(when) })
    };
    let approval = |value: Statement| match value.value.as_literal().and_then(ontact_rdf::Literal::as_bool) {
        Some(asked) => asked.then_some(Approval::Always),
        None => when(value).map(Approval::When),
    };
    Behaviour {
        label: context.graph.text_of(node.term, &rdfs::LABEL),
        description: context.graph.description(node.term),
        policy: node.all(&ontact::POLICY).filter_map(rule).collect(),
        has_policy: node.has(&ontact::POLICY),
        approval: node.one(&ontact::APPROVAL).and_then(approval),
        approvers: (
            node.strings(&ontact::APPROVER_ROLE),
            node.all(&ontact::APPROVER_ROLE).next().map(|role| role.place()),
        ),
        cache_key: node.one(&act::CACHE_KEY).and_then(Statement::resource).and_then(handler::function),
        handler: node
            .one(&act::HANDLER)
            .and_then(|value| handler::declared(value.resource()?, contract, context)),
    }
}
