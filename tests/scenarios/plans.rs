//! Plans: how targets are chosen, what is shown of them, and what executing one does.

use crate::harness::{BOOK, Caller, Fault, Reply, Scene, Subject, Topic, Value, at_once, json, named};

pub fn topic() -> Topic {
    let together = named![
        a_plan_shows_the_exact_calls_and_changes_nothing,
        targets_are_chosen_by_subject_key_or_sparql,
        every_filter_op_selects_what_it_says,
        a_filter_that_cannot_be_read_is_refused,
        without_read_graph_a_filter_shows_only_allowed_targets,
        more_than_max_targets_is_refused_and_not_truncated,
        a_plan_has_one_run_and_only_its_maker_executes_it,
        data_that_changes_after_the_plan_is_checked_again,
        policy_is_checked_as_each_target_gets_its_turn,
        one_targets_failure_undoes_only_that_target,
    ];
    Topic { together, ..Topic::default() }
}

fn reader(s: &Scene) -> Caller {
    s.person("reader", &["worker", "reader"])
}

/// Only this scene's items can match.
fn filtered(s: &Scene, caller: &Caller, condition: Value) -> Reply {
    let own = json!({"property": "code", "op": "starts_with", "value": s.id});
    caller.plan_with("Item.mark", json!({"filter": [own, condition]}))
}

#[track_caller]
fn selects(plan: &Reply, expected: &[&Subject]) {
    let found: Vec<_> =
        plan["targets"].as_array().expect("a plan").iter().map(|target| &target["key"]).collect();
    assert_eq!(json!(found), json!(expected.iter().map(|item| &item.key).collect::<Vec<_>>()), "{plan}");
}

fn a_plan_shows_the_exact_calls_and_changes_nothing(s: &Scene) {
    let ([open, closed], worker) = (s.items(), s.worker());
    closed.set("lab:state 'CLOSED'");
    let plan = worker.plan("Book", [&open, &closed]).ok();
    assert_eq!(json!([plan["allowed"], plan["denied"], plan["needs_approval"]]), json!([1, 1, false]));
    let (allowed, denied) = (plan.target(&open), plan.target(&closed));
    assert_eq!(json!([allowed["allowed"], denied["allowed"], denied["calls"]]), json!([true, false, []]));
    assert!([allowed, denied].iter().all(|target| target["reason"].to_string().contains("CLOSED")), "{plan}");
    assert_eq!(worker.get(&format!("/v1/plans/{}", plan.id())).ok().body, plan.body);
    assert!(s.seen().is_empty() && worker.list("/v1/runs").is_empty());

    worker.execute(&plan).ends("succeeded");
    let ([sent], shown) = (s.seen().try_into().unwrap(), &allowed["calls"][0]);
    assert_eq!(
        json!([shown["method"], shown["path"], shown["body"]]),
        json!([sent.method.as_str(), "/bookings", sent.body()])
    );
}

fn targets_are_chosen_by_subject_key_or_sparql(s: &Scene) {
    let ([a, b, c], absent) = (s.items(), s.name("item"));
    b.set(&format!("lab:twin <{}>", c.iri));
    let plan = |body| reader(s).plan_with("Item.mark", body);
    selects(&plan(json!({"subjects": [c.iri, format!("item:{}", a.key), a.iri]})), &[&c, &a]);
    let by_key = plan(json!({"keys": [b.key, absent.key]}));
    selects(&by_key, &[&b, &absent]);
    assert_eq!(json!([by_key["allowed"], by_key["denied"]]), json!([1, 1]));
    let select = json!({"select": format!("SELECT ?target {{ ?target lab:twin <{}> }}", c.iri)});
    selects(&plan(select.clone()), &[&b]);
    s.worker().plan_with("Item.mark", select).refused(403, "forbidden");
    for body in [
        json!({}),
        json!({"keys": [], "subjects": []}),
        json!({"select": "ASK {}"}),
        json!({"select": "SELEKT"}),
    ] {
        plan(body).refused(400, "malformed");
    }
}

fn every_filter_op_selects_what_it_says(s: &Scene) {
    let [a, b, c] = &s.items();
    a.set(&format!("lab:size 2 ; lab:colour 'dark red' ; lab:twin <{}>", c.iri));
    b.set("lab:size 9 ; lab:tag 'new', 'urgent' ; lab:colour 'red' ; a lab:Glass");
    c.set("lab:size 10 ; lab:tag 'new'");
    s.item_of("lab:Unrelated").set(&format!("lab:colour 'red' ; lab:twin <{}>", c.iri));
    for (property, op, value, expected) in [
        ("size", "=", json!(9), &[b][..]),
        ("size", "!=", json!(9), &[a, c]),
        ("size", ">", json!(9), &[c]),
        ("size", ">=", json!(9), &[b, c]),
        ("size", "<", json!(9), &[a]),
        ("size", "<=", json!(9), &[a, b]),
        ("size", ">", json!(8.5), &[b, c]),
        ("size", "in", json!([2, 10, 11]), &[a, c]),
        ("size", "in", json!([]), &[]),
        ("colour", "!=", json!("red"), &[a]),
        ("colour", "contains", json!("red"), &[a, b]),
        ("colour", "starts_with", json!("red"), &[b]),
        ("colour", "is_null", Value::Null, &[c]),
        ("colour", "not_null", Value::Null, &[a, b]),
        ("colour", "=", json!("red\" || \"a\" = \"a"), &[]),
        ("tag", "=", json!("urgent"), &[b]),
        ("tag", "!=", json!("urgent"), &[c]),
        ("twin", "=", json!(c.iri), &[a]),
        ("twin.size", "=", json!(10), &[a]),
        ("colour", "=", json!("red"), &[b]),
        ("colour", "in", json!(["red", "dark red", "red", "blue"]), &[a, b]),
        ("colour", "in", json!([]), &[]),
        ("twin.code", "=", json!(c.key), &[a]),
        ("twin.code", "!=", json!(c.key), &[]),
        ("twin.size", "is_null", Value::Null, &[b, c]),
        ("twin.size", "not_null", Value::Null, &[a]),
        ("twin.colour", "is_null", Value::Null, &[a, b, c]),
        ("twin.twin.size", "not_null", Value::Null, &[]),
    ] {
        selects(&filtered(s, &reader(s), json!({"property": property, "op": op, "value": value})), expected);
    }
    let equal = |property, value: &str| json!({"property": property, "op": "=", "value": value});
    for (colour, expected) in [("dark red", &[a][..]), ("red", &[])] {
        let filter = [equal("twin.code", &c.key), equal("colour", colour)];
        selects(&reader(s).plan_with("Item.mark", json!({"filter": filter})), expected);
    }
}

