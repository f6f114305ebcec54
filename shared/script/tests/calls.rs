//! Calls happen in written order, once for each distinct argument list, and mistakes in them are found early.

#![allow(clippy::unwrap_used, clippy::panic)]

use ontact_rdf::{
    Facts, Iri, Term,
    sparql::{self, Limits, ViewDataset},
    syntax::{self, Format},
};
use ontact_script::{
    Callee, Catalog, Machine, Need, Output, PROCESS, Program, ScriptError, compile, compile_json, vocab,
};
use serde_json::json;

/// `ex:Get` takes a subject and an optional `ex:note`. `ex:Pay` takes no subject, and needs `ex:amount`.
struct Actions;

fn ex(name: &str) -> Iri {
    Iri::trusted(format!("urn:ex:{name}"))
}

impl Catalog for Actions {
    fn callee(&self, action: &Iri) -> Option<Callee> {
        let name = format!("ex:{}", action.local_name());
        match action.local_name() {
            "Get" => Some(Callee {
                name,
                takes_subject: true,
                needs_subject: true,
                payload: vec![(ex("note"), false)],
                forbidden: None,
            }),
            "Pay" => Some(Callee { name, payload: vec![(ex("amount"), true)], ..Callee::default() }),
            "Wipe" => Some(Callee {
                name,
                forbidden: Some("a Query can't call a Mutation".into()),
                ..Callee::default()
            }),
            _ => None,
        }
    }

    fn nearest_action(&self, _: &Iri) -> Option<String> {
        Some("ex:Get".into())
    }

    fn is_property(&self, _: &Iri) -> bool {
        false
    }
}

fn prefixes() -> Vec<(String, String)> {
    [
        ("ex", "urn:ex:"),
        ("os", "https://poliglot.io/rars/spec/os#"),
        ("act", "https://poliglot.io/rars/spec/actions#"),
    ]
    .map(|(p, n)| (p.into(), n.into()))
    .into()
}

/// Runs a program, and tells of each request to the graph and each call. A call returns its first argument.
fn story(program: &Program) -> (Vec<String>, Output) {
    let data =
        "@prefix ex: <urn:ex:> . ex:a ex:n 1 ; ex:tag 'x', 'y' . ex:b ex:n 2 ; ex:tag 'x' . ex:c ex:n 3 .";
    let graph = syntax::parse(data, Format::Turtle, None).unwrap().facts;
    let mut own = Facts::default();
    let blank = |label: &str| Term::Blank(label.into());
    own.entity_mut(blank(PROCESS)).insert(&vocab::PARENT, blank("call"));
    own.entity_mut(blank("call")).insert(&vocab::PAYLOAD, blank("payload"));
    own.entity_mut(blank("payload")).set(&ex("part"), [blank("part"), ex("b").into()]);
    own.entity_mut(blank("part")).insert(&ex("n"), Term::integer(9));
    let (mut machine, mut told, limits) = (Machine::new(program), Vec::new(), Limits::default());
    loop {
        match machine.need(program, &own, limits).unwrap() {
            Need::Query(text) => {
                told.push("read".to_owned());
                let answer =
                    sparql::evaluate(&sparql::parse(&text, []).unwrap(), &ViewDataset(&graph), limits)
                        .unwrap();
                machine.answer(program, &own, answer, limits).unwrap();
            }
            Need::Calls { action, calls, .. } => {
                let mut firsts: Vec<Term> = calls
                    .iter()
                    .filter_map(|call| call.subject.clone().or_else(|| Some(call.payload.first()?.1.clone())))
                    .collect();
                firsts.iter().for_each(|first| machine.returned(Some(vec![first.clone()])));
                firsts.sort();
                let names: Vec<&str> =
                    firsts.iter().map(|term| term.text().trim_start_matches("urn:ex:")).collect();
                told.push(format!("{}({})", action.local_name(), names.join(" ")));
            }
            Need::Done(output) => return (told, output),
        }
    }
}

fn told(body: &str) -> String {
    story(&compile(&format!("SELECT * {{ {body} }}"), &prefixes(), &Actions).unwrap()).0.join(", ")
}

#[test]
fn a_filter_guards_the_calls_below_it_and_not_those_above() {
    assert_eq!(
        told("?s ex:n ?n . ?r ex:Get (?s) . FILTER (?n > 2) ?p ex:Pay (ex:amount ?n)"),
        "read, Get(a b c), Pay(3)"
    );
    assert_eq!(told("FILTER (?n > 2) ?s ex:n ?n . OPTIONAL { ?r ex:Get (?s) }"), "read, Get(c)");
    assert_eq!(told("?s ex:n ?n FILTER (?n > 5) { SELECT ?p { ?p ex:Pay (ex:amount 1) } }"), "read");
}

