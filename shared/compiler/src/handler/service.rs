//! Service integrations, each of which is a saga of one call, and perhaps a wait.

use ontact_model::{Handler, Returns, Saga, json::write_term};
use ontact_openapi::tree::{Node, Value};
use ontact_rdf::{Iri, Term, View};
use ontact_rml::Mapping;

use super::query::function;
use crate::{
    action::{Contract, Stated},
    call::{
        self, Calling, Does, Given, Word, WrittenArgument, WrittenCall, WrittenPage, WrittenSaga,
        WrittenStep, WrittenWait,
    },
    context::Context,
    graph::{Resource, Statement},
    report::Place,
    settings::duration,
    vocab::{act, ontact},
};

static TERMS: [&Iri; 14] = [
    &act::SERVICE,
    &act::REQUEST,
    &act::RESPONSE,
    &act::HEALING,
    &ontact::COMPENSATION,
    &ontact::PIVOT,
    &ontact::OPTIONAL,
    &ontact::WHEN,
    &ontact::REDACT,
    &ontact::AWAIT,
    &ontact::WRITEBACK,
    &ontact::RETURNS,
    &ontact::PAGE,
    &ontact::MIRRORS,
];

pub fn read(node: Resource, contract: &Contract, context: &Context) -> Option<Handler> {
    node.allow_only("a service integration", &TERMS);
    let undo = node
        .one(&ontact::COMPENSATION)
        .and_then(Statement::resource)
        .filter(|undo| !context.graph.is_broken(undo.place().file));
    // A handler of another action may serve as a compensation, so it may have all that one has.
    undo.inspect(|undo| undo.allow_only("a compensation", &TERMS));
    let calling = Calling {
        call: written_call(node),
        compensation: undo.map(written_call),
        healing: node.one(&act::HEALING).and_then(Statement::flag).unwrap_or_default(),
        pivot: node.one(&ontact::PIVOT).filter(|value| value.flag() == Some(true)).map(|value| value.place()),
        page: node.one(&ontact::PAGE).and_then(|value| Some((page(value)?, value.place()))),
    };
    let wait =
        node.one(&ontact::AWAIT).and_then(Statement::resource).map(|wait| step("await", wait, waiting(wait)));
    let written = WrittenSaga {
        steps: std::iter::once(step(Saga::CALL, node, Does::Call(calling.into()))).chain(wait).collect(),
        writeback: fields(node, &ontact::WRITEBACK),
        returns: fields(node, &ontact::RETURNS),
        mirrors: node.one(&ontact::MIRRORS).and_then(|value| Some((value.iri()?.clone(), value.place()))),
    };
    let returns = match contract.result {
        _ if node.has(&act::RESPONSE) => mapping(node, context).map(Returns::Mapped),
        Stated::Absent if node.has(&ontact::RETURNS) => Some(Returns::Plain),
        _ => Some(Returns::ByShape),
    };
    let is_mapped = returns.is_some();
    let (saga, _) = call::saga(&written, returns.unwrap_or(Returns::ByShape), contract, context)?;
    is_mapped.then_some(Handler::Saga(saga))
}

fn word(value: Statement) -> Option<Word> {
    Some((value.text()?.to_owned(), value.place()))
}

fn step(name: &str, node: Resource, does: Does) -> WrittenStep {
    WrittenStep {
        name: Some(name.into()),
        place: node.place(),
        does,
        optional: node.one(&ontact::OPTIONAL).and_then(Statement::flag).unwrap_or_default(),
        when: node.one(&ontact::WHEN).and_then(word),
        redact: node.all(&ontact::REDACT).filter_map(word).collect(),
    }
}

fn waiting(node: Resource) -> Does {
    node.allow_only(
        "a wait",
        &[
            &ontact::EVENT,
            &ontact::MATCH,
            &ontact::FAIL_WHEN,
            &ontact::TIMEOUT,
            &ontact::OPTIONAL,
            &ontact::WHEN,
            &ontact::REDACT,
        ],
    );
    Does::Wait(Box::new(WrittenWait {
        place: node.place(),
        event: node.required(&ontact::EVENT, "a wait").and_then(Statement::text).map(str::to_owned),
        matches: fields(node, &ontact::MATCH),
        fail_when: node.one(&ontact::FAIL_WHEN).and_then(word),
        timeout: node
            .one(&ontact::TIMEOUT)
            .and_then(|value| duration(value.value.text(), &value.place(), node.report)),
    }))
}

fn page(value: Statement) -> Option<WrittenPage> {
    if value.value.as_iri() == Some(&ontact::LINK_HEADER) {
        return Some(WrittenPage::Link);
    }
    let node = value.resource()?;
    node.allow_only("paging", &[&ontact::SLOT, &ontact::FROM, &ontact::WHILE]);
    let slot = node.required(&ontact::SLOT, "paging").and_then(word);
    let (from, place) = node.required(&ontact::FROM, "paging").and_then(word)?;
    let from = (Node { line: place.line, value: Value::Text(from) }, place);
    Some(WrittenPage::Cursor { slot: slot?, from, more: node.one(&ontact::WHILE).and_then(word) })
}

/// Each is `[ ontact:field …; ontact:from … ]`. A result may be one source instead.
fn fields<'a>(node: Resource<'a>, predicate: &'a Iri) -> Vec<WrittenArgument> {
    let field = |value: Statement| match value.value {
        Term::Literal(_) if *predicate == ontact::RETURNS => Some(WrittenArgument {
            slot: (String::new(), value.place()),
            from: given(value).map(|given| (given, value.place())),
        }),
        _ => argument(value.resource()?, &ontact::FIELD, "a field"),
    };
    node.all(predicate).filter_map(field).collect()
}

fn written_call(node: Resource) -> WrittenCall {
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
    let arguments: Vec<_> =
        stated.iter().filter_map(|value| argument(value.resource()?, &ontact::SLOT, "an argument")).collect();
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

fn argument<'a>(node: Resource<'a>, named_by: &'a Iri, what: &str) -> Option<WrittenArgument> {
    node.allow_only(what, &[named_by, &ontact::FROM]);
    let from = node.required(&ontact::FROM, what).and_then(|value| Some((given(value)?, value.place())));
    let slot = node.required(named_by, what)?;
    let slot = match slot.value.as_iri() {
        Some(property) if *named_by == ontact::FIELD => (property.local_name().to_owned(), slot.place()),
        _ => word(slot)?,
    };
    Some(WrittenArgument { slot, from })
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
