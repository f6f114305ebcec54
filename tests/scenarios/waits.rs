//! Steps that wait for events, and the signed webhooks that bring them.

use aws_lc_rs::hmac;

use crate::harness::{BOOK, Reply, Scene, Subject, Topic, UNBOOK, Value, json, named};

pub fn topic() -> Topic {
    Topic {
        together: named![
            the_subject_stays_locked_until_its_own_event_comes,
            an_event_ends_one_wait_however_often_it_comes,
            a_bad_event_a_timeout_and_a_cancel_each_undo_what_came_before,
            each_target_of_a_plan_waits_for_its_own_event,
            each_vendors_webhook_ends_a_wait_unless_it_is_stale,
            a_replayed_webhook_starts_nothing_new,
            only_a_signed_request_gets_an_answer
        ],
        alone: named![a_wait_outlasts_a_deployment_that_changes_it_and_a_crash],
        embedded_only: named![a_request_stops_waiting_long_before_the_time_that_it_prefers],
        aws_only: named![events_from_aws_end_waits_too],
        ..Topic::default()
    }
}

fn data(item: &Subject, colour: &str) -> Value {
    json!({"item": {"code": item.key}, "colour": colour, "pin": "a-private-pin"})
}

fn event(item: &Subject, colour: &str) -> Value {
    json!({"type": "item.confirmed", "source": item.key, "id": colour, "data": data(item, colour)})
}

fn confirm(s: &Scene, item: &Subject, colour: &str) {
    assert_eq!(s.person("sender", &["sender"]).post("/v1/events", event(item, colour)).status, 202);
}

#[track_caller]
fn waiting(s: &Scene, item: &Subject) -> Reply {
    let run = s.worker().not_waiting().invoke("Item.confirm", item);
    s.eventually(|| {
        Some(run.again())
            .filter(|run| run.body.to_string().contains("waiting for the event"))
            .ok_or("it doesn't wait".into())
    })
}

/// Signed as that vendor would, `age` seconds ago.
fn hook(s: &Scene, vendor: &str, age: i64, kind: &str, body: &Value) -> Reply {
    let (body, time) = (body.to_string(), jiff::Timestamp::now().as_second() - age);
    let key = hmac::Key::new(hmac::HMAC_SHA256, s.lab_key().as_bytes());
    let sign = |prefix: String| hex::encode(hmac::sign(&key, (prefix + &body).as_bytes()));
    let sender = s.worker().without_token();
    let sender = match vendor {
        "stripe" => {
            sender.with_header("stripe-signature", &format!("t={time},v1={}", sign(format!("{time}."))))
        }
        "slack" => sender
            .with_header("x-slack-request-timestamp", &time.to_string())
            .with_header("x-slack-signature", &format!("v0={}", sign(format!("v0:{time}:")))),
        _ => sender
            .with_header("x-github-event", kind)
            .with_header("x-hub-signature-256", &format!("sha256={}", sign(String::new()))),
    };
    sender.post_text(&format!("/hooks/{vendor}"), "application/json", &body)
}

fn the_subject_stays_locked_until_its_own_event_comes(s: &Scene) {
    let [item, other] = s.items();
    let run = waiting(s, &item);
    let next = s.worker().not_waiting().invoke("Item.raise", &item);
    confirm(s, &other, "red");
    assert_eq!((run.again()["status"].as_str(), item.calls()), (Some("running"), vec![BOOK.into()]));
    confirm(s, &item, "grün");
    run.becomes("succeeded");
    next.becomes("succeeded");
    assert_eq!(item.value("lab:colour"), "grün");
}

fn an_event_ends_one_wait_however_often_it_comes(s: &Scene) {
    let item = s.item();
    let first = waiting(s, &item);
    confirm(s, &item, "red");
    first.becomes("succeeded");
    let second = waiting(s, &item);
    confirm(s, &item, "red");
    confirm(s, &item, "blue");
    second.becomes("succeeded");
    assert_eq!(item.value("lab:colour"), "blue");
}

fn a_bad_event_a_timeout_and_a_cancel_each_undo_what_came_before(s: &Scene) {
    let [bad, late, cancelled] = s.items();
    let run = waiting(s, &bad);
    confirm(s, &bad, "black");
    assert_eq!(run.becomes("failed")["error"]["code"], "event_failed");
    s.worker().invoke_with("Item.confirm", late.with(json!({"hasty": true}))).fails("timeout");
    s.worker().cancel(&waiting(s, &cancelled)).ends("cancelled");
    confirm(s, &cancelled, "red");
    for item in [bad, late, cancelled] {
        assert_eq!(item.calls(), [BOOK, UNBOOK]);
        assert_eq!(item.value("lab:colour"), "");
    }
}

