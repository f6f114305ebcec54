//! Mistakes in action files.

use insta::assert_snapshot;

use crate::project::{HOLD, errors};

fn changed(changes: &[(&str, &str)], more: &str) -> String {
    let text = changes.iter().fold(HOLD.to_owned(), |text, (from, to)| text.replacen(from, to, 1));
    errors(&[("actions/hold.yaml", &format!("{text}{more}"))])
}

fn with_arguments(arguments: &[&str]) -> String {
    changed(&[("body.reason: $params.reason", &arguments.join("\n      "))], "")
}

#[test]
fn syntax_errors_and_repeated_keys_have_lines() {
    assert_snapshot!(errors(&[
        ("actions/a.yaml", "class_name: Order\ndescription: Hold: now\n"),
        ("actions/b.json", "{\n  \"class_name\": \"Order\",\n}"),
        ("actions/c.yaml", &format!("{HOLD}action_name: again\n")),
        ("actions/d.yaml", ""),
        ("actions/e.yaml", HOLD),
    ]));
}

#[test]
fn an_unknown_class_is_one_mistake() {
    assert_snapshot!(changed(&[("Order", "Ordr")], "policy: [{ roles: [a], when: target.total > 1 }]"));
}

#[test]
fn a_misspelt_key_is_not_also_missing() {
    assert_snapshot!(changed(&[("steps:", "step:"), ("arg_mapping", "argMapping")], ""));
}

#[test]
fn unknown_names_get_their_nearest() {
    let changes = [
        ("property: number", "property: numbr"),
        ("system: erp", "system: epr"),
        ("releaseHold", "releaseHolds"),
    ];
    assert_snapshot!(changed(&changes, "writeback_property: state\napproval: yes\nmax_targets: 100001"));
}

#[test]
fn parameters_need_a_type_that_their_default_fits() {
    let more = "type: string }\n  a: { type: strng }\n  b: { type: integer, default: 1.5 }\n  c d: { type: date }\n  e: { type: Custmer }";
    assert_snapshot!(changed(&[("type: string }", more)], ""));
}

#[test]
fn every_source_must_exist_where_it_is_used() {
    let sources = [
        "$this.totl",
        "$this.customer.nam",
        "$params.reson",
        "$before.nothing",
        "$cancel.reason",
        "$event.x",
        "$steps.erp.response.id",
        "$steps.later.response.id",
        "$steps.latr.response.id",
        "$parms.reason",
        "$secret.a b",
        "$run.name",
    ];
    let mapping: Vec<_> =
        sources.iter().enumerate().map(|(n, source)| format!("body.f{n}: {source}")).collect();
    let changes = [
        ("system: erp\n    operation_id: holdOrder", "system: bare\n    method: POST\n    path: /{number}"),
        ("body.reason: $params.reason", &mapping.join("\n      ")),
    ];
    assert_snapshot!(changed(&changes, "  - { name: later, system: bare, method: GET, path: /x }"));
}

#[test]
fn slots_must_fit_the_path_and_each_other() {
    assert_snapshot!(changed(
        &[],
        "  - name: erp
    system: bare
    method: PSOT
    path: /a
  - name: next
    system: bare
    method: GET
    path: /a/{id}/{other}
    arg_mapping:
      path.idd: 1
      qury.x: 1
      header.X Y: 1
  - name: last
    system: bare
    method: PUT
    path: a/b
    arg_mapping:
      body.a: 1
      body.a.b: 2
"
    ));
}

#[test]
fn steps_are_held_against_their_operations() {
    let arguments = [
        "body.code: $this.tags",
        "body.days: soon",
        "body.level: MEDIUM",
        "query.notify: $this.total",
        "query.x: 1",
    ];
    assert_snapshot!(with_arguments(&arguments));
}

#[test]
fn a_misspelt_slot_is_not_also_missing() {
    assert_snapshot!(with_arguments(&["body.reasn: x"]));
}

#[test]
fn a_step_named_by_method_and_path_is_checked_too() {
    let changes = [
        ("operation_id: holdOrder", "method: POST\n    path: /orders/{number}/holds"),
        ("body.reason: $params.reason", "body.code: x"),
        ("response.id", "response.idd"),
    ];
    assert_snapshot!(changed(&changes, "  - { name: more, system: erp, method: GET, path: /holds }"));
}

#[test]
fn conditions_read_only_what_exists() {
    assert_snapshot!(changed(
        &[],
        "policy:
  - { roles: [a], when: 'target.total >' }
  - { roles: [a], when: targt.total > 1 }
  - { roles: [a], when: target.customer.nme == actor.name }
  - { roles: [a], when: \"target.tags.exists(t, t == params.reson)\" }
  - { when: 'true' }
approval: params.amount > 500
"
    ));
}

#[test]
fn a_placeholder_needs_an_argument_that_is_always_there() {
    let step = "  - { name: b, system: bare, method: GET, path: '/{a}/{b}', arg_mapping: { path.b: $this.status? } }";
    assert_snapshot!(changed(&[], step));
}

#[test]
fn a_writeback_needs_a_step_that_has_its_value() {
    assert_snapshot!(changed(&[], "writeback_property: status"));
}
