//! Scripts: what they may do, and what is left when they fail.

use super::cache::READ;
use crate::harness::{BOOK, Caller, Fault, LEVEL, NOTIFY, Scene, Subject, Topic, UNBOOK, json, named};

pub fn topic() -> Topic {
    let together = named![
        a_script_calls_once_for_each_target_with_the_roles_that_it_grants,
        a_script_that_matches_nothing_succeeds_with_no_results,
        a_failure_undoes_a_nested_scripts_mutations_in_reverse,
        a_cancel_withdraws_the_question_and_undoes_what_came_before,
        a_resumed_script_does_not_read_again,
        a_scripts_own_policy_is_asked_again_before_its_first_effect,
        a_result_that_breaks_the_contract_undoes_the_script,
        too_many_mutations_are_refused_before_the_first,
        endless_recursion_stops_at_the_limit,
    ];
    Topic { together, alone: named![queries_over_a_thousand_rows_are_made_together], ..Topic::default() }
}

fn clerk(s: &Scene) -> Caller {
    s.person("clerk", &["clerk"])
}

/// An item, and others whose twin it is.
fn family(s: &Scene, count: usize) -> (Subject, Vec<Subject>) {
    let (head, twins) = (s.item(), s.many_items(count));
    s.load(
        &twins.iter().map(|twin| format!("<{}> lab:twin <{}> .\n", twin.iri, head.iri)).collect::<String>(),
    );
    (head, twins)
}

fn a_script_calls_once_for_each_target_with_the_roles_that_it_grants(s: &Scene) {
    let (head, twins) = family(s, 2);
    clerk(s).invoke("Item.raise", &twins[0]).refused(403, "forbidden");
    let run = clerk(s).invoke("RaiseTwins", &head).ends("succeeded");
    assert_eq!(
        run["results"].as_array().unwrap().iter().map(|item| &item["level"]).collect::<Vec<_>>(),
        ["HIGH"; 2]
    );
    twins.iter().for_each(Subject::is_raised);
    clerk(s).cancel(&run).ends("cancelled");
    twins.iter().for_each(Subject::is_as_it_began);
}

fn a_script_that_matches_nothing_succeeds_with_no_results(s: &Scene) {
    assert_eq!(clerk(s).invoke("RaiseTwins", &s.item()).ends("succeeded")["results"], json!([]));
}

fn a_failure_undoes_a_nested_scripts_mutations_in_reverse(s: &Scene) {
    let (head, twins) = family(s, 2);
    let run = clerk(s).invoke("RaiseTwinsAndAsk", &head).asks("question");
    clerk(s).answer_with(&run, json!({"decline": true})).fails("declined");
    twins.iter().for_each(Subject::is_as_it_began);
    let owners: Vec<bool> =
        s.seen().iter().map(|seen| format!("{} {}", seen.uri, seen.body()).contains(&twins[0].key)).collect();
    let first = owners[0];
    assert_eq!(owners, [[first; 3], [!first; 3], [!first; 3], [first; 3]].concat());

    let (head, twins) = family(s, 2);
    twins[1].inject(NOTIFY, [Fault::Status(400)]);
    clerk(s).invoke("RaiseTwinsAndAsk", &head).fails("call_failed");
    twins.iter().for_each(Subject::is_as_it_began);
}

fn a_cancel_withdraws_the_question_and_undoes_what_came_before(s: &Scene) {
    let (head, twins) = family(s, 1);
    let run = clerk(s).invoke("RaiseTwinsAndAsk", &head).asks("question");
    // Nothing is locked while the question is open.
    s.worker().invoke("Stamp", &twins[0]).ends("succeeded");
    clerk(s).cancel(&run).ends("cancelled");
    clerk(s).answer(&run, "too late").refused(409, "conflict");
    twins[0].is_as_it_began();
}

fn a_resumed_script_does_not_read_again(s: &Scene) {
    let (head, twins) = family(s, 1);
    let run = clerk(s).invoke("RaiseTwinsAndAsk", &head).asks("question");
    head.set("lab:size 2");
    assert_eq!(clerk(s).answer(&run, "go on").ends("succeeded")["results"], json!([true]));
    assert_eq!(twins[0].calls(), [LEVEL, BOOK, NOTIFY]);
}

fn a_scripts_own_policy_is_asked_again_before_its_first_effect(s: &Scene) {
    let item = s.item();
    let run = s.worker().invoke("AskThenRaise", &item).asks("question");
    item.set("lab:colour 'red'");
    s.worker().answer(&run, "go on").ends("failed").has(&item, "skipped", "has(target.colour)");
    item.was_never_called_about();
}

fn a_result_that_breaks_the_contract_undoes_the_script(s: &Scene) {
    let (_, twins) = family(s, 1);
    assert_eq!(s.worker().invoke("BookAndWeigh", &twins[0]).ends("succeeded")["results"][0]["number"], 1);
    let alone = s.item();
    s.worker().invoke("BookAndWeigh", &alone).fails("result_invalid");
    assert_eq!(alone.calls(), [BOOK, UNBOOK]);
}

fn too_many_mutations_are_refused_before_the_first(s: &Scene) {
    let (head, _) = family(s, 6);
    s.worker().invoke("BookTwins", &head).fails("too_many_targets");
    assert!(s.seen().is_empty());
}

fn endless_recursion_stops_at_the_limit(s: &Scene) {
    s.worker().invoke_with("Recurse", json!({})).fails("too_large").says("call_depth");
}

fn queries_over_a_thousand_rows_are_made_together(s: &Scene) {
    let (head, twins) = family(s, 1000);
    // None is answered until three have been asked, which a script that called in turn would never do.
    let gates: Vec<_> = twins.iter().map(|twin| twin.hold_request(READ)).collect();
    let run = s.worker().not_waiting().invoke("CountReadings", &head);
    s.eventually(|| if s.seen().len() >= 3 { Ok(()) } else { Err("the calls aren't concurrent".into()) });
    gates.iter().for_each(|gate| gate.release());
    assert_eq!(run.becomes("succeeded")["results"], json!([1000]));
    assert_eq!(s.seen().len(), 1000);
}
