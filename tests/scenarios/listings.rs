//! Queries that read page after page, and mirrors.

use std::{collections::HashMap, sync::LazyLock};

use axum::{
    Json, Router,
    extract::{Path, Query},
    response::{AppendHeaders, IntoResponse},
    routing::get,
};
use parking_lot::Mutex;

use crate::harness::{BOOK, Fault, Reply, Scene, Subject, Topic, Value, json, named};

pub fn topic() -> Topic {
    Topic {
        together: named![
            a_mirror_removes_only_what_it_once_listed_and_no_other_lists,
            a_listing_that_is_cut_short_or_goes_round_fails_and_removes_nothing,
            a_mirror_spares_what_was_written_while_it_listed,
            links_are_followed_with_the_credential_but_never_to_another_host,
            a_record_under_another_iri_meets_the_entity_that_has_its_key,
        ],
        alone: named![a_listing_goes_on_from_its_page_after_a_crash],
        embedded_only: named![a_long_listing_is_counted_and_not_returned],
        routes: Router::new().route("/shelves/{shelf}", get(page)),
        ..Topic::default()
    }
}

const PAGE: &str = "GET /lab/shelves/*";
const LINKED: &str = "GET /guarded/shelves/*";

static SHELVES: LazyLock<Mutex<HashMap<String, Vec<Value>>>> = LazyLock::new(Mutex::default);

/// Its link repeats the caller's credential, as some systems' do.
async fn page(Path(shelf): Path<String>, Query(query): Query<HashMap<String, String>>) -> impl IntoResponse {
    let all = SHELVES.lock()[&shelf].clone();
    let from = query.get("from").map_or(0, |from| from.parse().unwrap());
    let next = all.len().min(from + (all.len() / 5).max(2));
    let link = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(query.get("api_key").map(|key| ("api_key", key)))
        .finish();
    let link = (next < all.len()).then(|| ("link", format!("<?from={next}&{link}>; rel=next")));
    (AppendHeaders(link), Json(json!({"items": all[from..next], "next": next, "more": next < all.len()})))
}

fn stock<'s>(shelf: &Subject, items: impl IntoIterator<Item = &'s Subject>) {
    let records = items.into_iter().map(|item| json!({"code": item.key, "colour": "listed"}));
    SHELVES.lock().insert(shelf.key.clone(), records.collect());
}

fn asking(shelf: &Subject) -> Value {
    json!({"payload": {"shelf": shelf.key}})
}

fn sync(s: &Scene, shelf: &Subject) -> Reply {
    s.worker().invoke_with("Item.shelf", asking(shelf))
}

fn queries(shelf: &Subject) -> Vec<String> {
    shelf.seen().iter().map(|seen| seen.uri.query().unwrap_or_default().to_owned()).collect()
}

fn colours<const N: usize>(items: &[Subject; N]) -> [String; N] {
    items.each_ref().map(|item| item.value("lab:colour"))
}

fn a_mirror_removes_only_what_it_once_listed_and_no_other_lists(s: &Scene) {
    let (shelf, other, items): (_, _, [_; 5]) = (s.name("shelf"), s.name("shelf"), s.items());
    stock(&shelf, &items[..4]);
    stock(&other, &items[3..4]);
    sync(s, &other).ends("succeeded");
    let run = sync(s, &shelf).ends("succeeded");
    assert_eq!(
        (run["results"].as_array().unwrap().len(), &run["results"][3]["@id"]),
        (4, &json!(items[3].iri))
    );
    assert_eq!(queries(&shelf), ["", "from=2"]);

    stock(&shelf, &items[..2]);
    assert_eq!(
        sync(s, &shelf).ends("succeeded")["targets"][0]["listing"],
        json!({"pages": 1, "records": 2, "removed": 1})
    );
    assert_eq!(
        items.each_ref().map(|item| item.value("?any").is_empty()),
        [false, false, true, false, false]
    );
    stock(&other, []);
    sync(s, &other).ends("succeeded");
    assert_eq!(items[3].value("?any"), "");
}

