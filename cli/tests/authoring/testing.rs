//! `ontact test`.

use ontact_ontologies::samples::{self, REFUNDS, STARTER, SUPPLY_CHAIN, TRIAGE};

use crate::project::Project;

const HOLD: &str = "invoke: { action: Order.hold, key: A-1, payload: { reason: x }, as: { roles: [staff] } }";

fn playing(scenario: &str) -> Project {
    Project::of(&STARTER).write("tests/hold-order.yaml", scenario)
}

#[test]
fn every_sample_passes_its_own_tests_with_faults() {
    for sample in &samples::ALL {
        let report = Project::of(sample).run(&["test", "--faults", "--json"]).exits(0).json();
        let scenarios = report["scenarios"].as_array().unwrap();
        assert!(scenarios.iter().any(|one| one["faults"]["count"].as_u64() > Some(3)), "{report}");
    }
}

#[test]
fn faults_find_the_hole_where_a_compensation_is_removed() {
    let project = Project::of(&SUPPLY_CHAIN);
    let action = project.read("actions/expedite-shipment.yaml");
    let undo = &action[action.find("    compensation:").unwrap()..action.find("  - name: erp").unwrap()];
    let only_success = project.read("tests/shipments.yaml").split("    - cancel:").next().unwrap().to_owned();
    let project =
        project.edit("actions/expedite-shipment.yaml", undo, "").write("tests/shipments.yaml", &only_success);
    project.run(&["test"]).exits(0);
    let said = project.run(&["test", "--faults"]).exits(1);
    said.says("an effect remains after a failure at step erp of scm:Shipment.expedite")
        .says("an effect remains after a cancel afterwards")
        .says("step wms has no compensation");
}

#[test]
fn faults_say_where_a_person_is_called_and_an_idempotency_key_spares_them() {
    let project =
        playing(&format!("stubs: {{ step: hold, reply: {{ body: {{ id: h }} }} }}\nscript: [{{ {HOLD} }}]"));
    project
        .run(&["test", "--faults", "--strict"])
        .exits(0)
        .says("of 4 replays, 0 left an effect and 0 called a person");
    let project = project.edit("ontact.toml", "idempotency_header", "# ");
    let said = project.run(&["test", "--faults"]).exits(0);
    said.says("a person is called after a lost reply at step hold")
        .says("a person is called after a crash at step hold");
    project.run(&["test", "--faults", "--strict"]).exits(1);
}

#[test]
fn the_manuals_example_passes() {
    let manual = include_str!("manual.txt"); // A link to docs/testing.md, so that the package has it.
    let example = manual.split_once("```yaml\n").unwrap().1.split_once("```").unwrap().0;
    playing(example).run(&["test"]).exits(0);
    playing(&format!("\u{feff}{}", example.replace('\n', "\r\n"))).run(&["test"]).exits(0);
}

#[test]
fn an_expectation_that_is_not_met_names_its_line_and_what_was_there() {
    for (expect, message) in [
        ("status: failed", "`status` is \"succeeded\", and \"failed\" was expected"),
        ("stauts: failed", "did you mean `status`?"),
        ("refused: forbidden", "it wasn't refused"),
        ("eror: null", "did you mean `error`?"),
        ("graph: { 'ordr:A-1': null }", "one of the project's prefixes"),
        ("graph: { 'order:A-1': { totl: null } }", "did you mean `total`?"),
        ("calls: []", "the calls were [hold]"),
        ("calls: [{ body: { order: A-2 } }]", "`calls[0].body.order` is \"A-1\""),
        ("graph: { 'order:A-1': { total: 80, status: OPEN } }", "`order:A-1.status` is \"HELD\""),
        ("graph: { 'order:A-1': null }", "and null was expected"),
    ] {
        let said = playing(&format!("script:\n  - {HOLD}\n    expect: {{ {expect} }}")).run(&["test"]);
        said.exits(1).says("tests/hold-order.yaml:2: ").says(message);
    }
    playing(&format!("script:\n  - {HOLD}\n  - {HOLD}"))
        .run(&["test"])
        .exits(1)
        .says(":3: it was refused with `forbidden`");
}

#[test]
fn every_mistake_in_a_scenario_is_reported_with_its_line() {
    let scenario = "stub: []\nstubs:\n  - { step: hodl, reply: 200 }\n  - { step: hold, reply: dorp }\nscript:\n  - invoke: { action: Order.hld }\n  - advance: soon\n  - cancel:\n    run: first\n";
    let said = playing(scenario).run(&["test"]).exits(1);
    said.says(":1: a scenario has no key `stub`; did you mean `stubs`?")
        .says(":3: there is no step `hodl`; did you mean `hold`?")
        .says(":4: a reply is `drop`")
        .says(":6: the project has no action `Order.hld`; did you mean `Order.hold`?")
        .says(":7: `advance` takes a length of time")
        .says(":8: no earlier line names a run `first`");
    playing("").run(&["test"]).exits(1).says("has no scenarios");
}

#[test]
fn a_scenario_has_its_own_data_clock_and_named_runs() {
    let scenario = r#"
data: order:B a shop:Order ; shop:number "007" ; shop:total 5000.0 ; shop:status "OPEN" .
now: 2031-05-01T00:00:00Z
script:
  - invoke: { action: Order.hold, key: 007, payload: { reason: x }, as: { roles: [staff] } }
    run: first
    expect: { status: waiting, started_at: "2031-05-01T00:00:00Z" }
  - advance: 20d
  - invoke: { action: Order.hold, key: A-2, payload: { reason: x } }
  - advance: 11d
    expect: { status: waiting }
  - run: first
    expect: { status: failed, calls: [] }
"#;
    playing(scenario).run(&["test"]).exits(0);
}

#[test]
fn a_schedule_fires_only_in_a_scenario_that_asks() {
    let trigger = "[[triggers]]\nname = 'nightly'\nschedule = '0 3 * * *'\naction = 'Order.hold'\nkey = 'A-1'\npayload = { reason = 'x' }\nroles = ['staff']\n[access]";
    for (on, expect) in
        [(true, "{ requested_by: 'trigger:nightly', calls: [hold] }"), (false, "{ calls: [] }")]
    {
        let project = playing(&format!("schedules: {on}\nscript: [{{ advance: 4h, expect: {expect} }}]"));
        project.edit("ontact.toml", "[access]", trigger).run(&["test"]).exits(0);
    }
}

#[test]
fn the_models_turns_serve_either_provider_and_must_suffice() {
    let project = Project::of(&TRIAGE).edit("ontact.toml", "# substitute", "substitute");
    project.run(&["test"]).exits(0);
    let project =
        project.edit("tests/triage.yaml", "  - finish: { priority: \"tasks:Critical\", labels", "# ");
    project.run(&["test"]).exits(1).says("the model was asked again after the 2 turns");
}

#[test]
fn a_slip_in_a_runs_name_or_a_stubs_path_fails() {
    let project = playing(&format!("script:\n  - {HOLD}\n    run: first\n  - {{ advance: 1m, run: frist }}"));
    project.run(&["test"]).exits(1).says("no run is named `frist`");
    let project = playing(&format!("stubs: {{ path: /hold, reply: 400 }}\nscript: [{{ {HOLD} }}]"));
    project.run(&["test"]).exits(1).says(":1: no call fitted the stub for /hold");
}

#[test]
fn faults_find_that_a_lost_event_calls_a_person() {
    let said = Project::of(&REFUNDS).run(&["test", "--faults", "reply is lost"]).exits(0);
    said.says("a person is called after the loss of the event on line");
}
