//! What can be read afterwards: timelines, lists of runs, and the graph.

use jiff::Timestamp;

use crate::harness::{BOOK, Caller, Fault, Reply, Scene, Topic, Value, json, named};

pub fn topic() -> Topic {
    let together = named![
        the_timeline_has_every_attempt_decision_and_answer_with_who_and_when,
        the_timeline_of_a_run_over_many_names_each_target,
        runs_are_listed_newest_first_and_can_be_filtered,
        people_see_their_own_runs_and_operators_everyones,
        sparql_reads_instances_and_definitions_in_each_form,
        sparql_only_reads_and_only_for_its_roles,
    ];
    Topic { together, ..Topic::default() }
}

fn time(value: &Value) -> Timestamp {
    value.as_str().unwrap().parse().unwrap()
}

fn the_timeline_has_every_attempt_decision_and_answer_with_who_and_when(s: &Scene) {
    let (item, worker, colleague) = (s.item(), s.worker(), s.person("colleague", &["worker"]));
    item.inject(BOOK, [Fault::Status(429)]);
    let run = worker.invoke("BookApproved", &item).asks("approval");
    colleague.answer_with(&run, json!({"answer": "approve", "reason": "in budget"})).ends("succeeded");
    s.operator().cancel(&run).ends("cancelled");

    let (events, (worker, colleague)) = (worker.timeline(&run), (&*worker.sub, &*colleague.sub));
    let expected = [
        ("asked", worker, "approval"),
        ("answered", colleague, "approve (in budget)"),
        ("allowed", worker, "target.state != 'CLOSED'"),
        ("attempt", worker, "429"),
        ("attempt", worker, "201"),
        ("ended", worker, "succeeded"),
        ("cancel", "operator", "no longer wanted"),
        ("compensation", worker, "204"),
        ("ended", worker, "cancelled"),
    ];
    assert_eq!(events.len(), expected.len(), "{}", json!(events));
    for (event, (kind, by, detail)) in events.iter().zip(expected) {
        assert!(
            event["kind"] == kind && event["by"] == by && event["detail"].to_string().contains(detail),
            "{event}"
        );
    }
    assert!(events.is_sorted_by_key(|event| time(&event["at"])));
}

fn the_timeline_of_a_run_over_many_names_each_target(s: &Scene) {
    let (items, worker) = (s.many_items(30), s.worker());
    let events = worker.timeline(&worker.execute(&worker.plan("Item.mark", &items).ok()).ends("succeeded"));
    for item in &items {
        let kinds: Vec<_> =
            events.iter().filter(|event| event["subject"] == item.iri).map(|event| &event["kind"]).collect();
        assert_eq!(kinds, ["allowed", "attempt", "ended"]);
    }
    assert_eq!(events.iter().filter(|event| event["subject"].is_null()).count(), 2);
}

/// A store's index may lag.
#[track_caller]
fn lists(s: &Scene, caller: &Caller, query: &str, expected: &[&Reply]) {
    s.eventually(|| {
        let ids: Vec<_> =
            caller.list(&format!("/v1/runs{query}")).iter().map(|run| run["id"].clone()).collect();
        if ids.iter().eq(expected.iter().map(|run| run.id())) {
            Ok(())
        } else {
            Err(format!("{query} lists {ids:?}"))
        }
    });
}

fn runs_are_listed_newest_first_and_can_be_filtered(s: &Scene) {
    let ([a, b], worker) = (s.items(), s.worker());
    b.inject(BOOK, [Fault::Status(400)]);
    let raised = worker.invoke("Item.raise", &a).ends("succeeded");
    let failed = worker.invoke("Book", &b).ends("failed");
    let marked = worker.execute(&worker.plan("Item.mark", [&a, &b]).ok()).ends("succeeded");
    lists(s, &worker, "", &[&marked, &failed, &raised]);
    lists(s, &worker, "?status=failed", &[&failed]);
    lists(s, &worker, "?action=lab:Item.raise", &[&raised]);
    lists(s, &worker, &format!("?subject={}", a.iri), &[&marked, &raised]);
    lists(s, &worker, &format!("?since={}&status=succeeded", time(&raised["ended_at"])), &[&marked]);
    for query in ["status=fine", "since=yesterday", "cursor=!"] {
        worker.get(&format!("/v1/runs?{query}")).refused(400, "malformed");
    }
}

fn people_see_their_own_runs_and_operators_everyones(s: &Scene) {
    let (item, colleague) = (s.item(), s.person("colleague", &["worker"]));
    let (run, query) = (s.worker().invoke("Book", &item).ends("succeeded"), format!("?subject={}", item.iri));
    lists(s, &s.operator(), &query, &[&run]);
    lists(s, &colleague, &query, &[]);
    for part in ["", "/targets", "/events"] {
        s.operator().get(&format!("/v1/runs/{}{part}", run.id())).ok();
        colleague.get(&format!("/v1/runs/{}{part}", run.id())).refused(404, "not_found");
    }
}

fn sparql_reads_instances_and_definitions_in_each_form(s: &Scene) {
    let (glass, reader) = (s.item_of("lab:Glass"), s.person("reader", &["reader"]));
    let form =
        |query: &str| form_urlencoded::Serializer::new(String::new()).append_pair("query", query).finish();
    let ask =
        form(&format!("ASK {{ <{}> a/rdfs:subClassOf+ lab:Item . lab:Pack a rars-act:Action }}", glass.iri));
    assert_eq!(reader.get(&format!("/v1/sparql?{ask}")).ok()["boolean"], true);
    assert_eq!(
        reader.post_text("/v1/sparql", "application/x-www-form-urlencoded", &ask).ok()["boolean"],
        true
    );
    let answer = |accept: &str, query: &str| {
        let query = format!("{query} {{ <{}> lab:code ?code }}", glass.iri);
        reader
            .with_header("accept", accept)
            .post_text("/v1/sparql", "application/sparql-query", &query)
            .ok()
            .body
    };
    assert_eq!(answer("text/csv", "SELECT ?code"), format!("code\r\n{}\r\n", glass.key));
    let triple = format!("<{}> <https://example.org/lab#code> \"{}\" .\n", glass.iri, glass.key);
    assert_eq!(answer("application/n-triples", "CONSTRUCT WHERE"), triple);
}

fn sparql_only_reads_and_only_for_its_roles(s: &Scene) {
    let item = s.item();
    let update = format!("DELETE WHERE {{ <{}> ?p ?o }}", item.iri);
    for media_type in ["application/sparql-update", "application/sparql-query"] {
        s.operator().post_text("/v1/sparql", media_type, &update).refused(400, "malformed");
    }
    s.worker().post_text("/v1/sparql", "application/sparql-query", "ASK {}").refused(403, "forbidden");
    let facts = format!("<{}> <https://example.org/lab#level> 'TOP' .", item.iri);
    s.person("reader", &["reader"]).post_text("/v1/data", "text/turtle", &facts).refused(403, "forbidden");
    assert_eq!(item.value("lab:level"), "LOW");
}
