//! Traces, logs and metrics.

use crate::harness::{BOOK, Fault, Scene, Subject, Topic, Value, json, named};

const PARENT: &str = "00-5b8aa5a2d2c872e8321cf37308d69df2-051581bf3cb55c13-01";

pub fn topic() -> Topic {
    Topic {
        together: named![
            every_call_of_a_run_carries_its_callers_trace_whoever_makes_it,
            the_targets_of_a_plan_and_the_runs_of_an_event_carry_it_too,
            a_trace_that_is_not_valid_is_ignored,
            only_an_operator_may_ask_for_metrics,
        ],
        embedded_only: named![prometheus_is_told_of_each_run_and_attempt],
        aws_only: named![a_runs_end_is_logged_as_json_and_counted_for_cloudwatch],
        ..Topic::default()
    }
}

fn sent(item: &Subject, header: &str) -> Vec<Option<String>> {
    item.seen().iter().map(|seen| Some(seen.headers.get(header)?.to_str().unwrap().to_owned())).collect()
}

fn every_call_of_a_run_carries_its_callers_trace_whoever_makes_it(s: &Scene) {
    let (item, traced) =
        (s.item(), s.worker().with_header("traceparent", PARENT).with_header("tracestate", "a=1"));
    // So long a pause goes through the queue.
    item.inject(BOOK, [Fault::StatusWith(429, "retry-after", "2")]);
    let run = traced.not_waiting().invoke("Item.raise", &item).ends("succeeded");
    s.worker().cancel(&run).ends("cancelled");
    assert_eq!(sent(&item, "traceparent"), vec![Some(PARENT.into()); 7]);
    assert_eq!(sent(&item, "tracestate"), vec![Some("a=1".into()); 7]);
}

fn the_targets_of_a_plan_and_the_runs_of_an_event_carry_it_too(s: &Scene) {
    let ([one, two, hot], traced) = (s.items(), s.worker().with_header("traceparent", PARENT));
    traced.not_waiting().execute(&s.worker().plan("Item.mark", [&one, &two])).ends("succeeded");
    let data = json!({"degrees": 40, "item": {"code": hot.key}});
    let event =
        json!({"type": "item.hot", "source": "s", "id": hot.key, "traceparent": PARENT, "data": data});
    s.person("sender", &["sender"]).post("/v1/events", event);
    for item in [one, two, hot] {
        let first =
            s.eventually(|| sent(&item, "traceparent").first().cloned().ok_or("no call was made".into()));
        assert_eq!(first.as_deref(), Some(PARENT));
    }
}

fn a_trace_that_is_not_valid_is_ignored(s: &Scene) {
    let item = s.item();
    s.worker().with_header("traceparent", "00-nonsense").invoke("Item.mark", &item).ends("succeeded");
    assert_eq!(sent(&item, "traceparent"), [None]);
}

fn only_an_operator_may_ask_for_metrics(s: &Scene) {
    s.worker().without_token().get("/metrics").refused(401, "unauthenticated");
    s.worker().get("/metrics").refused(403, "forbidden");
    assert_eq!(s.operator().get("/metrics").status, if s.is_on_aws() { 404 } else { 200 });
}

fn prometheus_is_told_of_each_run_and_attempt(s: &Scene) {
    let [fine, refused] = s.items();
    refused.inject(BOOK, [Fault::Status(422)]);
    s.worker().invoke("Item.raise", &fine).ends("succeeded");
    let failed = s.worker().invoke("Item.raise", &refused).ends("failed");
    let (metrics, action) = (s.operator().get("/metrics").ok(), failed["action"].as_str().unwrap());
    for line in [
        format!(r#"ontact_run_seconds_count{{action="{action}",status="succeeded"}} 1"#),
        format!(r#"ontact_run_seconds_bucket{{action="{action}",status="failed",le="+Inf"}} 1"#),
        r#"ontact_call_seconds_count{system="lab",outcome="done"} 5"#.into(),
        r#"ontact_call_seconds_count{system="lab",outcome="failed"} 1"#.into(),
    ] {
        assert!(metrics.as_str().unwrap().lines().any(|other| other == line), "{line} is not in {metrics}");
    }
}

fn a_runs_end_is_logged_as_json_and_counted_for_cloudwatch(s: &Scene) {
    let run = s.worker().with_header("traceparent", PARENT).invoke("Item.raise", &s.item()).ends("succeeded");
    let find = |wanted: &dyn Fn(&Value) -> bool| {
        s.eventually(|| {
            let log: Value = serde_json::from_str(&s.log()).unwrap();
            let texts =
                log["events"].as_array().unwrap().iter().filter_map(|event| event["message"].as_str());
            let mut lines = texts.flat_map(str::lines).filter_map(|line| serde_json::from_str(line).ok());
            lines.find(wanted).ok_or("no such line is logged".into())
        })
    };
    let ended = find(&|line| line["run"] == run.id() && line["status"] == "succeeded");
    assert_eq!(ended["trace_id"], PARENT[3..35]);
    let counted = find(&|line| line["action"] == run["action"] && line["Runs"] == 1);
    let directive = &counted["_aws"]["CloudWatchMetrics"][0];
    assert_eq!(
        (&directive["Namespace"], &directive["Dimensions"]),
        (&json!("Ontact/ontact"), &json!([["status"]]))
    );
}
