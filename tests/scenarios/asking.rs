//! Ask & Act, with a scripted model. MCP and Golden Commands are in the files below it.

mod golden;
mod mcp;

use crate::harness::{
    BOOK, Caller, Fault, LEVEL, Reply, Scene, Subject, Topic, Value, json,
    model::{self, LAST_ID, Turn, call, calls, finish, tool_results},
    named,
};

pub fn topic() -> Topic {
    use golden::*;
    use mcp::*;
    let together = named![
        a_question_is_answered_from_the_graph_and_only_usable_actions_are_listed,
        a_plan_waits_for_one_yes_and_a_later_message_undoes_it,
        a_no_runs_nothing_and_the_model_is_told,
        a_yes_covers_only_the_calls_that_were_shown,
        an_approver_is_asked_after_the_origin_user,
        a_failure_that_leaves_an_effect_undoes_the_whole_plan,
        only_its_owner_continues_a_conversation,
        a_message_that_is_sent_again_starts_no_second_run,
        a_yes_that_is_sent_again_answers_no_later_task,
        an_undo_whose_question_a_refused_cancel_withdrew_is_asked_again,
        undoing_a_conversations_work_needs_the_roles_that_it_took,
        a_later_message_cannot_execute_the_same_plan,
        mcp_takes_only_agents_and_says_where_tokens_come_from,
        an_mcp_client_plans_waits_for_a_person_and_cancels,
        mcp_refuses_what_it_cannot_read,
    ];
    let alone = named![a_crash_in_mid_plan_repeats_no_effect];
    let embedded_only = named![
        a_deleted_action_is_rebuilt_from_a_mended_draft_and_runs_and_undoes,
        a_command_that_an_existing_action_meets_builds_nothing,
        targets_are_found_across_hops_and_a_missing_undo_is_said,
        a_build_that_comes_to_nothing_writes_nothing,
        the_check_needs_no_model_and_fails_when_a_plan_changes,
        a_token_for_the_mcp_audience_is_an_agents_everywhere,
        the_command_line_holds_a_conversation,
    ];
    Topic { together, alone, embedded_only, ..Topic::default() }
}

fn say(caller: &Caller, message: &str, after: Option<&Reply>) -> Reply {
    caller.post(
        "/v1/ask",
        json!({"message": message, "conversation": after.map(|reply| &reply["conversation"])}),
    )
}

fn report(summary: &str) -> Turn {
    finish(json!({"summary": summary}))
}

/// Has the model plan an action, execute the plan and report.
fn script_plan(about: &Subject, plan: Value) {
    model::script(
        about,
        [call("plan_action", plan), call("execute_plan", json!({"plan": LAST_ID})), report("Done.")],
    );
}

fn ask_to_raise(caller: &Caller, items: &[Subject]) -> Reply {
    let keys: Vec<_> = items.iter().map(|item| &item.key).collect();
    script_plan(&items[0], json!({"action": "Item.raise", "keys": keys}));
    say(caller, &format!("raise {} and the others", items[0].key), None)
}

fn last_told(item: &Subject) -> String {
    tool_results(item).pop().unwrap()
}

fn a_question_is_answered_from_the_graph_and_only_usable_actions_are_listed(s: &Scene) {
    let item = s.item();
    let sparql = format!("SELECT ?level {{ <{}> lab:level ?level }}", item.iri);
    model::script(
        &item,
        [
            calls([("list_actions", json!({})), ("query_graph", json!({"sparql": sparql}))]),
            report("It is low."),
        ],
    );
    say(&s.person("asker", &["worker", "reader"]), &format!("how is {}?", item.key), None)
        .ends("succeeded")
        .says("It is low.");
    let told = tool_results(&item);
    assert!(told[0].contains("Item.raise") && !told[0].contains("PurchaseOrder.hold"), "{told:?}");
    assert!(told[1].contains("LOW"), "{told:?}");

    say(&s.worker(), &format!("how is {}?", item.key), None).ends("succeeded");
    assert!(last_told(&item).contains("read_graph"));
}

