//! Constants and data that don't fit their fields.

use insta::assert_snapshot;
use ontact_model::{
    Snapshot,
    expression::{Binding, Variables},
};
use serde_json::json;

use crate::project::{HOLD, SETTINGS, compiled, errors, project};

fn with_rules(conditions: &[&str]) -> String {
    let parameters = "parameters:\n  due: { type: date }\n  urgent: { type: boolean }";
    let rules: String = conditions.iter().map(|when| format!("  - roles: [a]\n    when: {when}\n")).collect();
    format!("{}policy:\n{rules}", HOLD.replace("parameters:", parameters))
}

#[test]
fn a_comparison_that_has_only_one_outcome_is_a_mistake() {
    let conditions = [
        "target.number != 007",
        "target.number in ['1', 1.10]",
        "target.total == '2.5'",
        "params.due != '2030-01-05'",
        "params.urgent != 'true'",
        "target.status != 'held'",
        "target.tags != 'blocked'",
        "7 in target.tags",
        "target.customer != 'acme'",
        "target.customer.name > 3",
        "target['status'] == 'Held' || target['@id'] == 'a'",
        "target.tags.exists(tag, tag == 1) || target.tags[0] == true",
    ];
    assert_snapshot!(errors(&[("actions/hold.yaml", &with_rules(&conditions))]));
}

#[test]
fn a_comparison_that_fits_is_not() {
    let conditions = [
        "target.number != '007' && target.total > 2 && 2.5 >= target.total",
        "params.due > timestamp('2030-01-05T00:00:00Z') && params.urgent == true",
        "target.status in ['OPEN'] && target.status > 'A' && target.status + 'X' != 'OPENX'",
        "size(target.tags) == 1 && ('a' in target.tags) && target.tags.all(tag, tag != 'b')",
        "('name' in target.customer) && target.tags.map(tag, size(tag)).all(n, n != 1)",
        "target.customer != 'https://example.org/acme' && target.total != null && actor.level == 3",
    ];
    assert!(compiled(project(&[("actions/hold.yaml", &with_rules(&conditions))]).path()).warnings.is_empty());
}

#[test]
fn the_default_policy_is_held_against_the_classes_that_it_serves() {
    let settings = |when| SETTINGS.replace(r#"["staff"]"#, &format!(r#"["staff"], when = "{when}""#));
    compiled(
        project(&[
            ("actions/hold.yaml", HOLD),
            ("ontact.toml", &settings("target.status != 'HELD' && target.other != 1")),
        ])
        .path(),
    );
    let said = errors(&[("actions/hold.yaml", HOLD), ("ontact.toml", &settings("target.status != 'Held'"))]);
    assert!(said.contains("ontact.toml:16: error: `status` can't be `Held`"), "{said}");
}

#[test]
fn times_and_durations_are_compared_by_value_and_never_as_text() {
    let model = "[] sh:targetClass :Order ; sh:property [ sh:path :loan ; sh:datatype xsd:dayTimeDuration ; sh:maxCount 1 ] ,
        [ sh:path :term ; sh:datatype xsd:duration ; sh:maxCount 1 ] ,
        [ sh:path :seen ; sh:datatype xsd:dateTimeStamp ] .";
    let said = errors(&[
        (
            "actions/hold.yaml",
            &with_rules(&["target.loan > 'P5D' || target.term > 'P1M' || target.term == 'P1Y'"]),
        ),
        ("model/more.ttl", model),
    ]);
    assert!(
        said.contains("`loan` is a duration")
            && said.contains("may have months")
            && said.contains("2 errors"),
        "{said}"
    );

    let when = "has(target.loan) && target.loan > duration('120h') && target.seen.exists(at, at > timestamp('2027-01-02T00:00:00Z'))";
    let folder = project(&[("actions/hold.yaml", &with_rules(&[when])), ("model/more.ttl", model)]);
    let snapshot = Snapshot::from_definitions(&compiled(folder.path()).definitions).unwrap();
    let action = snapshot.actions_named("Order.hold")[0];
    let test = |loan: &str, seen: &[&str]| {
        let (target, class) =
            (json!({"loan": loan, "seen": seen}), snapshot.class(action.subject.as_ref().unwrap()));
        let variables = Variables::default()
            .with("target", Binding::Typed(target.as_object().unwrap(), class, &snapshot));
        action.policy[0].when.as_ref().unwrap().test(&variables).ok()
    };
    let late = "2027-01-01T23:00:00-05:00";
    assert_eq!(
        [test("P10D", &[late]), test("PT99H", &[late]), test("P1M", &[late])],
        [Some(true), Some(false), None]
    );
    assert_eq!(test("P10D", &["2027-1-5", "2020-01-01T00:00:00Z"]), None);
}

#[test]
fn a_constant_that_its_field_cannot_hold_is_a_mistake() {
    let trigger = "[[triggers]]\nname = 'a'\nevent = 'a'\naction = 'Order.hold'\nkey = 'A'\nroles = ['a']";
    let settings =
        format!("{SETTINGS}{trigger}\npayload = {{ reason = 'a', urgent = 'yes', due = '5 May' }}");
    let action = with_rules(&["true"]) + "writeback:\n  status: Held\n  total: much";
    assert_snapshot!(errors(&[("actions/hold.yaml", &action), ("ontact.toml", &settings)]));
}

#[test]
fn a_source_inside_text_and_a_slip_in_the_data_are_warnings() {
    let action = HOLD.replace("$params.reason", "Held for $params.reason.\n      body.code: US$5.50");
    let data = "
        :a a :Order ; :number 007 ;
            :total 20 .
        :b a :Order ; :number '1' ; :total 5,10 ;
            :status 'Open' .
        :c a :Order ; :number '1' ; :total 1.10 ; :tags 'a', 'b' .
        :d a :Order .";
    assert_snapshot!(
        compiled(project(&[("actions/hold.yaml", &action), ("data/orders.ttl", data)]).path()).warnings
    );
}
