//! Payloads and results against their shapes, request functions, and response mappings.

use axum::{Router, extract::Path, routing::get};

use super::cache::READ;
use crate::harness::{BOOK, Fault, Scene, Topic, UNBOOK, Value, json, named};

pub fn topic() -> Topic {
    let xml = async |Path(code): Path<String>| {
        format!(r#"<?xml version="1.0"?><reading code="{code}"><level>TOP</level></reading>"#)
    };
    let together = named![
        a_violation_names_its_json_path_and_carries_the_shapes_message,
        a_sparql_constraint_reads_the_graph,
        functions_build_a_request_and_a_warning_stops_nothing,
        a_result_that_breaks_its_contract_is_not_returned_cached_or_written,
        a_mutation_whose_result_breaks_its_contract_is_undone,
        a_mapping_replaces_what_it_covers_and_nothing_else,
        an_xml_response_is_mapped,
        a_mapping_adds_its_class_and_takes_no_other_away,
        what_a_mapping_says_beside_the_result_is_checked_too,
    ];
    Topic { together, routes: Router::new().route("/readings/{code}/xml", get(xml)), ..Topic::default() }
}

fn a_violation_names_its_json_path_and_carries_the_shapes_message(s: &Scene) {
    let item = s.item();
    let lines = json!([{"twin": item.iri}, {"twin": item.iri, "price": 0}, {"twin": s.name("item").iri}, {"twin": {"code": "made up"}}]);
    let refusal =
        s.worker().invoke_with("Buy", item.with(json!({"lines": lines}))).refused(422, "invalid_payload");
    let violations = refusal["violations"].as_array().unwrap();
    let mut paths: Vec<&str> =
        violations.iter().map(|violation| violation["path"].as_str().unwrap()).collect();
    paths.sort_unstable();
    assert_eq!(paths, ["lines[1].price", "lines[2].twin", "lines[3].twin"], "{refusal}");
    assert!(
        violations.contains(&json!({"path": "lines[1].price", "message": "must cost something"})),
        "{refusal}"
    );
    item.was_never_called_about();
}

fn a_sparql_constraint_reads_the_graph(s: &Scene) {
    let [item, closed] = s.items();
    let body = item.with(json!({"lines": {"twin": closed.set("lab:state 'CLOSED'").iri}}));
    s.worker()
        .invoke_with("Buy", body)
        .refused(422, "invalid_payload")
        .says("can't hold an item that is closed");
}

fn functions_build_a_request_and_a_warning_stops_nothing(s: &Scene) {
    let [item, first, second] = s.items();
    let (price, note): (Value, _) = ("1234567890.12345678".parse().unwrap(), "\" } # too long");
    let lines = json!([{"twin": second.iri, "price": price}, {"twin": first.iri}]);
    s.worker().invoke_with("Buy", item.with(json!({"lines": lines, "note": note}))).ends("succeeded");
    let sent = item.seen().remove(0);
    assert_eq!(sent.headers["x-lines"], "2");
    assert_eq!(
        sent.body(),
        json!({"item": item.key, "note": note, "lines": [{"code": second.key, "price": price}, {"code": first.key}]})
    );
}

fn a_result_that_breaks_its_contract_is_not_returned_cached_or_written(s: &Scene) {
    let item = s.item();
    item.inject(READ, [Fault::Rewrite(200, json!({"code": item.key, "number": "many", "note": "red"}))]);
    let run = s.worker().invoke("Sync", &item).fails("result_invalid").says("size");
    assert_eq!(
        json!([run["results"], item.value("lab:size"), item.value("lab:colour")]),
        json!([[], "1", ""])
    );
    assert_eq!(s.worker().invoke("Sync", &item).ends("succeeded")["cached"], false);

    // By shape too, and when a renamed field leaves the mapping with no subject.
    item.inject(READ, [Fault::Rewrite(200, json!({"note": "no number"}))]);
    s.worker().invoke("Read", &item).fails("result_invalid").says("number");
    let other = s.item();
    other.inject(READ, [Fault::Rewrite(200, json!({"id": other.key, "number": 5}))]);
    s.worker().invoke("Sync", &other).fails("result_invalid").says("subject");
}

fn a_mutation_whose_result_breaks_its_contract_is_undone(s: &Scene) {
    let item = s.item();
    let id = format!("{}.odd", item.key);
    item.inject(BOOK, [Fault::Rewrite(201, json!({"id": id}))]);
    item.inject(UNBOOK, [Fault::Status(204)]);
    let run = s.worker().invoke("Book", &item).fails("result_invalid");
    assert_eq!((&run["results"], item.calls()), (&json!([]), vec![BOOK.to_owned(), UNBOOK.to_owned()]));
}

fn a_mapping_replaces_what_it_covers_and_nothing_else(s: &Scene) {
    let item = s.item();
    item.set("lab:colour 'red'")
        .inject(READ, [Fault::Rewrite(200, json!({"code": item.key, "number": 7, "note": null}))]);
    let run = s.worker().invoke("Sync", &item).ends("succeeded");
    assert_eq!(json!([run["results"][0]["@id"], run["results"][0]["size"]]), json!([item.iri, 7]));
    assert_eq!(
        ["lab:size", "lab:colour", "lab:state"].map(|property| item.value(property)),
        ["7", "", "OPEN"]
    );
}

fn an_xml_response_is_mapped(s: &Scene) {
    let item = s.item();
    s.worker().invoke("SyncXml", &item).ends("succeeded");
    assert_eq!(item.value("lab:level"), "TOP");
}

fn what_a_mapping_says_beside_the_result_is_checked_too(s: &Scene) {
    let [item, other] = s.items();
    for (iri, state, complaint) in
        [(&*other.iri, "BOGUS", "state of"), ("urn:ontact:run:1", "OPEN", "record of runs")]
    {
        item.inject(BOOK, [Fault::Rewrite(201, json!({"id": other.key, "iri": iri, "state": state}))]);
        other.inject(UNBOOK, [Fault::Status(204)]);
        s.worker().invoke("Spawn", &item).fails("result_invalid").says(complaint);
    }
    assert_eq!(other.value("lab:state"), "OPEN");
}

fn a_mapping_adds_its_class_and_takes_no_other_away(s: &Scene) {
    let glass = s.item_of("lab:Glass");
    s.worker().invoke("Sync", &glass).ends("succeeded");
    assert_eq!(glass.value("a"), "https://example.org/lab#Glass,https://example.org/lab#Item");
}
