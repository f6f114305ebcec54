//! Doubt and failed undo: who is told, and what each of the operator's four answers does.

use crate::harness::{
    BOOK, Fault, LEVEL, NOTIFY, RETRACT, Reply, Scene, Subject, Topic, UNBOOK, json, named,
};

pub fn topic() -> Topic {
    let together = named![
        happened_goes_on_with_the_operators_response,
        did_not_happen_undoes_what_came_before,
        retry_sends_the_compensation_again,
        accept_leaves_the_effect_and_undoes_the_rest,
        a_compensation_in_doubt_is_settled_by_the_operator_too,
        an_effect_with_no_compensation_needs_attention_when_cancelled,
        only_an_operator_answers_and_only_with_one_of_the_choices,
        a_subject_in_doubt_stays_locked_and_the_next_run_names_the_task,
    ];
    Topic { together, ..Topic::default() }
}

fn in_doubt(s: &Scene, fault: Fault) -> (Subject, Reply) {
    let item = s.item();
    item.inject(BOOK, [fault]);
    let run = s.worker().invoke("Item.raise", &item).asks("attention").has(&item, "needs_attention", "book");
    (item, run)
}

/// The last step fails, and the booking can't be taken back in the project's three attempts.
fn stuck(s: &Scene) -> (Subject, Reply) {
    let item = s.item();
    item.inject(NOTIFY, [Fault::Status(400)]);
    item.inject(UNBOOK, vec![Fault::Status(500); 3]);
    let run = s.worker().invoke("Item.raise", &item).asks("attention");
    assert_eq!(run["tasks"][0]["choices"], json!(["retry", "accept"]));
    assert_eq!(item.calls(), [LEVEL, BOOK, NOTIFY, UNBOOK, UNBOOK, UNBOOK]);
    (item, run)
}

fn happened_goes_on_with_the_operators_response(s: &Scene) {
    let (item, run) = in_doubt(s, Fault::DropReply);
    assert_eq!(s.operator().task(&run).ok()["calls"][0]["body"], item.seen()[1].body());
    let response = json!({"id": item.standing().bookings[0]});
    s.operator().answer_with(&run, json!({"answer": "happened", "response": response})).ends("succeeded");
    assert_eq!(item.calls(), [LEVEL, BOOK, NOTIFY]);
    item.is_raised();
    s.worker().cancel(&run).ends("cancelled");
    item.is_as_it_began();
}

fn did_not_happen_undoes_what_came_before(s: &Scene) {
    let (item, run) = in_doubt(s, Fault::DropRequest);
    s.operator().answer(&run, "did_not_happen").fails("call_failed");
    assert_eq!(item.calls(), [LEVEL, BOOK, LEVEL]);
    item.is_as_it_began();
}

fn retry_sends_the_compensation_again(s: &Scene) {
    let (item, run) = stuck(s);
    s.operator().answer(&run, "retry").fails("call_failed");
    assert_eq!(item.calls()[6..], [UNBOOK, LEVEL]);
    item.is_as_it_began();
}

fn accept_leaves_the_effect_and_undoes_the_rest(s: &Scene) {
    let (item, run) = stuck(s);
    s.operator().answer(&run, "accept").ends("failed").has(&item, "failed", "operator accepted");
    assert_eq!(item.calls()[6..], [LEVEL]);
    item.shows("LOW", 1, 0);
}

fn a_compensation_in_doubt_is_settled_by_the_operator_too(s: &Scene) {
    for (fault, answer, sent) in
        [(Fault::DropReply, "happened", 1), (Fault::DropRequest, "did_not_happen", 2)]
    {
        let item = s.item();
        item.inject(RETRACT, [fault]);
        let run =
            s.worker().cancel(&s.worker().invoke("Item.raise", &item).ends("succeeded")).asks("attention");
        assert_eq!(item.calls(), [LEVEL, BOOK, NOTIFY, RETRACT]);
        s.operator().answer(&run, answer).ends("cancelled");
        assert_eq!(item.count(RETRACT), sent);
        item.is_as_it_began();
    }
}

fn an_effect_with_no_compensation_needs_attention_when_cancelled(s: &Scene) {
    let run = s.worker().invoke("Unstamp", &s.item()).ends("succeeded");
    let run = s.worker().cancel(&run).asks("attention").says("no compensation");
    s.operator().answer(&run, "accept").ends("cancelled");
}

fn only_an_operator_answers_and_only_with_one_of_the_choices(s: &Scene) {
    let (item, run) = in_doubt(s, Fault::DropRequest);
    assert!(s.operator().is_offered(&run) && !s.worker().is_offered(&run));
    s.worker().answer(&run, "did_not_happen").refused(403, "forbidden");
    s.operator().answer(&run, "retry").refused(422, "invalid_payload");
    s.operator().answer_with(&run, json!({"decline": true})).refused(422, "invalid_payload");
    run.becomes("needs_attention");
    assert_eq!(item.calls(), [LEVEL, BOOK]);
}

fn a_subject_in_doubt_stays_locked_and_the_next_run_names_the_task(s: &Scene) {
    for ((item, run), answer) in [(in_doubt(s, Fault::DropRequest), "did_not_happen"), (stuck(s), "retry")] {
        let sent = item.calls();
        s.worker().invoke("Item.mark", &item).ends("failed").has(&item, "skipped", run.task_id());
        assert_eq!(item.calls(), sent);
        s.operator().answer(&run, answer).ends("failed");
        s.worker().invoke("Item.mark", &item).ends("succeeded");
    }
}
