//! Agentic handlers.

use ontact_model::{Agent, Handler};
use ontact_rdf::{Iri, Term, View};
use ontact_script::{Form, NoCalls};

use super::query;
use crate::{
    action::Contract,
    context::Context,
    graph::{Resource, Statement},
    report::Place,
    vocab::{ai, ontact},
};

const USUAL_ITERATIONS: u32 = 15;

/// The IRI, if the model declares it as a language model.
pub fn model(iri: &Iri, place: &Place, context: &Context) -> Option<Iri> {
    let facts = &context.graph.facts;
    let is_model = |node: &Term| facts.is_instance(node, &(&ai::MODEL).into());
    if is_model(&iri.into()) || context.graph.may_have_lost(iri.local_name()) {
        return Some(iri.clone());
    }
    let models: Vec<_> =
        facts.entities().filter(|(node, _)| is_model(node)).filter_map(|(node, _)| node.as_iri()).collect();
    let help = context.graph.names.suggest(iri, models.into_iter());
    let help = help.unwrap_or_else(|| {
        "use one such as `claude:Sonnet`, or declare an instance of `rars-ai:Model`".into()
    });
    context.report.refuse(place, format!("unknown model `{}`", context.show(iri)), help)
}

pub fn read(node: Resource, _: &Contract, context: &Context) -> Option<Handler> {
    let report = context.report;
    node.allow_only(
        "an agentic handler",
        &[&ai::AGENT_MODEL, &ai::MAX_ITERATIONS, &ai::PROMPT, &ai::SCHEMAS, &ai::MEMORY, &ontact::GRANTS],
    );
    let prompt = |value: Statement| match value.value {
        Term::Literal(_) => value.text().map(str::to_owned),
        _ => value.resource()?.required(&ai::CONTENT, "a prompt")?.text().map(str::to_owned),
    };
    let class = |value: Statement| {
        Some(context.classes.find(value.iri()?, &value.place(), context.graph, report)?.iri.clone())
    };
    let memory = |value: Statement| match query::program(value.resource()?, &NoCalls)? {
        program if program.form() == Form::Construct => Some(program),
        _ => value.refuse("`rars-ai:initialMemory` needs a `rars-os:construct`", ()),
    };
    let agent = Agent {
        model: node.one(&ai::AGENT_MODEL).and_then(|value| model(value.iri()?, &value.place(), context)),
        max_iterations: node
            .one(&ai::MAX_ITERATIONS)
            .and_then(|value| value.count(1))
            .unwrap_or(USUAL_ITERATIONS),
        prompt: node.one(&ai::PROMPT).and_then(prompt),
        schemas: node
            .one(&ai::SCHEMAS)
            .and_then(Statement::list)
            .into_iter()
            .flatten()
            .filter_map(class)
            .collect(),
        memory: node.one(&ai::MEMORY).and_then(memory),
        grants: node.strings(&ontact::GRANTS),
    };
    Some(Handler::Agent(agent))
}
