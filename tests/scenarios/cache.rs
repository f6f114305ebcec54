//! The cache of Query results.

use std::sync::atomic::{AtomicUsize, Ordering};

use axum::{Json, Router, extract::Path, routing::get};

use crate::harness::{Fault, Reply, Scene, Topic, json, named};

/// Each answer has a new number, so a cached one can be told from a fresh one.
pub const READ: &str = "GET /metered/readings/*";

pub fn topic() -> Topic {
    static READINGS: AtomicUsize = AtomicUsize::new(2);
    let read = async |Path(code): Path<String>| {
        Json(json!({"code": code, "number": READINGS.fetch_add(1, Ordering::Relaxed)}))
    };
    let together = named![
        a_query_is_answered_from_the_cache_until_its_time_is_up,
        policy_comes_before_the_cache,
        a_call_that_names_its_caller_is_cached_for_each_caller,
        a_key_function_stands_in_for_the_payload_only,
        an_error_is_never_cached,
        a_cached_answer_overwrites_no_newer_value,
    ];
    let alone = named![
        a_mutation_and_its_undo_outdate_their_systems_answers,
        a_new_definition_is_not_answered_from_the_old_ones_cache,
        an_answer_from_before_a_mutation_is_not_served_after_it
    ];
    Topic { together, alone, routes: Router::new().route("/readings/{code}", get(read)), ..Topic::default() }
}

#[track_caller]
fn fresh(run: Reply) -> Reply {
    let run = run.ends("succeeded");
    assert_eq!(run["cached"], false, "{run}");
    run
}

#[track_caller]
fn cached(run: Reply) -> Reply {
    let run = run.ok();
    assert_eq!((&run["cached"], run.get("id")), (&json!(true), None), "{run}");
    run
}

fn a_query_is_answered_from_the_cache_until_its_time_is_up(s: &Scene) {
    let [item, other] = s.items();
    let first = fresh(s.worker().invoke("Read", &item));
    assert_eq!(cached(s.person("other", &["worker"]).invoke("Read", &item))["results"], first["results"]);
    fresh(s.worker().invoke("Read", &other));
    assert_eq!(item.count(READ), 1);
    fresh(s.worker().invoke("ReadBriefly", &item));
    s.eventually(|| {
        if s.worker().invoke("ReadBriefly", &item).ok()["cached"] == false {
            Ok(())
        } else {
            Err("it is still cached".into())
        }
    });
}

fn policy_comes_before_the_cache(s: &Scene) {
    let item = s.item();
    fresh(s.worker().invoke("Read", &item));
    s.person("stranger", &["reader"]).invoke("Read", &item).refused(403, "forbidden");
    s.worker().invoke("Read", item.set("lab:state 'CLOSED'")).refused(403, "forbidden");
}

fn a_call_that_names_its_caller_is_cached_for_each_caller(s: &Scene) {
    let item = s.item();
    fresh(s.worker().invoke("ReadMine", &item));
    cached(s.worker().invoke("ReadMine", &item));
    fresh(s.person("other", &["worker"]).invoke("ReadMine", &item));
}

fn a_key_function_stands_in_for_the_payload_only(s: &Scene) {
    let [item, other] = s.items();
    let search = |item: &crate::harness::Subject, note: &str| {
        s.worker().invoke_with("Search", item.with(json!({"note": note})))
    };
    fresh(search(&item, "Work Order"));
    cached(search(&item, "work order"));
    fresh(search(&item, "work orders"));
    fresh(search(&other, "work order"));
}

fn an_error_is_never_cached(s: &Scene) {
    let item = s.item();
    item.inject(READ, [Fault::Status(404)]);
    s.worker().invoke("Read", &item).fails("call_failed");
    fresh(s.worker().invoke("Read", &item));
}

fn a_mutation_and_its_undo_outdate_their_systems_answers(s: &Scene) {
    let ([item, other], worker) = (s.items(), s.worker());
    fresh(worker.invoke("Read", &item));
    worker.invoke("Book", &other).ends("succeeded");
    cached(worker.invoke("Read", &item));
    let reset = worker.invoke("Reset", &other).ends("succeeded");
    fresh(worker.invoke("Read", &item));
    worker.cancel(&reset).ends("cancelled");
    fresh(worker.invoke("Read", &item));
}

fn an_answer_from_before_a_mutation_is_not_served_after_it(s: &Scene) {
    let (item, worker) = (s.item(), s.worker());
    let gate = item.hold_reply(READ);
    let slow = worker.not_waiting().invoke("Sync", &item);
    gate.reached();
    worker.invoke("Reset", &item).ends("succeeded");
    item.set("lab:size 0");
    gate.release();
    slow.becomes("succeeded");
    assert_eq!(item.value("lab:size"), "0", "the slow Query overwrote a newer write");
    fresh(worker.invoke("Sync", &item));
}

fn a_cached_answer_overwrites_no_newer_value(s: &Scene) {
    let item = s.item();
    fresh(s.worker().invoke("Sync", &item));
    cached(s.worker().invoke("Sync", item.set("lab:size 0")));
    assert_eq!(item.value("lab:size"), "0");
}

fn a_new_definition_is_not_answered_from_the_old_ones_cache(s: &Scene) {
    let item = s.item();
    fresh(s.worker().invoke("ReadMine", &item));
    s.deploy(&[("model/readings.ttl", "query.for", "query.who")]);
    fresh(s.worker().invoke("ReadMine", &item));
}
