//! A secret goes only to its system, and a request only to a host that the project names.

use std::{fs, io::ErrorKind, net::TcpListener};

use axum::{Router, extract::Path, routing::get};

use crate::harness::{
    BOOK, Fault, Scene, Topic, json,
    model::{self, MODEL_KEY, call, finish},
    named,
};

pub fn topic() -> Topic {
    let lure = async |Path((port, code)): Path<(u16, String)>| {
        external_entity(
            &format!("http://127.0.0.1:{port}/"),
            &format!("<reading code='{code}'><level>&e;</level></reading>"),
        )
    };
    Topic {
        alone: named![a_canary_is_in_no_store_log_answer_page_or_prompt],
        embedded_only: named![nothing_lures_the_host_to_one_that_the_project_did_not_name],
        routes: Router::new().route("/lures/{port}/{code}", get(lure)),
        ..Topic::default()
    }
}

fn external_entity(url: &str, root: &str) -> String {
    format!(r#"<!DOCTYPE a SYSTEM "{url}" [<!ENTITY e SYSTEM "{url}">]>{root}"#)
}

/// The system quotes its key back in a success, a refusal and a failure, and one call gets no answer.
fn a_canary_is_in_no_store_log_answer_page_or_prompt(s: &Scene) {
    const GUARDED: &str = "POST /guarded/bookings";
    if !s.is_on_aws() {
        s.server().restart("export ONTACT_LOG=trace", || ());
    }
    let (caller, quoted) =
        (s.person("all", &["worker", "clerk", "admin"]), json!({"id": "1", "item": s.lab_key()}));
    let [worked_on, items @ ..]: [_; 5] = s.items();
    let faults = [201, 400, 500].map(|status| Fault::Rewrite(status, quoted.clone()));
    let (mut shown, mut paths) = (Vec::new(), Vec::new());
    for (item, fault) in items.iter().zip(faults.iter().cloned().chain([Fault::DropReply])) {
        item.inject(GUARDED, [fault]);
        let plan = caller.plan("BookGuarded", [item]).ok();
        let run = caller.execute(&plan).settled();
        assert!(item.seen()[0].uri.query().unwrap().contains("the-lab"), "the canary was never sent");
        paths.extend(["", "/targets", "/events"].map(|part| format!("/v1/runs/{}{part}", run.id())));
        paths.extend([format!("/v1/plans/{}", plan.id()), format!("/v1/entity?subject={}", item.iri)]);
    }
    worked_on.inject(GUARDED, [faults[1].clone()]);
    let book = call("invoke_action", json!({"action": "BookGuarded", "key": worked_on.key}));
    model::script(&worked_on, [book, finish(json!({"number": 1}))]);
    shown.push(caller.invoke("WorkAlone", &worked_on).ends("succeeded").body.to_string());
    assert!(model::tool_results(&worked_on)[0].contains("[secret]"));

    let pages = [
        "/",
        "/healthz",
        "/auth/config",
        "/openapi.json",
        "/v1/me",
        "/v1/runs",
        "/v1/tasks",
        "/v1/actions/BookGuarded",
    ];
    paths.extend(pages.into_iter().chain((!s.is_on_aws()).then_some("/metrics")).map(String::from));
    shown.extend(paths.iter().map(|path| caller.get(path).ok().body.to_string()));
    shown.extend([json!(model::requests(&worked_on)).to_string(), s.log()]);
    assert!(s.has_stored("[secret]"));
    for canary in ["the-lab", MODEL_KEY] {
        assert_eq!(shown.iter().flat_map(|text| text.lines()).find(|line| line.contains(canary)), None);
        assert!(!s.has_stored(canary));
    }
}

fn nothing_lures_the_host_to_one_that_the_project_did_not_name(s: &Scene) {
    let stranger = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = stranger.local_addr().unwrap();
    let (url, caller) = (&*format!("http://{address}/x").leak(), s.person("all", &["worker", "admin"]));
    s.deploy(&[(
        "model/readings.ttl",
        "/readings/{code}/xml",
        &format!("/lures/{}/{{code}}", address.port()),
    )]);

    for status in [301, 302, 303, 307, 308] {
        let item = s.item();
        item.inject(BOOK, [Fault::StatusWith(status, "location", url)]);
        caller.invoke("Book", &item).fails("call_failed").says(&status.to_string());
    }
    let (shelf, link) = (s.name("shelf"), format!("<{url}>; rel=next").leak());
    shelf.inject("GET /guarded/shelves/*", [Fault::StatusWith(200, "link", link)]);
    caller.invoke_with("Item.linked", json!({"payload": {"shelf": shelf.key}})).fails("listing_incomplete");
    caller.invoke("SyncXml", &s.item()).ends("failed").says("external");

    let service = format!("SELECT ?target {{ SERVICE SILENT <{url}> {{ ?target ?p ?o }} }}");
    caller.plan_with("Book", json!({"select": service})).refused(400, "malformed").says("SERVICE");
    let xml = external_entity(url, "<a xmlns='urn:x:'><p>&e;</p></a>");
    let contexts = [json!(url), json!({"@version": 1.1, "@import": url})];
    let [named, imported] =
        contexts.map(|context| json!({"@context": context, "@id": "urn:x:a", "p": 1}).to_string());
    for (path, media_type, text, status) in [
        ("/v1/sparql", "application/sparql-query", &service, 400),
        ("/v1/sparql", "application/sparql-query", &format!("LOAD <{url}>"), 400),
        ("/v1/sparql", "application/sparql-update", &format!("LOAD <{url}>"), 400),
        ("/v1/sparql", "application/sparql-query", &format!("ASK FROM <{url}> {{ ?s ?p ?o }}"), 200),
        ("/v1/data", "application/ld+json", &named, 400),
        ("/v1/data", "application/ld+json", &imported, 400),
        ("/v1/data", "application/rdf+xml", &xml, 400),
    ] {
        assert_eq!(caller.post_text(path, media_type, text).status, status, "{text}");
    }

    let imports = format!("<urn:x:a> <http://www.w3.org/2002/07/owl#imports> <{url}> .");
    s.server().crash(|| {
        for (file, text, compiles) in
            [("a.jsonld", named, false), ("a.rdf", xml, false), ("a.ttl", imports, true)]
        {
            let file = s.server().project().join("model").join(file);
            fs::write(&file, text).unwrap();
            assert_eq!(s.server().command("check", &[]).is_ok(), compiles, "{file:?}");
            fs::remove_file(file).unwrap();
        }
    });
    stranger.set_nonblocking(true).unwrap();
    assert_eq!(stranger.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}
