//! Each row of the outcome table: what an attempt's end means, and when a call is sent again.

use crate::harness::{BOOK, Fault, LEVEL, NOTIFY, Scene, Topic, UNBOOK, json, named};

pub fn topic() -> Topic {
    let together = named![
        a_call_that_did_not_happen_is_sent_again,
        a_system_that_stays_busy_fails_the_step_after_two_retries,
        a_refused_connection_is_retried_and_leaves_no_doubt,
        any_other_4xx_or_a_redirect_fails_at_once,
        a_post_that_may_have_happened_is_never_resent,
        a_timeout_is_doubt,
        a_put_that_may_have_happened_is_resent,
        a_keyed_post_is_resent_under_the_same_key,
        a_call_may_say_that_it_is_repeatable,
        a_refusal_of_the_resend_does_not_clear_doubt,
        only_a_repeated_delete_may_find_nothing,
        a_doubt_that_the_system_answered_is_undone_if_that_needs_no_response,
        a_system_can_override_the_table,
        a_query_is_retried_and_is_never_in_doubt,
    ];
    Topic { together, ..Topic::default() }
}

fn a_call_that_did_not_happen_is_sent_again(s: &Scene) {
    let item = s.item();
    item.inject(BOOK, [Fault::Status(429), Fault::StatusWith(503, "retry-after", "1")]);
    s.worker().invoke("Item.raise", &item).ends("succeeded");
    assert_eq!(item.calls(), [LEVEL, BOOK, BOOK, BOOK, NOTIFY]);
    item.is_raised();
}

fn a_system_that_stays_busy_fails_the_step_after_two_retries(s: &Scene) {
    let item = s.item();
    item.inject(BOOK, vec![Fault::Status(429); 9]);
    s.worker().invoke("Item.raise", &item).fails("call_failed").says("429");
    assert_eq!(item.calls(), [LEVEL, BOOK, BOOK, BOOK, LEVEL]);
    item.is_as_it_began();
}

fn a_refused_connection_is_retried_and_leaves_no_doubt(s: &Scene) {
    let run = s.worker().invoke("BookClosed", &s.item()).fails("call_failed");
    assert_eq!(s.worker().timeline(&run).iter().filter(|event| event["kind"] == "attempt").count(), 3);
}

fn any_other_4xx_or_a_redirect_fails_at_once(s: &Scene) {
    let redirect = Fault::StatusWith(307, "location", "/lab/notices");
    for fault in [Fault::Status(400), Fault::Status(401), Fault::Status(404), Fault::Status(409), redirect] {
        let item = s.item();
        item.inject(BOOK, [fault]);
        s.worker().invoke("Item.raise", &item).fails("call_failed");
        assert_eq!(item.calls(), [LEVEL, BOOK, LEVEL]);
        item.is_as_it_began();
    }
}

fn a_post_that_may_have_happened_is_never_resent(s: &Scene) {
    for fault in [Fault::Status(500), Fault::Status(503), Fault::DropRequest, Fault::DropReply] {
        let item = s.item();
        item.inject(BOOK, [fault]);
        let run = s.worker().invoke("Item.raise", &item).asks("attention");
        assert_eq!(run["tasks"][0]["choices"], json!(["happened", "did_not_happen"]));
        assert_eq!(item.calls(), [LEVEL, BOOK]);
    }
}

fn a_timeout_is_doubt(s: &Scene) {
    let item = s.item();
    let gate = item.hold_reply("POST /hasty/bookings");
    s.worker().invoke("BookHasty", &item).asks("attention");
    gate.discard();
    assert_eq!(item.calls(), ["POST /hasty/bookings"]);
}

fn a_put_that_may_have_happened_is_resent(s: &Scene) {
    let item = s.item();
    item.inject(LEVEL, [Fault::DropReply, Fault::Status(502)]);
    s.worker().invoke("Item.raise", &item).ends("succeeded");
    assert_eq!(item.calls(), [LEVEL, LEVEL, LEVEL, BOOK, NOTIFY]);
    item.is_raised();
}

fn a_keyed_post_is_resent_under_the_same_key(s: &Scene) {
    let item = s.item();
    item.inject("POST /keyed/bookings", [Fault::DropRequest, Fault::Status(500)]);
    for _ in 0..2 {
        s.worker().invoke("BookKeyed", &item).ends("succeeded");
    }
    let keys: Vec<_> = item.seen().iter().map(|seen| seen.headers["idempotency-key"].clone()).collect();
    assert!(matches!(&keys[..], [a, b, c, next] if a == b && b == c && c != next), "{keys:?}");
}

fn a_call_may_say_that_it_is_repeatable(s: &Scene) {
    let item = s.item();
    item.inject(BOOK, [Fault::DropRequest]);
    s.worker().invoke("BookAgain", &item).ends("succeeded");
    assert_eq!(item.calls(), [BOOK, BOOK]);
}

fn a_refusal_of_the_resend_does_not_clear_doubt(s: &Scene) {
    let item = s.item();
    item.inject("POST /keyed/bookings", [Fault::DropReply, Fault::Status(409)]);
    s.worker().invoke("BookKeyed", &item).asks("attention");
    assert_eq!((item.calls().len(), item.standing().bookings.len()), (2, 1));
}

fn only_a_repeated_delete_may_find_nothing(s: &Scene) {
    let route = "DELETE /lab/stamps/*";
    for status in [404, 410] {
        let item = s.item();
        item.inject(route, [Fault::Status(status), Fault::DropReply, Fault::Status(status)]);
        s.worker().invoke("Unstamp", &item).fails("call_failed");
        s.worker().invoke("Unstamp", &item).ends("succeeded");
        assert_eq!(item.calls(), [route; 3]);
    }
    let item = s.item();
    item.inject(UNBOOK, [Fault::DropReply]);
    s.worker().cancel(&s.worker().invoke("Book", &item).ends("succeeded")).ends("cancelled");
    assert_eq!(item.calls(), [BOOK, UNBOOK, UNBOOK]);
}

fn a_doubt_that_the_system_answered_is_undone_if_that_needs_no_response(s: &Scene) {
    let ([answered, lost], stamp) = (s.items(), "POST /lab/stamps/*");
    answered.inject(stamp, [Fault::Status(500)]);
    s.worker().invoke("Stamp", &answered).fails("call_failed");
    assert_eq!(answered.calls(), [stamp, "DELETE /lab/stamps/*"]);
    // This one could still land, after its undo.
    lost.inject(stamp, [Fault::DropRequest]);
    s.worker().invoke("Stamp", &lost).asks("attention");
    assert_eq!(lost.calls(), [stamp]);
}

fn a_system_can_override_the_table(s: &Scene) {
    let (item, route) = (s.item(), "POST /chatty/bookings");
    item.inject(route, [Fault::Rewrite(200, json!({"ok": false})), Fault::Status(409)]);
    s.worker().invoke("BookChatty", &item).fails("call_failed");
    s.worker().invoke("BookChatty", &item).ends("succeeded");
    assert_eq!(item.calls(), [route; 2]);
}

fn a_query_is_retried_and_is_never_in_doubt(s: &Scene) {
    let ((shipment, _), route) = (s.shipment(), "GET /wms/shipments/*");
    let look_up = || s.worker().invoke_with("GetShipment", json!({"payload": {"shipment_no": shipment.key}}));
    shipment.inject(route, [Fault::Status(500), Fault::DropReply, Fault::Status(500), Fault::Status(500)]);
    look_up().fails("call_failed");
    assert_eq!(shipment.count(route), 3);
    assert_eq!(look_up().ends("succeeded")["cached"], false);
    assert_eq!(shipment.count(route), 5);
}
