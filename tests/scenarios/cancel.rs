//! Cancel: of a live run or a finished one, by whom, and never at the cost of later work.

use crate::harness::{
    BOOK, Fault, LEVEL, NOTIFY, RETRACT, Scene, Subject, Topic, UNBOOK, at_once, json, named,
};

pub fn topic() -> Topic {
    let together = named![
        a_finished_run_is_undone_in_reverse_and_only_once,
        a_cancel_in_mid_step_waits_for_the_call_and_undoes_it,
        a_cancel_of_a_live_run_over_many_begins_no_more_targets,
        a_cancel_of_a_run_in_doubt_waits_for_the_operator,
        a_compensation_is_retried_and_cannot_be_cancelled,
        a_cancel_after_a_later_run_is_a_conflict_until_that_one_is_cancelled,
        a_value_that_has_changed_since_is_left_alone,
        a_cancel_spares_only_the_targets_with_later_work,
        a_cancel_is_for_an_operator_or_the_requester_in_role,
        undoing_needs_the_approvers_again,
        undoing_a_plan_needs_the_approvers_of_what_its_script_called,
        a_value_that_only_a_compensation_would_put_back_is_spared_too,
        an_entity_that_a_later_run_has_changed_is_not_unmade,
        a_reason_of_several_lines_can_go_in_a_header,
    ];
    Topic { together, ..Topic::default() }
}

fn a_finished_run_is_undone_in_reverse_and_only_once(s: &Scene) {
    let (item, worker) = (s.item(), s.worker());
    let run = worker.invoke("Item.raise", &item).ends("succeeded");
    let cancels = at_once(3, |_| worker.cancel(&run));
    assert!(cancels.iter().all(|cancel| [200, 202, 409].contains(&cancel.status)));
    assert_eq!(run.becomes("cancelled").has(&item, "cancelled", "no longer wanted")["results"], json!([]));
    worker.cancel(&run).refused(409, "conflict");
    assert_eq!(item.calls(), [LEVEL, BOOK, NOTIFY, RETRACT, UNBOOK, LEVEL]);
    assert_eq!(item.seen()[3].body()["reason"], "no longer wanted");
    item.is_as_it_began();
}

fn a_cancel_in_mid_step_waits_for_the_call_and_undoes_it(s: &Scene) {
    for (step, calls) in [
        (LEVEL, &[LEVEL, LEVEL][..]),
        (BOOK, &[LEVEL, BOOK, UNBOOK, LEVEL]),
        (NOTIFY, &[LEVEL, BOOK, NOTIFY, RETRACT, UNBOOK, LEVEL]),
    ] {
        let (item, worker) = (s.item(), s.worker().not_waiting());
        let (gate, run) = (item.hold_reply(step), worker.invoke("Item.raise", &item));
        gate.reached();
        let cancel = worker.cancel(&run);
        assert_eq!((cancel.status, item.calls().len()), (202, calls.len() / 2), "{cancel}");
        gate.release();
        run.becomes("cancelled");
        assert_eq!(item.calls(), calls);
        item.is_as_it_began();
    }
}

/// Eight targets run at once, so the last two haven't begun.
fn a_cancel_of_a_live_run_over_many_begins_no_more_targets(s: &Scene) {
    let (items, worker) = (s.items::<10>(), s.worker());
    let gates: Vec<_> = items[..8].iter().map(|item| item.hold_reply(BOOK)).collect();
    let run = worker.not_waiting().execute(&worker.plan("Item.raise", &items).ok());
    gates.iter().for_each(|gate| _ = gate.reached());
    assert_eq!(worker.not_waiting().cancel(&run).status, 202);
    gates.iter().for_each(|gate| gate.release());
    assert_eq!(run.becomes("cancelled")["counts"], json!({"cancelled": 10}));
    items[..8].iter().for_each(|item| assert_eq!(item.calls(), [LEVEL, BOOK, UNBOOK, LEVEL]));
    items[8..].iter().for_each(Subject::was_never_called_about);
    items.iter().for_each(Subject::is_as_it_began);
}

fn a_cancel_of_a_run_in_doubt_waits_for_the_operator(s: &Scene) {
    let item = s.item();
    item.inject(BOOK, [Fault::DropReply]);
    let run = s.worker().invoke("Item.raise", &item).asks("attention");
    let run = s.worker().cancel(&run).asks("attention");
    let answer = json!({"answer": "happened", "response": {"id": item.standing().bookings[0]}});
    s.operator().answer_with(&run, answer).ends("cancelled");
    assert_eq!(item.calls(), [LEVEL, BOOK, UNBOOK, LEVEL]);
    item.is_as_it_began();
}

fn a_compensation_is_retried_and_cannot_be_cancelled(s: &Scene) {
    let (item, worker) = (s.item(), s.worker().not_waiting());
    item.inject(NOTIFY, [Fault::Status(400)]);
    item.inject(UNBOOK, [Fault::Status(500)]);
    let (gate, run) = (item.hold_request(UNBOOK), worker.invoke("Item.raise", &item));
    gate.reached();
    assert_eq!(worker.cancel(&run)["status"], "compensating");
    gate.release();
    run.fails("call_failed");
    assert_eq!(item.calls(), [LEVEL, BOOK, NOTIFY, UNBOOK, UNBOOK, LEVEL]);
    item.is_as_it_began();
}