fn a_plan_waits_for_one_yes_and_a_later_message_undoes_it(s: &Scene) {
    let (items, worker) = (s.items::<3>(), s.worker());
    items[2].set("lab:state 'CLOSED'");
    let asked = ask_to_raise(&worker, &items);
    let run = worker.get(&format!("/v1/runs/{}", asked.id())).settled();
    assert_eq!(run["tasks"][0]["kind"], "escalation", "{run}");
    let task = worker.task(&run).ok();
    assert_eq!(task["targets"].as_array().unwrap().len(), 2, "{task}");
    assert_eq!(task["targets"][1]["calls"][0]["body"], json!({"level": "HIGH"}));
    say(&worker, "yes, if it is cheap", Some(&asked)).refused(409, "conflict").says("yes or no");
    items.iter().for_each(Subject::is_as_it_began);

    say(&worker, "Yes.", Some(&asked)).ends("succeeded").says("Done.");
    items[..2].iter().for_each(Subject::is_raised);
    items[2].is_as_it_began();
    assert_eq!(last_told(&items[0]).matches("succeeded").count(), 2);

    model::script(
        &items[0],
        [call("undo_run", json!({"run": run.id(), "reason": "a mistake"})), report("Undone.")],
    );
    let undoing = say(&worker, "take that back", Some(&asked)).asks("escalation");
    let undoing = undoing.says(&format!("started by {}: Item.raise on {}", worker.sub, items[0].iri));
    let briefing = model::requests(&items[0]).pop().unwrap()["messages"][0].to_string();
    assert!(briefing.contains(run.id()) && briefing.contains("Done."), "{briefing}");
    items[0].is_raised();
    worker.answer(&undoing, "approve").ends("succeeded").says("Undone.");
    assert!(last_told(&items[0]).contains("cancelled"));
    run.becomes("cancelled");
    items.iter().for_each(Subject::is_as_it_began);
}

fn a_no_runs_nothing_and_the_model_is_told(s: &Scene) {
    let items = s.items::<2>();
    let asked = ask_to_raise(&s.worker(), &items);
    asked.becomes("waiting");
    say(&s.worker(), "no", Some(&asked)).ends("succeeded");
    assert!(last_told(&items[0]).contains("refused the escalation"));
    assert!(items.iter().all(|item| item.count(LEVEL) == 0));
}

fn a_yes_covers_only_the_calls_that_were_shown(s: &Scene) {
    let (planner, (moved, _), (steady, other)) =
        (s.person("planner", &["scm_operator"]), s.shipment(), s.shipment());
    script_plan(
        &moved,
        json!({"action": "Shipment.expedite", "keys": [moved.key, steady.key], "payload": {"reason": "late"}}),
    );
    let run = say(&planner, &format!("expedite {}", moved.key), None).asks("escalation");
    moved.set(&format!("scm:order <{}>", other.iri));
    planner.answer(&run, "approve").ends("succeeded");
    assert!(last_told(&moved).contains("calls_changed"));
    assert_eq!([moved.value("scm:priority"), steady.value("scm:priority")], ["NORMAL", "URGENT"]);
}

fn an_approver_is_asked_after_the_origin_user(s: &Scene) {
    let (buyer, (_, order)) = (s.person("buyer", &["buyer", "worker"]), s.shipment());
    order.set("scm:amount 90000.5");
    script_plan(
        &order,
        json!({"action": "PurchaseOrder.hold", "keys": [order.key], "payload": {"reason": "price"}}),
    );
    let run = say(&buyer, &format!("hold {}", order.key), None).asks("escalation");
    let run = buyer.answer(&run, "approve").asks("approval");
    buyer.answer(&run, "approve").refused(403, "forbidden");
    assert_eq!(order.value("scm:status"), "OPEN");
    s.person("manager", &["purchasing_manager"]).answer(&run, "approve").ends("succeeded");
    assert_eq!(order.value("scm:status"), "ON_HOLD");
}

fn a_failure_that_leaves_an_effect_undoes_the_whole_plan(s: &Scene) {
    let items = s.items::<2>();
    let run = ask_to_raise(&s.worker(), &items).asks("escalation");
    items[1].inject(BOOK, [Fault::Status(422)]);
    s.worker().answer(&run, "approve").fails("call_failed");
    items.iter().for_each(Subject::is_as_it_began);
}

fn only_its_owner_continues_a_conversation(s: &Scene) {
    let items = s.items::<1>();
    let asked = ask_to_raise(&s.worker(), &items);
    let run = asked.becomes("waiting");
    let own_agent = s.worker().with_token(&["--agent", "copilot", "--agent-role", "worker"]);
    for other in [s.person("other", &["worker"]), s.operator(), own_agent] {
        say(&other, "yes", Some(&asked)).refused(404, "not_found");
    }
    s.worker()
        .post("/v1/ask", json!({"message": "yes", "conversation": "made up"}))
        .refused(404, "not_found");
    s.worker().post("/v1/ask", json!({"message": ""})).refused(422, "invalid_payload");
    run.becomes("waiting");
    items[0].is_as_it_began();
}

