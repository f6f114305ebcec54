//! Agentic handlers, with a scripted model that sometimes misbehaves.

use super::cache::READ;
use crate::harness::{
    BOOK, Caller, Fault, LEVEL, NOTIFY, Scene, Subject, Topic, Value, json,
    model::{self, ANTHROPIC, MODEL_KEY, OPENAI, Turn, call, calls, finish, tool_results},
    named,
};

pub fn topic() -> Topic {
    let together = named![
        an_agent_is_briefed_looks_things_up_and_mends_its_result,
        a_mutation_escalates_and_the_pause_repeats_nothing,
        a_no_is_an_authorization_error_and_a_right_that_nobody_has_is_denied,
        an_agent_out_of_iterations_fails_and_is_undone,
        cut_off_and_unreadable_calls_are_not_run,
        an_agent_asks_its_origin_user,
        the_same_question_is_put_to_the_model_each_time,
        a_model_cannot_exceed_its_authority_answer_a_task_or_see_a_secret,
        a_model_cannot_overwrite_or_show_an_entity_that_it_was_not_given,
        an_overloaded_provider_is_tried_again_and_a_spending_cap_is_not,
        find_and_do_work_are_built_in,
    ];
    let alone = named![
        a_crash_in_mid_loop_repeats_no_completion_and_no_effect,
        a_third_provider_in_turtle_alone_stands_in_for_another,
        with_no_model_the_error_says_what_to_set,
    ];
    Topic { together, alone, ..Topic::default() }
}

fn clerk(s: &Scene) -> Caller {
    s.person("clerk", &["clerk"])
}

fn invoke(action: &str, item: &Subject) -> (&'static str, Value) {
    ("invoke_action", json!({"action": action, "key": item.key}))
}

fn done() -> Turn {
    finish(json!({"number": 1}))
}

#[track_caller]
fn was_told(item: &Subject, expected: &[&str]) {
    let results = tool_results(item);
    assert!(
        results.len() == expected.len()
            && results.iter().zip(expected).all(|(said, part)| said.contains(part)),
        "{results:#?}"
    );
}

fn an_agent_is_briefed_looks_things_up_and_mends_its_result(s: &Scene) {
    let (task, lead) = (s.name("task"), s.person("lead", &["worker", "reader"]));
    task.set(&format!("a tasks:Task ; tasks:taskId '{}' ; tasks:title 'The backup fails'", task.key));
    let employee = "https://example.org/employee/E-2";
    model::script(
        &task,
        [
            calls([
                ("search_ontology", json!({"query": "employees"})),
                ("describe", json!({"name": "tasks:Employee"})),
                ("query_graph", json!({"sparql": "SELECT ?who { ?who tasks:skill 'databases' }"})),
                ("query_graph", json!({"sparql": "SELECT ?p { ?s ?p ?o } LIMIT 5000"})),
            ]),
            finish(
                json!({"priority": "Urgent", "suggestedAssignee": "https://example.org/employee/made-up"}),
            ),
            finish(
                json!({"priority": "Critical", "suggestedAssignee": {"@type": "tasks:Employee", "skill": "all"}}),
            ),
            finish(json!({"priority": "Critical", "suggestedAssignee": employee})),
        ],
    );
    let run = lead.invoke("TriageTask", &task).ends("succeeded");
    let result = &run["results"][0];
    assert_eq!(
        json!([result["priority"], result["suggestedAssignee"]]),
        json!(["https://example.org/tasks#Critical", employee])
    );
    was_told(
        &task,
        &[
            "tasks:Employee",
            "tasks:skill",
            employee,
            "total",
            "an employee whom the graph knows",
            "existing entity",
        ],
    );
    assert!(tool_results(&task).iter().all(|said| said.len() < 9000));

    let first = model::requests(&task).remove(0);
    assert!(
        ["The backup fails", "tasks:suggestedAssignee"]
            .iter()
            .all(|part| first["messages"].to_string().contains(part))
    );
    assert_eq!(
        json!([first["model"], first["system"][0]["cache_control"]["type"]]),
        json!(["claude-haiku-4-5", "ephemeral"])
    );
    assert_eq!(first["tools"][6]["input_schema"]["required"], json!(["priority"]));
    let tokens: Vec<Value> = lead
        .timeline(&run)
        .into_iter()
        .filter(|event| event["kind"] == "completion")
        .map(|event| event["tokens"].clone())
        .collect();
    assert_eq!(tokens, vec![json!({"input": 120, "cached": 100, "output": 7}); 4]);
}