fn each_target_of_a_plan_waits_for_its_own_event(s: &Scene) {
    let items: [_; 3] = s.items();
    let run = s.worker().not_waiting().execute(&s.worker().plan("Item.confirm", &items).ok());
    for item in &items {
        s.eventually(|| (item.count(BOOK) == 1).then_some(()).ok_or("it isn't booked".into()));
        confirm(s, item, &item.key);
    }
    run.becomes("succeeded");
    assert!(items.iter().all(|item| item.value("lab:colour") == item.key));
}

fn each_vendors_webhook_ends_a_wait_unless_it_is_stale(s: &Scene) {
    for vendor in ["stripe", "slack", "github"] {
        let item = s.item();
        let (run, mut body) = (waiting(s, &item), data(&item, "grün"));
        body["type"] = json!("item.confirmed");
        let body = match vendor {
            "stripe" => json!({"id": item.key, "type": "item.confirmed", "data": {"object": body}}),
            "slack" => json!({"event_id": item.key, "type": "event_callback", "event": body}),
            _ => body,
        };
        if vendor != "github" {
            hook(s, vendor, 600, "", &body).refused(401, "unauthenticated").says("timestamp");
        }
        hook(s, vendor, 0, "confirmed", &body).ok();
        run.becomes("succeeded");
        assert_eq!(item.value("lab:colour"), "grün");
    }
}

fn a_replayed_webhook_starts_nothing_new(s: &Scene) {
    let item = s.item();
    let body = json!({"degrees": 40, "item": {"code": item.key}, "iri": item.iri});
    let runs = hook(s, "github", 0, "hot", &body).ok()["runs"].clone();
    s.operator().get(&format!("/v1/runs/{}", runs[0].as_str().unwrap())).becomes("succeeded");
    assert_eq!(hook(s, "github", 0, "hot", &body).ok()["runs"], runs);
    hook(s, "github", 0, "wanted", &body).refused(409, "conflict");
    item.is_raised();
}

fn only_a_signed_request_gets_an_answer(s: &Scene) {
    let challenge = json!({"type": "url_verification", "challenge": "abc"});
    assert_eq!(hook(s, "slack", 0, "", &challenge).ok().body, json!({"challenge": "abc"}));
    s.operator().post("/hooks/slack", challenge.clone()).refused(401, "unauthenticated");
    hook(s, "nobody", 0, "", &challenge).refused(404, "not_found");
    hook(s, "stripe", 0, "", &json!({})).refused(400, "malformed").says("no type");
    hook(s, "stripe", 0, "", &json!({"type": "a", "event_id": "b"})).refused(400, "malformed").says("no id");
}

fn a_wait_outlasts_a_deployment_that_changes_it_and_a_crash(s: &Scene) {
    let item = s.item();
    let run = waiting(s, &item);
    s.deploy(&[("actions/confirm.yaml", "event: item.confirmed", "event: item.renamed")]);
    if !s.is_on_aws() {
        s.crash();
    }
    confirm(s, &item, "mauve");
    run.becomes("succeeded");
    assert!(s.has_stored("mauve") && !s.has_stored("a-private-pin"));
}

fn events_from_aws_end_waits_too(s: &Scene) {
    let [queued, published, bused] = s.items();
    let runs = [&queued, &published, &bused].map(|item| waiting(s, item));
    s.stack().account(&["queue", &event(&queued, "red").to_string()]);
    let bridged = json!({"detail-type": "item.confirmed", "source": "lab.sensors", "id": published.key, "detail": data(&published, "red")});
    s.stack().account(&["queue", &bridged.to_string()]);
    s.stack().account(&["publish", "lab.sensors", "item.confirmed", &data(&bused, "red").to_string()]);
    runs.iter().for_each(|run| drop(run.becomes("succeeded")));
}

/// The event never comes, and the client would give up first.
fn a_request_stops_waiting_long_before_the_time_that_it_prefers(s: &Scene) {
    let run = s.worker().with_header("prefer", "wait=600").invoke("Item.confirm", &s.item());
    assert_eq!((run.status, run["status"].as_str()), (202, Some("running")), "{run}");
}
