//! Holds a line's `expect` against what happened.

use bigdecimal::BigDecimal;
use ontact_engine::Refusal;
use ontact_model::{
    json::{Writer, child_path},
    suggestion,
};
use ontact_rdf::Term;
use serde_json::{Map, Value};

use crate::{host::Host, model};

/// The first way in which they differ. `seen` is a run or a plan.
pub fn unmet(host: &Host, expect: &Map<String, Value>, seen: &Result<Value, Refusal>) -> Option<String> {
    let seen = match (seen, expect.get("refused")) {
        (Err(refusal), Some(code)) if code == refusal.code() => &Value::Null,
        (Err(refusal), _) => return Some(format!("it was refused with `{}`: {refusal}", refusal.code())),
        (Ok(_), Some(code)) => return Some(format!("it wasn't refused, and {code} was expected")),
        (Ok(seen), None) => seen,
    };
    expect.iter().find_map(|(key, expected)| match key.as_str() {
        "refused" => None,
        "calls" => calls(host, expected),
        "graph" => graph(host, expected),
        _ if seen.is_null() => Some(format!("there is no run or plan to have `{key}`")),
        // Only a cache hit has no `id`, and only a plan's run a `plan`.
        _ if seen.get(key).is_none() && !["id", "plan"].contains(&key.as_str()) => Some(format!(
            "there is no `{key}`{}",
            suggestion(key, seen.as_object()?.keys().map(String::as_str))
        )),
        _ => difference("", &Map::from_iter([(key.clone(), expected.clone())]).into(), seen)
            .map(|found| found + &because(seen)),
    })
}

/// What a run says about why it is where it is.
fn because(run: &Value) -> String {
    let places = ["/error/message", "/tasks/0/label", "/targets/0/reason"];
    places
        .iter()
        .find_map(|place| run.pointer(place)?.as_str())
        .map(|why| format!(" ({why})"))
        .unwrap_or_default()
}

/// Every call so far, in order, but for the model's.
fn calls(host: &Host, expected: &Value) -> Option<String> {
    let sent = host.stubs.sent().into_iter().filter(|sent| !model::is_provider(&sent.point.label.system));
    let (names, sent): (Vec<String>, Vec<Value>) =
        sent.map(|sent| (sent.point.label.short(), sent.shown)).unzip();
    let found = difference("calls", expected, &sent.into())?;
    Some(format!("{found}; the calls were [{}]", names.join(", ")))
}

fn graph(host: &Host, expected: &Value) -> Option<String> {
    let Some(entities) = expected.as_object() else {
        return Some("`graph` must map each entity's IRI or CURIE to its fields".into());
    };
    let snapshot = &*host.snapshot;
    entities.iter().find_map(|(name, fields)| {
        let is_known = |(prefix, rest): (&str, &str)| {
            rest.starts_with("//") || prefix == "urn" || snapshot.project().prefixes.contains_key(prefix)
        };
        let Some(node) = snapshot
            .project()
            .expand(name)
            .filter(|_| name.split_once(':').is_some_and(is_known))
            .map(Term::from)
        else {
            return Some(format!("`{name}` is not an IRI, or a CURIE with one of the project's prefixes"));
        };
        let (found, names) = host.graph.read(|view| {
            let classes = view.get(&node).into_iter().flat_map(|entity| entity.types());
            let classes: Vec<_> = classes.filter_map(|class| snapshot.class(class)).collect();
            let found: Map<_, _> =
                classes.iter().flat_map(|class| Writer { snapshot, view }.result(&node, class)).collect();
            let names: Vec<&str> =
                classes.iter().flat_map(|class| &class.fields).map(|field| field.name.as_str()).collect();
            (if found.is_empty() { Value::Null } else { found.into() }, names)
        });
        let mut keys = fields.as_object().into_iter().flat_map(Map::keys).filter(|_| !found.is_null());
        if let Some(key) = keys.find(|key| !key.starts_with('@') && !names.contains(&key.as_str())) {
            return Some(format!("{name} has no field `{key}`{}", suggestion(key, names)));
        }
        difference(name, fields, &found)
    })
}

/// A map needs only the keys that are expected, and null stands for one that is absent. A list must be as long.
fn difference(path: &str, expected: &Value, found: &Value) -> Option<String> {
    let differs = || Some(format!("`{path}` is {found}, and {expected} was expected"));
    match (expected, found) {
        (Value::Object(wanted), Value::Object(members)) => wanted.iter().find_map(|(key, wanted)| {
            let path = child_path(path, key);
            match members.get(key) {
                Some(member) => difference(&path, wanted, member),
                None if wanted.is_null() => None,
                None => Some(format!(
                    "there is no `{path}`{}",
                    suggestion(key, members.keys().map(String::as_str))
                )),
            }
        }),
        (Value::Array(wanted), Value::Array(items)) if wanted.len() != items.len() => {
            Some(format!("`{path}` has {}, and {} were expected", items.len(), wanted.len()))
        }
        (Value::Array(wanted), Value::Array(items)) => {
            let mut pairs = wanted.iter().zip(items).enumerate();
            pairs.find_map(|(at, (wanted, item))| difference(&format!("{path}[{at}]"), wanted, item))
        }
        // A word stands for an error's code, a call's step or a task's kind.
        (Value::String(_), Value::Object(members)) => {
            let word = ["code", "step", "kind"].iter().find_map(|key| members.get(*key));
            word.map_or_else(differs, |word| difference(path, expected, word))
        }
        (Value::Number(wanted), Value::Number(number)) => {
            let [wanted, number] = [wanted, number].map(|number| number.as_str().parse::<BigDecimal>().ok());
            if wanted == number { None } else { differs() }
        }
        _ if expected == found => None,
        _ => differs(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differs(expected: &str, found: &str) -> Option<String> {
        difference("", &expected.parse().unwrap(), &found.parse().unwrap())
    }

    #[test]
    fn only_what_is_expected_is_compared_and_numbers_by_value() {
        assert_eq!(differs(r#"{"a": 1.10, "b": null}"#, r#"{"a": 1.1, "c": 2}"#), None);
        assert_eq!(differs(r#"{"error": "x"}"#, r#"{"error": {"code": "x"}}"#), None);
        assert_eq!(
            differs(r#"{"a": [1]}"#, r#"{"a": ["1"]}"#).unwrap(),
            r#"`a[0]` is "1", and 1 was expected"#
        );
        assert_eq!(differs(r#"{"a": []}"#, r#"{"a": [1]}"#).unwrap(), "`a` has 1, and 0 were expected");
        assert!(differs(r#"{"stauts": 1}"#, r#"{"status": 1}"#).unwrap().contains("did you mean `status`"));
    }
}
