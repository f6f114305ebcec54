//! Runs end correctly when AWS misbehaves, and at the edges of its limits.

use std::{thread, time::Duration};

use crate::harness::{
    BOOK, Fault, LEVEL, NOTIFY, Scene, Topic, Trouble, UNBOOK, Value, at_once, json, named,
};

use super::cache::READ;

pub fn topic() -> Topic {
    Topic {
        together: named![a_response_of_5_mb_is_kept_used_and_shown],
        aws_only: named![
            every_message_is_dropped,
            every_message_is_doubled,
            every_message_is_delayed,
            dynamodb_throttles,
            writes_time_out_after_landing,
            a_function_times_out_in_mid_run,
            the_graph_is_down_for_a_minute,
            a_wait_is_longer_than_a_message_can_be_delayed,
            a_run_is_handed_over_more_than_16_times,
        ],
        ..Topic::default()
    }
}

/// Through the queue, one saga succeeds, one is undone, and a plan is executed. No call is made twice.
fn runs_end_correctly_despite(s: &Scene, trouble: Trouble) {
    let ([fine, refused, one, two], worker) = (s.items(), s.worker().not_waiting());
    refused.inject(NOTIFY, [Fault::Status(422)]);
    let plan = s.worker().plan("Item.raise", [&one, &two]).ok();
    s.stack().cloud.trouble(&s.id, trouble);
    at_once(3, |number| {
        // A caller who is told 503 tries again, with the same key.
        let keyed = worker.with_header("idempotency-key", &number.to_string());
        let run = s.eventually(|| {
            let reply = match number {
                0 => keyed.invoke("Item.raise", &fine),
                1 => keyed.invoke("Item.raise", &refused),
                _ => worker.execute(&plan),
            };
            if reply.status == 503 { Err(reply.to_string()) } else { Ok(reply) }
        });
        let ended = s.eventually(|| match s.worker().get(&format!("/v1/runs/{}", run.id())) {
            run if run.status == 503 || run.is_under_way() => Err(run.to_string()),
            run => Ok(run),
        });
        assert_eq!(ended["status"], ["succeeded", "failed", "succeeded"][number], "{ended}");
    });
    assert!(s.stack().cloud.calm(&s.id) >= 3, "the runs didn't meet the trouble");
    for item in [fine, one, two] {
        assert_eq!(item.calls(), [LEVEL, BOOK, NOTIFY]);
        item.is_raised();
    }
    assert_eq!(refused.calls(), [LEVEL, BOOK, NOTIFY, UNBOOK, LEVEL]);
    refused.is_as_it_began();
}

/// Those of the sweeper too.
fn every_message_is_dropped(s: &Scene) {
    runs_end_correctly_despite(s, Trouble::DropMessages);
}

fn every_message_is_doubled(s: &Scene) {
    runs_end_correctly_despite(s, Trouble::DoubleMessages);
}

fn every_message_is_delayed(s: &Scene) {
    runs_end_correctly_despite(s, Trouble::DelayMessages(20));
}

fn dynamodb_throttles(s: &Scene) {
    runs_end_correctly_despite(s, Trouble::Throttle);
}

fn writes_time_out_after_landing(s: &Scene) {
    runs_end_correctly_despite(s, Trouble::TimeOutWrites);
}

fn a_function_times_out_in_mid_run(s: &Scene) {
    let (item, worker) = (s.item(), s.worker().with_header("idempotency-key", "once"));
    let gate = item.hold_reply(LEVEL);
    thread::scope(|scope| {
        let request = scope.spawn(|| worker.invoke("Item.raise", &item));
        // A function heeds its deadline, so only one that is frozen runs into Lambda's.
        s.stack().signal_function_calling_from(gate.reached(), "STOP");
        // Its threads stop one by one, so an earlier reply could still let one of them begin the next step.
        let cut_off = request.join().unwrap();
        gate.release();
        assert!(matches!(cut_off.status, 502 | 504), "{cut_off}");
    });
    worker.invoke("Item.raise", &item).ends("succeeded");
    assert_eq!(item.calls(), [LEVEL, LEVEL, BOOK, NOTIFY]);
    item.is_raised();
}

fn the_graph_is_down_for_a_minute(s: &Scene) {
    let [item, other] = s.items();
    let (gate, run) = (item.hold_reply(NOTIFY), s.worker().not_waiting().invoke("Item.raise", &item));
    gate.reached();
    s.stack().cloud.trouble(&s.id, Trouble::GraphDown);
    gate.release();
    s.worker().invoke("Item.raise", &other).refused(503, "unavailable");
    thread::sleep(Duration::from_secs(60));
    assert_eq!(run.again()["status"], "running");
    assert!(s.stack().cloud.calm(&s.id) > 2);
    run.becomes("succeeded");
    assert_eq!(item.calls(), [LEVEL, BOOK, NOTIFY]);
    item.is_raised();
    other.was_never_called_about();
}

fn messages(s: &Scene) -> Vec<Value> {
    let asked = s.stack().cloud.asked(&s.id).into_iter();
    asked.filter(|asked| asked.operation == "SendMessage").map(|asked| asked.body).collect()
}

fn a_wait_is_longer_than_a_message_can_be_delayed(s: &Scene) {
    let item = s.item();
    let reading = json!({"code": item.key, "number": 1});
    item.inject(READ, [Fault::StatusWith(429, "retry-after", "1000"), Fault::Rewrite(200, reading)]);
    let run = s.worker().with_header("prefer", "wait=15").invoke("ReadHealed", &item);
    let passes = |seconds| {
        s.stack().account(&["age", &format!("run/{}", run.id()), seconds]);
        s.stack().sweep();
    };
    passes("850");
    assert_eq!((&run.again()["status"], item.count(READ)), (&json!("running"), 1));
    assert_eq!(messages(s), [Value::Null; 0]);
    passes("150");
    run.becomes("succeeded");
    assert_eq!(item.count(READ), 2);
}

fn a_run_is_handed_over_more_than_16_times(s: &Scene) {
    let (item, later) = (s.item(), Fault::StatusWith(429, "retry-after", "2"));
    item.inject(LEVEL, (0..9).flat_map(|_| [later.clone(), later.clone(), Fault::Pass]));
    s.worker().not_waiting().invoke("Item.relay", &item).ends("succeeded");
    assert!(messages(s).len() > 18, "{:?}", messages(s));
    assert_eq!(item.count(LEVEL), 27);
    item.shows("TOP", 0, 0);
}

fn a_response_of_5_mb_is_kept_used_and_shown(s: &Scene) {
    let (item, note) = (s.item(), "n".repeat(5_000_000));
    item.inject(READ, [Fault::Rewrite(200, json!({"number": 1, "note": note}))]);
    let read = s.worker().invoke("Read", &item).ends("succeeded");
    assert!(read.again()["results"][0]["note"] == note);

    item.inject(LEVEL, [Fault::Rewrite(200, json!({"note": note}))]);
    let run = s.worker().invoke("Item.raise", &item).ends("succeeded");
    s.worker().cancel(&run).ends("cancelled");
    item.is_as_it_began();
}
