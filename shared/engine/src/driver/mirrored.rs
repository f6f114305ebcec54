//! Whether a response may be trusted to say what a mirror should no longer have. What is removed by mistake loses
//! its writebacks too, and a policy may rest on those.

use ontact_model::{Class, Paging};
use serde_json::Value;

/// The usual names, in lower case and without punctuation.
const ERRORS: [&str; 4] = ["error", "errors", "errorcode", "errormessage"];
const SUCCESSES: [&str; 2] = ["ok", "success"];
const MORE: [&str; 4] = ["more", "hasmore", "hasnext", "hasnextpage"];
const CURSORS: [&str; 9] = [
    "next",
    "nextcursor",
    "nextlink",
    "odatanextlink",
    "nextpage",
    "nextpagetoken",
    "nextpageurl",
    "nexttoken",
    "nexturl",
];

fn is_one_of(names: &[&str], key: &str) -> bool {
    names.contains(&key.to_ascii_lowercase().replace(['_', '-', '.', '@'], "").as_str())
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_i64().is_none_or(|number| number > 0),
        Value::String(text) => {
            !["", "0", "false", "none", "ok", "success"].contains(&text.to_ascii_lowercase().as_str())
        }
        Value::Array(members) => !members.is_empty(),
        Value::Object(members) => members.values().any(is_set),
    }
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn has_list(value: &Value, wanted: &impl Fn(&[Value]) -> bool) -> bool {
    match value {
        Value::Array(items) => wanted(items),
        _ => members(value).any(|(_, member)| has_list(member, wanted)),
    }
}

/// An error that came with a 200 must not pass for a listing.
pub(super) fn check_page(class: &Class, response: &Value, records: &[Value]) -> Result<(), String> {
    let keys = class.key.iter().filter_map(|key| class.field_for(key));
    let lacks = |name: &str| {
        records
            .iter()
            .any(|record| record.get(name).is_none_or(|key| key.as_array().is_some_and(Vec::is_empty)))
    };
    if let Some(key) = keys.map(|key| &key.name).find(|name| lacks(name)) {
        return Err(format!("a record has no `{key}`"));
    }
    if records.len() <= 1
        && !response.is_string()
        && !has_list(response, &|items| items.is_empty() == records.is_empty())
    {
        return Err("its response holds no list of records".into());
    }
    let reports_error = |(key, value): &(&String, &Value)| {
        (is_one_of(&ERRORS, key) && is_set(value)) || (is_one_of(&SUCCESSES, key) && **value == false)
    };
    match members(response).filter(|_| records.is_empty()).find(reports_error) {
        Some((key, _)) => Err(format!("it has no records, and its `{key}` reports an error")),
        None => Ok(()),
    }
}

/// A misspelt cursor, or a forgotten `page`, must not make the first page pass for the last. With `while` or links,
/// the author or the system has said where the listing ends.
pub(super) fn check_end(paging: Option<&Paging>, response: &Value) -> Result<(), String> {
    let is_stated = match paging {
        Some(Paging::Cursor(cursor)) => cursor.more.is_some(),
        other => other.is_some(),
    };
    let near = || members(response).chain(members(response).flat_map(|(_, inner)| members(inner)));
    let says = near().find(|(key, _)| is_one_of(&MORE, key));
    let says = says.or_else(|| near().find(|(key, value)| is_one_of(&CURSORS, key) && is_set(value)));
    match says.filter(|(_, value)| !is_stated && is_set(value)) {
        Some((key, _)) => {
            Err(format!("its `{key}` says that there is more; mend the step's `page`, or give it a `while`"))
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_page_that_names_a_sequel_is_not_the_last() {
        for response in [
            json!({"next_cursor": "b"}),
            json!({"paging": {"hasMore": true}}),
            json!({"@odata.nextLink": "u"}),
        ] {
            assert!(check_end(None, &response).is_err(), "{response}");
            assert_eq!(check_end(Some(&Paging::Link), &response), Ok(()));
        }
        let last = json!({"next": null, "nextSyncToken": "s", "data": [{"next": 1}], "next_page": -1});
        assert_eq!(check_end(None, &last), Ok(()));
        assert_eq!(check_end(None, &json!({"links": {"next": "u"}, "meta": {"has_more": false}})), Ok(()));
    }
}
