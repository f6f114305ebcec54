//! The handlers that the model declares.

mod agent;
mod query;
mod service;

use ontact_model::{Handler, Human, vocab::ontact as answers};
use ontact_rdf::{Iri, OrderedSet, Term, View, vocab::rdfs};

pub use self::{agent::model, query::function};
use crate::{
    action::Contract,
    context::Context,
    graph::Resource,
    nearest::one_of,
    settings::duration,
    vocab::{act, ai, ontact},
};

type Read = fn(Resource, &Contract, &Context) -> Option<Handler>;

static TYPES: [(&Iri, Read); 4] = [
    (&act::SERVICE_INTEGRATION, service::read),
    (&act::SCRIPT_HANDLER, query::script),
    (&act::HUMAN, human),
    (&ai::HANDLER, |node, _, context| agent::read(node, context)),
];

pub fn declared(node: Resource, contract: &Contract, context: &Context) -> Option<Handler> {
    if context.graph.is_broken(node.place().file) {
        return None;
    }
    let mut types = TYPES.iter().filter(|(class, _)| node.is_a(class));
    match (types.next(), types.next()) {
        (Some((_, read)), None) => read(node, contract, context),
        _ => {
            let help =
                format!("write `a` and {}", one_of(TYPES.iter().map(|(class, _)| context.show(class))));
            context.report.refuse(&node.place(), "a handler needs exactly one of the handler types", help)
        }
    }
}

fn human(node: Resource, contract: &Contract, context: &Context) -> Option<Handler> {
    node.allow_only("a human step", &[&ontact::ASSIGNEE_ROLE, &ontact::TIMEOUT]);
    let result = contract.result.value().and_then(|result| context.classes.get(result.class()?));
    let filled = result.into_iter().flat_map(|class| &class.fields).filter_map(|field| {
        let (mut above, mut next) = (OrderedSet::from_iter([Term::from(&field.property)]), 0);
        while let Some(property) = above.get_index(next) {
            above.extend(context.graph.facts.values(property, &rdfs::SUB_PROPERTY_OF).iter().cloned());
            next += 1;
        }
        let given = [&answers::ANSWER, &answers::ANSWERED_BY, &answers::ANSWERED_AT];
        let source = given
            .into_iter()
            .find(|given| **given != field.property && above.contains(&Term::from(*given)))?;
        Some((field.property.clone(), source.clone()))
    });
    Some(Handler::Human(Human {
        assignees: node.strings(&ontact::ASSIGNEE_ROLE),
        timeout: node
            .one(&ontact::TIMEOUT)
            .and_then(|value| duration(value.value.text(), &value.place(), context.report)),
        filled: filled.collect(),
    }))
}
