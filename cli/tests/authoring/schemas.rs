//! The schemas for editors offer just the keys that the product reads. `checks/test_terminal.py` validates files with them.

use std::collections::BTreeSet;

use ontact_ontologies::{samples::STARTER, schemas};
use serde_json::Value;

use crate::project::Project;

/// Given a number where a map belongs, the product lists the map's keys.
#[track_caller]
fn agree(schema: &str, definition: &str, (command, file, text): (&str, &str, &str), before_keys: &str) {
    let schema: Value = schema.parse().unwrap();
    let map = if definition.is_empty() { &schema } else { &schema["definitions"][definition] };
    let offered: BTreeSet<&str> = map["properties"].as_object().unwrap().keys().map(String::as_str).collect();
    let said = Project::of(&STARTER).write(file, text).run(&[command]).exits(1).says(before_keys).text;
    let read = said.split_once(before_keys).unwrap().1.lines().next().unwrap();
    assert_eq!(offered, read.split(", ").collect(), "{definition}");
}

#[test]
fn the_schema_of_an_action_file_has_the_compilers_keys() {
    let action = |rest| format!("{{class_name: Order, action_name: a, key_property: number, {rest}}}");
    let call = "name: a, system: shop, method: GET, path: /a";
    for (definition, text) in [
        ("", "1".into()),
        ("rule", action(format!("policy: [1], steps: [{{{call}}}]"))),
        ("step", action("steps: [1]".into())),
        ("compensation", action(format!("steps: [{{{call}, compensation: 1}}]"))),
        ("await", action(format!("steps: [{{{call}}}, {{name: b, await: 1}}]"))),
    ] {
        agree(schemas::ACTION, definition, ("check", "actions/hold-order.yaml", &text), "its keys are ");
    }
}

#[test]
fn the_schema_of_the_settings_has_the_compilers_keys() {
    for (definition, line) in [
        ("system", "systems.other = 1"),
        ("access", "access = 1"),
        ("auth", "auth = 1"),
        ("limits", "limits = 1"),
        ("models", "models = 1"),
        ("trigger", "triggers = [1]"),
        ("webhook", "webhooks.a = 1"),
        ("notify", "notify = 1"),
    ] {
        let text = format!("{line}\n[project]\nname = 'a'\nnamespace = 'https://example.org/shop#'");
        agree(schemas::PROJECT, definition, ("check", "ontact.toml", &text), "its keys are ");
    }
}

#[test]
fn the_schema_of_a_scenario_has_the_runners_keys() {
    for (definition, text) in [("scenario", "1"), ("stub", "stubs: [1]"), ("line", "script: [1]")] {
        agree(schemas::TEST, definition, ("test", "tests/hold-order.yaml", text), "with keys from: ");
    }
}