fn a_mutation_escalates_and_the_pause_repeats_nothing(s: &Scene) {
    let item = s.item();
    model::script(&item, [calls([invoke("Read", &item), invoke("Item.raise", &item)]), done()]);
    let run = s.worker().invoke("Work", &item).asks("escalation");
    assert_eq!(item.calls(), [ANTHROPIC, READ]);
    assert_eq!(s.worker().task(&run).ok()["calls"][0]["body"], json!({"level": "HIGH"}));
    s.worker().answer(&run, "approve").ends("succeeded");
    assert_eq!(item.calls(), [ANTHROPIC, READ, LEVEL, BOOK, NOTIFY, ANTHROPIC]);
    s.worker().cancel(&run).ends("cancelled");
    item.is_as_it_began();
}

fn a_no_is_an_authorization_error_and_a_right_that_nobody_has_is_denied(s: &Scene) {
    let [refused, denied] = s.items();
    for item in [&refused, &denied] {
        model::script(item, [calls([invoke("Item.raise", item)]), done()]);
    }
    s.worker().answer(&s.worker().invoke("Work", &refused).asks("escalation"), "reject").ends("succeeded");
    was_told(&refused, &["forbidden"]);
    clerk(s).invoke("Work", &denied).ends("succeeded");
    was_told(&denied, &["needs the role worker"]);
    assert_eq!([refused.calls(), denied.calls()], [[ANTHROPIC; 2]; 2]);
}

fn an_agent_out_of_iterations_fails_and_is_undone(s: &Scene) {
    let item = s.item();
    model::script(
        &item,
        [calls([invoke("Item.raise", &item)]), Turn::default(), finish(json!({"number": "never right"}))],
    );
    let run = clerk(s).invoke("WorkAlone", &item).fails("max_iterations");
    assert_eq!((&run["results"], item.count(OPENAI), item.count(BOOK)), (&json!([]), 5, 1));
    item.is_as_it_began();
}

fn cut_off_and_unreadable_calls_are_not_run(s: &Scene) {
    let item = s.item();
    let cut_off = Turn { cut_off: true, ..calls([invoke("Item.raise", &item)]) };
    let hasty = calls([("invoke_action", json!("{\"action\": \"Item.ra")), ("finish", json!({"number": 2}))]);
    model::script(&item, [cut_off, hasty, done()]);
    assert_eq!(clerk(s).invoke("WorkAlone", &item).ends("succeeded")["results"][0]["number"], 1);
    was_told(&item, &["cut off", "not a JSON object", "Not finished"]);
    assert_eq!(item.calls(), [OPENAI; 3]);
}

