//! `[limits]`.

use ontact_model::Limits;

use crate::read::Item;

/// The JSON parser gives up soon after this.
const DEEPEST: usize = 100;

const KEYS: [&str; 12] = [
    "request_body",
    "response_body",
    "nesting",
    "call_depth",
    "rows",
    "query_time",
    "max_targets",
    "retention",
    "parallel_targets",
    "plan_expiry",
    "task_timeout",
    "undo_attempts",
];

pub fn read(item: Item) -> Option<Limits> {
    let (fields, usual) = (item.fields("[limits]", &KEYS)?, Limits::default());
    let bytes = |key| fields.get(key).and_then(Item::bytes);
    let count = |key| fields.get(key).and_then(Item::count);
    let duration = |key| fields.get(key).and_then(Item::duration);
    let nesting = |item: Item| match item.count()? {
        depth if depth > DEEPEST => item.refuse(format!("`nesting` can't be raised past {DEEPEST}"), ()),
        depth => Some(depth),
    };
    Some(Limits {
        request_body: bytes("request_body").unwrap_or(usual.request_body),
        response_body: bytes("response_body").unwrap_or(usual.response_body),
        nesting: fields.get("nesting").and_then(nesting).unwrap_or(usual.nesting),
        call_depth: count("call_depth").unwrap_or(usual.call_depth),
        rows: count("rows").unwrap_or(usual.rows),
        query_time: duration("query_time").unwrap_or(usual.query_time),
        max_targets: count("max_targets").unwrap_or(usual.max_targets),
        retention: duration("retention").unwrap_or(usual.retention),
        parallel_targets: count("parallel_targets").unwrap_or(usual.parallel_targets),
        plan_expiry: duration("plan_expiry").unwrap_or(usual.plan_expiry),
        task_timeout: duration("task_timeout").unwrap_or(usual.task_timeout),
        undo_attempts: fields.get("undo_attempts").and_then(Item::count).unwrap_or(usual.undo_attempts),
    })
}
