//! `ontact golden`, on a copy of the supply-chain sample and with a scripted model.

use std::{fs, process::Command};

use ontact_ontologies::samples::SUPPLY_CHAIN;
use tempfile::TempDir;

use crate::harness::{
    Scene, Subject, Value, json,
    model::{self, Turn, call, calls, tool_results},
};

const HOLD: &str = "actions/hold-purchase-order.yaml";

pub fn ontact(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ontact"));
    command.env_clear().args(arguments);
    command
}

/// Its exit status, and what it printed to both streams.
fn outcome(command: &mut Command) -> (Option<i32>, String) {
    let output = command.output().unwrap();
    (output.status.code(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
}

#[track_caller]
pub fn succeeds(command: &mut Command) -> String {
    let (status, said) = outcome(command);
    assert_eq!(status, Some(0), "{said}");
    said
}

struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        SUPPLY_CHAIN.write_to(project.0.path()).unwrap();
        project.edit("ontact.toml", "[access]", "[models]\ndefault = \"claude:Sonnet\"\n\n[access]");
        project
    }

    fn without(self, file: &str) -> Self {
        fs::remove_file(self.0.path().join(file)).unwrap();
        self
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    fn edit(&self, file: &str, old: &str, new: &str) {
        assert!(self.read(file).contains(old));
        fs::write(self.0.path().join(file), self.read(file).replace(old, new)).unwrap();
    }

    fn actions(&self) -> usize {
        fs::read_dir(self.0.path().join("actions")).unwrap().count()
    }

    fn check(&self) -> Command {
        ontact(&["golden", "check", "--project", self.0.path().to_str().unwrap()])
    }

    /// The systems are within its reach, so a call to one would be seen. `topic` names the model's script.
    fn build(&self, s: &Scene, topic: &Subject, text: &str, system: &str, turns: &[Turn]) -> Command {
        model::script(topic, turns);
        let text = format!("{text} ({})", topic.key);
        let mut command = ontact(&["golden", "build", &text, "--system", system, "--project"]);
        command.arg(self.0.path()).envs(model::host_variables(s));
        command
    }
}

fn hold(slot: &str) -> Turn {
    let action = json!({
        "class_name": "PurchaseOrder", "action_name": "hold", "key_property": "po_no",
        "parameters": {"reason": {"type": "string"}},
        "steps": [{"name": "erp", "system": "erp", "operation_id": "holdPurchaseOrder",
            "arg_mapping": {"path.id": "$this.po_no", slot: "$params.reason"},
            "compensation": {"operation_id": "releasePurchaseOrder", "arg_mapping": {"path.id": "$this.po_no"}}}],
        "policy": [{"roles": ["buyer"], "when": "target.status == 'OPEN'"}],
        "approval": false,
        "writeback_property": "status",
    });
    call("propose", on_orders_of("Lakeside Castings", action))
}

fn on_orders_of(supplier: &str, action: Value) -> Value {
    let filter = json!([{"property": "supplier.name", "op": "=", "value": supplier}]);
    json!({"action": action, "filter": filter, "payload": {"reason": "prices"}, "as": {"roles": ["buyer"]}})
}

#[track_caller]
fn has_all(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "`{part}` is not in:\n{text}"));
}

