//! A condition of `ontact plan --filter`, as the API takes it.

use ontact_openapi::tree::Tree;
use serde_json::{Value, json};

const ONE_AT_A_TIME: &str =
    "give each condition its own --filter, or put the value in quotes if all this is one value";

/// `delay_days > 3`, `supplier.name = 'Smith and Sons'`, `note is_null`.
pub fn condition(written: &str) -> Result<Value, String> {
    let written = written.trim();
    let symbol = written
        .find(['=', '!', '<', '>', ' '])
        .ok_or("expected PROPERTY OP VALUE, such as 'delay_days > 3'")?;
    let (property, rest) = (written.split_at(symbol).0, written.split_at(symbol).1.trim_start());
    let symbolic = rest.starts_with(['=', '!', '<', '>']);
    let end =
        rest.find(|c: char| if symbolic { !"=!<>".contains(c) } else { c == ' ' }).unwrap_or(rest.len());
    let (op, value) = (rest.split_at(end).0, rest.split_at(end).1.trim());
    let joins = |word: &str| ["and", "or"].contains(&word.to_lowercase().as_str());
    // The host reads text by the property's own type, so only a list or a quoted string needs parsing here.
    let value = if value.starts_with(['[', '"', '\'']) {
        Tree::from_yaml(value)
            .map_err(|_| format!("{value} is not one quoted value or one list; {ONE_AT_A_TIME}"))?
            .root
            .to_json()
    } else if value.contains(['=', '<', '>', ','])
        || value.contains("&&")
        || value.contains("||")
        || (value.contains(' ') && value.split(' ').any(joins))
    {
        return Err(ONE_AT_A_TIME.into());
    } else if value.eq_ignore_ascii_case("null") {
        return Err(format!(
            "write '{property} is_null' or '{property} not_null', or put the text in quotes"
        ));
    } else {
        json!(value)
    };
    Ok(json!({"property": property, "op": op, "value": value}))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_is_read_with_or_without_spaces() {
        let read = |text| {
            condition(text).map(|c| (c["property"].clone(), c["op"].clone(), c["value"].clone())).unwrap()
        };
        assert_eq!(read("delay_days>=3"), (json!("delay_days"), json!(">="), json!("3")));
        assert_eq!(
            read("supplier.name = Hanbit Precision"),
            (json!("supplier.name"), json!("="), json!("Hanbit Precision"))
        );
        assert_eq!(read("no in [\"007\"]"), (json!("no"), json!("in"), json!(["007"])));
        assert_eq!(read("note is_null").1, json!("is_null"));
    }

    #[test]
    fn a_value_may_have_either_kind_of_quotes_or_none() {
        for written in ["code!=007", " code != '007'", r#"code != "007""#] {
            assert_eq!(condition(written), Ok(json!({"property": "code", "op": "!=", "value": "007"})));
        }
        assert_eq!(condition("name = 'Smith and Sons'").unwrap()["value"], "Smith and Sons");
        assert_eq!(condition("state = OR").unwrap()["value"], "OR");
        assert_eq!(
            condition(r#"code in [007, 'NO', "a,b", 3]"#).unwrap()["value"],
            json!(["007", "NO", "a,b", 3])
        );
    }

    #[test]
    fn a_second_condition_is_never_taken_for_part_of_a_value() {
        for written in
            ["a != X && b < 3", "a != 1 AND b is_null", "a != 'X' and b != 'Y'", "a != 1, 2", "a in [1] || b"]
        {
            assert!(condition(written).unwrap_err().contains("its own --filter"), "{written}");
        }
    }
}
