//! Constants and data that don't fit their fields.

use insta::assert_snapshot;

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
        "target.customer != 'https://example.org/acme' && target.total != null && actor.level == 3",
    ];
    assert!(compiled(project(&[("actions/hold.yaml", &with_rules(&conditions))]).path()).warnings.is_empty());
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
