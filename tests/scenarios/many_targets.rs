//! Runs over more targets than one page, or one function invocation, can hold.

use std::collections::BTreeSet;

use crate::harness::{BOOK, Fault, LEVEL, Scene, Topic, json, named};

pub fn topic() -> Topic {
    Topic {
        together: named![a_run_over_several_pages_is_listed_whole_and_cancelled],
        alone: named![a_run_of_2000_targets_calls_each_once],
        ..Topic::default()
    }
}

/// How many of the scene's items have this level in the graph.
fn at_level(s: &Scene, level: &str) -> usize {
    s.operator()
        .column(&format!(
            "SELECT ?c {{ ?i lab:level '{level}' ; lab:code ?c FILTER STRSTARTS(?c, '{}') }}",
            s.id
        ))
        .len()
}

fn a_run_over_several_pages_is_listed_whole_and_cancelled(s: &Scene) {
    let (items, worker) = (s.many_items(130), s.worker());
    items[3].set("lab:state 'CLOSED'");
    items[120].inject(BOOK, [Fault::DropRequest]);
    let plan = worker.plan("Item.raise", &items).ok();
    assert_eq!(
        json!([plan["allowed"], plan["denied"], plan["targets"].as_array().unwrap().len()]),
        json!([129, 1, 100])
    );
    let planned = worker.list(&format!("/v1/plans/{}/targets", plan.id()));
    assert!(planned.iter().map(|target| &target["key"]).eq(items.iter().map(|item| &item.key)));

    let run = worker.execute(&plan).asks("attention");
    let run = s.operator().answer(&run, "did_not_happen").ends("partial");
    assert_eq!(run["counts"], json!({"succeeded": 128, "failed": 1}));
    assert_eq!(
        (worker.list(&format!("/v1/runs/{}/targets", run.id())).len(), at_level(s, "HIGH")),
        (129, 128)
    );

    worker.cancel(&run).ends("cancelled");
    assert_eq!(at_level(s, "LOW"), 130);
    let untouched = items[3].standing();
    assert!(items.iter().all(|item| item.standing() == untouched));
}

fn a_run_of_2000_targets_calls_each_once(s: &Scene) {
    let (items, worker) = (s.many_items(2000), s.worker());
    let filter = json!({"filter": [{"property": "code", "op": "starts_with", "value": s.id}]});
    let plan = worker.not_waiting().plan_with("Item.mark", filter);
    assert_eq!((plan.status, &plan["ready"], &plan["expires_at"]), (202, &json!(false), &json!(null)));
    let plan = s.eventually(|| {
        let plan = worker.get(&format!("/v1/plans/{}", plan.id()));
        if plan["ready"] == true { Ok(plan) } else { Err(format!("the plan isn't ready: {plan}")) }
    });
    assert_eq!(plan["allowed"], 2000);

    // On AWS, the invocation that begins the run has time for only part of it, and must hand the rest over.
    let run = worker.with_header("prefer", "wait=12").execute(&plan);
    if s.is_on_aws() {
        let sent = s.seen().len();
        assert!(run.status == 202 && (1..2000).contains(&sent), "one invocation sent {sent} calls: {run}");
    }
    for goal in (250..=2000).step_by(250) {
        s.eventually(|| {
            if s.seen().len() >= goal { Ok(()) } else { Err(format!("the run has stalled: {}", run.again())) }
        });
    }
    assert_eq!(run.ends("succeeded")["counts"], json!({"succeeded": 2000}));
    let seen = s.seen();
    assert!(seen.iter().all(|seen| seen.route(&s.id) == LEVEL));
    let paths: BTreeSet<_> = seen.iter().map(|seen| seen.uri.path()).collect();
    assert_eq!((seen.len(), paths.len(), at_level(s, "TOP")), (items.len(), items.len(), items.len()));
}
