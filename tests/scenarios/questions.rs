//! Human steps.

use crate::harness::{Reply, Scene, Topic, Value, json, named};

pub fn topic() -> Topic {
    let together = named![
        free_text_is_for_the_origin_user_and_the_result_says_who_and_when,
        a_single_choice_takes_one_and_a_multiple_choice_several,
        the_person_fills_in_the_other_fields_but_not_their_own_name,
        a_question_that_nobody_answers_in_time_fails_its_call,
    ];
    Topic { together, ..Topic::default() }
}

fn ask(s: &Scene, action: &str, question: Value) -> Reply {
    s.worker().invoke_with(action, s.item().with(question)).asks("question")
}

fn free_text_is_for_the_origin_user_and_the_result_says_who_and_when(s: &Scene) {
    let (run, colleague) = (ask(s, "Ask", json!({"label": "Why?"})), s.person("colleague", &["worker"]));
    assert_eq!(json!([run["tasks"][0]["label"], run["tasks"][0]["choices"]]), json!(["Why?", []]));
    assert!(!colleague.is_offered(&run));
    colleague.answer(&run, "mine").refused(403, "forbidden");
    s.worker().answer(&run, " ").refused(422, "invalid_payload");
    let said = &s.worker().answer(&run, "Because \"so\" }").ends("succeeded")["results"][0];
    assert_eq!(json!([said["answer"], said["saidBy"]]), json!([["Because \"so\" }"], s.worker().sub]));
    said["answeredAt"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    s.worker().answer(&run, "again").refused(409, "conflict");
}

fn a_single_choice_takes_one_and_a_multiple_choice_several(s: &Scene) {
    let run = ask(s, "Ask", json!({"label": "Which?", "choices": ["tea", "coffee", "milk"]}));
    assert_eq!(run["tasks"][0]["choices"], json!(["tea", "coffee", "milk"]));
    for wrong in [json!("beer"), json!(["tea", "milk"])] {
        s.worker().answer_with(&run, json!({"answer": wrong})).refused(422, "invalid_payload");
    }
    s.worker().answer(&run, "tea").ends("succeeded");

    let run = ask(
        s,
        "Ask",
        json!({"label": "Which?", "choices": ["tea", "coffee", "milk"], "allowMultiple": true}),
    );
    s.worker().answer_with(&run, json!({"answer": []})).refused(422, "invalid_payload");
    let run = s.worker().answer_with(&run, json!({"answer": ["tea", "milk"]})).ends("succeeded");
    assert_eq!(run["results"][0]["answer"], json!(["tea", "milk"]));
}

fn the_person_fills_in_the_other_fields_but_not_their_own_name(s: &Scene) {
    let run = ask(s, "Ask", json!({"label": "How much?"}));
    let open = s.worker().task(&run).ok()["fields"]["properties"].clone();
    assert_eq!(open.as_object().unwrap().keys().collect::<Vec<_>>(), ["price"]);
    let answer =
        |fields: Value| s.worker().answer_with(&run, json!({"answer": "this much", "fields": fields}));
    answer(json!({"price": -1})).refused(422, "invalid_payload").says("fields.price");
    answer(json!({"saidBy": "the boss"})).refused(422, "invalid_payload").says("fields.saidBy");
    assert_eq!(answer(json!({"price": 2.5})).ends("succeeded")["results"][0]["price"], json!(2.5));
}

fn a_question_that_nobody_answers_in_time_fails_its_call(s: &Scene) {
    let (run, boss) = (ask(s, "AskBossQuickly", json!({"label": "Now?"})), s.person("boss", &["boss"]));
    s.eventually(|| {
        if run.again()["status"] == "failed" { Ok(()) } else { Err("the question is still open".into()) }
    });
    assert_eq!(run.again()["error"]["code"], "expired");
    boss.answer(&run, "late").refused(410, "expired");
}
