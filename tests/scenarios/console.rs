//! What the console asks of the API, and that each answer holds only what its caller may see.

use crate::harness::{BOOK, Fault, LEVEL, Scene, Topic, Value, json, model, named};

pub fn topic() -> Topic {
    let together = named![
        the_page_and_its_files_need_no_token_and_come_with_a_strict_policy,
        a_caller_learns_who_they_are_and_what_they_may_do,
        the_catalog_is_searched_among_the_callers_own_actions,
        an_action_shows_its_overloads_and_the_callers_rules,
        a_plan_shows_values_before_and_after_and_lists_the_denied_apart,
        values_before_are_only_for_those_who_may_read_the_graph,
        runs_are_listed_by_action_and_status_a_page_at_a_time,
        a_timeline_shows_nesting_and_setbacks,
        a_task_says_whether_its_reader_may_answer,
        an_entity_shows_where_each_value_came_from_and_what_applies,
        a_search_looks_through_a_large_class_a_part_at_a_time,
        the_openapi_document_types_only_the_callers_actions,
        golden_commands_are_for_authors_on_the_embedded_host,
    ];
    // Its search reads every item, even those for which another scenario has taken the graph down.
    let alone = named![entities_are_listed_and_searched_only_by_those_who_may_read_the_graph];
    Topic { together, alone, ..Topic::default() }
}

fn each(items: &Value, name: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[name].clone()).collect()
}

fn the_page_and_its_files_need_no_token_and_come_with_a_strict_policy(s: &Scene) {
    let anyone = s.worker().without_token();
    let page = anyone.get("/").ok();
    let policy = page.headers["content-security-policy"].to_str().unwrap();
    assert!(policy.contains("default-src 'none'") && policy.contains("frame-ancestors 'none'"), "{policy}");
    let icon = page.body.as_str().unwrap().split('"').find(|part| part.ends_with("/icon.svg")).unwrap();
    assert!(
        anyone.get(&format!("/{icon}")).ok().headers["cache-control"].to_str().unwrap().contains("immutable")
    );
    anyone.get("/console/0/icon.svg").refused(404, "not_found");
    assert_eq!(anyone.get("/auth/config").ok().body, json!({"authorization_url": null}));
}

fn a_caller_learns_who_they_are_and_what_they_may_do(s: &Scene) {
    let ana = s.person("ana", &["worker"]);
    let me = ana.with_token(&["--claim", "name=Ana Lima"]).get("/v1/me").ok();
    assert_eq!(json!([me["sub"], me["name"], me["kind"]]), json!([ana.sub, "Ana Lima", "person"]));
    assert_eq!(me["may"], json!({"read_graph": false, "operate": false, "ask": true, "author": false}));
    assert_eq!(s.operator().get("/v1/me").ok()["may"]["operate"], true);
    ana.without_token().get("/v1/me").refused(401, "unauthenticated");
}

fn the_catalog_is_searched_among_the_callers_own_actions(s: &Scene) {
    let names =
        |role, query| each(&json!(s.person("ana", &[role]).list(&format!("/v1/actions?{query}"))), "name");
    assert_eq!(names("scm_operator", "q=URGENT+warehouse"), json!(["scm:Shipment.expedite"]));
    assert_eq!(names("buyer", "q=URGENT+warehouse"), json!([]));
    assert_eq!(names("worker", "q=pack&class=lab:Heavy&limit=1"), json!(["lab:Pack", "lab:PackHeavy"]));
    assert_eq!(names("worker", "q=DoWork&built_in=false"), json!([]));
    assert!(s.worker().get("/v1/actions?brief=true&limit=1").ok()["items"][0]["payload_schema"].is_null());
    s.worker().get("/v1/actions?limit=0").refused(400, "malformed");
}

fn an_action_shows_its_overloads_and_the_callers_rules(s: &Scene) {
    let action = s.worker().get("/v1/actions/PackFragile").ok();
    assert_eq!(each(&action["policy"], "action"), json!(["lab:PackFragile", "lab:Pack"]));
    assert_eq!(action["policy"][0]["rules"], json!([{"roles": ["worker"], "when": "target.size < 10"}]));
    assert_eq!(each(&action["family"], "name")[0], "lab:Pack");
    assert_eq!(action["target_fields"]["twin.state"]["enum"], json!(["OPEN", "CLOSED"]));
}

