//! Events and schedules start runs, once each, whichever way they come.

use crate::harness::{BOOK, Caller, Reply, Scene, Subject, Topic, Value, at_once, json, named};

pub fn topic() -> Topic {
    Topic {
        together: named![
            an_event_starts_its_triggers_action_as_that_trigger,
            an_event_delivered_many_times_at_once_starts_one_run,
            an_event_that_no_trigger_wants_starts_nothing,
            an_event_may_come_in_binary_mode,
            only_a_sender_may_send_and_only_a_whole_event,
            what_would_be_refused_is_a_failed_run_that_stays_failed,
            each_trigger_has_its_own_run_and_roles_and_a_person_approves,
        ],
        alone: named![a_schedule_fires_once_for_each_time_and_never_overlaps_itself],
        aws_only: named![events_come_by_queue_by_bus_and_directly],
        ..Topic::default()
    }
}

fn sender(s: &Scene) -> Caller {
    s.person("sender", &["sender"])
}

fn hot(item: &Subject) -> Value {
    let data = json!({"degrees": 40, "item": {"code": item.key}});
    json!({"specversion": "1.0", "type": "item.hot", "source": "/sensors", "id": item.key, "data": data})
}

#[track_caller]
fn send(s: &Scene, event: &Value) -> Vec<String> {
    started(sender(s).post("/v1/events", event.clone()))
}

#[track_caller]
fn started(reply: Reply) -> Vec<String> {
    assert_eq!(reply.status, 202, "{reply}");
    serde_json::from_value(reply["runs"].clone()).unwrap()
}

#[track_caller]
fn run(s: &Scene, id: &str) -> Reply {
    s.operator().get(&format!("/v1/runs/{id}")).ok()
}

fn runs_on(s: &Scene, item: &Subject) -> Vec<Value> {
    s.operator().list(&format!("/v1/runs?subject={}", item.iri))
}

/// Waits until there are this many runs on the item, and gives the newest.
#[track_caller]
fn newest_of(s: &Scene, item: &Subject, count: usize) -> Reply {
    s.eventually(|| match runs_on(s, item) {
        runs if runs.len() == count => Ok(run(s, runs[0]["id"].as_str().unwrap())),
        runs => Err(format!("there are {} runs, not {count}", runs.len())),
    })
}

fn an_event_starts_its_triggers_action_as_that_trigger(s: &Scene) {
    let item = s.item();
    let mut event = hot(&item);
    event["data"]["level"] = json!("TOP");
    let run = run(s, &send(s, &event)[0]).becomes("succeeded");
    item.shows("TOP", 1, 1);
    assert_eq!(run["requested_by"], "trigger:hot");
    assert_eq!(item.seen()[1].body()["by"], "trigger:hot");
    assert_eq!(s.operator().timeline(&run)[0]["detail"], format!("the event {} from /sensors", item.key));
    sender(s).get(&format!("/v1/runs/{}", run.id())).refused(404, "not_found");
}

fn an_event_delivered_many_times_at_once_starts_one_run(s: &Scene) {
    let item = s.item();
    let mut event = hot(&item);
    let answers = at_once(6, |_| send(s, &event));
    assert!(answers.iter().all(|runs| runs.len() == 1 && *runs == answers[0]), "{answers:?}");
    run(s, &answers[0][0]).becomes("succeeded");
    assert_eq!(send(s, &event), answers[0]);
    item.is_raised();

    event["source"] = json!("/other-sensors");
    run(s, &send(s, &event)[0]).becomes("succeeded");
    assert_eq!(item.count(BOOK), 2);
}

fn an_event_that_no_trigger_wants_starts_nothing(s: &Scene) {
    let item = s.item();
    for (pointer, value) in
        [("/type", json!("item.cold")), ("/data/degrees", json!(30)), ("/data", json!({}))]
    {
        let mut event = hot(&item);
        *event.pointer_mut(pointer).unwrap() = value;
        assert_eq!(send(s, &event), [""; 0]);
    }
    item.was_never_called_about();
}

fn an_event_may_come_in_binary_mode(s: &Scene) {
    let item = s.item();
    let headers = [
        ("ce-specversion", "1.0"),
        ("ce-type", "item.hot"),
        ("ce-source", "%2Fsensors"),
        ("ce-id", &item.key),
    ];
    let binary = headers.iter().fold(sender(s), |caller, (name, value)| caller.with_header(name, value));
    let runs = started(binary.post("/v1/events", hot(&item)["data"].take()));
    run(s, &runs[0]).becomes("succeeded");
    assert_eq!(send(s, &hot(&item)), runs);
    item.is_raised();
}