fn an_agent_asks_its_origin_user(s: &Scene) {
    let item = s.item();
    let plan = call("plan_action", json!({"action": "Item.raise", "keys": [item.key]}));
    model::script(
        &item,
        [plan, call("ask_user", json!({"question": "This one?", "choices": ["yes", "no"]})), done()],
    );
    let run = s.worker().invoke("Work", &item).asks("question").says("This one?");
    s.worker().answer(&run, "no").ends("succeeded");
    was_told(&item, &["/level", r#"{"answer":"no"}"#]);
    assert_eq!(item.calls(), [ANTHROPIC; 3]);
}

fn a_model_cannot_exceed_its_authority_answer_a_task_or_see_a_secret(s: &Scene) {
    let [item, waiting] = s.items();
    let approval = s.worker().invoke("BookApproved", &waiting).asks("approval");
    // The system quotes its own key back, as some do.
    item.inject(
        "POST /guarded/bookings",
        [Fault::Rewrite(400, json!({"error": format!("bad request with {}", s.lab_key())}))],
    );
    model::script(
        &item,
        [
            calls([
                ("query_graph", json!({"sparql": "SELECT * { ?s ?p ?o }"})),
                ("answer_task", json!({"id": approval.task_id(), "answer": "approve"})),
                (
                    "invoke_action",
                    json!({"action": "wo:DispatchWorkOrder", "key": "WO-101", "roles": ["dispatcher"]}),
                ),
                ("invoke_action", json!({"action": "wo:DispatchWorkOrder", "key": "WO-101"})),
                invoke("BookGuarded", &item),
            ]),
            done(),
        ],
    );
    clerk(s).invoke("WorkAlone", &item).ends("succeeded");
    was_told(
        &item,
        &["read_graph", "unknown variant", "unknown field", "needs the role dispatcher", "[secret]"],
    );
    let prompts = json!(model::requests(&item)).to_string();
    assert!(!prompts.contains(s.lab_key()) && !prompts.contains(MODEL_KEY));
    approval.becomes("waiting");
}

fn a_model_cannot_overwrite_or_show_an_entity_that_it_was_not_given(s: &Scene) {
    let [item, hidden] = s.items();
    model::script(
        &item,
        [
            calls([invoke("Item.raise", &item)]),
            finish(json!({"@id": item.iri, "code": item.key, "level": "TOP"})),
            finish(json!({"code": item.key, "level": "TOP"})),
            finish(json!({"existing_entities": [hidden.iri]})),
            finish(json!({"existing_entities": [item.iri]})),
        ],
    );
    let run = s.worker().invoke("Pick", &item).ends("succeeded");
    was_told(
        &item,
        &["can call only Queries", "@id", "has the key of an entity that exists", "no tool has shown you"],
    );
    assert_eq!(json!([run["results"][0]["@id"], run["results"][0]["level"]]), json!([item.iri, "LOW"]));
    item.is_as_it_began();
}

fn an_overloaded_provider_is_tried_again_and_a_spending_cap_is_not(s: &Scene) {
    let [busy, capped] = s.items();
    model::script(&busy, [done()]);
    busy.inject(
        ANTHROPIC,
        [Fault::Status(529), Fault::StatusWith(429, "retry-after", "1"), Fault::Status(500)],
    );
    s.worker().invoke("Work", &busy).ends("succeeded");
    capped.inject(OPENAI, [Fault::Rewrite(429, json!({"error": {"code": "insufficient_quota"}}))]);
    clerk(s).invoke("WorkAlone", &capped).fails("model_failed").says("insufficient_quota");
    assert_eq!((busy.count(ANTHROPIC), capped.count(OPENAI)), (4, 1));
}

fn find_and_do_work_are_built_in(s: &Scene) {
    let [found, worked] = s.items();
    let findings = |iri: &str| finish(json!({"summary": "This one.", "resources": [iri]}));
    model::script(&found, [findings(&s.name("item").iri), findings(&found.iri)]);
    let run = s
        .worker()
        .invoke_with("Find", json!({"payload": {"message": format!("the item {}", found.key)}}))
        .ends("succeeded");
    assert_eq!(run["results"][0]["resources"], json!([found.iri]));
    was_told(&found, &["an entity that exists"]);

    model::script(&worked, [calls([invoke("Item.raise", &worked)]), finish(json!({"summary": "Raised."}))]);
    let run = s
        .worker()
        .invoke_with("rars-os:DoWork", json!({"payload": {"message": format!("raise {}", worked.key)}}));
    s.worker().answer(&run.asks("escalation"), "approve").ends("succeeded").says("Raised.");
    worked.is_raised();
}

fn a_crash_in_mid_loop_repeats_no_completion_and_no_effect(s: &Scene) {
    let item = s.item();
    model::script(&item, [calls([invoke("Item.raise", &item)]), calls([invoke("Read", &item)]), done()]);
    let gate = item.hold_request(READ);
    let run = clerk(s).not_waiting().invoke("WorkAlone", &item);
    s.crash_at(&gate);
    run.becomes("succeeded");
    assert_eq!(item.calls(), [OPENAI, LEVEL, BOOK, NOTIFY, OPENAI, READ, READ, OPENAI]);
}

fn a_third_provider_in_turtle_alone_stands_in_for_another(s: &Scene) {
    let item = s.item();
    s.deploy(&[
        ("ontact.toml", "[models]", "[models]\nsubstitute = { \"claude:Haiku\" = \"lab:Tiny\" }"),
        (
            "model/providers.ttl",
            "lab:Tiny a",
            "<urn:ontact:claude:Opus> rars-ai:modelId \"our-opus\" .\nlab:Tiny a",
        ),
    ]);
    model::script(&item, [calls([invoke("Read", &item)]), done()]);
    s.worker().invoke("Work", &item).ends("succeeded");
    assert_eq!(item.calls(), ["POST /acme/v1/generate", READ, "POST /acme/v1/generate"]);

    // Anyone whom policy allows can ask any of them directly, and a project can change a model's id.
    for model in ["lab:Tiny", "openai:GPT4o", "claude:Opus"] {
        let chat = json!({"subject": model, "payload": {"messages": [{"role": "user", "text": item.key}]}});
        let run = s.worker().invoke_with("ChatComplete", chat).ends("succeeded");
        assert_eq!(run["results"][0]["toolCalls"][0]["toolName"], "invoke_action", "{run}");
    }
    assert_eq!(model::requests(&item).pop().unwrap()["model"], "our-opus");
}

fn with_no_model_the_error_says_what_to_set(s: &Scene) {
    let item = s.item();
    let unset = "[systems.anthropic]\nauth = { type = \"bearer\", secret = \"not-set\" }\n[models]";
    s.deploy(&[("ontact.toml", "[models]\ndefault = \"claude:Sonnet\"", unset)]);
    s.worker().invoke("Pick", &item).fails("no_model").says("`default` under [models]");
    s.worker().invoke("Work", &item).fails("model_failed").says("the secret not-set has no value; set ");
    item.was_never_called_about();
}

fn the_same_question_is_put_to_the_model_each_time(s: &Scene) {
    let item = s.item();
    model::script(&item, [done()]);
    for _ in 0..2 {
        clerk(s).invoke("Work", &item).ends("succeeded");
    }
    let [first, second] = model::requests(&item).try_into().unwrap();
    assert_eq!(first, second);
}
