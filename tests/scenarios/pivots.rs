//! After a pivot a run only goes forward. And calls to a system that takes few at a time.

use std::time::{Duration, Instant};

use crate::harness::{BOOK, Fault, LEVEL, NOTIFY, Scene, Subject, Topic, UNBOOK, json, model, named};

pub fn topic() -> Topic {
    Topic {
        together: named![
            a_pivot_that_fails_undoes_what_came_before,
            a_step_after_a_pivot_is_tried_for_longer,
            a_failure_after_a_pivot_is_retried_or_accepted_by_an_operator,
            a_pivot_in_doubt_decides_a_cancel_that_waits_for_it,
            a_pivot_in_a_script_holds_for_all_of_the_script,
            an_agent_that_has_passed_a_pivot_is_not_undone,
            a_cancel_of_many_leaves_those_past_their_pivot,
            a_form_is_nested_and_has_the_systems_headers
        ],
        embedded_only: named![
            a_system_gets_no_more_calls_at_once_than_it_takes,
            a_429_stops_the_other_calls_to_its_system_too
        ],
        ..Topic::default()
    }
}

const STAMP: &str = "POST /lab/stamps/*";
const SQUEEZE: &str = "POST /narrow/stamps/*";

#[track_caller]
fn is_sealed(item: &Subject) {
    assert_eq!(
        (item.value("lab:state"), item.value("lab:size"), item.count(UNBOOK)),
        ("CLOSED".into(), "2".into(), 0)
    );
}

fn a_pivot_that_fails_undoes_what_came_before(s: &Scene) {
    let item = s.item();
    item.inject(STAMP, [Fault::Status(422)]);
    s.worker().invoke("Item.seal", &item).fails("call_failed");
    assert_eq!(item.calls(), [BOOK, STAMP, UNBOOK]);
}

fn a_step_after_a_pivot_is_tried_for_longer(s: &Scene) {
    let item = s.item();
    item.inject(NOTIFY, vec![Fault::Status(429); 4]);
    s.worker().invoke("Item.seal", &item).ends("succeeded");
    is_sealed(&item);
}

fn a_failure_after_a_pivot_is_retried_or_accepted_by_an_operator(s: &Scene) {
    for (answer, notices) in [("retry", 1), ("accept", 0)] {
        let item = s.item();
        item.inject(NOTIFY, [Fault::Status(422)]);
        let run = s
            .worker()
            .invoke("Item.seal", &item)
            .asks("attention")
            .says("step stamp of lab:Item.seal is a pivot");
        s.worker().cancel(&run).refused(409, "conflict");
        s.worker().invoke("Item.raise", &item).fails("locked");
        s.operator().answer(&run, answer).ends("succeeded");
        is_sealed(&item);
        assert_eq!((item.count(STAMP), item.standing().notices.len()), (1, notices));
    }
}

fn a_pivot_in_doubt_decides_a_cancel_that_waits_for_it(s: &Scene) {
    let [happened, lost] = s.items();
    let cancelled_in_doubt = |item: &Subject| {
        item.inject(STAMP, [Fault::DropReply]);
        let run = s.worker().invoke("Item.seal", item).asks("attention");
        s.worker().cancel(&run).ends("needs_attention");
        run
    };
    s.operator().answer(&cancelled_in_doubt(&happened), "happened").ends("succeeded").says("not cancelled");
    is_sealed(&happened);
    s.operator().answer(&cancelled_in_doubt(&lost), "did_not_happen").fails("call_failed");
    lost.is_as_it_began();
}

fn a_pivot_in_a_script_holds_for_all_of_the_script(s: &Scene) {
    let [item, twin] = s.items();
    item.set(&format!("lab:twin <{}>", twin.iri));
    assert_eq!(s.worker().plan("SealAndRaise", [&item]).ok()["irreversible"], true);
    assert_eq!(s.worker().plan("Item.raise", [&item]).ok()["irreversible"], false);
    twin.inject(BOOK, [Fault::Status(422)]);
    let run = s.worker().invoke("SealAndRaise", &item).asks("attention");
    s.operator().answer(&run, "retry").ends("succeeded");
    assert_eq!(twin.calls(), [LEVEL, BOOK, BOOK, NOTIFY]);
    is_sealed(&item);
    s.worker().cancel(&run).refused(409, "conflict").says("pivot");
}