#[test]
fn a_join_does_not_multiply_a_call_and_rows_do_not_multiply_reads() {
    assert_eq!(
        told("?s ex:n ?n ; ex:tag ?t . ?p ex:Pay (ex:amount ?n) . ?s ex:tag ?u"),
        "read, Pay(1 2), read"
    );
}

#[test]
fn each_branch_of_a_union_calls_for_its_own_rows() {
    let body =
        "?s ex:n ?n { FILTER (?n = 1) ?r ex:Get (?s) } UNION { FILTER (?n = 2) ?r ex:Pay (ex:amount ?n) }";
    assert_eq!(told(body), "read, Get(a), Pay(2)");
}

#[test]
fn a_payload_is_read_in_place_and_its_references_in_the_graph() {
    assert_eq!(
        told("?_process os:parent [ act:payload [ ex:part [ ex:n ?n ] ] ] . ?p ex:Pay (ex:amount ?n)"),
        "read, Pay(2 9)"
    );
}

#[test]
fn a_json_function_leaves_out_unbound_keys_and_refuses_to_choose_a_row() {
    let filled = |text: &str| {
        let (program, template) = compile_json(text, &prefixes()).unwrap();
        let Output::Rows(rows) = story(&program).1 else { panic!("not rows") };
        template.fill(&rows, |term| Ok(term.text().into()))
    };
    let one = r#"JSON { "n":?n, "more": {"tag": ?t, "ok":true, "less": -1.5} } WHERE { ex:c ex:n ?n OPTIONAL { ex:c ex:tag ?t } }"#;
    assert_eq!(filled(one), Ok(Some(json!({"n": "3", "more": {"ok": true, "less": -1.5}}))));
    assert_eq!(
        filled(r#"JSON [ {"t": ?t} ] WHERE { ex:a ex:tag ?t } ORDER BY ?t"#),
        Ok(Some(json!([{"t": "x"}, {"t": "y"}])))
    );
    assert!(filled(r#"JSON {"t": ?t} WHERE { ex:a ex:tag ?t }"#).unwrap_err().contains("several"));
    let nested = r#"JSON { "all": [ {"@key": ?s, "tags": [ ?t ]} ] } WHERE { ?s ex:n ?n OPTIONAL { ?s ex:tag ?t } } ORDER BY ?n ?t"#;
    assert_eq!(filled(nested), Ok(Some(json!({"all": [{"tags": ["x", "y"]}, {"tags": ["x"]}, {}]}))));
}

#[test]
fn each_mistake_is_named_at_its_line() {
    let cases = [
        ("?r ex:Gte (ex:a)", "unknown action <urn:ex:Gte>"),
        ("OPTIONAL { ?r ex:Gte (ex:a) }", "unknown action"),
        ("?r ex:Pay ()", "ex:Pay needs the argument <urn:ex:amount>"),
        ("?r ex:Get (ex:a ex:nite 1)", "ex:Get has no argument <urn:ex:nite>"),
        ("?r ex:Get ()", "ex:Get needs a subject"),
        ("?r ex:Get ex:a", "a list of arguments must follow"),
        ("?r ex:Get (?s) . ?s ex:n 1", "?s is used before it is bound"),
        ("FILTER (?r = 1) ?r ex:Get (ex:a)", "?r is used before it is bound"),
        ("?r ex:Wipe ()", "a Query can't call a Mutation"),
        ("FILTER NOT EXISTS { ?r ex:Get (ex:a) }", "can't be called inside EXISTS"),
        ("?r ex:n 1 MINUS { ?r ex:Get (ex:a) }", "can't be called inside EXISTS, MINUS"),
        ("?r ex:Get+ (ex:a)", "inside a property path"),
        ("?r ex:n/ex:Get (ex:a)", "inside a property path"),
        ("?r no:p 1", "the prefix `no:` is not declared"),
        ("?r ex:n 1 . . ?r ex:n 2", "this isn't valid SPARQL"),
    ];
    for (body, expected) in cases {
        let errors = compile(&format!("# a comment\nASK {{\n{body}\n}}"), &prefixes(), &Actions).unwrap_err();
        assert!(
            matches!(errors.as_slice(), [ScriptError { line: 3, message, .. }] if message.contains(expected)),
            "{body}: {errors:?}"
        );
    }
}

#[test]
fn a_template_that_nests_too_deep_is_refused() {
    let compile = |depth| {
        compile_json(&format!("JSON {}1{} WHERE {{}}", "[".repeat(depth), "]".repeat(depth)), &prefixes())
    };
    assert!(compile(60).is_ok());
    assert!(compile(122).is_err_and(|error| format!("{error:?}").contains("more than 64")));
}
