//! `validate`, `map` and `operations`, which need no project, and what any command does with wrong usage.

use ontact_ontologies::samples::{STARTER, SUPPLY_CHAIN};
use serde_json::json;

use crate::project::Project;

#[test]
fn validate_says_whether_data_conforms_in_its_json_and_its_exit_status() {
    let validate = ["validate", "--shapes", "model/orders.ttl", "data/orders.ttl", "--json"];
    let project = Project::of(&STARTER);
    assert_eq!(project.run(&validate).exits(0).json(), json!({"conforms": true, "results": []}));
    let report = project.edit("data/orders.ttl", "SHIPPED", "LOST").run(&validate).exits(1).json();
    assert_eq!(json!([report["conforms"], report["results"][0]["value"]]), json!([false, "LOST"]));
}

#[test]
fn map_prints_n_quads() {
    let mapping = "PREFIX rml: <http://w3id.org/rml/>
        [] rml:logicalSource [ rml:referenceFormulation rml:JSONPath ; rml:iterator '$[*]' ] ;
           rml:subjectMap [ rml:template 'urn:x:{id}' ] ;
           rml:predicateObjectMap [ rml:predicate <urn:x:name> ; rml:objectMap [ rml:reference 'name' ] ] .";
    let project =
        Project::of(&STARTER).write("map.ttl", mapping).write("in.json", r#"[{"id": 1, "name": "é"}]"#);
    let said = project.run(&["map", "--mapping", "map.ttl", "in.json"]).exits(0);
    assert_eq!(said.text, "<urn:x:1> <urn:x:name> \"é\" .\n");
}

#[test]
fn operations_lists_each_with_its_slots() {
    let listed =
        Project::of(&SUPPLY_CHAIN).run(&["operations", "systems/erp.yaml", "--json"]).exits(0).json();
    let hold = listed.as_array().unwrap().iter().find(|one| one["id"] == "holdPurchaseOrder").unwrap();
    let slots: Vec<_> = hold["slots"].as_array().unwrap().iter().map(|slot| &slot["name"]).collect();
    assert!(slots.contains(&&json!("path.id")) && slots.contains(&&json!("body.reason")), "{hold}");
}

#[test]
fn wrong_usage_has_an_exit_status_of_its_own() {
    let project = Project::of(&STARTER);
    for arguments in [&["chek"][..], &["check", "--nope"], &["validate"]] {
        project.run(arguments).exits(2);
    }
    project.run(&["operations", "missing.yaml"]).exits(1).says("missing.yaml");
}
