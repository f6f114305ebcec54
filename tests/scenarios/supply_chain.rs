//! The supply-chain sample, against its real ERP, WMS and CRM.

use crate::harness::{Fault, Scene, Subject, Topic, json, named};

pub fn topic() -> Topic {
    let together = named![
        late_shipments_are_planned_approved_run_and_cancelled,
        the_erps_refusal_undoes_the_step_before_it,
        a_lost_reply_from_the_erp_makes_only_one_request,
        an_order_is_held_and_released,
        a_slow_lookup_does_not_overwrite_a_newer_write,
        a_large_order_is_held_only_with_a_managers_yes,
        a_notice_is_sent_and_withdrawn,
    ];
    // Any Mutation of the WMS outdates the cache.
    Topic {
        together,
        alone: named![a_shipment_is_looked_up_once_until_the_wms_is_changed],
        ..Topic::default()
    }
}

/// Its priority in the graph and in the WMS, and how many of the ERP's expedite requests stand.
#[track_caller]
fn shows(s: &Scene, (shipment, order): &(Subject, Subject), priority: &str, requests: usize) {
    assert_eq!(shipment.value("scm:priority"), priority);
    assert_eq!(s.read(&s.samples().wms, &format!("/shipments/{}", shipment.key))["priority"], priority);
    let all = s.listed(&s.samples().erp, "/expedite-requests", order);
    assert_eq!(all.iter().filter(|request| request["withdrawn"].is_null()).count(), requests, "{all:?}");
}

fn late_shipments_are_planned_approved_run_and_cancelled(s: &Scene) {
    let planner = s.person("planner", &["scm_operator", "reader"]);
    let sample =
        |n: u32| (s.existing("shipment", &format!("SHP-0{n}")), s.existing("order", &format!("PO-00{n}")));
    let (delivered, late, just_in_time) = (sample(1), [sample(2), sample(3)], sample(4));
    let filter = json!([{"property": "delay_days", "op": ">", "value": 3}]);
    let plan = planner
        .plan_with("Shipment.expedite", json!({"filter": filter, "payload": {"reason": "line stops"}}))
        .ok();
    assert_eq!(
        json!([plan["allowed"], plan["denied"], plan["needs_approval"]]),
        json!([2, 1, true]),
        "{plan}"
    );
    assert_eq!(plan.target(&delivered.0)["allowed"], false);
    assert!(plan.target(&delivered.0)["reason"].to_string().contains("DELIVERED"));
    let calls = &plan.target(&late[1].0)["calls"];
    assert_eq!(
        json!([calls[0]["step"], calls[0]["method"], calls[0]["path"]]),
        json!(["wms", "PUT", "/shipments/SHP-03/priority"])
    );
    assert_eq!(calls[0]["body"], json!({"priority": "URGENT", "requestedBy": planner.sub}));
    assert_eq!(calls[1]["body"], json!({"poId": "PO-003", "reason": "line stops"}));

    let run = planner.execute(&plan).asks("approval");
    late.iter().for_each(|(shipment, _)| shipment.was_never_called_about());
    let run = planner.answer(&run, "approve").ends("succeeded");
    late.iter().for_each(|late| shows(s, late, "URGENT", 1));
    assert_eq!(late[1].0.seen()[0].body(), calls[0]["body"]);

    planner.cancel(&run).ends("cancelled");
    late.iter().for_each(|late| shows(s, late, "NORMAL", 0));
    assert_eq!(
        s.listed(&s.samples().erp, "/expedite-requests", &late[0].1)[0]["withdrawn"],
        "no longer wanted"
    );
    delivered.0.was_never_called_about();
    just_in_time.0.was_never_called_about();
}

fn the_erps_refusal_undoes_the_step_before_it(s: &Scene) {
    let (both, caller) = (s.shipment(), s.person("caller", &["scm_operator", "buyer"]));
    caller.invoke_with("PurchaseOrder.hold", both.1.with(json!({"reason": "price"}))).ends("succeeded");
    let run =
        caller.invoke_with("Shipment.expedite", both.0.with(json!({"reason": "late"}))).asks("approval");
    caller.answer(&run, "approve").fails("call_failed").says("is on hold");
    let priority = "PUT /wms/shipments/*/priority";
    assert_eq!(both.0.calls()[1..], [priority, "POST /erp/expedite-requests", priority]);
    shows(s, &both, "NORMAL", 0);
}

fn a_lost_reply_from_the_erp_makes_only_one_request(s: &Scene) {
    let (both, planner) = (s.shipment(), s.person("planner", &["scm_operator"]));
    both.1.inject("POST /erp/expedite-requests", [Fault::DropReply]);
    let run =
        planner.invoke_with("Shipment.expedite", both.0.with(json!({"reason": "late"}))).asks("approval");
    planner.answer(&run, "approve").ends("succeeded");
    assert_eq!(both.1.count("POST /erp/expedite-requests"), 2);
    shows(s, &both, "URGENT", 1);
}

