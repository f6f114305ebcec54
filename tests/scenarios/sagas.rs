//! One saga on one target: its arguments, its undo, its writeback, its lock and its idempotency key.

use crate::harness::{BOOK, Fault, LEVEL, NOTIFY, RETRACT, Scene, Topic, UNBOOK, at_once, json, named};

pub fn topic() -> Topic {
    let together = named![
        steps_run_in_order_with_their_arguments_and_the_graph_shows_it,
        a_failed_step_undoes_those_before_it_in_reverse,
        a_response_outranks_the_request_in_the_writeback,
        a_writeback_that_breaks_the_shape_undoes_every_step,
        a_result_that_breaks_its_contract_is_undone,
        what_cannot_be_undone_is_not_begun,
        a_key_stays_text_in_a_path,
        a_number_keeps_every_digit_on_its_way_to_a_system,
        a_caller_who_does_not_wait_gets_the_run_to_follow,
        an_idempotency_key_gives_one_run_for_each_caller_and_body,
        requests_that_race_under_one_key_share_one_run,
        a_second_run_on_a_subject_waits_its_turn_and_sees_the_firsts_value,
        runs_that_race_on_one_subject_never_interleave,
    ];
    Topic { together, aws_only: named![a_function_takes_a_request_without_the_gateway], ..Topic::default() }
}

fn steps_run_in_order_with_their_arguments_and_the_graph_shows_it(s: &Scene) {
    let (item, worker) = (s.item(), s.worker());
    let run = worker.invoke("Item.raise", &item).ends("succeeded").has(&item, "succeeded", "");
    assert_eq!(item.calls(), [LEVEL, BOOK, NOTIFY]);
    assert_eq!(
        item.seen()[1].body(),
        json!({"item": item.key, "size": 1, "by": worker.sub, "run": run.id()})
    );
    assert_eq!(
        json!([run["action"], run["results"][0]["level"], run["error"]]),
        json!(["lab:Item.raise", "HIGH", null])
    );
    item.is_raised();
}

fn a_failed_step_undoes_those_before_it_in_reverse(s: &Scene) {
    let item = s.item();
    item.inject(NOTIFY, [Fault::Status(422)]);
    s.worker().invoke("Item.raise", &item).fails("call_failed").has(&item, "failed", "notify");
    assert_eq!(item.calls(), [LEVEL, BOOK, NOTIFY, UNBOOK, LEVEL]);
    item.is_as_it_began();
}

fn a_response_outranks_the_request_in_the_writeback(s: &Scene) {
    let item = s.item();
    item.inject(LEVEL, [Fault::Rewrite(200, json!({"level": "TOP"}))]);
    s.worker().invoke("Item.raise", &item).ends("succeeded");
    assert_eq!(item.value("lab:level"), "TOP");
}

fn a_writeback_that_breaks_the_shape_undoes_every_step(s: &Scene) {
    let item = s.item();
    item.inject(LEVEL, [Fault::Rewrite(200, json!({"level": "SKY"}))]);
    let run = s.worker().invoke("Item.raise", &item).fails("result_invalid");
    assert_eq!(item.calls(), [LEVEL, BOOK, NOTIFY, RETRACT, UNBOOK, LEVEL]);
    assert_eq!(item.seen()[3].body()["reason"], run["error"]["message"]);
    item.is_as_it_began();
}

fn a_result_that_breaks_its_contract_is_undone(s: &Scene) {
    let item = s.item();
    item.inject(BOOK, [Fault::Rewrite(201, json!({"id": item.key}))]);
    item.inject(UNBOOK, [Fault::Status(204)]);
    s.worker().invoke("Book", &item).fails("result_invalid").says("item");
    assert_eq!(item.calls(), [BOOK, UNBOOK]);
}

fn what_cannot_be_undone_is_not_begun(s: &Scene) {
    for (facts, missing) in [
        ("lab:state 'OPEN' ; lab:size 1", "$before.level"),
        ("lab:state 'OPEN' ; lab:level 'LOW'", "$this.size"),
    ] {
        let item = s.bare_item(facts);
        s.worker().invoke("Item.raise", &item).ends("failed").has(&item, "skipped", missing);
        item.was_never_called_about();
    }
}

fn a_key_stays_text_in_a_path(s: &Scene) {
    let item = s.item();
    item.set(&format!("lab:code '{}/../é ?#'", item.key));
    s.worker().invoke_with("Item.mark", json!({"subject": item.iri})).ends("succeeded");
    assert_eq!(item.seen()[0].uri, *format!("/lab/items/{}%2F..%2F%C3%A9%20%3F%23/level", item.key));
}