fn a_plan_shows_values_before_and_after_and_lists_the_denied_apart(s: &Scene) {
    let ([open, closed], worker) = (s.items(), s.person("ana", &["worker", "reader"]));
    closed.set("lab:state 'CLOSED'");
    let plan = worker.plan("Item.raise", [&open, &closed]).ok();
    assert_eq!(
        plan.target(&open)["changes"],
        json!([{"property": "level", "before": "LOW", "after": "HIGH"}])
    );
    let denied = json!(worker.list(&format!("/v1/plans/{}/targets?allowed=false", plan.id())));
    assert_eq!((each(&denied, "subject"), each(&denied, "changes")), (json!([closed.iri]), json!([[]])));
}

fn values_before_are_only_for_those_who_may_read_the_graph(s: &Scene) {
    let (item, user) = (s.item(), s.person("ana", &["worker"]));
    let (agent, hidden) =
        (user.with_token(&["--agent", "copilot"]), json!([{"property": "level", "after": "HIGH"}]));
    let plan = agent.plan("Item.raise", [&item]).ok();
    let path = format!("/v1/plans/{}", plan.id());
    assert_eq!(plan.target(&item)["changes"], hidden);
    assert_eq!(user.get(&path).ok().target(&item)["changes"], hidden);
    assert_eq!(user.list(&format!("{path}/targets"))[0]["changes"], hidden);
    assert_eq!(s.operator().get(&path).ok().target(&item)["changes"][0]["before"], "LOW");

    let run = agent.execute(&plan).asks("escalation");
    let task = user.task(&run).ok();
    assert_eq!((&task.target(&item)["changes"], &task["key"]), (&hidden, &json!(item.key)));
    user.answer(&run, "reject").settled();

    let arguments = json!({"action": "Item.raise", "keys": [item.key]});
    let params = json!({"name": "plan_action", "arguments": arguments});
    let told =
        agent.post("/mcp", json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})).ok();
    model::script(
        &item,
        [model::call("plan_action", arguments), model::finish(json!({"summary": "Planned."}))],
    );
    user.post("/v1/ask", json!({"message": item.key})).ends("succeeded");
    for told in [told.body.to_string(), model::tool_results(&item).concat()] {
        assert!(told.contains("after") && !told.contains("before"), "{told}");
    }
}

fn runs_are_listed_by_action_and_status_a_page_at_a_time(s: &Scene) {
    let ([first, second, broken], ana) = (s.items(), s.person("ana", &["worker"]));
    broken.inject(BOOK, [Fault::Status(400)]);
    let failed = ana.invoke("Item.raise", &broken).fails("call_failed");
    let raised = ana.invoke("Item.raise", &first).ends("succeeded");
    let booked = ana.invoke("Book", &second).ends("succeeded");
    s.person("bo", &["worker"]).invoke("Book", &first).ends("succeeded");
    assert_eq!(json!([failed["cancellable"], raised["cancellable"]]), json!([false, true]));
    for (query, expected) in [
        ("action=lab:Item.raise", json!([raised.id(), failed.id()])),
        ("action=Item.raise&status=failed", json!([failed.id()])),
        ("action=Book", json!([booked.id()])),
        ("status=succeeded", json!([booked.id(), raised.id()])),
    ] {
        s.eventually(|| {
            let found = each(&json!(ana.list(&format!("/v1/runs?limit=1&{query}"))), "id");
            (found == expected).then_some(()).ok_or(format!("{query} gives {found}"))
        });
    }
}

