//! After `kill -9` at any point, a saga is finished, undone or marked as needing attention. No POST is sent twice.

use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
};

use parking_lot::Mutex;

use crate::harness::{
    BOOK, Fault, Gate, LEVEL, NOTIFY, RETRACT, Reply, Scene, Subject, Topic, UNBOOK, json, named,
};

pub fn topic() -> Topic {
    let embedded_only = named![
        killed_before_the_system_has_each_call,
        killed_before_the_system_answers_each_call,
        killed_just_after_each_answer,
        killed_at_each_point_of_a_cancel,
        killed_at_each_point_of_undoing_a_failure,
        killed_while_a_keyed_post_is_out_the_erp_acts_once,
        killed_in_a_run_over_many_each_target_is_done_once,
        plans_tasks_keys_and_the_graph_survive_a_kill,
        killed_at_random_moments_under_load,
    ];
    Topic {
        alone: named![a_worker_that_dies_in_mid_post_leaves_doubt_and_no_second_post],
        embedded_only,
        ..Topic::default()
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Point {
    /// The request is lost with the process.
    Before,
    /// The system has acted, and its reply is lost with the process.
    During,
    /// The reply races the kill.
    After,
}

impl Point {
    fn gate(self, item: &Subject, route: &str) -> Gate {
        if self == Self::Before { item.hold_request(route) } else { item.hold_reply(route) }
    }

    fn crash(self, s: &Scene, gate: &Gate) {
        if self == Self::After {
            gate.reached();
            gate.release();
            s.crash();
        } else {
            s.crash_at(gate);
        }
    }
}

/// Answers each call for attention as an operator would who had looked in the system.
pub(super) fn settle(s: &Scene, run: &Reply) -> Reply {
    for _ in 0..100 {
        let run = run.settled();
        if run["status"] != "needs_attention" {
            return run;
        }
        let task = s.operator().task(&run).ok();
        let standing =
            s.existing("item", task["subject"].as_str().unwrap().rsplit('/').next().unwrap()).standing();
        let answer =
            match (task["calls"][0]["path"].as_str().unwrap(), &standing.bookings[..], &standing.notices[..])
            {
                ("/bookings", [id], _) | ("/notices", _, [id]) => {
                    json!({"answer": "happened", "response": {"id": id}})
                }
                ("/retractions", _, []) => json!({"answer": "happened"}),
                ("/bookings" | "/notices" | "/retractions", ..) => json!({"answer": "did_not_happen"}),
                _ => panic!("only a POST may be left in doubt: {task}"),
            };
        assert_ne!(s.operator().answer_with(&run, answer).status, 409);
    }
    panic!("the run keeps needing attention: {}", run.again());
}

/// The target's status is true of the systems and of the graph, and neither POST was sent twice.
#[track_caller]
pub(super) fn is_consistent(item: &Subject, status: &str) {
    assert!(item.count(BOOK) <= 1 && item.count(NOTIFY) <= 1, "{:?}", item.calls());
    match status {
        "succeeded" => item.is_raised(),
        "failed" | "cancelled" => item.is_as_it_began(),
        _ => panic!("{} is left {status}", item.key),
    }
}

/// `expected` is the status after the restart and then after the operator's answer, for a POST.
fn kill_at_each_step(s: &Scene, point: Point, expected: Option<(&str, &str)>) {
    for step in [LEVEL, BOOK, NOTIFY] {
        let item = s.item();
        let (gate, run) = (point.gate(&item, step), s.worker().not_waiting().invoke("Item.raise", &item));
        point.crash(s, &gate);
        let restarted = run.settled();
        let ended = settle(s, &run);
        if let Some(expected) = expected {
            let expected = if step == LEVEL { ("succeeded", "succeeded") } else { expected };
            assert_eq!(json!([restarted["status"], ended["status"]]), json!(expected), "at {step}: {ended}");
        }
        is_consistent(&item, ended["status"].as_str().unwrap());
        s.worker().invoke("Item.mark", &item).ends("succeeded");
    }
}

fn killed_before_the_system_has_each_call(s: &Scene) {
    kill_at_each_step(s, Point::Before, Some(("needs_attention", "failed")));
}

fn killed_before_the_system_answers_each_call(s: &Scene) {
    kill_at_each_step(s, Point::During, Some(("needs_attention", "succeeded")));
}

fn killed_just_after_each_answer(s: &Scene) {
    kill_at_each_step(s, Point::After, None);
}

fn killed_at_each_point_of_a_cancel(s: &Scene) {
    for (point, step) in [Point::Before, Point::During, Point::After]
        .into_iter()
        .flat_map(|point| [RETRACT, UNBOOK, LEVEL].map(|step| (point, step)))
    {
        let item = s.item();
        let run = s.worker().invoke("Item.raise", &item).ends("succeeded");
        let gate = point.gate(&item, step);
        s.worker().not_waiting().cancel(&run);
        point.crash(s, &gate);
        run.settled();
        assert_eq!(item.count(RETRACT), 1, "{point:?} {step}");
        assert_eq!(settle(s, &run)["status"], "cancelled", "{point:?} {step}");
        is_consistent(&item, "cancelled");
    }
}

fn killed_at_each_point_of_undoing_a_failure(s: &Scene) {
    for (point, step) in [Point::Before, Point::During, Point::After]
        .into_iter()
        .flat_map(|point| [UNBOOK, LEVEL].map(|step| (point, step)))
    {
        let item = s.item();
        item.inject(LEVEL, [Fault::Pass]);
        item.inject(NOTIFY, [Fault::Status(400)]);
        let (gate, run) = (point.gate(&item, step), s.worker().not_waiting().invoke("Item.raise", &item));
        point.crash(s, &gate);
        run.fails("call_failed");
        is_consistent(&item, "failed");
    }
}

fn killed_while_a_keyed_post_is_out_the_erp_acts_once(s: &Scene) {
    for point in [Point::Before, Point::During] {
        let ((shipment, order), planner) = (s.shipment(), s.person("planner", &["scm_operator"]));
        let gate = point.gate(&order, "POST /erp/expedite-requests");
        let run = planner
            .invoke_with("Shipment.expedite", shipment.with(json!({"reason": "late"})))
            .asks("approval");
        planner.not_waiting().answer(&run, "approve");
        point.crash(s, &gate);
        run.becomes("succeeded");
        assert_eq!(s.listed(&s.samples().erp, "/expedite-requests", &order).len(), 1);
        assert_eq!(shipment.value("scm:priority"), "URGENT");
    }
}

fn killed_in_a_run_over_many_each_target_is_done_once(s: &Scene) {
    let (items, worker) = (s.many_items(120), s.worker());
    let gate = items[60].hold_reply(BOOK);
    let run = worker.not_waiting().execute(&worker.plan("Item.raise", &items).ok());
    s.crash_at(&gate);
    settle(s, &run);
    let targets = worker.list(&format!("/v1/runs/{}/targets", run.id()));
    assert_eq!(
        (targets.len(), &targets[60]["status"], &targets[119]["status"]),
        (120, &json!("succeeded"), &json!("succeeded"))
    );
    items
        .iter()
        .zip(&targets)
        .for_each(|(item, target)| is_consistent(item, target["status"].as_str().unwrap()));

    let gate = items[60].hold_reply(UNBOOK);
    worker.not_waiting().cancel(&run);
    s.crash_at(&gate);
    assert_eq!(settle(s, &run)["status"], "cancelled");
    items.iter().for_each(|item| is_consistent(item, "cancelled"));
}

fn plans_tasks_keys_and_the_graph_survive_a_kill(s: &Scene) {
    let ([done, planned, waiting], worker) = (s.items(), s.worker());
    let keyed = worker.with_header("idempotency-key", "once");
    let run = keyed.invoke("Item.raise", &done).ends("succeeded");
    let (plan, approval) = (
        worker.plan("Item.raise", [&planned]).ok(),
        worker.invoke("BookApproved", &waiting).asks("approval"),
    );
    let sample = s.existing("shipment", "SHP-02");
    sample.set("scm:delay_days 1");
    s.crash();
    assert_eq!(sample.value("scm:delay_days"), "1");
    assert_eq!(keyed.invoke("Item.raise", &done).body, run.body);
    done.is_raised();
    worker.execute(&plan).ends("succeeded");
    worker.answer(&approval, "approve").ends("succeeded");
    worker.cancel(&run).ends("cancelled");
    done.is_as_it_began();
}

/// Leaves only `Item.raise`, so that the host starts quickly.
fn shrink_project(s: &Scene) {
    let project = s.server().project();
    let files = ["model", "actions"].map(|folder| fs::read_dir(project.join(folder)).unwrap());
    let files = files.into_iter().flatten().map(|file| file.unwrap().path());
    for file in files.filter(|file| !file.ends_with("items.ttl") && !file.ends_with("raise.yaml")) {
        fs::remove_file(file).unwrap();
    }
    let settings = "project = { name = 'small', namespace = 'https://example.org/lab#' }
        systems.lab = { timeout = '20s' }
        access = { read_graph = ['admin'], write_graph = ['admin'], operate = ['admin'] }";
    fs::write(project.join("ontact.toml"), settings).unwrap();
}

/// Callers repeat a request under its idempotency key until it is answered, as they should. Some don't wait
/// for their run. `ONTACT_KILLS` sets how many kills there are.
fn killed_at_random_moments_under_load(s: &Scene) {
    const IN_A_ROW: usize = 5;
    let kills = std::env::var("ONTACT_KILLS").map_or(15, |kills| kills.parse::<usize>().unwrap());
    s.server().crash(|| shrink_project(s));
    let (worker, mut random, mut acknowledged) = (s.worker(), fastrand::Rng::with_seed(7), Vec::new());
    let (items, runs) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
    let call = |done: &AtomicBool, mut random: fastrand::Rng| {
        while let Some(item) = (!done.load(SeqCst)).then(|| items.lock().pop()).flatten() {
            let (item, caller): (Subject, _) =
                (item, if random.bool() { worker.not_waiting() } else { worker.clone() });
            item.inject(NOTIFY, (random.u8(..4) == 0).then_some(Fault::Status(400)));
            let caller = caller.with_header("idempotency-key", &item.key);
            let invoke = || caller.try_post("/v1/actions/Item.raise/invoke", item.with(json!({})));
            let run = s.eventually(|| invoke().map_err(|error| error.to_string()));
            runs.lock().push((item, run));
        }
    };
    for _ in 0..kills.div_ceil(IN_A_ROW) {
        let (done, missing) = (AtomicBool::new(false), 200 - items.lock().len());
        items.lock().extend(s.many_items(missing));
        thread::scope(|scope| {
            for random in [(); 4].map(|()| random.fork()) {
                scope.spawn(|| call(&done, random));
            }
            for _ in 0..IN_A_ROW {
                let moment = s.seen().len() + random.usize(..16);
                s.eventually(|| {
                    let has_come = s.seen().len() >= moment || items.lock().is_empty();
                    has_come.then_some(()).ok_or("the load has stalled".into())
                });
                s.crash();
            }
            done.store(true, SeqCst);
        });
        for (item, run) in runs.lock().drain(..) {
            let status = settle(s, &run)["status"].clone();
            is_consistent(&item, status.as_str().unwrap());
            acknowledged.push(format!("{} {status}", run["id"]));
        }
        s.forget_requests();
    }
    let listed = worker.list("/v1/runs");
    let mut listed: Vec<_> = listed.iter().map(|run| format!("{} {}", run["id"], run["status"])).collect();
    listed.sort();
    acknowledged.sort();
    assert_eq!(listed, acknowledged);
    println!("{kills} kills, {} runs", listed.len());
}

/// On AWS this waits for the dead function's lease to run out, and for the sweep that finds it.
fn a_worker_that_dies_in_mid_post_leaves_doubt_and_no_second_post(s: &Scene) {
    let item = s.item();
    let (gate, run) = (item.hold_reply(BOOK), s.worker().not_waiting().invoke("Item.raise", &item));
    s.crash_at(&gate);
    run.becomes("needs_attention");
    assert_eq!(settle(s, &run)["status"], "succeeded");
    assert_eq!(item.calls(), [LEVEL, BOOK, NOTIFY]);
    item.is_raised();
}
