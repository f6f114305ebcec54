//! The facilities sample, against its real backend.

use ontact_samples::facilities::Trade;

use crate::harness::{Caller, Reply, Scene, Subject, Topic, json, named};

pub fn topic() -> Topic {
    let together = named![
        a_managers_yes_sends_a_crew_and_a_cancel_recalls_it,
        a_no_dispatches_nothing,
        the_scripts_caller_cannot_dispatch_directly,
        electrical_work_goes_out_only_under_a_valid_permit,
    ];
    Topic { together, ..Topic::default() }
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