fn a_number_keeps_every_digit_on_its_way_to_a_system(s: &Scene) {
    let (item, price) = (s.item(), "12345678901234567890.123456789012345678901");
    let payload = serde_json::from_str(&format!(r#"{{"price": {price}}}"#)).unwrap();
    s.worker().invoke_with("BookAgain", item.with(payload)).ends("succeeded");
    assert_eq!(item.seen()[0].body()["price"].to_string(), price);
}

fn a_caller_who_does_not_wait_gets_the_run_to_follow(s: &Scene) {
    let item = s.item();
    let gate = item.hold_request(BOOK);
    let run = s.worker().not_waiting().invoke("Item.raise", &item);
    assert_eq!(run.status, 202, "{run}");
    gate.reached();
    assert_eq!(json!([run.again()["status"], item.value("lab:level")]), json!(["running", "LOW"]));
    gate.release();
    run.ends("succeeded");
    item.is_raised();
}

fn an_idempotency_key_gives_one_run_for_each_caller_and_body(s: &Scene) {
    let (item, worker) = (s.item(), s.worker().with_header("idempotency-key", "first"));
    let run = worker.invoke("Book", &item).ends("succeeded");
    assert_eq!(worker.invoke("Book", &item).ends("succeeded").body, run.body);
    worker.invoke_with("Book", item.with(json!({"price": 1}))).refused(422, "invalid_payload");
    assert_eq!(item.calls(), [BOOK]);
    let other = s.person("other", &["worker"]).with_header("idempotency-key", "first");
    assert_ne!(other.invoke("Book", &item).ends("succeeded").id(), run.id());
    assert_eq!(item.calls(), [BOOK, BOOK]);
}

fn requests_that_race_under_one_key_share_one_run(s: &Scene) {
    let (item, worker) = (s.item(), s.worker().with_header("idempotency-key", "raced"));
    worker.token();
    let runs = at_once(5, |_| worker.invoke("Item.raise", &item).ends("succeeded"));
    assert!(runs.iter().all(|run| run.id() == runs[0].id()));
    assert_eq!(item.calls(), [LEVEL, BOOK, NOTIFY]);
}

fn a_second_run_on_a_subject_waits_its_turn_and_sees_the_firsts_value(s: &Scene) {
    let (item, worker) = (s.item(), s.worker());
    let gate = item.hold_request(BOOK);
    item.inject(NOTIFY, [Fault::Pass, Fault::Status(400)]);
    let first = worker.not_waiting().invoke("Item.raise", &item);
    gate.reached();
    let second = worker.not_waiting().invoke_with("Item.raise", item.with(json!({"level": "TOP"})));
    assert_eq!((second.status, item.calls().len()), (202, 2), "{second}");
    gate.release();
    first.ends("succeeded");
    second.fails("call_failed");
    assert_eq!(item.calls(), [LEVEL, BOOK, NOTIFY, LEVEL, BOOK, NOTIFY, UNBOOK, LEVEL]);
    item.is_raised();
}

fn runs_that_race_on_one_subject_never_interleave(s: &Scene) {
    let (item, worker) = (s.item(), s.worker());
    worker.token();
    at_once(4, |n| {
        worker
            .invoke_with("Item.raise", item.with(json!({"level": (["HIGH", "TOP"][n % 2])})))
            .ends("succeeded")
    });
    assert_eq!(item.calls(), [LEVEL, BOOK, NOTIFY].repeat(4));
    item.shows(item.seen()[9].body()["level"].as_str().unwrap(), 4, 4);
}

fn a_function_takes_a_request_without_the_gateway(s: &Scene) {
    let item = s.item();
    let call = |function, verb: &str, token: &str| {
        let event = json!({
            "httpMethod": "POST",
            "path": format!("/v1/actions/Item.raise/{verb}"),
            "headers": {"authorization": format!("Bearer {token}"), "content-type": "application/json"},
            "requestContext": {"httpMethod": "POST", "identity": {}, "requestTimeEpoch": 1},
            "body": item.with(json!({})).to_string(),
        });
        s.stack().account(&["call", function, &event.to_string()])
    };
    assert_eq!(call("Invoke", "invoke", "none")["statusCode"], 401);
    assert_eq!(call("Validate", "validate", &s.worker().token())["statusCode"], 200);
    item.was_never_called_about();
    let answer = call("Invoke", "invoke", &s.worker().token());
    let run: serde_json::Value = answer["body"].as_str().unwrap().parse().unwrap();
    s.worker().get(&format!("/v1/runs/{}", run["id"].as_str().unwrap())).becomes("succeeded");
    item.is_raised();
}
