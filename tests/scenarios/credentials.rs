//! Each kind of system authentication, and that no secret comes back out.

use axum::{Router, http::StatusCode, routing::get};

use crate::harness::{Fault, Scene, Topic, json, named};

pub fn topic() -> Topic {
    let together = named![
        each_system_gets_its_own_credential_and_never_the_callers,
        a_refused_oauth_token_is_replaced_once,
        a_secret_that_a_system_quotes_back_is_shown_nowhere,
        a_secret_is_found_behind_json_escapes,
    ];
    let escaped = async || (StatusCode::BAD_REQUEST, r#"{"error": "bad key the-lab\u0027s key\u0026more"}"#);
    Topic { together, routes: Router::new().route("/escaped/{code}", get(escaped)), ..Topic::default() }
}

fn each_system_gets_its_own_credential_and_never_the_callers(s: &Scene) {
    let ((shipment, _), customer, item) = (s.shipment(), s.customer(), s.item());
    let caller = s.person("caller", &["scm_operator", "worker", "coordinator"]);
    let run =
        caller.invoke_with("Shipment.expedite", shipment.with(json!({"reason": "late"}))).asks("approval");
    caller.answer(&run, "approve").ends("succeeded");
    caller.invoke_with("Customer.notify", customer.with(json!({"message": "late"}))).ends("succeeded");
    caller.invoke("BookGuarded", &item).ends("succeeded");
    caller
        .invoke_with("GetWorkOrder", json!({"payload": {"workOrderId": item.key}}))
        .fails("call_failed")
        .says("404");

    let [wms, erp, crm, lab, facilities] = s.seen().try_into().unwrap();
    assert_eq!(wms.headers["authorization"], "Basic b250YWN0OnNhbXBsZS13bXMtcGFzc3dvcmQ=");
    assert_eq!(erp.headers["x-api-key"], "sample-erp-key");
    assert!(crm.headers["authorization"].to_str().unwrap().starts_with("Bearer sample-crm-token-"));
    let query: Vec<_> = form_urlencoded::parse(lab.uri.query().unwrap().as_bytes()).collect();
    assert_eq!(query, [("api_key".into(), s.lab_key().into())]);
    assert_eq!(facilities.headers["authorization"], "Bearer sample-facilities-token");
    assert!(!erp.headers.contains_key("authorization") && !lab.headers.contains_key("authorization"));
}

fn a_refused_oauth_token_is_replaced_once(s: &Scene) {
    let (manager, route) = (s.person("manager", &["account_manager"]), "POST /crm/notices");
    for (refusals, status, notices) in [(1, "succeeded", 1), (3, "failed", 0)] {
        let customer = s.customer();
        customer.inject(route, vec![Fault::Status(401); refusals]);
        manager.invoke_with("Customer.notify", customer.with(json!({"message": "late"}))).ends(status);
        let [first, second] = customer.seen().try_into().unwrap();
        assert_ne!(first.headers["authorization"], second.headers["authorization"]);
        assert_eq!(s.listed(&s.samples().crm, "/notices", &customer).len(), notices);
    }
}

fn a_secret_that_a_system_quotes_back_is_shown_nowhere(s: &Scene) {
    let (item, worker) = (s.item(), s.worker());
    item.inject(
        "POST /guarded/bookings",
        [Fault::Rewrite(500, json!({"error": format!("bad key {}", s.lab_key())}))],
    );
    let plan = worker.plan("BookGuarded", [&item]).ok();
    let run = worker.execute(&plan).asks("attention").says("bad key");
    let log = s.eventually(|| {
        Some(s.log()).filter(|log| log.contains(run.id())).ok_or("the call for attention isn't logged".into())
    });
    let provenance = s.operator().column(
        "SELECT ?o { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } FILTER CONTAINS(STR(?o), 'the-lab') }",
    );
    let shown = json!([
        plan.body,
        run.body,
        worker.timeline(&run),
        s.operator().task(&run).ok().body,
        provenance,
        log
    ]);
    assert!(!shown.to_string().contains("the-lab"), "{shown}");
}

fn a_secret_is_found_behind_json_escapes(s: &Scene) {
    s.worker().invoke("ReadEscaped", &s.item()).fails("call_failed").says("bad key [secret]");
}
