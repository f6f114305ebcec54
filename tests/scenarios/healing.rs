//! Healing, in its three tiers. An expired OAuth token is among the scenarios of credentials.

use super::cache::READ;
use crate::harness::{
    BOOK, Fault, Scene, Subject, Topic, Value, json,
    model::{self, ANTHROPIC, call},
    named,
};

pub fn topic() -> Topic {
    let together = named![
        an_outage_is_waited_out,
        a_lasting_failure_gets_a_diagnosis_beside_its_error,
        a_renamed_field_is_found_and_the_patch_is_offered,
        a_patch_that_oversteps_leaves_the_original_error,
        a_mutations_response_is_healed_without_sending_it_again,
        a_post_in_doubt_is_never_sent_again,
        the_model_is_shown_the_failure_and_no_secret,
    ];
    Topic { together, ..Topic::default() }
}

fn repoint(item: &Subject, changes: &[(&str, &str)]) {
    let changes: Vec<Value> =
        changes.iter().map(|(reference, to)| json!({"reference": reference, "to": to})).collect();
    model::script(item, [call("repoint", json!({"changes": changes}))]);
}

fn renamed(s: &Scene) -> Subject {
    let item = s.item();
    item.inject(
        READ,
        [Fault::Rewrite(200, json!({"code": item.key, "data": {"value": 41, "mood": "CLOSED"}}))],
    );
    item
}

fn an_outage_is_waited_out(s: &Scene) {
    let [healed, plain] = s.items();
    for item in [&healed, &plain] {
        item.inject(
            READ,
            [
                Fault::Status(503),
                Fault::StatusWith(503, "retry-after", "2"),
                Fault::Status(503),
                Fault::Status(503),
            ],
        );
    }
    s.worker().invoke("ReadHealed", &healed).ends("succeeded");
    s.worker().invoke("Read", &plain).fails("call_failed");
    assert_eq!((healed.count(READ), plain.count(READ)), (5, 3));
}

fn a_lasting_failure_gets_a_diagnosis_beside_its_error(s: &Scene) {
    let item = s.item();
    item.inject(READ, [Fault::Status(403)]);
    let error = &s.worker().invoke("ReadHealed", &item).fails("call_failed")["error"];
    assert!(
        error["message"].as_str().unwrap().contains("403")
            && error["diagnosis"].as_str().unwrap().contains("lacks the right"),
        "{error}"
    );
}

fn a_renamed_field_is_found_and_the_patch_is_offered(s: &Scene) {
    let item = renamed(s);
    repoint(&item, &[("number", "data.value")]);
    let run = s.worker().invoke("ReadHealed", &item).ends("succeeded");
    assert_eq!(json!([run["healed"], run["results"][0]["number"]]), json!([true, 41]));
    assert_eq!(run["patches"], json!({"https://example.org/lab#ReadHealed": {"number": "data.value"}}));
    assert_eq!(item.calls(), [READ, ANTHROPIC]);
    assert_eq!(s.worker().invoke("ReadHealed", &item).ends("succeeded")["cached"], false);
}

fn a_patch_that_oversteps_leaves_the_original_error(s: &Scene) {
    let found = ("number", "data.value");
    let patches: [&[_]; 6] = [
        // A property that a policy reads, the entity's identity, a computed value, and a field that isn't there.
        &[found, ("state", "data.mood")],
        &[found, ("code", "data.mood")],
        &[("number", "$.data[?@ > 1]")],
        &[found, ("note", "data.nowhere")],
        // One that doesn't help, and none at all.
        &[("number", "data.mood")],
        &[],
    ];
    for patch in patches {
        let item = renamed(s);
        repoint(&item, patch);
        let run = s.worker().invoke("ReadHealed", &item).fails("result_invalid").says("number: is required");
        assert_eq!(
            json!([run["healed"], run["results"], run["error"]["diagnosis"].is_string()]),
            json!([false, [], true]),
            "{patch:?}"
        );
    }
    let item = renamed(s);
    item.inject(ANTHROPIC, [Fault::Status(400)]);
    s.worker().invoke("ReadHealed", &item).fails("result_invalid").says("number: is required");
}

fn a_mutations_response_is_healed_without_sending_it_again(s: &Scene) {
    let item = s.item();
    item.inject(BOOK, [Fault::Rewrite(201, json!({"id": "b", "for": item.key}))]);
    repoint(&item, &[("item", "for")]);
    assert_eq!(s.worker().invoke("BookHealed", &item).ends("succeeded")["results"][0]["item"], item.key);
    assert_eq!(item.calls(), [BOOK, ANTHROPIC]);
}

fn a_post_in_doubt_is_never_sent_again(s: &Scene) {
    for fault in [Fault::DropReply, Fault::Status(503)] {
        let item = s.item();
        item.inject(BOOK, [fault]);
        s.worker().invoke("BookHealed", &item).asks("attention");
        assert_eq!(item.calls(), [BOOK]);
    }
}

fn the_model_is_shown_the_failure_and_no_secret(s: &Scene) {
    let item = s.item();
    item.inject("GET /guarded/readings/*", [Fault::Rewrite(200, json!({"value": 41, "key": s.lab_key()}))]);
    repoint(&item, &[("number", "value")]);
    s.worker().invoke("ReadGuarded", &item).ends("succeeded");
    let shown = model::requests(&item)[0]["messages"].to_string();
    for part in ["number: is required", "/readings/", "references", "lab:Reading", "41", "[secret]"] {
        assert!(shown.contains(part), "`{part}` is not in {shown}");
    }
    assert!(!shown.contains("the-lab"), "{shown}");
}
