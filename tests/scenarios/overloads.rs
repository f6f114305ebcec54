//! Dispatch: the subject's types in the graph choose the handler.

use crate::harness::{Scene, Topic, json, named};

pub fn topic() -> Topic {
    let together = named![
        the_most_specific_overload_wins_under_any_name,
        a_tie_between_two_overloads_is_refused_with_both_names,
        an_interface_with_no_handler_for_the_subject_is_an_error,
        the_overloads_policy_and_its_parents_must_both_allow,
        naming_the_parent_does_not_skip_the_overloads_approval,
        a_target_that_dispatches_differently_than_planned_is_skipped,
    ];
    Topic { together, ..Topic::default() }
}

fn the_most_specific_overload_wins_under_any_name(s: &Scene) {
    for (action, classes, packing) in [
        ("Pack", "lab:Item", "plain"),
        ("Pack", "lab:Fragile", "padded"),
        ("Pack", "lab:Brittle", "padded"),
        ("lab:Pack", "lab:Item , lab:Glass", "crate"),
        ("PackFragile", "lab:Glass", "crate"),
    ] {
        let item = s.item_of(classes);
        s.worker().invoke(action, &item).ends("succeeded");
        assert_eq!(item.seen()[0].body()["box"], packing, "{action} on {classes}");
    }
}

fn a_tie_between_two_overloads_is_refused_with_both_names(s: &Scene) {
    let item = s.item_of("lab:Fragile , lab:Heavy");
    s.worker().invoke("Pack", &item).refused(422, "ambiguous_dispatch").says("PackFragile").says("PackHeavy");
    item.was_never_called_about();
}

fn an_interface_with_no_handler_for_the_subject_is_an_error(s: &Scene) {
    s.worker().invoke("Wrap", &s.item()).refused(422, "ambiguous_dispatch");
    assert!(s.seen().is_empty());
    s.worker().invoke("Wrap", &s.item_of("lab:Glass")).ends("succeeded");
}

fn the_overloads_policy_and_its_parents_must_both_allow(s: &Scene) {
    let (large, closed) = (s.item_of("lab:Fragile"), s.item_of("lab:Fragile"));
    s.worker().invoke("Pack", large.set("lab:size 10")).refused(403, "forbidden").says("size");
    s.worker()
        .invoke("PackFragile", closed.set("lab:state 'CLOSED'"))
        .refused(403, "forbidden")
        .says("state");
    assert!(s.seen().is_empty());
}

fn naming_the_parent_does_not_skip_the_overloads_approval(s: &Scene) {
    let item = s.item_of("lab:Heavy");
    let run = s.worker().invoke("Pack", &item).asks("approval");
    item.was_never_called_about();
    s.worker().answer(&run, "approve").ends("succeeded");
    assert_eq!(item.seen()[0].body(), json!({"item": item.key, "box": "pallet"}));
}

fn a_target_that_dispatches_differently_than_planned_is_skipped(s: &Scene) {
    let [same, changed] = s.items();
    let plan = s.worker().plan("Pack", [&same, &changed]).ok();
    changed.set("a lab:Fragile");
    s.worker().execute(&plan).ends("partial").has(&same, "succeeded", "").has(
        &changed,
        "skipped",
        "PackFragile",
    );
    changed.was_never_called_about();
}
