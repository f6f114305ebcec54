//! Input just past each limit is refused by name, by a host whose memory is capped, and which then goes on.

use std::{
    fs,
    io::{Read, Write},
    thread,
};

use super::{cache::READ, data_folder::back_up};
use crate::harness::{BOOK, Fault, LEVEL, Reply, Scene, Subject, Topic, Value, json, named};

pub fn topic() -> Topic {
    let alone = named![
        a_body_past_its_limit_is_refused_and_its_sender_hears_why,
        what_a_caller_nests_too_deep_or_makes_swell_is_refused,
        a_project_sets_limits_of_its_own,
        a_run_past_its_retention_is_gone_and_only_its_provenance_stays,
    ];
    // On AWS a query is evaluated by the triple store, under that store's own bounds.
    let embedded_only = named![
        a_response_past_a_limit_fails_its_call_and_is_not_asked_for_again,
        a_query_past_its_rows_its_time_or_its_memory_is_refused,
        a_small_request_that_would_take_much_memory_or_time_is_refused,
        a_crowd_of_queries_past_their_memory_is_refused_one_by_one,
        a_project_file_past_a_limit_is_a_mistake,
        large_payloads_are_planned_for_few_and_listed_a_few_at_a_time,
    ];
    Topic { alone, embedded_only, ..Topic::default() }
}

/// Plays `inputs`, and then a saga. The embedded host can't allocate more than 1 GiB meanwhile.
fn capped(s: &Scene, inputs: impl FnOnce()) {
    let server = (!s.is_on_aws()).then(|| s.server());
    server.inspect(|server| server.restart("ulimit -d 1048576; export TOKIO_WORKER_THREADS=2", || ()));
    inputs();
    s.worker().invoke("Item.raise", &s.item()).ends("succeeded");
    server.inspect(|server| server.has_stayed_under(600));
}

#[track_caller]
fn is_past(reply: Reply, limit: &str) {
    reply.refused(413, "too_large").says(limit);
}

fn nested(open: &str, middle: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + middle + &close.repeat(depth)
}

fn large_payloads_are_planned_for_few_and_listed_a_few_at_a_time(s: &Scene) {
    capped(s, || {
        let (items, worker) = (s.many_items(100), s.worker());
        let payload = json!({"price": 900, "covering_letter": "x".repeat(1 << 20)});
        let keys: Vec<_> = items.iter().map(|item| &item.key).collect();
        is_past(
            worker.plan_with("BookDear", json!({"keys": keys, "payload": payload})),
            "at most 47 targets",
        );
        let ask =
            |item| worker.invoke_with("BookDear", Subject::with(item, payload.clone())).asks("approval");
        let runs: Vec<_> = items.iter().take(12).map(ask).collect();
        for (path, id) in [("/v1/runs", Reply::id as fn(&Reply) -> &str), ("/v1/tasks", Reply::task_id)] {
            assert!(worker.get(path).ok()["items"].as_array().unwrap().len() < runs.len());
            let listed = worker.list(path);
            assert!(runs.iter().all(|run| listed.iter().filter(|item| item["id"] == id(run)).count() == 1));
        }
    });
}

fn a_body_past_its_limit_is_refused_and_its_sender_hears_why(s: &Scene) {
    const LIMIT: usize = 4 << 20;
    capped(s, || {
        let body = s.item().with(json!({})).to_string();
        let person = s.person("all", &["worker", "admin", "sender"]);
        let agent = person.with_token(&["--agent", "bot"]);
        let send = |path, length: usize| {
            let caller = if path == "/mcp" { &agent } else { &person };
            caller.post_text(path, "application/json", &(body.clone() + &" ".repeat(length - body.len())))
        };
        send("/v1/actions/Book/invoke", LIMIT).ends("succeeded");
        for path in ["/v1/actions/Book/invoke", "/v1/sparql", "/v1/data", "/v1/events", "/hooks/pay", "/mcp"]
        {
            is_past(send(path, LIMIT + 1), "request_body");
        }
        if s.is_on_aws() {
            return;
        }
        // Many clients read nothing until they have written everything.
        let chunk = format!("100000\r\n{}\r\n", " ".repeat(1 << 20));
        for (framing, chunks) in [
            ("Content-Length: 1000000000000", 0),
            ("Content-Length: 99000000", 64),
            ("Transfer-Encoding: chunked", 64),
        ] {
            let (mut connection, mut answer) = (s.connect(), String::new());
            write!(connection, "POST /v1/data HTTP/1.1\r\nHost: localhost\r\n{framing}\r\n\r\n").unwrap();
            (0..chunks).for_each(|_| connection.write_all(chunk.as_bytes()).unwrap());
            connection.read_to_string(&mut answer).unwrap();
            assert!(answer.starts_with("HTTP/1.1 413") && answer.contains("request_body"), "{answer}");
        }
    });
}