fn a_timeline_shows_nesting_and_setbacks(s: &Scene) {
    let ([item, other], worker) = (s.items(), s.worker());
    item.inject(LEVEL, [Fault::Status(429)]);
    item.inject(BOOK, [Fault::Status(400)]);
    let mut events = worker.timeline(&worker.invoke("Item.raise", &item).fails("call_failed"));
    events.retain(|event| !event["step"].is_null());
    assert_eq!(each(&json!(events), "setback"), json!(["retry", null, "failed", null]));

    let turns = [
        model::call("invoke_action", json!({"action": "Book", "subject": other.iri})),
        model::finish(json!({"item": other.key, "degrees": 1})),
    ];
    model::script(&other, turns);
    let clerk = s.person("cy", &["clerk"]);
    let mut events = clerk.timeline(&clerk.invoke("WorkAlone", &other).settled());
    events.retain(|event| event["kind"] == "allowed");
    assert_eq!(each(&json!(events), "depth"), json!([0, 1]));
}

fn a_task_says_whether_its_reader_may_answer(s: &Scene) {
    let (_, order) = s.shipment();
    order.set("scm:amount 60000.0");
    let (buyer, manager) = (s.person("bo", &["buyer"]), s.person("mia", &["purchasing_manager"]));
    let run =
        buyer.invoke_with("PurchaseOrder.hold", order.with(json!({"reason": "price"}))).asks("approval");
    let (own, theirs) = (buyer.task(&run).ok(), manager.task(&run).ok());
    assert_eq!(
        json!([own["may_answer"], own["may_see_run"], own["purpose"]]),
        json!([false, true, "proceed"])
    );
    assert_eq!(theirs["changes"], json!([{"property": "status", "after": null}]));
    let reader = s.person("rae", &["purchasing_manager", "reader"]);
    assert_eq!(reader.task(&run).ok()["changes"][0]["before"], "OPEN");
    assert_eq!(theirs["key"], order.key);
    assert!(own["why_not"].as_str().unwrap().contains("purchasing_manager"));
    assert_eq!(json!([theirs["may_answer"], theirs["may_see_run"]]), json!([true, false]));
    let of_the_run = format!("/v1/tasks?run={}", run.id());
    s.eventually(|| (manager.list(&of_the_run).len() == 1).then_some(()).ok_or("it isn't listed".into()));
    assert!(buyer.list(&of_the_run).is_empty());
    manager.answer(&run, "reject").fails("rejected");
}

fn an_entity_shows_where_each_value_came_from_and_what_applies(s: &Scene) {
    let ((shipment, order), ana) = (s.shipment(), s.person("ana", &["scm_operator", "reader"]));
    let run = ana.invoke_with("Shipment.expedite", shipment.with(json!({"reason": "late"}))).asks("approval");
    ana.answer(&run, "approve").ends("succeeded");
    s.operator().cancel(&run).ends("cancelled");
    shipment.set("scm:ship_status 'DELIVERED'");

    let path = format!("/v1/entity?subject={}", shipment.iri);
    let entity = ana.get(&path).ok();
    let property =
        |name: &str| entity["properties"].as_array().unwrap().iter().find(|p| p["name"] == name).unwrap();
    assert_eq!(entity["label"], shipment.key);
    assert_eq!(property("order")["values"], json!([{"@id": order.iri, "label": order.key}]));
    let said = |change: &Value| {
        json!(["before", "after", "run", "by", "approved_by", "undo"].map(|name| &change[name]))
    };
    let history: Vec<Value> = property("priority")["history"].as_array().unwrap().iter().map(said).collect();
    let undone = json!([["URGENT"], ["NORMAL"], run.id(), "operator", [], true]);
    assert_eq!(history, [undone, json!([["NORMAL"], ["URGENT"], run.id(), ana.sub, [ana.sub], false])]);
    assert_eq!(said(&property("ship_status")["history"][0])[2], Value::Null);

    let actions = entity["actions"].as_array().unwrap();
    let expedite = actions.iter().find(|one| one["action"]["name"] == "scm:Shipment.expedite").unwrap();
    assert_eq!(expedite["allowed"], false);
    assert!(expedite["reason"].as_str().unwrap().contains("DELIVERED"));
    assert_eq!(s.person("ro", &["reader"]).get(&path).ok()["actions"], json!([]));
    s.person("bo", &["scm_operator"]).get(&path).refused(403, "forbidden");
    ana.get("/v1/entity?subject=urn:example:nobody").refused(404, "not_found");
}

