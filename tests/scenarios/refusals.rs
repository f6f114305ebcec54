//! Requests that are turned away get their documented refusal, and nothing is sent upstream.

use crate::harness::{Scene, Topic, json, named};

pub fn topic() -> Topic {
    let together = named![
        a_missing_expired_or_altered_token_is_unauthenticated,
        a_wrong_role_learns_nothing_about_the_subject,
        a_denial_gives_its_reason,
        a_condition_on_a_missing_property_denies,
        any_one_rule_allows_and_a_rule_can_read_the_callers_claims,
        a_bad_payload_is_refused_with_its_violations,
        a_reference_in_a_payload_is_checked_against_the_graph,
        an_unknown_subject_or_action_is_not_found,
        a_body_that_cannot_be_read_is_refused,
        the_catalog_has_only_what_the_caller_may_use,
        validate_gives_the_verdict_and_does_nothing,
    ];
    Topic { together, ..Topic::default() }
}

fn a_missing_expired_or_altered_token_is_unauthenticated(s: &Scene) {
    let (item, nobody) = (s.item(), s.worker().without_token());
    nobody.invoke("Item.raise", &item).refused(401, "unauthenticated");
    nobody.validate("Item.raise", item.with(json!({}))).refused(401, "unauthenticated");
    for path in ["/v1/actions", "/v1/runs", "/v1/tasks", "/v1/sparql"] {
        nobody.get(path).refused(401, "unauthenticated");
    }
    let (worker, other) = (s.worker().token(), s.person("other", &[]).token());
    let (claims, signature) = (worker.rsplit_once('.').unwrap().0, other.rsplit_once('.').unwrap().1);
    for token in ["nonsense", &format!("{claims}."), &format!("{claims}.{signature}")] {
        let bearer = nobody.with_header("authorization", &format!("Bearer {token}"));
        bearer.invoke("Item.raise", &item).refused(401, "unauthenticated");
    }
    s.worker()
        .with_token(&["--expires-in", "-600"])
        .invoke("Item.raise", &item)
        .refused(401, "unauthenticated");
    item.was_never_called_about();
    nobody.get("/healthz").ok();
}

fn a_wrong_role_learns_nothing_about_the_subject(s: &Scene) {
    let (item, absent, visitor) = (s.item(), s.name("item"), s.person("visitor", &["visitor"]));
    let refusal = visitor.invoke("Item.raise", &item).refused(403, "forbidden").says("worker");
    assert_eq!(visitor.invoke("Item.raise", &absent).body, refusal.body);
    assert_eq!(visitor.plan("Item.raise", [&item, &absent]).body, refusal.body);
    assert_eq!(visitor.validate("Item.raise", absent.with(json!({}))).body, refusal.body);
    assert!(s.seen().is_empty());
}

fn a_denial_gives_its_reason(s: &Scene) {
    let item = s.item();
    item.set("lab:state 'CLOSED'");
    s.worker().invoke("Item.raise", &item).refused(403, "forbidden").says("target.state != 'CLOSED'");
    item.was_never_called_about();
    assert!(s.worker().list("/v1/runs").is_empty());
}

fn a_condition_on_a_missing_property_denies(s: &Scene) {
    let stateless = s.bare_item("lab:level 'LOW' ; lab:size 1");
    s.worker().invoke("Item.raise", &stateless).refused(403, "forbidden").says("state");
    stateless.was_never_called_about();
}

fn any_one_rule_allows_and_a_rule_can_read_the_callers_claims(s: &Scene) {
    let item = s.item();
    item.set("lab:colour 'red'");
    s.worker().invoke("BookOwn", &item).refused(403, "forbidden");
    s.worker().with_token(&["--claim", "colour=blue"]).invoke("BookOwn", &item).refused(403, "forbidden");
    item.was_never_called_about();
    let numbered = s.worker().with_token(&["--claim", "colour=7"]);
    numbered.invoke("BookOwn", &item).refused(403, "forbidden").says("different types");
    s.worker().with_token(&["--claim", "colour=red"]).invoke("BookOwn", &item).ends("succeeded");
    s.person("chief", &["chief"]).invoke("BookOwn", &item).ends("succeeded");
    item.shows("LOW", 2, 0);
}

