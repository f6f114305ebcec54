//! What every [`Graph`] must do.

use std::{ops::Range, sync::Arc};

use ontact_rdf::{
    Datatype, Facts, Iri, Term, Triple,
    sparql::{Answer, Error, Limits},
    vocab::rdf,
};

use crate::{
    Graph, Time,
    graph::{Assignment, Change, Definitions, PROVENANCE_SUBJECTS, Stored, names},
};

pub async fn check_graph(graph: &dyn Graph, unique: &str) {
    let name = |local: &str| Iri::trusted(format!("urn:suite:{unique}:{local}"));
    only_a_newer_stamp_replaces_a_property(graph, &name).await;
    each_assignment_of_a_change_is_judged_by_its_own_stamp(graph, &name).await;
    awkward_text_and_many_subjects_come_back(graph, &name).await;
    a_query_sees_data_provenance_and_definitions_and_nothing_else(graph, &name, unique).await;
}

type Name<'a> = &'a (dyn Fn(&str) -> Iri + Sync);

fn assign(subject: &Iri, property: &Iri, values: &[Term], stamp: i64) -> Assignment {
    Assignment {
        subject: subject.clone(),
        property: property.clone(),
        values: values.to_vec(),
        stamp: Time(stamp),
    }
}

async fn only_a_newer_stamp_replaces_a_property(graph: &dyn Graph, name: Name<'_>) {
    let (s, p, q) = (name("s"), name("p"), name("q"));
    let [one, two, three] = [1, 2, 3].map(Term::integer);
    let fetch = async || graph.fetch(std::slice::from_ref(&s)).await.unwrap().remove(0);
    assert_eq!(fetch().await, Stored::default());

    let typed = Triple::new(&s, &rdf::TYPE, name("Class"));
    let first = Change { add: vec![typed.clone(), Triple::new(&s, &p, one.clone())], ..Change::default() };
    graph.apply(&first).await.unwrap();
    let newer = Change {
        assign: vec![assign(&s, &p, &[two.clone(), three.clone()], 20)],
        locked: Some((s.clone(), Time(20))),
        ..Change::default()
    };
    let late = Change {
        assign: vec![
            assign(&s, &p, std::slice::from_ref(&one), 10),
            assign(&s, &q, std::slice::from_ref(&one), 10),
        ],
        locked: Some((s.clone(), Time(10))),
        ..Change::default()
    };
    for change in [&newer, &late, &newer] {
        graph.apply(change).await.unwrap();
    }
    let stored = fetch().await;
    let mut values = stored.entity.values(&p).to_vec();
    values.sort();
    assert_eq!(values, [two.clone(), three]);
    assert_eq!(stored.entity.values(&q), std::slice::from_ref(&one));
    assert_eq!((stored.locked, stored.newest), (Time(20), Time(20)));
    assert_eq!(graph.find(Some(&p), &[one, two.clone()]).await.unwrap(), [Triple::new(&s, &p, two)]);
    assert_eq!(
        graph.find(None, std::slice::from_ref(&typed.object)).await.unwrap(),
        std::slice::from_ref(&typed)
    );

    let clear = Change {
        assign: vec![assign(&s, &p, &[], 30), assign(&s, &q, &[], 30)],
        remove: vec![typed],
        ..Change::default()
    };
    for change in [&clear, &newer] {
        graph.apply(change).await.unwrap();
    }
    assert_eq!(fetch().await, Stored { locked: Time(20), newest: Time(30), ..Stored::default() });
    assert_eq!(graph.find(Some(&p), &[]).await.unwrap(), []);
}

async fn each_assignment_of_a_change_is_judged_by_its_own_stamp(graph: &dyn Graph, name: Name<'_>) {
    let p = name("mixed");
    let numbers = |range: Range<i64>| range.map(Term::integer).collect::<Vec<_>>();
    // Each is 0, 1 and 2 under the stamp 20. Then: what is written, its stamp, and what remains.
    let cases = [
        (5..6, 10, 0..3),
        (5..6, 20, 0..3),
        (0..0, 10, 0..3),
        (0..0, 30, 0..0),
        (0..3, 30, 0..3),
        (1..5, 40, 1..5),
        (2..600, 50, 2..600),
        (7..8, 21, 7..8),
    ];
    let subjects: Vec<Iri> = (0..cases.len()).map(|n| name(&format!("mixed{n}"))).collect();
    let first = subjects.iter().map(|s| assign(s, &p, &numbers(0..3), 20));
    let second = subjects.iter().zip(cases.clone()).map(|(s, (new, at, _))| assign(s, &p, &numbers(new), at));
    for assign in [first.collect(), second.collect()] {
        graph.apply(&Change { assign, ..Change::default() }).await.unwrap();
    }
    for (stored, (_, stamp, left)) in graph.fetch(&subjects).await.unwrap().iter().zip(cases) {
        let (mut values, mut left) = (stored.entity.values(&p).to_vec(), numbers(left));
        values.sort();
        left.sort();
        assert_eq!((values, stored.newest), (left, Time(stamp.max(20))));
    }
}

