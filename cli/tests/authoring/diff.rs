//! `ontact diff`.

use ontact_ontologies::samples::{FACILITIES, REFUNDS, STARTER, Sample};

use crate::project::Project;

const ACTION: &str = "actions/hold-order.yaml";
const MODEL: &str = "model/orders.ttl";
const SETTINGS: &str = "ontact.toml";

/// The changes that break, then those that widen, each marked as such.
fn changes(old: &Project, new: &Project) -> Vec<String> {
    let said = new.run(&["diff", old.path("").to_str().unwrap(), ".", "--json"]);
    let (status, found) = (said.status, said.json());
    let of = |section: &'static str| {
        found[section].as_array().unwrap().iter().map(move |one| {
            format!("{section} {}: {}", one["at"].as_str().unwrap(), one["change"].as_str().unwrap())
        })
    };
    let changes: Vec<String> = of("breaks").chain(of("widens")).collect();
    assert_eq!(status, i32::from(!changes.is_empty()));
    changes
}

#[track_caller]
fn gives(sample: &Sample, (file, old, new): (&str, &str, &str), forwards: &[&str], backwards: &[&str]) {
    let (before, after) = (Project::of(sample), Project::of(sample).edit(file, old, new));
    for (found, expected) in [(changes(&before, &after), forwards), (changes(&after, &before), backwards)] {
        let fits = |(found, expected): (&String, &&str)| expected.split('…').all(|part| found.contains(part));
        assert!(found.len() == expected.len() && found.iter().zip(expected).all(fits), "{found:#?}");
    }
}

#[test]
fn a_project_and_its_snapshot_do_not_differ() {
    let project = Project::of(&FACILITIES);
    project.run(&["compile", "--out", "old"]).exits(0);
    assert_eq!(project.run(&["diff", "old", "."]).exits(0).text, "nothing breaks, and nothing widens\n");
    project.run(&["diff", "ontact.toml", "."]).exits(1).says("ontact.toml");
    project.run(&["diff", "nowhere", "."]).exits(1).says("nowhere");
}

#[test]
fn a_payload_breaks_callers_by_asking_more() {
    let parameter = |new| (ACTION, "parameters:\n", new);
    gives(
        &STARTER,
        parameter("parameters:\n  days: { type: integer }\n"),
        &["breaks…`payload.days` is required"],
        &["breaks…`payload.days` is gone"],
    );
    gives(
        &STARTER,
        parameter("parameters:\n  days: { type: integer, default: 1 }\n"),
        &[],
        &["breaks…is gone"],
    );
    gives(
        &STARTER,
        (ACTION, "type: string", "type: date"),
        &["breaks…must be a date", "widens…must be a string"],
        &["breaks…must be a string", "widens"],
    );
    let lookup = "wo:WorkOrderLookup ;\n    sh:property [";
    let limited = format!("{lookup} sh:maxLength 9 ;");
    gives(
        &FACILITIES,
        ("model/work-orders.ttl", lookup, &limited),
        &["breaks wo:GetWorkOrder…at most 9 characters"],
        &[],
    );
}

#[test]
fn a_result_breaks_callers_by_promising_less() {
    let both =
        ["breaks shop:OpenOrders…`result.status` must be one of", "breaks shop:Order.hold…`result.status`"];
    gives(&STARTER, (MODEL, "\"SHIPPED\"", "\"SHIPPED\" \"LOST\""), &both, &[]);
}

#[test]
fn rights_widen_one_way_and_break_the_other() {
    gives(
        &STARTER,
        (ACTION, "[staff]", "[staff, intern]"),
        &["widens…allows `intern` when"],
        &["breaks…no longer allows `intern`"],
    );
    gives(
        &STARTER,
        (ACTION, "    when: target.status == 'OPEN'\n", ""),
        &["widens…allows `staff`"],
        &["breaks…`staff`"],
    );
    gives(
        &STARTER,
        (ACTION, "target.total > 1000", "true"),
        &["breaks…asked always"],
        &["widens…was asked always"],
    );
    gives(
        &STARTER,
        (ACTION, "> 1000", "> 2000"),
        &["breaks…approval", "widens…approval"],
        &["breaks", "widens"],
    );
    gives(
        &STARTER,
        (ACTION, "[manager]", "[manager, staff]"),
        &["widens…`staff` may now approve"],
        &["breaks"],
    );
    gives(
        &STARTER,
        (ACTION, "steps:", "max_targets: 500\nsteps:"),
        &["widens…rises from 100 to 500"],
        &["breaks…falls"],
    );
    gives(
        &STARTER,
        (SETTINGS, "[\"staff\"] }", "[\"staff\", \"guest\"] }"),
        &[
            "widens rars-ai:ChatComplete",
            "widens rars-os:DoWork",
            "widens rars-os:Find",
            "widens shop:OpenOrders…`guest`",
        ],
        &["breaks"; 4],
    );
    gives(
        &STARTER,
        (SETTINGS, "operate = [", "operate = [\"staff\", "),
        &["widens access.operate"],
        &["breaks access.operate"],
    );
    gives(&STARTER, (SETTINGS, "8080", "9090"), &["widens systems.shop"], &["widens systems.shop"]);
}

