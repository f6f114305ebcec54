//! Plans, tasks and runs that outlive the deployment that began them, or their own time.

use jiff::Timestamp;

use crate::harness::{BOOK, Fault, LEVEL, NOTIFY, Scene, Topic, UNBOOK, named};

pub fn topic() -> Topic {
    let alone = named![
        a_plan_is_checked_under_the_policy_that_is_deployed_when_it_runs,
        a_run_finishes_and_is_undone_on_the_definitions_that_it_began_with,
        a_compensation_that_keeps_failing_is_mended_by_a_new_deployment,
        plans_and_approvals_expire,
        the_longest_script_that_compiles_can_be_deployed,
    ];
    Topic { alone, ..Topic::default() }
}

fn a_plan_is_checked_under_the_policy_that_is_deployed_when_it_runs(s: &Scene) {
    let ([small, large, other], worker) = (s.items(), s.worker());
    large.set("lab:size 50");
    let narrowed = worker.plan("Item.raise", [&small, &large]).ok();
    let (guarded, renamed) = (worker.plan("Item.mark", [&other]).ok(), worker.plan("BookFew", [&other]).ok());
    let waiting = worker.invoke("BookApproved", &other).asks("approval");
    s.deploy(&[
        ("actions/raise.yaml", "target.state != 'CLOSED'", "target.size < 10"),
        ("actions/mark.yaml", "max_targets:", "approval: true\nmax_targets:"),
        ("ontact.toml", "default_policy", "# default_policy"),
        ("model/policies.ttl", "lab:BookFew", "lab:BookSome"),
        ("model/policies.ttl", "target.state != 'CLOSED'", "target.size > 10"),
    ]);
    worker.execute(&narrowed).ends("partial").has(&large, "skipped", "target.size < 10");
    worker.execute(&guarded).ends("failed").has(&other, "skipped", "approval");
    worker.execute(&renamed).ends("failed").has(&other, "skipped", "no longer defined");
    worker.answer(&waiting, "approve").ends("failed").has(&other, "skipped", "target.size > 10");
    worker.invoke("Stamp", &other).refused(403, "forbidden").says("no policy");
    small.is_raised();
    large.was_never_called_about();
    other.was_never_called_about();
}

fn a_run_finishes_and_is_undone_on_the_definitions_that_it_began_with(s: &Scene) {
    let ([old, new], worker) = (s.items(), s.worker());
    old.inject(BOOK, [Fault::DropReply]);
    let run = worker.invoke("Item.raise", &old).asks("attention");
    s.deploy(&[
        ("actions/raise.yaml", "/notices", "/bookings"),
        ("actions/raise.yaml", "/retractions", "/nowhere"),
    ]);
    let answer = serde_json::json!({"answer": "happened", "response": {"id": old.standing().bookings[0]}});
    s.operator().answer_with(&run, answer).ends("succeeded");
    assert_eq!(old.calls(), [LEVEL, BOOK, NOTIFY]);
    worker.cancel(&run).ends("cancelled");
    old.is_as_it_began();
    worker.invoke("Item.raise", &new).ends("succeeded");
    assert_eq!(new.calls(), [LEVEL, BOOK, BOOK]);
}

fn a_compensation_that_keeps_failing_is_mended_by_a_new_deployment(s: &Scene) {
    let (item, wrong) = (s.item(), "DELETE /lab/bokings/*");
    s.deploy(&[("actions/raise.yaml", "/bookings/{id}", "/bokings/{id}")]);
    item.inject(NOTIFY, [Fault::Status(400)]);
    let run = s.worker().invoke("Item.raise", &item).asks("attention").says("404");
    let run = s.operator().answer(&run, "retry").asks("attention");
    s.deploy(&[]);
    s.operator().answer(&run, "retry").fails("call_failed");
    assert_eq!(item.calls(), [LEVEL, BOOK, NOTIFY, wrong, wrong, UNBOOK, LEVEL]);
    item.is_as_it_began();
}

fn plans_and_approvals_expire(s: &Scene) {
    let (item, worker) = (s.item(), s.worker());
    let timely = worker.plan("BookApproved", [&item]).ok();
    s.deploy(&[("ontact.toml", "[limits]", "[limits]\nplan_expiry = \"1s\"\ntask_timeout = \"3s\"")]);
    let plan = worker.plan("Book", [&item]).ok();
    for run in
        [worker.invoke("BookApproved", &item).asks("approval"), worker.execute(&timely).asks("approval")]
    {
        s.eventually(|| {
            if run.again()["status"] == "waiting" { Err("the run still waits".into()) } else { Ok(()) }
        });
        assert_eq!(run.becomes("failed")["error"]["code"], "expired");
        worker.answer(&run, "approve").refused(410, "expired");
    }
    assert!(plan["expires_at"].as_str().unwrap().parse::<Timestamp>().unwrap() < Timestamp::now());
    worker.execute(&plan).refused(410, "expired");
    item.was_never_called_about();
}

fn the_longest_script_that_compiles_can_be_deployed(s: &Scene) {
    let script = format!(
        r#"@prefix rars-act: <https://poliglot.io/rars/spec/actions#> .
        @prefix rars-os: <https://poliglot.io/rars/spec/os#> .
        <urn:test:Long> a rars-act:Action ; rars-act:isClassifiedAs rars-act:Query ;
            rars-act:handler [ a rars-act:ScriptHandler ; rars-act:script [ rars-os:ask "ASK {{ ?a {} ?b }}" ] ] .
        # One booking"#,
        ["rdf:type"; 990].join("/")
    );
    s.deploy(&[("model/policies.ttl", "# One booking", &script)]);
    s.worker().get("/v1/actions/Long").ok();
}