fn only_a_sender_may_send_and_only_a_whole_event(s: &Scene) {
    let item = s.item();
    s.worker().post("/v1/events", hot(&item)).refused(403, "forbidden").says("send_events");
    sender(s).without_token().post("/v1/events", hot(&item)).refused(401, "unauthenticated");
    for name in ["id", "source", "type", "specversion"] {
        let mut event = hot(&item);
        event[name] = json!(7);
        sender(s).post("/v1/events", event).refused(400, "malformed").says(name);
    }
    item.was_never_called_about();
}

fn what_would_be_refused_is_a_failed_run_that_stays_failed(s: &Scene) {
    let (closed, unknown, [nameless, odd]) = (s.bare_item("lab:state 'CLOSED'"), s.name("item"), s.items());
    let mut events = [hot(&closed), hot(&unknown), hot(&nameless), hot(&odd)];
    events[2]["data"]["item"] = json!({});
    events[3]["data"]["level"] = json!(["A", "B"]);
    for (event, code) in events.iter().zip(["forbidden", "not_found", "malformed", "invalid_payload"]) {
        let failed = run(s, &send(s, event)[0]).becomes("failed");
        assert_eq!(failed["error"]["code"], code, "{failed}");
    }
    closed.set("lab:state 'OPEN'");
    run(s, &send(s, &events[0])[0]).becomes("failed");
    assert!(s.seen().is_empty());
}

fn each_trigger_has_its_own_run_and_roles_and_a_person_approves(s: &Scene) {
    let item = s.item();
    let runs =
        send(s, &json!({"type": "item.wanted", "source": "shop", "id": item.key, "data": {"iri": item.iri}}));
    assert_eq!(run(s, &runs[1]).becomes("failed")["error"]["code"], "forbidden");
    let waiting = run(s, &runs[0]).becomes("waiting");
    item.was_never_called_about();
    s.worker().answer(&waiting, "approve").ends("succeeded");
    assert_eq!(item.calls(), [BOOK]);
}

fn a_schedule_fires_once_for_each_time_and_never_overlaps_itself(s: &Scene) {
    let (item, name) = (s.item(), format!("often-{}", s.id));
    let trigger = format!(
        "[[triggers]]\nname = '{name}'\nschedule = '* * * * *'\naction = 'BookApproved'\nkey = '{}'\nroles = ['worker']",
        item.key
    );
    s.deploy(&[("ontact.toml", "# A scenario puts its schedule here.", &trigger)]);
    let first = newest_of(s, &item, 1).becomes("waiting");
    assert_eq!(first["requested_by"], format!("trigger:{name}"));
    if !s.is_on_aws() {
        s.crash();
        s.worker().answer(&first, "approve").ends("succeeded");
        let causes = runs_on(s, &item).into_iter().map(|listed| {
            s.operator().timeline(&run(s, listed["id"].as_str().unwrap()))[0]["detail"].clone()
        });
        let cause = s.operator().timeline(&first)[0]["detail"].clone();
        return assert_eq!(causes.filter(|other| *other == cause).count(), 1, "{cause}");
    }
    let an_hour_passes = || {
        s.stack().account(&["age", &format!("schedule/{name}"), "3600"]);
        at_once(2, |_| s.stack().sweep());
    };
    an_hour_passes();
    assert_eq!(runs_on(s, &item).len(), 1);
    s.worker().answer(&first, "approve").ends("succeeded");
    an_hour_passes();
    newest_of(s, &item, 2).becomes("waiting");
}

fn events_come_by_queue_by_bus_and_directly(s: &Scene) {
    let ([queued, published, direct], stack) = (s.items(), s.stack());
    let message = hot(&queued).to_string();
    stack.account(&["queue", &message, "{ malformed", &message]);
    stack.account(&["publish", "lab.sensors", "item.hot", &hot(&published)["data"].to_string()]);
    let bridged = json!({"detail-type": "item.hot", "source": "/sensors", "id": direct.key, "detail": hot(&direct)["data"]});
    let answer = stack.account(&["dispatch", &bridged.to_string()]);
    assert_eq!(answer["runs"], json!(send(s, &hot(&direct))), "it is one event, whichever way it comes");
    for item in [queued, published, direct] {
        newest_of(s, &item, 1).becomes("succeeded");
        item.is_raised();
    }
}