fn rdf_xml(doctype: &str, content: &str) -> String {
    let namespaces = r#"xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="urn:x:""#;
    format!(r#"{doctype}<r:Description {namespaces} r:about="urn:x:a">{content}</r:Description>"#)
}

fn what_a_caller_nests_too_deep_or_makes_swell_is_refused(s: &Scene) {
    type Document = fn(usize) -> String;
    let documents: [(&str, &str, u16, Document); 6] = [
        ("/v1/actions/Item.raise/invoke", "application/json", 404, |depth| {
            format!(r#"{{"key": "none", "payload": {{"level": {}}}}}"#, nested("[", "", "]", depth - 2))
        }),
        ("/v1/sparql", "application/sparql-query", 200, |depth| {
            format!("ASK {}", nested("{", "", "}", depth))
        }),
        ("/v1/data", "text/turtle", 200, |depth| {
            format!("<urn:x:a> <urn:x:p> {} .", nested("[<urn:x:p> ", "'['", "]", depth))
        }),
        ("/v1/data", "text/turtle", 200, |depth| {
            format!("<urn:x:a> <urn:x:p> {} .", nested("(1 <urn:x#b> ", "", ")", depth))
        }),
        ("/v1/data", "application/ld+json", 200, |depth| nested(r#"{"urn:x:p": "#, "1", "}", depth)),
        ("/v1/data", "application/rdf+xml", 200, |depth| {
            rdf_xml("", &nested(r#"<p r:parseType="Resource">"#, "", "</p>", depth - 1))
        }),
    ];
    capped(s, || {
        let caller = s.person("all", &["worker", "admin"]);
        for (path, media_type, status, document) in documents {
            let send = |depth| caller.post_text(path, media_type, &document(depth));
            let deepest = send(64);
            assert_eq!(deepest.status, status, "{media_type}: {deepest}");
            [65, 100_000].into_iter().for_each(|depth| is_past(send(depth), "more than 64 deep"));
        }
        let long = "a".repeat(1 << 20);
        let entities = rdf_xml(&format!(r#"<!DOCTYPE a [<!ENTITY e "{long}">]>"#), &"<p>&e;</p>".repeat(90));
        is_past(caller.post_text("/v1/data", "application/rdf+xml", &entities), "times larger");
        let uses: String = (0..100_000).map(|number| format!("[] <urn:x:p> '{number}'^^:t .")).collect();
        is_past(
            caller.post_text("/v1/data", "text/turtle", &format!("PREFIX : <urn:{long}> {uses}")),
            "times larger",
        );
    });
}

fn a_response_past_a_limit_fails_its_call_and_is_not_asked_for_again(s: &Scene) {
    s.be_patient();
    let deep = |depth| (1..depth).fold(json!([]), |inner, _| json!([inner]));
    capped(s, || {
        let responses: [(Value, _); 2] =
            [(json!("a".repeat((32 << 20) - 1)), "response_body"), (deep(65), "nesting")];
        for (response, limit) in responses {
            let [read, changed] = s.items();
            read.inject(READ, [Fault::Rewrite(200, response.clone())]);
            s.worker().invoke("Read", &read).ends("failed").says(limit);
            assert_eq!(read.calls(), [READ]);
            // It has happened, and its undo needs the response.
            changed.inject(BOOK, [Fault::Rewrite(201, response)]);
            s.worker().invoke("Item.raise", &changed).asks("attention");
            assert_eq!(changed.calls(), [LEVEL, BOOK]);
        }
    });
}

fn a_query_past_its_rows_its_time_or_its_memory_is_refused(s: &Scene) {
    let ask = |query: &str| s.operator().post_text("/v1/sparql", "application/sparql-query", query);
    let product = "{ ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }";
    s.deploy(&[("ontact.toml", "[limits]", "[limits]\nrows = 100")]);
    capped(s, || {
        for query in [format!("SELECT (COUNT(*) AS ?n) {product}"), format!("SELECT * {product} ORDER BY ?a")]
        {
            is_past(ask(&query), "the limit");
        }
        s.deploy(&[]);
        let doubling: String =
            (0..60).map(|n| format!("BIND(CONCAT(?v{n}, ?v{n}) AS ?v{}) ", n + 1)).collect();
        let replacing = nested("REPLACE(", "'a'", &format!(", 'a', '{}')", "a".repeat(10_000)), 4);
        for pattern in [format!("BIND('a' AS ?v0) {doubling}"), format!("FILTER({replacing} = 'b')")] {
            let query = format!("SELECT * {{ {pattern} }}");
            is_past(ask(&query), "text");
        }
        s.deploy(&[("ontact.toml", "[limits]", "[limits]\nquery_time = '1s'")]);
        let endless = "ASK { ?a ?b ?c FILTER EXISTS { ?d ?e ?f FILTER EXISTS {
            ?g ?h ?i FILTER (STR(?i) = CONCAT(STR(?c), STR(?f), 'never')) } } }";
        is_past(ask(endless), "`query_time`");
    });
}

fn a_small_request_that_would_take_much_memory_or_time_is_refused(s: &Scene) {
    s.deploy(&[("ontact.toml", "[limits]", "[limits]\nquery_time = '10m'")]);
    capped(s, || {
        let caller = s.person("all", &["worker", "admin"]);
        let rows = format!("VALUES ?a {{ {0} }} VALUES ?b {{ {0} }}", "1 ".repeat(300));
        let long = "a".repeat(60_000);
        for (query, limit) in [
            (format!("SELECT ?x {{ {rows} BIND(CONCAT(STRUUID(), '{long}') AS ?x) }} ORDER BY ?x"), "`rows`"),
            (format!("ASK {{ FILTER({}) }}", nested("!(", "true", ")", 40)), "too deep"),
            (format!("ASK {{ FILTER({}) }}", nested("SUBSTR(", "'a'", ", 1)", 40)), "too deep"),
        ] {
            is_past(caller.post_text("/v1/sparql", "application/sparql-query", &query), limit);
        }
        let list = format!("<urn:x:a> <urn:x:p> ({}) .", "1 ".repeat(2_000_000));
        is_past(caller.post_text("/v1/data", "text/turtle", &list), "triples");

        // Its values are few, but each row repeats the name.
        s.deploy(&[("ontact.toml", "[limits]", "[limits]\nrows = 90000\nquery_time = '10m'")]);
        let named = format!("SELECT ?{long} {{ {rows} BIND(1 AS ?{long}) }} LIMIT 2000");
        is_past(caller.post_text("/v1/sparql", "application/sparql-query", &named), "bytes");
    });
}

fn a_crowd_of_queries_past_their_memory_is_refused_one_by_one(s: &Scene) {
    s.deploy(&[("ontact.toml", "[limits]", "[limits]\nquery_time = '10m'")]);
    capped(s, || {
        let rows = format!("VALUES ?a {{ {0} }} VALUES ?b {{ {0} }}", "1 ".repeat(300));
        let text = "a".repeat(60_000);
        let query = format!("SELECT ?x {{ {rows} BIND(CONCAT(STRUUID(), '{text}') AS ?x) }} ORDER BY ?x");
        let caller = s.operator();
        thread::scope(|scope| {
            for _ in 0..16 {
                scope.spawn(|| {
                    is_past(caller.post_text("/v1/sparql", "application/sparql-query", &query), "`rows`")
                });
            }
        });
    });
}

fn a_project_sets_limits_of_its_own(s: &Scene) {
    let ([large, deep, slow], worker) = (s.items(), s.worker());
    let limits = "[limits]\nrequest_body = '16 KiB'\nresponse_body = '8 KiB'\nnesting = 8\nrows = 100";
    s.deploy(&[("ontact.toml", "[limits]", limits), ("ontact.toml", "\"1s\"", "\"20m\"")]);
    let nine_deep: Value = nested("[", "", "]", 9).parse().unwrap();
    is_past(
        worker.invoke_with("Item.raise", large.with(json!({"level": "a".repeat(16 << 10)}))),
        "request_body",
    );
    is_past(worker.invoke_with("Item.raise", deep.with(json!({"level": nine_deep}))), "nesting");
    for (item, response, limit) in
        [(&large, json!("a".repeat(8 << 10)), "response_body"), (&deep, nine_deep, "nesting")]
    {
        item.inject(READ, [Fault::Rewrite(200, response)]);
        worker.invoke("Read", item).ends("failed").says(limit);
        assert_eq!(item.calls(), [READ]);
    }
    let ask = |query| s.operator().post_text("/v1/sparql", "application/sparql-query", query);
    ask("SELECT ?p { ?s ?p ?o } LIMIT 100").ok();
    is_past(ask("SELECT ?p { ?s ?p ?o } LIMIT 101"), "`rows`");
    if s.is_on_aws() {
        worker.invoke("BookHasty", &slow).ends("failed").says("can't fit in a function");
        slow.was_never_called_about();
    }
}

fn a_project_file_past_a_limit_is_a_mistake(s: &Scene) {
    let (server, project) = (s.server(), s.server().project());
    let action = fs::read_to_string(project.join("actions/mark.yaml")).unwrap().replace("mark", "deep");
    let check = |file: &str, text: String| {
        fs::write(project.join(file), text).unwrap();
        let checked = server.command("check", &[]);
        fs::remove_file(project.join(file)).unwrap();
        checked
    };
    server.crash(|| {
        check("actions/deep.yaml", action.replace("2000", "100000")).unwrap();
        // Neither the parser of Turtle nor the compiler recurses on it.
        let shape = nested("[ <http://www.w3.org/ns/shacl#not> ", "[]", "]", 20_000);
        check("model/deep.ttl", format!("<urn:x:S> <http://www.w3.org/ns/shacl#node> {shape} .")).unwrap();
        let mistakes = [
            ("actions/deep.yaml", action.replace("2000", "100001"), "more than 100000 targets"),
            ("actions/deep.yaml", action.replace("TOP", &nested("[", "", "]", 61)), "64"),
            (
                "actions/deep.yaml",
                action.replace("target.state", &nested("[", "target.state", "]", 65)),
                "64",
            ),
            ("actions/deep.json", nested("[", "", "]", 65), "64"),
            ("model/deep.rdf", rdf_xml("", &nested(r#"<p r:parseType="Resource">"#, "", "</p>", 64)), "64"),
        ];
        for (file, text, limit) in mistakes {
            let mistake = check(file, text).unwrap_err();
            assert!(mistake.contains(file) && mistake.contains(limit), "{mistake}");
        }
    });
}

fn a_run_past_its_retention_is_gone_and_only_its_provenance_stays(s: &Scene) {
    let ([kept, old, waiting], worker) = (s.items(), s.worker());
    let kept_run = worker.invoke("Item.raise", &kept).ends("succeeded");
    s.deploy(&[("ontact.toml", "[limits]", "[limits]\nretention = '1s'")]);
    let approval = worker.invoke("BookApproved", &waiting).asks("approval");
    let (gate, run) = (old.hold_reply(LEVEL), worker.not_waiting().invoke("Item.raise", &old));
    gate.release();
    let is_stored = || {
        let backup = back_up(s);
        let stored = fs::read(backup.path().join("backup/data.redb")).unwrap();
        let stored = String::from_utf8_lossy(&stored);
        // The key of its record.
        let has = |run: &Reply| stored.contains(&format!("irun/{}", run.id()));
        assert!(has(&kept_run));
        has(&run)
    };
    s.eventually(|| {
        // DynamoDB deletes in its own time.
        let is_gone =
            worker.get(&format!("/v1/runs/{}", run.id())).status == 404 && (s.is_on_aws() || !is_stored());
        is_gone.then_some(()).ok_or("the run is still stored".into())
    });
    worker.cancel(&run).refused(404, "not_found");
    old.is_raised();
    let outcome = format!("SELECT ?outcome {{ <urn:ontact:run:{}> ontact:outcome ?outcome }}", run.id());
    assert_eq!(s.operator().column(&outcome), ["succeeded"]);
    let listed: Vec<_> = worker.list("/v1/runs").iter().map(|run| run["id"].clone()).collect();
    assert_eq!(listed, [approval.id(), kept_run.id()]);
    s.deploy(&[]);
    worker.answer(&approval, "approve").ends("succeeded");
}
