//! What runs leave in the graph about themselves.

use crate::harness::{BOOK, Fault, Scene, Subject, Topic, Value, json, named};

pub fn topic() -> Topic {
    let together = named![
        the_documented_query_says_who_changed_a_value_how_and_on_whose_yes,
        a_run_that_failed_is_on_record_too
    ];
    Topic { together, ..Topic::default() }
}

/// The query of docs/graph.md, asked about another shipment: the value, the action, the requester and the approver.
fn history(s: &Scene, shipment: &Subject) -> Vec<Value> {
    let page = include_str!("../../docs/graph.md");
    let query = page
        .split("```sparql")
        .find(|block| block.contains("?approver"))
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let answer = s
        .operator()
        .post_text("/v1/sparql", "application/sparql-query", &query.replace("SHP-03", &shipment.key))
        .ok();
    let row =
        |row: &Value| json!(["value", "action", "who", "approver"].map(|name| row[name]["value"].clone()));
    answer["results"]["bindings"].as_array().unwrap().iter().map(row).collect()
}

fn the_documented_query_says_who_changed_a_value_how_and_on_whose_yes(s: &Scene) {
    let ((shipment, _), [ana, bo]) =
        (s.shipment(), ["ana", "bo"].map(|name| s.person(name, &["scm_operator"])));
    let run = ana.invoke_with("Shipment.expedite", shipment.with(json!({"reason": "late"}))).asks("approval");
    bo.answer(&run, "approve").ends("succeeded");
    let action = "https://example.org/supply-chain#Shipment.expedite";
    assert_eq!(history(s, &shipment), [json!(["URGENT", action, ana.sub, bo.sub])]);
    s.operator().cancel(&run).ends("cancelled");
    assert_eq!(
        history(s, &shipment),
        [json!(["NORMAL", action, "operator", null]), json!(["URGENT", action, ana.sub, bo.sub])]
    );
}

fn a_run_that_failed_is_on_record_too(s: &Scene) {
    let (item, agent) = (s.item(), s.worker().with_token(&["--agent", "helper", "--agent-role", "worker"]));
    item.inject(BOOK, [Fault::Status(400)]);
    let run = agent.invoke("Item.raise", &item).fails("call_failed");
    let query = format!(
        "SELECT ?said {{ <urn:ontact:run:{}> a prov:Activity ; prov:used <{}> ; ontact:outcome|ontact:agent|ontact:requestedBy ?said }}",
        run.id(),
        item.iri
    );
    assert_eq!(s.operator().column(&query), ["failed", "helper", &agent.sub]);
}