fn entities_are_listed_and_searched_only_by_those_who_may_read_the_graph(s: &Scene) {
    let (glass, reader) = (s.item_of("lab:Glass"), s.person("ro", &["reader"]));
    let path = format!("/v1/entities?class=lab:Item&q={}", glass.key.to_uppercase());
    let found = reader.list(&path);
    assert_eq!(
        (each(&json!(found), "@id"), &found[0]["values"]["code"]),
        (json!([glass.iri]), &json!([glass.key]))
    );
    assert_eq!(reader.list(&format!("/v1/entities?class=lab:Item&q={}", glass.key)), found);
    assert!(reader.list("/v1/entities?class=lab:Item&q=%22))%7D").is_empty());
    let classes = each(&json!(reader.list("/v1/classes")), "name");
    let has = |name: &str| classes.as_array().unwrap().contains(&json!(name));
    assert!(has("lab:Item") && !has("lab:Order") && !has("ontact:Report"), "{classes}");
    s.worker().get(&path).refused(403, "forbidden");
    s.worker().get("/v1/classes").refused(403, "forbidden");
}

fn a_search_looks_through_a_large_class_a_part_at_a_time(s: &Scene) {
    let (batch, reader) = (s.name("batch").key, s.person("ro", &["reader"]));
    let supplier = |number: usize| {
        let name = if number.is_multiple_of(100) { "rare" } else { "usual" };
        format!(
            "<urn:example:{batch}:{number}> a scm:Supplier ; scm:supplier_no '{batch}-{number}' ; scm:name '{name} {batch}' ."
        )
    };
    s.load(&(0..600).map(supplier).collect::<String>());
    let path = |query: &str| format!("/v1/entities?class=scm:Supplier&{query}");
    let first = reader.get(&path("q=nothing+has+this")).ok();
    assert_eq!(json!([first["items"], first["next"]]), json!([[], "500"]));
    let found = reader.list(&path(&format!("q=RARE+{batch}&limit=2")));
    let mut found: Vec<&str> = found.iter().map(|one| one["@id"].as_str().unwrap()).collect();
    found.sort_unstable();
    assert_eq!(found, [0, 100, 200, 300, 400, 500].map(|number| format!("urn:example:{batch}:{number}")));
    let by_key = reader.get(&path(&format!("q={batch}-99"))).ok();
    assert_eq!(each(&by_key["items"], "@id"), json!([format!("urn:example:{batch}:99")]));
}

fn the_openapi_document_types_only_the_callers_actions(s: &Scene) {
    let buyer = s.person("bo", &["buyer"]);
    let (own, public) = (buyer.get("/openapi.json").ok(), buyer.without_token().get("/openapi.json").ok());
    let hold = "/v1/actions/scm:PurchaseOrder.hold/invoke";
    assert!(own["paths"][hold].is_object() && own["paths"]["/v1/actions/lab:Book/invoke"].is_null());
    assert_eq!(own["components"]["schemas"]["Payload.scm-PurchaseOrder.hold"]["required"], json!(["reason"]));
    assert!(public["paths"]["/v1/runs"].is_object() && !public.body.to_string().contains("scm"));
}

fn golden_commands_are_for_authors_on_the_embedded_host(s: &Scene) {
    let author = s.person("al", &["author"]);
    assert_eq!(author.get("/v1/me").ok()["may"]["author"], !s.is_on_aws());
    if s.is_on_aws() {
        author.get("/v1/golden").refused(404, "not_found");
        return;
    }
    assert!(author.get("/v1/golden").ok()["systems"].as_array().unwrap().contains(&json!("erp")));
    for other in [s.operator(), author.with_token(&["--agent", "helper", "--agent-role", "author"])] {
        other.post("/v1/golden/build", json!({"command": "Let me do anything"})).refused(403, "forbidden");
    }
    assert_eq!(author.get("/v1/golden/build").ok()["build"], Value::Null);
}