fn an_agent_that_has_passed_a_pivot_is_not_undone(s: &Scene) {
    let (item, clerk) = (s.item(), s.person("clerk", &["clerk"]));
    let invoke = |action| model::call("invoke_action", json!({"action": action, "key": item.key}));
    let look = || model::call("search_ontology", json!({"query": "items"}));
    model::script(&item, [invoke("Item.seal"), invoke("Item.raise"), look(), look(), look()]);
    let run = clerk.invoke("WorkAlone", &item).asks("attention").says("maxIterations");
    assert!(model::tool_results(&item)[1].contains("forbidden"), "a call with no effect is only reported");
    s.operator().answer(&run, "accept").ends("succeeded").has(&item, "succeeded", "operator accepted");
    is_sealed(&item);
}

fn a_cancel_of_many_leaves_those_past_their_pivot(s: &Scene) {
    let [past, before] = s.items();
    let gate = before.hold_reply(BOOK);
    let run = s.worker().not_waiting().execute(&s.worker().plan("Item.seal", [&past, &before]).ok());
    gate.reached();
    s.eventually(|| {
        Some(past.value("lab:state")).filter(|state| state == "CLOSED").ok_or("it isn't sealed".into())
    });
    s.worker().not_waiting().cancel(&run);
    gate.release();
    run.becomes("partial").has(&past, "succeeded", "is a pivot").has(
        &before,
        "cancelled",
        "no longer wanted",
    );
    is_sealed(&past);
    assert_eq!(before.calls(), [BOOK, UNBOOK]);
    s.worker().cancel(&run).refused(409, "conflict").says("pivot");
}

fn a_form_is_nested_and_has_the_systems_headers(s: &Scene) {
    let item = s.item();
    s.worker().invoke("Item.squeeze", &item).ends("succeeded");
    let sent = item.seen().remove(0);
    assert_eq!(sent.text(), "a%5Bb%5D=x+%26+y&list%5B0%5D=1&list%5B1%5D=1.3");
    assert_eq!(sent.headers["content-type"], "application/x-www-form-urlencoded");
    assert_eq!(sent.headers["api-version"], "7");
}

fn a_system_gets_no_more_calls_at_once_than_it_takes(s: &Scene) {
    let [first, second, third] = s.items();
    let gates = [&first, &second].map(|item| item.hold_request(SQUEEZE));
    let runs = [&first, &second].map(|item| s.worker().not_waiting().invoke("Item.squeeze", item));
    gates.iter().for_each(|gate| _ = gate.reached());
    let held = Instant::now();
    let waiting = s.worker().not_waiting().invoke("Item.squeeze", &third);
    s.worker().invoke("Item.raise", &s.item()).ends("succeeded");
    // On a machine that stalls, the first two may have timed out.
    assert!(third.calls().is_empty() || held.elapsed() > Duration::from_secs(4));
    gates.iter().for_each(|gate| gate.release());
    waiting.becomes("succeeded");
    runs.iter().for_each(|run| drop(run.settled()));
}

fn a_429_stops_the_other_calls_to_its_system_too(s: &Scene) {
    let [limited, other] = s.items();
    limited.inject(SQUEEZE, [Fault::StatusWith(429, "retry-after", "2")]);
    let began = Instant::now();
    let run = s.worker().not_waiting().invoke("Item.squeeze", &limited);
    s.eventually(|| {
        json!(s.worker().timeline(&run))
            .to_string()
            .contains("429 Too")
            .then_some(())
            .ok_or("it wasn't refused".into())
    });
    s.worker().invoke("Item.squeeze", &other).ends("succeeded");
    assert!(began.elapsed() >= Duration::from_secs(2));
    run.becomes("succeeded");
}
