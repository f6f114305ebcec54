//! SPARQL inside definitions: scripts and request functions, with their mistakes at their lines in the file.

use ontact_model::{Function, Handler, Kind, Script};
use ontact_rdf::{Datatype, Iri};
use ontact_script::{Callee, Catalog, Form, NoCalls, Program, ScriptError};

use crate::{
    action::{Contract, Stated},
    context::{Bound, Context},
    graph::{Resource, Statement},
    nearest::one_of,
    vocab::{act, ontact, os},
};

struct Actions<'c, 'a> {
    context: &'c Context<'a>,
    caller: Option<Kind>,
}

impl Catalog for Actions<'_, '_> {
    fn callee(&self, action: &Iri) -> Option<Callee> {
        let contract = self.context.contracts.get(action)?;
        let (subject, payload) = (self.context.subject_of(contract), self.context.payload_of(contract));
        let payload = match payload {
            Bound::Payload(class) => {
                class.fields.iter().map(|field| (field.property.clone(), field.must_be_given())).collect()
            }
            Bound::Nothing(_) => Vec::new(),
            // Its contract has a mistake, so no call of it can be judged.
            _ => return None,
        };
        let is_forbidden = self.caller == Some(Kind::Query) && contract.kind.value() == Some(&Kind::Mutation);
        Some(Callee {
            name: self.context.show(action),
            forbidden: is_forbidden.then(|| "a Query can't call a Mutation".into()),
            takes_subject: !matches!(contract.subject, Stated::Absent),
            needs_subject: matches!(subject, Bound::Subject(class) if contract.needs_subject(class)),
            payload,
        })
    }

    fn nearest_action(&self, unknown: &Iri) -> Option<String> {
        let names = &self.context.graph.names;
        names.nearest(unknown, self.context.contracts.keys()).map(|meant| names.show(meant))
    }

    fn is_property(&self, iri: &Iri) -> bool {
        let Context { graph, report, contracts, classes, .. } = self.context;
        let is_unjudged = contracts.contains_key(iri)
            || report.may_have_lost_action(iri)
            || graph.may_have_lost(iri.local_name());
        is_unjudged || (classes.has_property(iri, graph) && !graph.is_built_in(iri))
    }
}

pub fn script(node: Resource, contract: &Contract, context: &Context) -> Option<Handler> {
    node.allow_only("a script handler", &[&act::SCRIPT, &ontact::GRANTS]);
    let grants = node.strings(&ontact::GRANTS);
    let holder = node.required(&act::SCRIPT, "a script handler")?.resource()?;
    let program = program(holder, &Actions { context, caller: contract.kind.value().copied() })?;
    Some(Handler::Script(Script { program, grants }))
}

/// The one statement among `predicates` that the node has.
fn exactly_one<'a>(node: Resource<'a>, what: &str, predicates: &[&'a Iri]) -> Option<Statement<'a>> {
    let mut stated = predicates.iter().filter_map(|predicate| node.one(predicate));
    match (stated.next(), stated.next()) {
        (Some(only), None) => Some(only),
        _ => {
            let names = one_of(predicates.iter().map(|iri| node.graph.names.show(iri)));
            node.report.refuse(&node.place(), format!("{what} needs exactly one of {names}"), ())
        }
    }
}

/// Compiles the statement's text with the prefixes of its file, and behind them those of the project.
fn compile<T>(
    value: Statement,
    compile: impl Fn(&str, &[(String, String)]) -> Result<T, Vec<ScriptError>>,
) -> Option<T> {
    let Resource { graph, report, .. } = value.owner;
    let (text, own) = (value.text()?, graph.prefixes_of(value.place().file));
    let others = graph
        .names
        .prefixes()
        .into_iter()
        .filter(|(prefix, _)| !own.iter().any(|(known, _)| known == prefix));
    let report_all = |errors: Vec<ScriptError>| {
        for error in errors {
            report.error(&value.place_of_line(error.line), error.message, error.help);
        }
    };
    compile(text, &others.chain(own.iter().cloned()).collect::<Vec<_>>()).map_err(report_all).ok()
}

pub fn program(node: Resource, catalog: &dyn Catalog) -> Option<Program> {
    let predicates = [&os::CONSTRUCT, &os::SELECT, &os::ASK];
    node.allow_only("a script", &predicates);
    let value = exactly_one(node, "a script", &predicates)?;
    let program = compile(value, |text, prefixes| ontact_script::compile(text, prefixes, catalog))?;
    let fitting = match program.form() {
        Form::Construct => &os::CONSTRUCT,
        Form::Select => &os::SELECT,
        Form::Ask => &os::ASK,
    };
    if fitting != value.predicate {
        return value.refuse(
            format!("this query is not of the form that `{}` names", value.name()),
            format!("use `{}`", node.graph.names.show(fitting)),
        );
    }
    Some(program)
}

pub fn function(node: Resource) -> Option<Function> {
    node.allow_only("a function", &[&os::FROM_VALUE, &os::FROM_JSON, &os::DATATYPE]);
    let datatype = node.one(&os::DATATYPE).and_then(Statement::iri).map(|iri| Datatype::of(iri.as_str()));
    let value = exactly_one(node, "a function", &[&os::FROM_VALUE, &os::FROM_JSON])?;
    let (program, json) = if *value.predicate == os::FROM_JSON {
        compile(value, ontact_script::compile_json).map(|(program, json)| (program, Some(json)))?
    } else {
        (compile(value, |text, prefixes| ontact_script::compile(text, prefixes, &NoCalls))?, None)
    };
    if json.is_none() && !program.columns().contains(&"value") {
        return value
            .refuse("`rars-os:fromValue` must be a SELECT of `?value`", "write `SELECT ?value WHERE { … }`");
    }
    // The same text means another function under other prefixes, so the hash is of what it compiled to.
    let compiled = serde_json::to_vec(&(&program, &json, &datatype)).unwrap_or_default();
    Some(Function {
        id: blake3::hash(&compiled).to_hex().chars().take(16).collect(),
        program,
        json,
        datatype,
    })
}