pub fn a_deleted_action_is_rebuilt_from_a_mended_draft_and_runs_and_undoes(s: &Scene) {
    let (project, topic) = (Project::new().without(HOLD), s.name("command"));
    assert_eq!(outcome(&mut project.check()).0, Some(1));
    let look = calls([
        ("describe", json!({"name": "PurchaseOrder"})),
        ("search_operations", json!({"query": "put an order on hold"})),
        ("describe_operation", json!({"system": "erp", "operation": "holdPurchaseOrder"})),
    ]);
    let text = "Put Lakeside Castings' purchase orders on hold";
    let said = succeeds(&mut project.build(
        s,
        &topic,
        text,
        "erp",
        &[look, hold("body.reasn"), hold("body.reason")],
    ));
    has_all(
        &said,
        &["searching the operations", "sent back", "2 allowed, 1 denied, needs approval", "PO-005", HOLD],
    );
    let told = tool_results(&topic);
    has_all(&told[1], &["holdPurchaseOrder", r#""may_be_undone_by":["releasePurchaseOrder""#]);
    has_all(&told[2], &["body.reason: string, required"]);
    has_all(&told[3], &["hold-purchase-order.yaml:", "reasn", "reason"]);
    assert!(!json!(model::requests(&topic)).to_string().contains("securitySchemes"));
    assert_eq!(s.seen().len(), 3, "only the model was called");
    has_all(&project.read(HOLD), &["approval: true"]);
    has_all(&succeeds(&mut project.check()), &["4 of 4"]);

    s.deploy(&[(&format!("supply-chain/{HOLD}"), SUPPLY_CHAIN.file(HOLD).unwrap(), &project.read(HOLD))]);
    let (buyer, (_, order)) = (s.person("buyer", &["buyer"]), s.shipment());
    let status = || s.read(&s.samples().erp, &format!("/purchase-orders/{}", order.key))["status"].clone();
    let run =
        buyer.invoke_with("PurchaseOrder.hold", order.with(json!({"reason": "prices"}))).asks("approval");
    let run = buyer.answer(&run, "approve").ends("succeeded");
    assert_eq!(json!([status(), order.value("scm:status")]), json!(["ON_HOLD", "ON_HOLD"]));
    buyer.cancel(&run).ends("cancelled");
    assert_eq!(json!([status(), order.value("scm:status")]), json!(["OPEN", "OPEN"]));
}

pub fn a_command_that_an_existing_action_meets_builds_nothing(s: &Scene) {
    let (project, topic) = (Project::new(), s.name("command"));
    let existing = |supplier| call("use_existing", on_orders_of(supplier, json!("PurchaseOrder.hold")));
    let turns = [hold("body.reason"), existing("Northern"), existing("Northern Bearings")];
    let said = succeeds(&mut project.build(s, &topic, "Hold Northern's purchase orders", "erp", &turns));
    has_all(&said, &["the existing action scm:PurchaseOrder.hold meets it", "1 allowed, 1 denied"]);
    has_all(&model::requests(&topic)[0]["messages"].to_string(), &["scm:PurchaseOrder.hold"]);
    has_all(&tool_results(&topic)[1], &["it finds no target"]);
    assert_eq!((project.actions(), project.read(HOLD).as_str()), (3, SUPPLY_CHAIN.file(HOLD).unwrap()));
    assert!(project.read("golden.yaml").starts_with(SUPPLY_CHAIN.file("golden.yaml").unwrap()));
}

pub fn targets_are_found_across_hops_and_a_missing_undo_is_said(s: &Scene) {
    let (project, topic) = (Project::new().without("actions/notify-customer.yaml"), s.name("command"));
    let on_time = "customer:CUS-3 a scm:Customer ; scm:customer_no \"CUS-3\" ; scm:name \"On Time\" ;
        scm:accepts_notices true ; scm:waits_for order:PO-004 .\ncustomer:CUS-1 a";
    project.edit("data/instances.ttl", "customer:CUS-1 a", on_time);
    let action = json!({
        "class_name": "Customer", "action_name": "notify", "key_property": "customer_no",
        "parameters": {"message": {"type": "string"}},
        "steps": [{"name": "notice", "system": "crm", "operation_id": "createNotice",
            "arg_mapping": {"body.customerId": "$this.customer_no", "body.message": "$params.message"}}],
        "policy": [{"roles": ["account_manager"], "when": "target.accepts_notices"}],
    });
    let select =
        "SELECT ?target {\n  ?target scm:waits_for/^scm:order/scm:delay_days ?days FILTER (?days > 3)\n}";
    let offer = json!({"action": action, "select": select, "payload": {"message": "Late."}, "as": {"roles": ["account_manager"]}});
    let text = "Tell customers about the delay if their goods are on a late purchase order";
    let said = succeeds(&mut project.build(s, &topic, text, "crm", &[call("propose", offer)]));
    has_all(&said, &["allowed CUS-1", "denied  CUS-2", "the step notice has no undo"]);
    assert!(!said.contains("CUS-3"), "{said}");
    has_all(&project.read("actions/notify-customer.yaml"), &["has no undo"]);
    has_all(&outcome(&mut project.check()).1, &[&format!("ok      {text} ({})", topic.key)]);
}

pub fn a_build_that_comes_to_nothing_writes_nothing(s: &Scene) {
    let project = Project::new().without(HOLD);
    for (system, turn, why) in [
        ("erp", hold("body.wrong"), "after 30 replies"),
        ("crm", hold("body.reason"), "may not use erp"),
        ("erp", call("give_up", json!({"reason": "no such operation"})), "no such operation"),
        ("erq", hold("body.reason"), "crm, erp, wms"),
    ] {
        let (status, said) = outcome(&mut project.build(s, &s.name("command"), "Hold them", system, &[turn]));
        assert!(status == Some(1) && said.contains(why), "{said}");
    }
    project.edit("ontact.toml", "default = \"claude:Sonnet\"", "");
    has_all(&outcome(&mut project.build(s, &s.name("command"), "Hold them", "erp", &[])).1, &["[models]"]);
    assert_eq!(
        (project.actions(), project.read("golden.yaml").as_str()),
        (2, SUPPLY_CHAIN.file("golden.yaml").unwrap())
    );
}

pub fn the_check_needs_no_model_and_fails_when_a_plan_changes(_: &Scene) {
    has_all(&succeeds(&mut Project::new().check()), &["3 of 3 Golden Commands hold"]);
    for (file, old, new, why) in [
        (
            HOLD,
            "roles: [buyer]",
            "roles: [clerk]",
            "golden.yaml:9: scm:PurchaseOrder.hold needs the role clerk",
        ),
        (HOLD, "> 50000", "> 500000", "`needs_approval` is false, and true was expected"),
        ("golden.yaml", "property: delay_days", "property: delay", "delay_days"),
        (
            "golden.yaml",
            "  payload: { reason: the",
            "  paylod: { reason: the",
            "golden.yaml:2: unknown field `paylod`",
        ),
    ] {
        let project = Project::new();
        project.edit(file, old, new);
        let (status, said) = outcome(&mut project.check());
        assert!(status == Some(1) && said.contains(why), "{said}");
    }
}