fn a_message_that_is_sent_again_starts_no_second_run(s: &Scene) {
    let item = s.item();
    model::script(&item, [report("Hello.")]);
    let first = say(&s.worker(), &item.key, None);
    first.becomes("succeeded");
    let keyed = s.worker().with_header("idempotency-key", &item.key);
    let [once, again] = [(); 2].map(|()| say(&keyed, "and now?", Some(&first)).ends("succeeded"));
    assert_eq!(once.id(), again.id());
    assert_eq!(model::requests(&item).len(), 2);
}

fn a_yes_that_is_sent_again_answers_no_later_task(s: &Scene) {
    let [first, second] = s.items();
    let raise = |item: &Subject| call("invoke_action", json!({"action": "Item.raise", "key": item.key}));
    model::script(&first, [raise(&first), raise(&second), report("Both.")]);
    let asked = say(&s.worker(), &first.key, None);
    asked.becomes("waiting");
    let keyed = s.worker().with_header("idempotency-key", &first.key);
    for _ in 0..2 {
        say(&keyed, "yes", Some(&asked)).asks("escalation");
    }
    first.is_raised();
    second.is_as_it_began();
}

fn an_undo_whose_question_a_refused_cancel_withdrew_is_asked_again(s: &Scene) {
    let (item, worker) = (s.item(), s.worker());
    let raised = worker.invoke("Item.raise", &item).ends("succeeded");
    model::script(&item, [call("undo_run", json!({"run": raised.id(), "reason": "no"})), report("Left.")]);
    let run = say(&worker, &item.key, None).asks("escalation");
    let cancelling = worker.with_token(&["--agent", "copilot"]).cancel(&run).asks("escalation");
    worker.answer(&cancelling, "reject");
    run.becomes("waiting").says("the undo of run");
    item.is_raised();
}

fn a_crash_in_mid_plan_repeats_no_effect(s: &Scene) {
    let items = s.items::<2>();
    let run = ask_to_raise(&s.worker(), &items).asks("escalation");
    let gate = items[1].hold_request(LEVEL);
    s.worker().not_waiting().answer(&run, "approve");
    s.crash_at(&gate);
    run.becomes("succeeded");
    items.iter().for_each(Subject::is_raised);
    assert_eq!(items.each_ref().map(|item| item.count(BOOK)), [1, 1]);
}

fn the_command_line_holds_a_conversation(s: &Scene) {
    let (item, worker) = (s.item(), s.worker());
    script_plan(&item, json!({"action": "Item.raise", "keys": [item.key]}));
    let mut input = tempfile::tempfile().unwrap();
    std::io::Write::write_all(&mut input, format!("raise {}\nyes\n", item.key).as_bytes()).unwrap();
    std::io::Seek::rewind(&mut input).unwrap();
    let mut command = golden::ontact(&["ask", "--url", &model::host_url(s), "--token", &worker.token()]);
    let said = golden::succeeds(command.stdin(input));
    assert!(said.contains("PUT") && said.ends_with("Say yes or no.\nDone.\n"), "{said}");
    item.is_raised();
}

fn undoing_a_conversations_work_needs_the_roles_that_it_took(s: &Scene) {
    let (item, chief) = (s.item(), s.person("ana", &["scm_operator", "chief"]));
    model::script(
        &item,
        [call("invoke_action", json!({"action": "BookOwn", "key": item.key})), report("Booked.")],
    );
    let run = chief.answer(&say(&chief, &item.key, None).asks("escalation"), "approve").ends("succeeded");
    s.person("ana", &["scm_operator"]).cancel(&run).refused(403, "forbidden");
    let agent = chief.with_token(&["--agent", "copilot", "--agent-role", "scm_operator"]);
    let cancelling = agent.cancel(&run).asks("escalation").says("An agent of");
    assert_eq!(item.standing().bookings.len(), 1);
    chief.answer(&cancelling, "approve").ends("cancelled");
    item.is_as_it_began();
}

fn a_later_message_cannot_execute_the_same_plan(s: &Scene) {
    let items = s.items::<1>();
    let asked = ask_to_raise(&s.worker(), &items);
    s.worker().answer(&asked.becomes("waiting"), "approve").ends("succeeded");
    let plan = tool_results(&items[0])[0].parse::<Value>().unwrap()["id"].take();
    model::script(&items[0], [call("execute_plan", json!({"plan": plan})), report("No.")]);
    say(&s.worker(), "once more", Some(&asked)).ends("succeeded");
    assert!(last_told(&items[0]).contains("executed already"));
    items[0].is_raised();
}
