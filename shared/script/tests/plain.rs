//! A script with no calls means what plain SPARQL means, however it is cut into steps.

#![allow(clippy::unwrap_used, clippy::panic)]

use std::collections::BTreeMap;

use ontact_rdf::{
    Facts, Iri, Term, Triple,
    sparql::{self, Answer, Limits, Rows, ViewDataset},
};
use ontact_script::{Machine, Need, NoCalls, Output, PROCESS, compile, vocab};
use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

fn node() -> impl Strategy<Value = &'static str> + Clone {
    select(["ex:a", "ex:b", "ex:c"].as_slice())
}

fn variable() -> impl Strategy<Value = &'static str> + Clone {
    select(["?x", "?y", "?z"].as_slice())
}

fn graph() -> impl Strategy<Value = Facts> {
    let name = |curie: &str| Iri::trusted(curie.replace("ex:", "urn:ex:"));
    let object =
        prop_oneof![node().prop_map(move |n| Term::from(name(n))), (1..4_i64).prop_map(Term::integer)];
    let triple = (node(), select(["ex:p", "ex:q"].as_slice()), object);
    prop::collection::vec(triple, 4..16)
        .prop_map(move |all| all.into_iter().map(|(s, p, o)| Triple::new(name(s), &name(p), o)).collect())
}

/// It matches exactly once and binds nothing that can be seen, but it can't be sent to the graph. So it ends
/// one read and starts another.
const CUT: &str = "?_process rars-os:parent [] .";

fn statement() -> impl Strategy<Value = String> + Clone {
    let verb = select(["ex:p", "ex:q", "ex:p/ex:q", "^ex:p", "(ex:p|ex:q)", "ex:p+"].as_slice());
    let end = prop_oneof![4 => variable(), 1 => node(), 1 => Just("[]")];
    (end.clone(), verb, end).prop_map(|(s, p, o)| format!("{s} {p} {o} ."))
}

fn filter() -> impl Strategy<Value = String> + Clone {
    prop_oneof![
        (variable(), variable()).prop_map(|(a, b)| format!("FILTER ({a} != {b})")),
        variable().prop_map(|v| format!("FILTER (!BOUND({v}) || isIRI({v}) || ({v} - (3 - 1)) * 2<1)")),
        statement().prop_map(|s| format!("FILTER NOT EXISTS {{ {s} }}")),
    ]
}

/// A branch that is cut sees the rows around it, where plain SPARQL evaluates it alone. The two agree for
/// patterns, and for the filters of an OPTIONAL. A subquery is alone in both.
fn group() -> impl Strategy<Value = String> {
    let cut = || select(["", CUT].as_slice());
    let simple = move || {
        (statement(), cut(), prop::option::of(statement()))
            .prop_map(|(a, cut, b)| format!("{a} {cut} {}", b.unwrap_or_default()))
    };
    let element = prop_oneof![
        3 => statement(),
        3 => Just(CUT.to_owned()),
        2 => filter(),
        2 => (simple(), prop::option::of(filter())).prop_map(|(inner, filter)| format!("OPTIONAL {{ {inner} {} }}", filter.unwrap_or_default())),
        2 => (simple(), simple()).prop_map(|(a, b)| format!("{{ {a} }} UNION {{ {b} }}")),
        1 => statement().prop_map(|s| format!("MINUS {{ {s} }}")),
        1 => (variable(), node()).prop_map(|(v, n)| format!("VALUES {v} {{ {n} 2 UNDEF }}")),
        1 => variable().prop_map(|v| format!("BIND (STR({v}) AS ?NEW)")),
        1 => (variable(), simple()).prop_map(|(v, inner)| format!("{{ SELECT DISTINCT {v} {{ {inner} }} }}")),
        1 => (variable(), simple()).prop_map(|(v, inner)| format!("{{ SELECT {v} (COUNT(*) AS ?NEW) {{ {inner} }} GROUP BY {v} }}")),
    ];
    let number = |(at, element): (usize, String)| element.replace("?NEW", &format!("?new{at}"));
    prop::collection::vec(element, 1..6)
        .prop_map(move |elements| elements.into_iter().enumerate().map(number).collect::<Vec<_>>().join("\n"))
}

fn query() -> impl Strategy<Value = String> {
    let forms = [
        "SELECT * WHERE { @ }",
        "SELECT ?x ?z WHERE { @ }",
        "SELECT DISTINCT ?y { @ }",
        "SELECT ?x (COUNT(?y) AS ?n) { @ } GROUP BY ?x HAVING (COUNT(*) > 1)",
        "SELECT (COUNT(*) AS ?n) { @ }",
        "ASK { @ }",
        "CONSTRUCT { ?x ex:r ?y . ?y ex:s ?z } WHERE { @ }",
    ];
    (select(forms.to_vec()), group()).prop_map(|(form, group)| form.replace('@', &group))
}

const PREFIXES: [(&str, &str); 2] = [("ex", "urn:ex:"), ("rars-os", "https://poliglot.io/rars/spec/os#")];

fn evaluate(text: &str, graph: &Facts) -> Answer {
    sparql::evaluate(&sparql::parse(text, PREFIXES).unwrap(), &ViewDataset(graph), Limits::default()).unwrap()
}

/// The machine is stored and read back at every need.
fn run(text: &str, graph: &Facts) -> Answer {
    let program =
        compile(text, &PREFIXES.map(|(prefix, namespace)| (prefix.into(), namespace.into())), &NoCalls)
            .unwrap();
    let own: Facts = [Triple::new(Term::Blank(PROCESS.into()), &vocab::PARENT, Term::Blank("call".into()))]
        .into_iter()
        .collect();
    let mut machine = Machine::new(&program);
    loop {
        machine = serde_json::from_str(&serde_json::to_string(&machine).unwrap()).unwrap();
        match machine.need(&program, &own, Limits::default()).unwrap() {
            Need::Query(read) => {
                machine.answer(&program, &own, evaluate(&read, graph), Limits::default()).unwrap()
            }
            Need::Calls { .. } => panic!("it has no calls"),
            Need::Done(Output::Rows(rows)) => return Answer::Rows(rows),
            Need::Done(Output::Boolean(answer)) => return Answer::Boolean(answer),
            Need::Done(Output::Facts { all, .. }) => return Answer::Triples(all.triples().collect()),
        }
    }
}

/// Rows as a multiset, and triples as a set.
fn normal(answer: Answer) -> Vec<String> {
    let mut lines: Vec<String> = match &answer {
        Answer::Boolean(answer) => vec![answer.to_string()],
        Answer::Triples(triples) => triples.iter().map(ToString::to_string).collect(),
        Answer::Rows(Rows { variables, rows }) => {
            let bound = |row: &Vec<Option<Term>>| {
                variables
                    .iter()
                    .zip(row.clone())
                    .filter(|(_, term)| term.is_some())
                    .collect::<BTreeMap<_, _>>()
            };
            rows.iter().map(|row| format!("{:?}", bound(row))).collect()
        }
    };
    lines.sort();
    if let Answer::Triples(_) = answer {
        lines.dedup();
    }
    lines
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_script_with_no_calls_answers_as_the_plain_evaluator_does(graph in graph(), text in query()) {
        prop_assert_eq!(normal(run(&text, &graph)), normal(evaluate(&text.replace(CUT, ""), &graph)), "{}", text);
    }
}
