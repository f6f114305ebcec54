//! The facilities sample, against its real backend.

use ontact_samples::facilities::Trade;

use crate::harness::{Caller, Reply, Scene, Subject, Topic, json, model, named};

pub fn topic() -> Topic {
    let together = named![
        a_managers_yes_sends_a_crew_and_a_cancel_recalls_it,
        a_no_dispatches_nothing,
        the_scripts_caller_cannot_dispatch_directly,
        electrical_work_goes_out_only_under_a_valid_permit,
    ];
    let alone = named![
        a_paused_script_outlives_its_process_and_finishes_on_its_own_definition,
        a_service_an_agent_a_person_and_a_service_work_in_one_script,
    ];
    Topic { together, alone, ..Topic::default() }
}

const DISPATCH: &str = "POST /facilities/dispatches";

fn work_order(s: &Scene, trade: Trade) -> Subject {
    let order = s.name("work-order");
    s.samples().facilities.state().add_work_order(&order.key, "the fault", trade, 30);
    let class = if trade == Trade::Electrical { "electrical:ElectricalWorkOrder" } else { "wo:WorkOrder" };
    order.set(&format!(
        "a {class} ; wo:workOrderId '{}' ; wo:title 'the fault' ; wo:status 'OPEN'",
        order.key
    ));
    order
}

fn coordinator(s: &Scene) -> Caller {
    s.person("coordinator", &["coordinator"])
}

fn manager(s: &Scene) -> Caller {
    s.person("manager", &["facilities_manager"])
}

fn execute(s: &Scene, order: &Subject) -> Reply {
    coordinator(s).invoke("ExecuteWorkOrder", order).asks("question")
}

fn a_managers_yes_sends_a_crew_and_a_cancel_recalls_it(s: &Scene) {
    let order = work_order(s, Trade::General);
    let run = execute(s, &order).says("Priority MEDIUM");
    coordinator(s).answer(&run, "Yes").refused(403, "forbidden");
    let run = manager(s).answer(&run, "Yes").ends("succeeded");
    assert_eq!(
        order.calls(),
        ["GET /facilities/work-orders/*", "GET /facilities/work-orders/*/risk", DISPATCH]
    );
    let dispatch = || s.listed(&s.samples().facilities, "/dispatches", &order).remove(0);
    assert_eq!(
        json!([dispatch()["ref"], dispatch()["approvedBy"]]),
        json!([run["results"][0]["dispatchRef"], manager(s).sub])
    );
    assert_eq!(order.value("wo:status"), "DISPATCHED");

    coordinator(s).cancel(&run).ends("cancelled");
    assert_eq!(json!([dispatch()["recalled"], order.value("wo:status")]), json!([true, "OPEN"]));
}

fn a_no_dispatches_nothing(s: &Scene) {
    let order = work_order(s, Trade::General);
    let run = manager(s).answer(&execute(s, &order), "No").ends("succeeded");
    assert_eq!((&run["results"], order.count(DISPATCH)), (&json!([]), 0));
}

fn the_scripts_caller_cannot_dispatch_directly(s: &Scene) {
    let order = work_order(s, Trade::General);
    let body = order.with(json!({"priority": "HIGH", "approvedBy": "me"}));
    coordinator(s).invoke_with("wo:DispatchWorkOrder", body).refused(403, "forbidden");
    order.was_never_called_about();
}

fn electrical_work_goes_out_only_under_a_valid_permit(s: &Scene) {
    let approve = |order: &Subject| manager(s).answer(&execute(s, order), "Yes");
    let with_permit = |valid| {
        let order = work_order(s, Trade::Electrical);
        s.samples().facilities.state().add_permit(&order.key, &order.key, valid);
        order.set(&format!("electrical:permitNo '{}'", order.key));
        order
    };
    let without = work_order(s, Trade::Electrical);
    approve(&without).fails("forbidden").says("permitNo");
    assert_eq!(without.count(DISPATCH), 0);
    approve(&with_permit(false)).fails("call_failed").says("no valid permit");
    approve(&with_permit(true)).ends("succeeded");
}

fn a_paused_script_outlives_its_process_and_finishes_on_its_own_definition(s: &Scene) {
    let [before, after] = [(); 2].map(|()| work_order(s, Trade::General));
    let run = execute(s, &before);
    s.deploy(&[(
        "facilities/model/workflow.ttl",
        r#"FILTER (?answer = "Yes")"#,
        r#"FILTER (?answer = "No")"#,
    )]);
    // On AWS, the deployment has replaced every process.
    if !s.is_on_aws() {
        s.crash();
    }
    manager(s).answer(&run, "Yes").ends("succeeded");
    assert_eq!(
        before.calls(),
        ["GET /facilities/work-orders/*", "GET /facilities/work-orders/*/risk", DISPATCH]
    );
    manager(s).answer(&execute(s, &after), "Yes").ends("succeeded");
    assert_eq!(after.count(DISPATCH), 0);
}

fn a_service_an_agent_a_person_and_a_service_work_in_one_script(s: &Scene) {
    let order = work_order(s, Trade::General);
    s.deploy(&[("facilities/model/work-orders.ttl", "handler wo:AssessByRules", "handler wo:AssessByAgent")]);
    model::script(&order, [model::finish(json!({"priority": "HIGH", "rationale": "someone could fall"}))]);
    let run = execute(s, &order).says("Priority HIGH: someone could fall");
    assert_eq!(manager(s).answer(&run, "Yes").ends("succeeded")["results"][0]["priority"], "HIGH");
    assert_eq!(order.calls(), ["GET /facilities/work-orders/*", model::ANTHROPIC, DISPATCH]);
}
