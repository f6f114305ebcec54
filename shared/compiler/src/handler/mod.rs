//! The handlers that the model declares. Each type has a reader, and a row in [`TYPES`].

mod agent;
mod human;
mod query;
mod service;

use ontact_model::Handler;
use ontact_rdf::Iri;

pub use self::{agent::model, query::function};
use crate::{
    action::Contract,
    context::Context,
    graph::Resource,
    nearest::one_of,
    vocab::{act, ai},
};

type Read = fn(Resource, &Contract, &Context) -> Option<Handler>;

static TYPES: [(&Iri, Read); 4] = [
    (&act::SERVICE_INTEGRATION, service::read),
    (&act::SCRIPT_HANDLER, query::script),
    (&act::HUMAN, human::read),
    (&ai::HANDLER, agent::read),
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
