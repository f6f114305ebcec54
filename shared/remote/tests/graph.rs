//! The remote graph against a real store, and against one that answers from a script.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing)]

use std::{sync::Arc, time::Duration};

use futures_util::future::try_join_all;
use ontact_ports::{
    Clock, Graph, Http, HttpError, HttpRequest, HttpResponse, Time, async_trait,
    graph::{Assignment, Change, Definitions},
    suite,
};
use ontact_rdf::{
    Facts, Iri, Term, Triple,
    sparql::{Answer, Error, Limits},
};
use ontact_remote::{HttpClient, RemoteGraph, SystemClock};
use parking_lot::Mutex;

fn real() -> RemoteGraph {
    let graph = RemoteGraph::from_variables(Arc::new(HttpClient::new()), |name| std::env::var(name).ok());
    graph.unwrap().expect("run `localstack/stack.sh services` and source localstack/state/env")
}

fn unique() -> String {
    format!("{:x}", SystemClock.random())
}

fn definitions(facts: Facts) -> Definitions {
    Definitions { id: unique(), view: Arc::new(facts) }
}

fn set(subject: &Iri, values: &[i64], stamp: i64) -> Change {
    let (property, values) =
        (Iri::trusted("urn:test:p"), values.iter().copied().map(Term::integer).collect());
    let assignment = Assignment { subject: subject.clone(), property, values, stamp: Time(stamp) };
    Change { assign: vec![assignment], locked: Some((subject.clone(), Time(stamp))), ..Change::default() }
}

async fn values(graph: &RemoteGraph, subject: &Iri) -> Vec<Term> {
    let stored = graph.fetch(std::slice::from_ref(subject)).await.unwrap().remove(0);
    let mut values: Vec<Term> = stored.entity.pairs().map(|(_, value)| value.clone()).collect();
    values.sort();
    values
}

#[tokio::test]
#[ignore = "needs a SPARQL store"]
async fn it_passes_the_port_suite() {
    suite::check_graph(&real(), &unique()).await;
}

#[tokio::test]
#[ignore = "needs a SPARQL store"]
async fn a_value_that_is_assigned_again_stays() {
    let (graph, subject) = (real(), Iri::trusted(format!("urn:test:{}", unique())));
    graph.apply(&set(&subject, &[1, 2, 3], 1)).await.unwrap();
    graph.apply(&set(&subject, &[2, 3, 4], 2)).await.unwrap();
    assert_eq!(values(&graph, &subject).await, [2, 3, 4].map(Term::integer));
}

/// A store that fails this doesn't serialise its updates, and can't be shared by several processes.
#[tokio::test]
#[ignore = "needs a SPARQL store"]
async fn of_racing_writes_to_one_property_only_the_newest_remains() {
    let processes: Vec<RemoteGraph> = (0..8).map(|_| real()).collect();
    let mut mixed = 0;
    for _ in 0..100 {
        let subject = &Iri::trusted(format!("urn:test:{}", unique()));
        let writes = processes
            .iter()
            .zip(1..)
            .map(|(graph, n)| async move { graph.apply(&set(subject, &[n], n)).await });
        try_join_all(writes).await.unwrap();
        mixed += usize::from(values(&processes[0], subject).await != [Term::integer(8)]);
    }
    assert_eq!(mixed, 0, "of 100 races");
}

#[tokio::test]
#[ignore = "needs a SPARQL store"]
async fn no_query_reaches_the_stamps_or_another_snapshots_definitions() {
    let (graph, subject) = (real(), Iri::trusted(format!("urn:test:{}", unique())));
    graph.apply(&set(&subject, &[], 7)).await.unwrap();
    let other = definitions([Triple::new(&subject, &subject, Term::integer(1))].into_iter().collect());
    graph.load(&other).await.unwrap();
    let ours = definitions(Facts::default());
    for hidden in ["urn:ontact:graph:stamps".into(), format!("urn:ontact:graph:definitions:{}", other.id)] {
        let pattern = format!("{{ <{subject}> ?p ?o }}");
        for text in [
            format!("ASK {pattern}"),
            format!("ASK FROM <{hidden}> {pattern}"),
            format!("ASK {{ GRAPH <{hidden}> {pattern} }}"),
            format!("ASK {{ GRAPH <{hidden}> {{ <{subject}> <urn:test:p>+ ?o }} }}"),
            format!("ASK FROM NAMED <{hidden}> {{ GRAPH ?g {pattern} }}"),
            format!("ASK {{ VALUES ?g {{ <{hidden}> }} FILTER EXISTS {{ GRAPH ?g {pattern} }} }}"),
        ] {
            assert_eq!(
                graph.query(&text, &ours, Limits::default()).await,
                Ok(Answer::Boolean(false)),
                "{text}"
            );
        }
    }
    let described = graph.query(&format!("DESCRIBE <{subject}>"), &ours, Limits::default()).await;
    assert_eq!(described, Ok(Answer::Triples(Vec::new())));
}