fn an_order_is_held_and_released(s: &Scene) {
    let ((_, order), buyer) = (s.shipment(), s.person("buyer", &["buyer"]));
    let status = || {
        json!([
            order.value("scm:status"),
            s.read(&s.samples().erp, &format!("/purchase-orders/{}", order.key))["status"]
        ])
    };
    let run =
        buyer.invoke_with("PurchaseOrder.hold", order.with(json!({"reason": "price"}))).ends("succeeded");
    assert_eq!(json!([run["results"][0]["@id"], run["results"][0]["status"]]), json!([order.iri, "ON_HOLD"]));
    assert_eq!(status(), json!(["ON_HOLD", "ON_HOLD"]));
    let run = buyer.cancel(&run).asks("approval");
    s.person("manager", &["purchasing_manager"]).answer(&run, "approve").ends("cancelled");
    assert_eq!(status(), json!(["OPEN", "OPEN"]));
}

fn a_large_order_is_held_only_with_a_managers_yes(s: &Scene) {
    let ((_, order), buyer) = (s.shipment(), s.person("buyer", &["buyer"]));
    order.set("scm:amount 50000.01");
    let run =
        buyer.invoke_with("PurchaseOrder.hold", order.with(json!({"reason": "price"}))).asks("approval");
    order.was_never_called_about();
    s.person("manager", &["purchasing_manager"]).answer(&run, "approve").ends("succeeded");
    assert_eq!(order.value("scm:status"), "ON_HOLD");
}

fn a_notice_is_sent_and_withdrawn(s: &Scene) {
    let (customer, manager) = (s.customer(), s.person("manager", &["account_manager"]));
    let message = "Délai: \"3 days\" & $secret.erp-key";
    let run =
        manager.invoke_with("Customer.notify", customer.with(json!({"message": message}))).ends("succeeded");
    let reason = "wrong date?&reason=# ü";
    manager.post(&format!("/v1/runs/{}/cancel", run.id()), json!({"reason": reason})).ends("cancelled");
    let notices = s.listed(&s.samples().crm, "/notices", &customer);
    assert_eq!(
        json!([notices.len(), notices[0]["message"], notices[0]["withdrawn"]]),
        json!([1, message, reason])
    );
}

fn a_shipment_is_looked_up_once_until_the_wms_is_changed(s: &Scene) {
    let (shipment, planner) = (s.name("shipment"), s.person("planner", &["scm_operator"]));
    s.samples().add_shipment(&shipment.key, &shipment.key, 2);
    let look_up = || {
        planner
            .invoke_with("GetShipment", json!({"payload": {"shipment_no": shipment.key}}))
            .ends("succeeded")
    };
    let (first, second) = (look_up(), look_up());
    let expected = json!([{"@id": shipment.iri, "@type": first["results"][0]["@type"], "shipment_no": shipment.key,
        "ship_status": "IN_TRANSIT", "priority": "NORMAL", "delay_days": 2}]);
    assert_eq!(json!([first["cached"], first["results"]]), json!([false, expected]));
    assert_eq!(json!([second["cached"], second["results"], second["id"]]), json!([true, expected, null]));
    assert_eq!(shipment.calls(), ["GET /wms/shipments/*"]);
    assert_eq!(shipment.value("scm:delay_days"), "2");

    let order = s.existing("order", &shipment.key);
    order.set(&format!("a scm:PurchaseOrder ; scm:po_no '{}' ; scm:status 'OPEN'", order.key));
    shipment.set(&format!("scm:order <{}>", order.iri));
    let run =
        planner.invoke_with("Shipment.expedite", shipment.with(json!({"reason": "late"}))).asks("approval");
    planner.answer(&run, "approve").ends("succeeded");
    assert_eq!(look_up()["results"][0]["priority"], "URGENT");
}

fn a_slow_lookup_does_not_overwrite_a_newer_write(s: &Scene) {
    let (both, planner) = (s.shipment(), s.person("planner", &["scm_operator"]));
    let run =
        planner.invoke_with("Shipment.expedite", both.0.with(json!({"reason": "late"}))).asks("approval");
    let gate = both.0.hold_reply("GET /wms/shipments/*");
    let lookup =
        planner.not_waiting().invoke_with("GetShipment", json!({"payload": {"shipment_no": both.0.key}}));
    gate.reached();
    planner.answer(&run, "approve").ends("succeeded");
    gate.release();
    lookup.ends("succeeded");
    shows(s, &both, "URGENT", 1);
}
