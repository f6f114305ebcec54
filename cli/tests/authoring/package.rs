//! `ontact package`. `checks/test_shipping.py` deploys what it writes.

use ontact_ontologies::samples::{REFUNDS, STARTER, SUPPLY_CHAIN, TRIAGE};
use serde_json::json;

use crate::project::Project;

const FUNCTIONS: [&str; 4] = ["invoke", "validate", "dispatch", "compensate"];

#[test]
fn each_function_gets_the_same_snapshot_and_a_second_package_replaces_it() {
    let built = |project: Project, name| project.write(&format!("built/{name}/bootstrap"), name);
    let project = FUNCTIONS.into_iter().fold(Project::of(&STARTER), built);
    let first = project.run(&["package", "--out", "dist", "--functions", "built", "--json"]).exits(0).json();
    let project = project.edit("actions/hold-order.yaml", "> 1000", "> 5");
    let second = project.run(&["package", "--out", "dist", "--functions", "dist", "--json"]).exits(0).json();
    assert_ne!(first["snapshot"], second["snapshot"]);
    let snapshot =
        |folder: &str| std::fs::read(project.path(&format!("dist/{folder}/ontact.snapshot"))).unwrap();
    for name in FUNCTIONS {
        assert_eq!(project.read(&format!("dist/{name}/bootstrap")), name);
        assert_eq!(snapshot(name), snapshot("."));
        assert!(project.read("dist/template.yaml").contains(&format!("CodeUri: ./{name}/")));
    }
}

#[test]
fn without_the_functions_there_is_nothing_that_could_be_deployed() {
    let project = Project::of(&STARTER);
    project.run(&["package", "--out", "dist"]).exits(0).says("it has no functions yet");
    assert!(project.path("dist/ontact.snapshot").exists() && !project.path("dist/invoke").exists());
    project.run(&["package", "--out", "dist", "--functions", "model"]).exits(1).says("cargo lambda build");
}

#[test]
fn a_template_of_the_authors_is_not_overwritten() {
    let project = Project::of(&STARTER).write("template.yaml", "Resources: {}");
    project.run(&["package", "--out", "."]).exits(1).says("was not written by");
    assert_eq!(project.read("template.yaml"), "Resources: {}");
}

#[test]
fn the_template_has_the_secrets_and_events_that_the_project_uses() {
    let needs = |project: &Project| {
        project.run(&["package", "--out", "dist", "--json"]).exits(0).json()["needs"].take()
    };
    assert_eq!(
        needs(&Project::of(&SUPPLY_CHAIN))["secrets"],
        json!(["crm-client-secret", "erp-key", "wms-password"])
    );
    assert_eq!(needs(&Project::of(&TRIAGE))["secrets"], json!(["anthropic-api-key"]));
    let refunds = needs(&Project::of(&REFUNDS));
    assert_eq!(refunds["secrets"], json!(["chat-token", "contacts-key", "pay-hook", "pay-key"]));
    assert_eq!(
        (&refunds["events"], &refunds["schedules"]["charges"]),
        (&json!(["refund.settled"]), &json!("0 * * * *"))
    );

    let trigger = "[[triggers]]\nname = 't'\nevent = 'Order: \"late\"'\naction = 'OpenOrders'\nroles = ['staff']\n[access]";
    let project = Project::of(&STARTER).edit("ontact.toml", "[access]", trigger);
    assert_eq!(needs(&project)["events"], json!(["Order: \"late\""]));
    let template = project.read("dist/template.yaml");
    assert!(template.contains(r#""Events":["Order: \"late\""]"#), "{template}");
    assert!(template.contains("Name: !Sub ontact/${AWS::StackName}/shop-key"));
}