#[test]
fn a_change_to_a_script_with_grants_or_the_loss_of_an_overload_widens() {
    let widens = ["widens wo:ExecuteWorkOrder…acts as `dispatcher`"];
    gives(&FACILITIES, ("model/workflow.ttl", "FILTER (?answer = \"Yes\")", ""), &widens, &widens);
    let whole = Project::of(&FACILITIES);
    let model = whole.read("model/electrical.ttl");
    let without = Project::of(&FACILITIES)
        .write("model/electrical.ttl", model.split("electrical:DispatchWorkOrder").next().unwrap());
    let found = changes(&whole, &without);
    assert!(found.iter().any(|one| one.starts_with("widens electrical:DispatchWorkOrder")), "{found:?}");
}

#[test]
fn a_new_overload_widens_if_it_escapes_the_rules_of_another_or_makes_a_new_call() {
    let model = Project::of(&FACILITIES).read("model/electrical.ttl");
    let narrower = r#"
        electrical:Lamp a owl:Class ; rdfs:subClassOf electrical:ElectricalWorkOrder .
        electrical:Change a rars-act:Action ; rars-act:overloads wo:DispatchWorkOrder ; rars-act:subjectScheme electrical:Lamp ;
            rars-act:handler [ a rars-act:ServiceIntegration ; rars-act:service "facilities" ;
                rars-act:requestTemplate [ ontact:operationId "dispatchCrew" ; ontact:argument
                    [ ontact:slot "body.workOrderId" ; ontact:from "$secret.key" ] ,
                    [ ontact:slot "body.priority" ; ontact:from "$params.priority" ] ,
                    [ ontact:slot "body.approvedBy" ; ontact:from "$params.approvedBy" ] ] ;
                rars-act:responseTemplate wo:DispatchMapping , wo:StatusMapping ] ."#;
    let after = Project::of(&FACILITIES).write("model/electrical.ttl", &(model + narrower));
    assert_eq!(
        changes(&Project::of(&FACILITIES), &after)[..2],
        [
            "widens electrical:Change: it sends $secret.key to facilities",
            "widens electrical:Change: its subjects no longer need what electrical:DispatchWorkOrder asks"
        ]
    );
}

#[test]
fn losing_an_undo_breaks() {
    let action = STARTER.file(ACTION).unwrap();
    let undo = &action[action.find("    compensation:").unwrap()..action.find("writeback_property").unwrap()];
    gives(
        &STARTER,
        (ACTION, undo, ""),
        &["breaks…step hold can no longer be undone"],
        &["widens…calls DELETE"],
    );
}

#[test]
fn the_forms_for_real_systems_are_compared_too() {
    let refund = "actions/refund-charge.yaml";
    gives(&REFUNDS, (refund, "refresh: Charge.get", ""), &["widens…Charge.get no longer runs"], &[]);
    gives(&REFUNDS, (refund, "redact: [card.holder]", ""), &["widens…no longer redacts card.holder"], &[]);
    gives(
        &REFUNDS,
        (refund, "channel: refunds", "channel: $secret.pay-key"),
        &["widens…sends $secret.pay-key to chat"],
        &[],
    );
    gives(&REFUNDS, (refund, "pivot: true", ""), &[], &["breaks…pivot"]);
    gives(
        &REFUNDS,
        (refund, "returns: { refund_id", "returns: { id"),
        &["breaks…`result.refund_id` is gone"],
        &["breaks"],
    );
    gives(
        &REFUNDS,
        (SETTINGS, "pay-hook", "other"),
        &["breaks webhooks.pay", "widens…other"],
        &["breaks", "widens"],
    );
    gives(
        &REFUNDS,
        (SETTINGS, "[\"notifier\"]", "[\"notifier\", \"finance\"]"),
        &["widens triggers.notify"],
        &["widens"],
    );
}
