//! Service integrations, each of which is a saga of one step.

use ontact_model::{Handler, Returns, Saga, json::write_term};
use ontact_openapi::tree::{Node, Value};
use ontact_rdf::{Iri, Term, View};
use ontact_rml::Mapping;

use super::query::function;
use crate::{
    action::Contract,
    call::{self, Given, WrittenArgument, WrittenCall, WrittenStep},
    context::Context,
    graph::{Resource, Statement},
    report::Place,
    vocab::{act, ontact},
};

const STEP: &str = "call";

pub fn read(node: Resource, contract: &Contract, context: &Context) -> Option<Handler> {
    node.allow_only(
        "a service integration",
        &[&act::SERVICE, &act::REQUEST, &act::RESPONSE, &act::HEALING, &ontact::COMPENSATION],
    );
    let undo = node
        .one(&ontact::COMPENSATION)
        .and_then(Statement::resource)
        .filter(|undo| !context.graph.is_broken(undo.place().file));
    // A handler of another action may serve as a compensation, so it may have all that one has.
    undo.inspect(|undo| {
        undo.allow_only(
            "a compensation",
            &[&act::SERVICE, &act::REQUEST, &act::RESPONSE, &act::HEALING, &ontact::COMPENSATION],
        )
    });
    let step = WrittenStep {
        name: Some(STEP.into()),
        call: written_call(node),
        compensation: undo.map(written_call),
        healing: node.one(&act::HEALING).and_then(Statement::flag).unwrap_or_default(),
    };
    let returns = if node.has(&act::RESPONSE) {
        mapping(node, context).map(Returns::Mapped)
    } else {
        Some(Returns::ByShape)
    };
    let (steps, _) = call::steps(&[step], contract, context)?;
    Some(Handler::Saga(Saga { steps, returns: returns?, writeback: None }))
}

fn written_call(node: Resource) -> WrittenCall {
    let word = |value: Statement| Some((value.text()?.to_owned(), value.place()));
    let system = node.required(&act::SERVICE, "a service integration").and_then(word);
    let errors = node.report.errors();
    let template = node.required(&act::REQUEST, "a service integration").and_then(Statement::resource);
    let terms =
        [&ontact::OPERATION_ID, &ontact::METHOD, &ontact::PATH, &ontact::ARGUMENT, &ontact::REPEATABLE];
    template.inspect(|template| template.allow_only("a request template", &terms));
    let one = |predicate| template?.one(predicate);
    let stated: Vec<_> = template.into_iter().flat_map(|template| template.all(&ontact::ARGUMENT)).collect();
    let (operation_id, method, path) = (
        one(&ontact::OPERATION_ID).and_then(word),
        one(&ontact::METHOD).and_then(word),
        one(&ontact::PATH).and_then(word),
    );
    let is_unread = template.is_none() || node.report.errors() > errors;
    let arguments: Vec<_> = stated.iter().filter_map(|value| argument(value.resource()?)).collect();
    WrittenCall {
        place: node.place(),
        system,
        operation_id,
        method,
        path,
        repeatable: one(&ontact::REPEATABLE).and_then(Statement::flag),
        is_partial: is_unread || arguments.len() < stated.len(),
        arguments,
    }
}

fn argument(node: Resource) -> Option<WrittenArgument> {
    node.allow_only("an argument", &[&ontact::SLOT, &ontact::FROM]);
    let from =
        node.required(&ontact::FROM, "an argument").and_then(|value| Some((given(value)?, value.place())));
    let slot = node.required(&ontact::SLOT, "an argument")?;
    Some(WrittenArgument { slot: (slot.text()?.to_owned(), slot.place()), from })
}

fn given(value: Statement) -> Option<Given> {
    let facts = &value.owner.graph.facts;
    let is_function = [&crate::vocab::os::FROM_VALUE, &crate::vocab::os::FROM_JSON]
        .iter()
        .any(|text| !facts.values(value.value, text).is_empty());
    if is_function || matches!(value.value, Term::Blank(_)) {
        return function(value.resource()?).map(|function| Given::Function(function.into()));
    }
    let written = match write_term(value.value, None) {
        plain @ (serde_json::Value::Number(_) | serde_json::Value::Bool(_)) => {
            Value::Plain(plain.to_string())
        }
        _ => Value::Text(value.value.text().to_owned()),
    };
    Some(Given::Value(Node { line: value.place().line, value: written }))
}

fn mapping(node: Resource, context: &Context) -> Option<Mapping> {
    let Context { graph, report, classes, .. } = context;
    let roots: Vec<_> =
        node.all(&act::RESPONSE).filter_map(Statement::resource).map(|root| root.term.clone()).collect();
    let report_all = |errors: Vec<ontact_rml::MappingError>| {
        for error in errors {
            graph.report_at(&error.node, error.predicate.as_ref(), error.message, report);
        }
    };
    let mapping = ontact_rml::compile(&graph.facts, &roots, Some(&context.project.namespace))
        .map_err(report_all)
        .ok()?;
    // The template's own triple is read after all that is written inside it.
    let near = |iri: &Iri| Place {
        words: Some(iri.local_name().into()),
        ..graph.place_of(node.term, Some(&act::RESPONSE))
    };
    if mapping.makes_unsafe_iris() {
        report.error(
            &near(&act::RESPONSE),
            "`rml:UnsafeIRI` makes IRIs that a graph can't store",
            "use `rml:IRI`, which encodes its values",
        );
    }
    for class in mapping.classes().into_iter().filter(|class| graph.is_own(class)) {
        classes.find(class, &near(class), graph, report);
    }
    let is_unknown = |iri: &&Iri| {
        graph.is_own(iri) && !classes.has_property(iri, graph) && !graph.may_have_lost(iri.local_name())
    };
    for property in mapping.predicates().into_iter().filter(is_unknown) {
        let message = format!("unknown property `{}`", context.show(property));
        match graph.names.suggest(property, classes.properties.iter()) {
            Some(help) => report.error(&near(property), message, format!("{help} If not, add it to a shape")),
            None => report.warn(&near(property), message, "no shape has it, so callers won't see it"),
        }
    }
    Some(mapping)
}