async fn awkward_text_and_many_subjects_come_back(graph: &dyn Graph, name: Name<'_>) {
    let p = name("value");
    let values = [
        Term::string("\" } ; DROP ALL # \\u0022 \n é 漢 '''"),
        Term::string("long ".repeat(2000)),
        Term::string(""),
        Term::literal("hallo", Datatype::Language("de".into())),
        Term::literal("12345678.25", Datatype::Decimal),
        Term::literal("2027-01-02", Datatype::Date),
        Term::boolean(false),
        name("other").into(),
    ];
    let subjects: Vec<Iri> = (0..1200).map(|n| name(&format!("many{n}"))).collect();
    let assignments = subjects
        .iter()
        .zip(values.iter().cycle())
        .map(|(s, value)| assign(s, &p, std::slice::from_ref(value), 1));
    graph.apply(&Change { assign: assignments.collect(), ..Change::default() }).await.unwrap();
    let fetched = graph.fetch(&subjects).await.unwrap();
    assert_eq!(fetched.len(), subjects.len());
    for (stored, value) in fetched.iter().zip(values.iter().cycle()) {
        assert_eq!(stored.entity.values(&p), std::slice::from_ref(value));
    }
    assert_eq!(graph.find(Some(&p), &values[..2]).await.unwrap().len(), 300);

    let (s, p) = (name("wordy"), name("text"));
    let text = |length| Term::string("é".repeat(length));
    for (length, stamp, left) in [(500, 2, 500), (3000, 3, 3000), (3000, 4, 3000), (2000, 1, 3000), (1, 5, 1)]
    {
        let assign = vec![assign(&s, &p, &[text(length)], stamp)];
        graph.apply(&Change { assign, ..Change::default() }).await.unwrap();
        assert_eq!(
            graph.fetch(std::slice::from_ref(&s)).await.unwrap().remove(0).entity.values(&p),
            [text(left)]
        );
    }
}

async fn a_query_sees_data_provenance_and_definitions_and_nothing_else(
    graph: &dyn Graph,
    name: Name<'_>,
    unique: &str,
) {
    let (thing, class, about, label) = (name("thing"), name("Kind"), name("about"), name("label"));
    let run = Iri::trusted(format!("{PROVENANCE_SUBJECTS}{unique}"));
    let change = Change {
        assign: vec![assign(&thing, &rdf::TYPE, &[class.clone().into()], 5)],
        provenance: [Triple::new(&run, &about, &thing)].into_iter().collect(),
        ..Change::default()
    };
    graph.apply(&change).await.unwrap();
    let defined: Facts = [Triple::new(&class, &label, Term::string("kind"))].into_iter().collect();
    let definitions = Definitions { id: unique.into(), view: Arc::new(defined) };
    let query = async |text: String| graph.query(&text, &definitions, Limits::default()).await;
    let rows = async |text: String| match query(text).await.unwrap() {
        Answer::Rows(answer) => answer.rows,
        other => panic!("expected rows, and got {other:?}"),
    };

    let across =
        format!("SELECT ?label {{ ?run <{about}> ?thing . ?thing a ?class . ?class <{label}> ?label }}");
    assert_eq!(rows(across).await, [[Some(Term::string("kind"))]]);
    assert_eq!(
        rows(format!("SELECT ?g {{ GRAPH ?g {{ <{thing}> ?p ?o }} }}")).await,
        [[Some(Term::from(&names::DATA))]]
    );
    assert_eq!(rows(format!("SELECT ?o {{ <{thing}> ?p ?o }}")).await, [[Some(Term::from(&class))]]);
    assert_eq!(query(format!("ASK {{ <{run}> ?p <{thing}> }}")).await, Ok(Answer::Boolean(true)));
    assert_eq!(query(format!("ASK {{ <{thing}> ?p <{run}> }}")).await, Ok(Answer::Boolean(false)));
    let constructed = query(format!("CONSTRUCT WHERE {{ <{thing}> a ?class }}")).await;
    assert_eq!(constructed, Ok(Answer::Triples(vec![Triple::new(&thing, &rdf::TYPE, &class)])));

    for refused in ["DROP ALL", "SELECT * { SERVICE <http://127.0.0.1:1/> { ?s ?p ?o } }", "SELECT"] {
        assert!(matches!(query(refused.into()).await, Err(Error::Invalid(_))), "{refused}");
    }
    let few = Limits { rows: 10, ..Limits::default() };
    let many = graph.query(&format!("SELECT * {{ ?s <{}> ?o }}", name("value")), &definitions, few).await;
    assert_eq!(many, Err(few.too_many_rows()));
}