fn a_cancel_after_a_later_run_is_a_conflict_until_that_one_is_cancelled(s: &Scene) {
    // Even a later run that wrote the same value is work to be spared.
    for level in ["TOP", "HIGH"] {
        let (item, worker) = (s.item(), s.worker());
        let earlier = worker.invoke("Item.raise", &item).ends("succeeded");
        let later = worker.invoke_with("Item.raise", item.with(json!({"level": level}))).ends("succeeded");
        worker.cancel(&earlier).refused(409, "conflict").says(later.id());
        item.shows(level, 2, 2);
        worker.cancel(&later).ends("cancelled");
        item.is_raised();
        worker.cancel(&earlier).ends("cancelled");
        item.is_as_it_began();
    }
}

fn a_value_that_has_changed_since_is_left_alone(s: &Scene) {
    let item = s.item();
    let run = s.worker().invoke("Item.raise", &item).ends("succeeded");
    item.set("lab:level 'TOP'");
    s.worker().cancel(&run).refused(409, "conflict").says("level");
    assert_eq!((item.calls().len(), item.value("lab:level")), (3, "TOP".into()));
}

fn a_cancel_spares_only_the_targets_with_later_work(s: &Scene) {
    let ([undone, spared], worker) = (s.items(), s.worker());
    let run = worker.execute(&worker.plan("Item.raise", [&undone, &spared]).ok()).ends("succeeded");
    let later = worker.invoke("Item.mark", &spared).ends("succeeded");
    worker.cancel(&run).ends("partial").has(&undone, "cancelled", "").has(&spared, "succeeded", later.id());
    undone.is_as_it_began();
    spared.shows("TOP", 1, 1);

    worker.cancel(&later).ends("cancelled");
    worker.cancel(&run).ends("cancelled");
    spared.is_as_it_began();
    assert_eq!(undone.calls().len(), 6);
}

fn a_cancel_is_for_an_operator_or_the_requester_in_role(s: &Scene) {
    let item = s.item();
    let run = s.worker().invoke("Item.raise", &item).ends("succeeded");
    s.person("colleague", &["worker"]).cancel(&run).refused(404, "not_found");
    s.person("worker", &[]).cancel(&run).refused(403, "forbidden");
    item.is_raised();
    s.operator().cancel(&run).ends("cancelled");
    item.is_as_it_began();
}

fn undoing_needs_the_approvers_again(s: &Scene) {
    let (item, worker, reviewer) = (s.item(), s.worker(), s.person("reviewer", &["reviewer"]));
    for run in
        [worker.invoke("BookReviewed", &item), worker.execute(&worker.plan("BookReviewed", [&item]).ok())]
    {
        let run = reviewer.answer(&run.asks("approval"), "approve").ends("succeeded");
        reviewer.answer(&worker.cancel(&run).asks("approval"), "reject").ends("succeeded");
        item.shows("LOW", 1, 0);
        reviewer.answer(&worker.cancel(&run).asks("approval"), "approve").ends("cancelled");
        item.is_as_it_began();
    }
}

fn undoing_a_plan_needs_the_approvers_of_what_its_script_called(s: &Scene) {
    let (item, worker, reviewer) = (s.item(), s.worker(), s.person("reviewer", &["reviewer"]));
    let run = worker.execute(&worker.plan("BookThroughScript", [&item]).ok()).asks("approval");
    reviewer.answer(&run, "approve");
    s.eventually(
        || if run.again()["status"] == "succeeded" { Ok(()) } else { Err("it hasn't ended".into()) },
    );
    let cancel = worker.cancel(&run).asks("approval");
    assert_eq!(item.calls(), [BOOK]);
    reviewer.answer(&cancel, "approve").ends("cancelled");
    assert_eq!(item.calls(), [BOOK, UNBOOK]);
}

fn a_value_that_only_a_compensation_would_put_back_is_spared_too(s: &Scene) {
    let (item, worker) = (s.item(), s.worker());
    let run = worker.invoke("Top", &item).ends("succeeded");
    item.set("lab:level 'HIGH'");
    worker.cancel(&run).refused(409, "conflict").says("has changed since");
    // This is only a copy of what the run sent.
    item.set("lab:level 'TOP'");
    worker.cancel(&run).ends("cancelled");
    item.is_as_it_began();
}

fn an_entity_that_a_later_run_has_changed_is_not_unmade(s: &Scene) {
    let (item, new, worker) = (s.item(), s.name("item"), s.worker());
    item.inject(BOOK, [Fault::Rewrite(201, json!({"id": new.key, "iri": new.iri, "state": "OPEN"}))]);
    new.inject(UNBOOK, [Fault::Status(204)]);
    new.inject("POST /lab/stamps/*", [Fault::Rewrite(200, json!({"colour": "red"}))]);
    let made = worker.invoke("Spawn", &item).ends("succeeded");
    let painted = worker.invoke("Paint", &new).ends("succeeded");
    worker.cancel(&made).refused(409, "conflict").says(painted.id());
    worker.cancel(&painted).ends("cancelled");
    worker.cancel(&made).ends("cancelled");
    assert_eq!(new.value("?any"), "");
}

fn a_reason_of_several_lines_can_go_in_a_header(s: &Scene) {
    let (item, worker) = (s.item(), s.worker());
    let run = worker.invoke("Top", &item).ends("succeeded");
    worker.post(&format!("/v1/runs/{}/cancel", run.id()), json!({"reason": "one\ntwo"})).ends("cancelled");
    assert_eq!(item.seen()[1].headers["x-reason"], "one two");
}
