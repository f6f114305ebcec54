//! Approvals: when one is asked, who may give it, and what a yes covers.

use crate::harness::{BOOK, Scene, Topic, at_once, json, named};

pub fn topic() -> Topic {
    let together = named![
        an_approval_shows_the_calls_and_comes_before_any_effect,
        a_condition_asks_only_when_it_holds_or_cannot_be_evaluated,
        without_approvers_anyone_whom_the_policy_allows_will_do,
        the_requester_cannot_be_the_second_person,
        a_rejection_fails_the_run_with_its_reason,
        of_two_who_answer_at_once_one_counts,
        a_yes_covers_only_the_calls_that_were_shown,
        policy_is_checked_again_after_the_yes,
        nothing_is_locked_while_an_approval_is_open,
        a_cancel_withdraws_the_approval,
        a_service_cannot_answer,
    ];
    Topic { together, ..Topic::default() }
}

fn an_approval_shows_the_calls_and_comes_before_any_effect(s: &Scene) {
    let (item, worker) = (s.item(), s.worker());
    let run = worker.invoke_with("BookDear", item.with(json!({"price": 900}))).asks("approval");
    let task = worker.task(&run).ok();
    assert_eq!(
        json!([task["subject"], task["payload"], task["choices"]]),
        json!([item.iri, {"price": 900}, ["approve", "reject"]])
    );
    worker.answer(&run, "yes").refused(422, "invalid_payload");
    item.was_never_called_about();
    worker.answer(&run, "approve").ends("succeeded");
    assert_eq!(item.seen()[0].body(), task["calls"][0]["body"]);
    worker.answer(&run, "reject").refused(409, "conflict");
    assert!(!worker.is_offered(&run));
}

fn a_condition_asks_only_when_it_holds_or_cannot_be_evaluated(s: &Scene) {
    let item = s.item();
    let invoke = |payload| s.worker().invoke_with("BookDear", item.with(payload));
    invoke(json!({"price": 500})).ends("succeeded");
    invoke(json!({"price": 500.01})).asks("approval");
    invoke(json!({})).asks("approval");
    assert_eq!(item.calls(), [BOOK]);
}

fn without_approvers_anyone_whom_the_policy_allows_will_do(s: &Scene) {
    let (items, worker) = (s.items::<2>(), s.worker());
    let run = worker
        .execute(&worker.plan("BookApproved", &items).ok())
        .asks("approval")
        .has(&items[0], "pending", "");
    for outsider in [s.person("visitor", &["visitor"]), s.operator()] {
        assert!(!outsider.is_offered(&run));
        outsider.answer(&run, "approve").refused(403, "forbidden");
    }
    let colleague = s.person("colleague", &["worker"]);
    assert!(colleague.is_offered(&run));
    colleague.answer(&run, "approve").ends("succeeded");
    items.iter().for_each(|item| item.shows("LOW", 1, 0));
}

fn the_requester_cannot_be_the_second_person(s: &Scene) {
    let (item, requester, reviewer) =
        (s.item(), s.person("both", &["worker", "reviewer"]), s.person("reviewer", &["reviewer"]));
    for run in [
        requester.invoke("BookReviewed", &item),
        requester.execute(&requester.plan("BookReviewed", [&item]).ok()),
    ] {
        let (run, sent) = (run.asks("approval"), item.calls().len());
        assert!(reviewer.is_offered(&run) && !requester.is_offered(&run));
        requester.answer(&run, "approve").refused(403, "forbidden").says("other than the requester");
        s.worker().answer(&run, "approve").refused(403, "forbidden");
        assert_eq!(item.calls().len(), sent);
        reviewer.answer(&run, "approve").ends("succeeded");
    }
    assert_eq!(item.calls(), [BOOK, BOOK]);
}

fn a_rejection_fails_the_run_with_its_reason(s: &Scene) {
    let (item, worker) = (s.item(), s.worker());
    for no in
        [json!({"answer": "reject", "reason": "too soon"}), json!({"decline": true, "reason": "too soon"})]
    {
        for run in
            [worker.invoke("BookApproved", &item), worker.execute(&worker.plan("BookApproved", [&item]).ok())]
        {
            worker.answer_with(&run.asks("approval"), no.clone()).fails("rejected").says("too soon");
        }
    }
    item.was_never_called_about();
}

fn of_two_who_answer_at_once_one_counts(s: &Scene) {
    let people = [s.person("one", &["reviewer"]), s.person("two", &["reviewer"])];
    people.iter().for_each(|person| _ = person.token());
    for answers in [["approve", "approve"], ["approve", "reject"], ["reject", "approve"]] {
        let item = s.item();
        let run = s.worker().invoke("BookReviewed", &item).asks("approval");
        let replies = at_once(2, |n| people[n].answer(&run, answers[n]));
        let [winner] = (0..2).filter(|&n| replies[n].status != 409).collect::<Vec<_>>()[..] else {
            panic!("not one conflict: {} and {}", replies[0], replies[1]);
        };
        let approved = answers[winner] == "approve";
        run.becomes(if approved { "succeeded" } else { "failed" });
        assert_eq!(item.count(BOOK), usize::from(approved));
        assert_eq!(s.worker().task(&run).ok()["answer"]["by"], people[winner].sub);
    }
}

fn a_yes_covers_only_the_calls_that_were_shown(s: &Scene) {
    let ([same, changed], worker) = (s.items(), s.worker());
    let one = worker.invoke("BookApproved", &changed).asks("approval");
    let both = worker.execute(&worker.plan("BookApproved", [&same, &changed]).ok()).asks("approval");
    changed.set("lab:size 99");
    same.set("lab:colour 'in no call'");
    worker.answer(&one, "approve").ends("failed").has(&changed, "skipped", "calls have changed");
    worker.answer(&both, "approve").ends("partial").has(&changed, "skipped", "calls have changed");
    changed.was_never_called_about();
    assert_eq!(same.calls(), [BOOK]);
}

fn policy_is_checked_again_after_the_yes(s: &Scene) {
    let item = s.item();
    let run = s.worker().invoke("BookApproved", &item).asks("approval");
    item.set("lab:state 'CLOSED'");
    s.worker().answer(&run, "approve").ends("failed").has(&item, "skipped", "CLOSED");
    item.was_never_called_about();
}

fn nothing_is_locked_while_an_approval_is_open(s: &Scene) {
    let item = s.item();
    let waiting = s.worker().invoke("BookApproved", &item).asks("approval");
    s.worker().invoke("Item.raise", &item).ends("succeeded");
    s.worker().answer(&waiting, "approve").ends("succeeded");
}

fn a_cancel_withdraws_the_approval(s: &Scene) {
    let (item, worker, reviewer) = (s.item(), s.worker(), s.person("reviewer", &["reviewer"]));
    for run in
        [worker.invoke("BookReviewed", &item), worker.execute(&worker.plan("BookReviewed", [&item]).ok())]
    {
        let run = run.asks("approval");
        worker.cancel(&run).ends("cancelled");
        assert!(!reviewer.is_offered(&run));
        reviewer.answer(&run, "approve").refused(409, "conflict");
    }
    item.was_never_called_about();
}

fn a_service_cannot_answer(s: &Scene) {
    let (item, service) = (s.item(), s.person("service", &["worker"]));
    let service = service.with_token(&["--claim", &format!("client_id={}", service.sub)]);
    let run = service.invoke("BookApproved", &item).asks("approval");
    service.answer(&run, "approve").refused(403, "forbidden").says("person");
    s.worker().answer(&run, "approve").ends("succeeded");
}