#[tokio::test]
#[ignore = "needs a SPARQL store"]
async fn racing_uploads_leave_one_copy_of_the_definitions() {
    let property = Iri::trusted(format!("urn:test:{}", unique()));
    let blank = |n| Triple::new(Term::Blank(format!("b{n}").into()), &property, Term::integer(n));
    let definitions = definitions((0..3000).map(blank).collect());
    let text = format!("SELECT (COUNT(*) AS ?n) {{ ?s <{property}> ?o }}");
    let count = async |_| real().query(&text, &definitions, Limits::default()).await;
    for answer in try_join_all((0..3).map(count)).await.unwrap() {
        assert!(matches!(answer, Answer::Rows(answer) if answer.rows == [[Some(Term::integer(3000))]]));
    }
}

/// Answers with its status and no rows, or never. It keeps what it was sent.
struct Scripted(Option<u16>, Mutex<Vec<HttpRequest>>);

#[async_trait]
impl Http for Scripted {
    async fn send(
        &self,
        request: HttpRequest,
        timeout: Duration,
        _: usize,
    ) -> Result<HttpResponse, HttpError> {
        self.1.lock().push(request);
        let Some(status) = self.0 else {
            tokio::time::sleep(timeout).await;
            return Err(HttpError::Lost("timed out".into()));
        };
        let body = r#"{"head":{"vars":[]},"results":{"bindings":[]}}"#;
        Ok(http::Response::builder().status(status).body(body.into()).unwrap())
    }
}

fn scripted(status: Option<u16>, username: &str) -> (Arc<Scripted>, RemoteGraph) {
    let http = Arc::new(Scripted(status, Mutex::default()));
    let variable = |name: &str| match name {
        "ONTACT_GRAPH_USERNAME" => Some(username.into()),
        "ONTACT_GRAPH_CREDENTIAL" => Some("pass".into()),
        _ => Some("http://127.0.0.1/sparql".into()),
    };
    (http.clone(), RemoteGraph::from_variables(http, variable).unwrap().unwrap())
}

#[tokio::test]
async fn an_ordinary_fetch_or_change_is_one_request_with_the_credential() {
    for (username, header) in [("ana", "Basic YW5hOnBhc3M="), ("", "Bearer pass")] {
        let ((http, graph), subject) = (scripted(Some(200), username), Iri::trusted("urn:s"));
        graph.apply(&set(&subject, &[1], 1)).await.unwrap();
        assert_eq!(graph.fetch(&[subject.clone(), subject]).await.unwrap().len(), 2);
        let sent: Vec<_> =
            http.1.lock().iter().map(|request| request.headers()["authorization"].clone()).collect();
        assert_eq!(sent, [header; 2]);
    }
}

#[tokio::test]
async fn a_hundred_assignments_are_one_operation() {
    let (http, graph) = scripted(Some(200), "");
    let assign = (0..100).flat_map(|n| set(&Iri::trusted(format!("urn:s{n}")), &[n], 1).assign).collect();
    graph.apply(&Change { assign, ..Change::default() }).await.unwrap();
    let operations = |request: &HttpRequest| str::from_utf8(request.body()).unwrap().matches("WHERE").count();
    assert_eq!(http.1.lock().iter().map(operations).collect::<Vec<_>>(), [1]);
}

#[tokio::test]
async fn only_the_stores_refusal_of_the_query_itself_is_a_verdict() {
    let limits = Limits { time: Duration::from_millis(5), ..Limits::default() };
    let text = "ASK FROM <urn:ontact:graph:data> {}";
    let ask = async |status| scripted(status, "").1.query(text, &definitions(Facts::default()), limits).await;
    assert!(matches!(ask(Some(400)).await, Err(Error::Invalid(_))));
    for status in [302, 401, 429, 500] {
        assert!(matches!(ask(Some(status)).await, Err(Error::Unreadable(_))), "{status}");
    }
    assert_eq!(ask(None).await, Err(limits.too_slow()));
}

#[tokio::test]
async fn a_read_only_graph_sends_no_update() {
    let (http, graph) = scripted(Some(200), "");
    assert!(graph.read_only().apply(&set(&Iri::trusted("urn:s"), &[1], 1)).await.is_err());
    assert!(http.1.lock().is_empty());
}