fn a_bad_payload_is_refused_with_its_violations(s: &Scene) {
    let (item, (shipment, _)) = (s.item(), s.shipment());
    for (payload, path) in
        [(json!({"price": "dear"}), "price"), (json!({"price": -1}), "price"), (json!({"prize": 1}), "prize")]
    {
        let refusal =
            s.worker().invoke_with("Book", item.with(payload)).refused(422, "invalid_payload").says("price");
        assert_eq!(refusal["violations"][0]["path"], path, "{refusal}");
        assert!(refusal["violations"][0]["message"].is_string());
    }
    let planner = s.person("planner", &["scm_operator"]);
    let refusal = planner.invoke("Shipment.expedite", &shipment).refused(422, "invalid_payload");
    assert_eq!(refusal["violations"][0]["path"], "reason");
    planner.plan("Shipment.expedite", [&shipment]).refused(422, "invalid_payload");
    assert!(s.seen().is_empty());
}

fn a_reference_in_a_payload_is_checked_against_the_graph(s: &Scene) {
    let ([item, twin], absent) = (s.items(), s.name("item"));
    let asserted = json!({"@id": absent.iri, "@type": "lab:Item", "code": absent.key});
    for twin in [json!(absent.iri), asserted] {
        s.worker().invoke_with("Book", item.with(json!({"twin": twin}))).refused(422, "invalid_payload");
    }
    item.was_never_called_about();
    s.worker()
        .invoke_with("Book", item.with(json!({"twin": format!("item:{}", twin.key)})))
        .ends("succeeded");
}

fn an_unknown_subject_or_action_is_not_found(s: &Scene) {
    let (item, absent, customer, worker) = (s.item(), s.name("item"), s.customer(), s.worker());
    worker.invoke("Item.raise", &absent).refused(404, "not_found");
    worker.invoke_with("Item.raise", json!({"subject": absent.iri})).refused(404, "not_found");
    worker.invoke_with("Item.raise", json!({"subject": customer.iri})).refused(404, "not_found");
    worker.invoke("Item.rise", &item).refused(404, "not_found").says("Item.raise");
    for path in ["/v1/runs/abc", "/v1/plans/abc", "/v1/tasks/abc"] {
        worker.get(path).refused(404, "not_found");
    }
    assert!(s.seen().is_empty());
}

fn a_body_that_cannot_be_read_is_refused(s: &Scene) {
    let (item, worker) = (s.item(), s.worker());
    let send = |text: &str| worker.post_text("/v1/actions/Item.raise/invoke", "application/json", text);
    for text in ["{", "[]", "{}", &json!({"key": item.key, "subject": item.iri}).to_string()] {
        send(text).refused(400, "malformed");
    }
    let around = |level: String| format!(r#"{{"key": "{}", "payload": {{"level": {level}}}}}"#, item.key);
    send(&around("[".repeat(5000) + &"]".repeat(5000))).refused(413, "too_large").says("nesting");
    item.was_never_called_about();
}

fn the_catalog_has_only_what_the_caller_may_use(s: &Scene) {
    let buyer = s.person("buyer", &["buyer"]);
    let names: Vec<_> = buyer.list("/v1/actions").iter().map(|action| action["name"].clone()).collect();
    assert_eq!(names, ["scm:PurchaseOrder.hold"]);
    let action = buyer.get("/v1/actions/scm:PurchaseOrder.hold").ok();
    assert_eq!(action["payload_schema"]["required"], json!(["reason"]));
    assert_eq!(action["steps"][0]["compensation"]["operation_id"], "releasePurchaseOrder");
    buyer.get("/v1/actions/Item.raise").refused(403, "forbidden");
}

fn validate_gives_the_verdict_and_does_nothing(s: &Scene) {
    let ([open, closed], glass, worker) = (s.items(), s.item_of("lab:Glass"), s.worker());
    closed.set("lab:state 'CLOSED'");
    let verdict = |action, body| {
        let verdict = worker.validate(action, body).ok();
        json!([verdict["conforms"], verdict["allowed"], verdict["handler"], verdict["violations"][0]["path"]])
    };
    assert_eq!(verdict("Book", open.with(json!({}))), json!([true, true, "lab:Book", null]));
    assert_eq!(verdict("Book", closed.with(json!({}))), json!([true, false, "lab:Book", null]));
    assert_eq!(verdict("Book", open.with(json!({"price": -1}))), json!([false, false, "lab:Book", "price"]));
    assert_eq!(verdict("Pack", glass.with(json!({}))), json!([true, true, "lab:PackGlass", null]));
    assert!(s.seen().is_empty() && worker.list("/v1/runs").is_empty());
}