fn a_listing_that_is_cut_short_or_goes_round_fails_and_removes_nothing(s: &Scene) {
    let (shelf, items): (_, [_; 5]) = (s.name("shelf"), s.items());
    stock(&shelf, &items);
    sync(s, &shelf).ends("succeeded");
    for (fault, code, words) in [
        (Fault::Status(404), "call_failed", "404"),
        (
            Fault::Rewrite(200, json!({"items": [], "more": true})),
            "listing_incomplete",
            "$response.next has no value",
        ),
        (Fault::Rewrite(200, json!({"items": []})), "listing_incomplete", "more has no value"),
        (
            Fault::Rewrite(200, json!({"items": [], "more": true, "next": 2})),
            "listing_incomplete",
            "read already",
        ),
        (
            Fault::Rewrite(200, json!({"items": [], "more": false, "error": "busy"})),
            "listing_incomplete",
            "reports an error",
        ),
        (Fault::Rewrite(200, json!({"more": false})), "unresolved", "items"),
        (Fault::Rewrite(200, json!({"items": [{"code": null}], "more": false})), "result_invalid", "code"),
    ] {
        shelf.inject(PAGE, [Fault::Pass, fault]);
        assert_eq!(sync(s, &shelf).fails(code).says(words)["results"], json!([]));
    }
    assert_eq!(colours(&items), ["listed"; 5]);
    stock(&shelf, &items[1..4]);
    sync(s, &shelf).ends("succeeded");
    assert_eq!(colours(&items), ["", "listed", "listed", "listed", ""]);
}

fn a_mirror_spares_what_was_written_while_it_listed(s: &Scene) {
    let (shelf, items): (_, [_; 2]) = (s.name("shelf"), s.items());
    stock(&shelf, &items);
    sync(s, &shelf).ends("succeeded");
    stock(&shelf, []);
    let gate = shelf.hold_reply(PAGE);
    let run = s.worker().not_waiting().invoke_with("Item.shelf", asking(&shelf));
    gate.reached();
    s.worker().invoke("Item.raise", &items[0]).ends("succeeded");
    gate.release();
    run.becomes("succeeded");
    assert_eq!(colours(&items), ["listed", ""]);
    sync(s, &shelf).ends("succeeded");
    assert_eq!(colours(&items), ["", ""]);
}

fn links_are_followed_with_the_credential_but_never_to_another_host(s: &Scene) {
    let (shelf, lured, items): (_, _, [_; 5]) = (s.name("shelf"), s.name("shelf"), s.items());
    stock(&shelf, &items);
    let list = |shelf| s.worker().invoke_with("Item.linked", asking(shelf));
    assert_eq!(list(&shelf).ends("succeeded")["results"].as_array().unwrap().len(), 5);
    let credential = queries(&shelf).remove(0);
    assert_eq!(queries(&shelf)[1..], [format!("from=2&{credential}"), format!("from=4&{credential}")]);

    lured.inject(LINKED, [Fault::StatusWith(200, "link", "<http://127.0.0.1:1/more>; rel=next")]);
    list(&lured).fails("listing_incomplete").says("not the system's host");
}

fn a_record_under_another_iri_meets_the_entity_that_has_its_key(s: &Scene) {
    let ([item, known], alias) = (s.items(), s.name("alias"));
    item.inject(BOOK, [Fault::Rewrite(201, json!({"id": known.key, "iri": alias.iri, "state": "CLOSED"}))]);
    s.worker().invoke("Spawn", &item).ends("succeeded");
    assert_eq!([known.value("lab:state"), alias.value("?any")], ["CLOSED", ""]);
}

fn a_listing_goes_on_from_its_page_after_a_crash(s: &Scene) {
    let (shelf, items): (_, [_; 5]) = (s.name("shelf"), s.items());
    stock(&shelf, &items);
    shelf.inject(PAGE, [Fault::Pass]);
    let gate = shelf.hold_reply(PAGE);
    let run = s.worker().not_waiting().invoke_with("Item.shelf", asking(&shelf));
    gate.reached();
    assert_eq!(colours(&items), ["listed", "listed", "", "", ""]);
    s.crash_at(&gate);
    assert_eq!(run.becomes("succeeded")["results"].as_array().unwrap().len(), 5);
    assert_eq!(queries(&shelf), ["", "from=2", "from=2", "from=4"]);
}

fn a_long_listing_is_counted_and_not_returned(s: &Scene) {
    let (shelf, items) = (s.name("shelf"), (0..1001).map(|_| s.name("item")).collect::<Vec<_>>());
    stock(&shelf, &items);
    let run = sync(s, &shelf).ends("succeeded").says("all 1001 records are in the graph");
    assert_eq!((&run["results"], &run["targets"][0]["listing"]["pages"]), (&json!([]), &json!(6)));
    stock(&shelf, &items[..1]);
    assert_eq!(sync(s, &shelf).ends("succeeded")["targets"][0]["listing"]["removed"], 1000);
}