fn a_filter_that_cannot_be_read_is_refused(s: &Scene) {
    for (property, op, value, hint) in [
        ("color", "=", "red", "colour"),
        ("size", "~", "1", "starts_with"),
        ("size", "=", "big", "value"),
        ("state", "!=", "closed", "CLOSED"),
        ("colour", "is_null", "false", "not_null"),
    ] {
        filtered(s, &reader(s), json!({"property": property, "op": op, "value": value}))
            .refused(422, "invalid_payload")
            .says(hint);
    }
}

fn without_read_graph_a_filter_shows_only_allowed_targets(s: &Scene) {
    let [open, closed] = s.items();
    closed.set("lab:state 'CLOSED'");
    let all = || json!({"property": "size", "op": "=", "value": 1});
    selects(&filtered(s, &reader(s), all()), &[&open, &closed]);
    let plan = filtered(s, &s.worker(), all());
    selects(&plan, &[&open]);
    assert_eq!(plan["denied"], 0);
}

fn more_than_max_targets_is_refused_and_not_truncated(s: &Scene) {
    let items = s.items::<3>();
    s.worker().plan("BookFew", &items).refused(422, "too_many_targets").says("max_targets");
    items[0].set("lab:state 'CLOSED'");
    assert_eq!(s.worker().plan("BookFew", &items).ok()["allowed"], 2);
    s.worker().plan("Book", &s.many_items(101)).refused(422, "too_many_targets").says("100");
}

fn a_plan_has_one_run_and_only_its_maker_executes_it(s: &Scene) {
    let (items, worker) = (s.items::<2>(), s.worker());
    let plan = worker.plan("Item.raise", &items).ok();
    s.person("other", &["worker"]).execute(&plan).refused(404, "not_found");
    s.operator().execute(&plan).refused(403, "forbidden");
    s.person("worker", &[]).execute(&plan).refused(403, "forbidden");
    let runs = at_once(3, |_| worker.execute(&plan).ends("succeeded"));
    let later = worker.execute(&plan).ends("succeeded");
    assert!(runs.iter().all(|run| run.id() == later.id()));
    items.iter().for_each(Subject::is_raised);
}

fn data_that_changes_after_the_plan_is_checked_again(s: &Scene) {
    let ([same, closed], worker) = (s.items(), s.worker());
    let (both, one) =
        (worker.plan("Item.raise", [&same, &closed]).ok(), worker.plan("Item.raise", [&closed]).ok());
    closed.set("lab:state 'CLOSED'");
    worker.execute(&both).ends("partial").has(&closed, "skipped", "CLOSED");
    worker.execute(&one).ends("failed").has(&closed, "skipped", "CLOSED");
    same.is_raised();
    closed.was_never_called_about();
}

/// Eight targets run at once, so the ninth waits for one of them.
fn policy_is_checked_as_each_target_gets_its_turn(s: &Scene) {
    let items = s.items::<9>();
    let gates: Vec<_> = items[..8].iter().map(|item| item.hold_request(BOOK)).collect();
    let run = s.worker().not_waiting().execute(&s.worker().plan("Book", &items).ok());
    gates.iter().for_each(|gate| _ = gate.reached());
    items[8].set("lab:state 'CLOSED'");
    gates.iter().for_each(|gate| gate.release());
    assert_eq!(
        run.ends("partial").has(&items[8], "skipped", "CLOSED")["counts"],
        json!({"succeeded": 8, "skipped": 1})
    );
    items[8].was_never_called_about();
}

fn one_targets_failure_undoes_only_that_target(s: &Scene) {
    let ([good, bad, doubtful], worker) = (s.items(), s.worker());
    bad.inject(BOOK, [Fault::Status(409)]);
    doubtful.inject(BOOK, [Fault::DropRequest]);
    let run = worker.execute(&worker.plan("Item.raise", [&good, &bad, &doubtful]).ok()).asks("attention");
    let run =
        run.has(&good, "succeeded", "").has(&bad, "failed", "409").has(&doubtful, "needs_attention", "");
    s.operator().answer(&run, "did_not_happen").ends("partial").has(&doubtful, "failed", "");
    good.is_raised();
    bad.is_as_it_began();
    doubtful.is_as_it_began();
}
