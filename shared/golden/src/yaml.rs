//! Writes JSON as the block YAML that an author would.

use ontact_openapi::tree::Tree;
use serde_json::Value;

pub fn write(value: &Value) -> String {
    lines(value).into_iter().map(|line| line + "\n").collect()
}

fn reads_back(yaml: &str, text: &str) -> bool {
    Tree::from_yaml(yaml).is_ok_and(|tree| tree.root.get("k").is_some_and(|node| node.to_json() == text))
}

/// Text goes without quotes if it reads back the same.
fn scalar(value: &Value) -> String {
    match value.as_str() {
        Some(text) if !text.contains(char::is_control) && reads_back(&format!("k: {text}"), text) => {
            text.to_owned()
        }
        _ => value.to_string(),
    }
}

fn lines(value: &Value) -> Vec<String> {
    let indented = |line: &String| format!("  {line}");
    let is_block = |value: &Value| match value {
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => !members.is_empty(),
        _ => false,
    };
    let member = |(key, value): (&String, &Value)| {
        let key = scalar(&key.as_str().into());
        let literal = value.as_str().filter(|text| text.contains('\n')).and_then(|text| {
            let mut block = vec![if text.ends_with('\n') { "|" } else { "|-" }.to_owned()];
            block.extend(text.lines().map(|line| format!("  {line}")));
            Some(block).filter(|block| reads_back(&format!("k: {}\n", block.join("\n")), text))
        });
        match literal.as_deref() {
            Some([mark, rest @ ..]) => [vec![format!("{key}: {mark}")], rest.to_vec()].concat(),
            _ if is_block(value) => {
                [vec![format!("{key}:")], lines(value).iter().map(indented).collect()].concat()
            }
            _ => vec![format!("{key}: {}", scalar(value))],
        }
    };
    let item = |item: &Value| {
        let mark = |(at, line): (usize, String)| format!("{} {line}", if at == 0 { '-' } else { ' ' });
        lines(item).into_iter().enumerate().map(mark).collect::<Vec<_>>()
    };
    match value {
        Value::Object(members) if is_block(value) => members.iter().flat_map(member).collect(),
        Value::Array(items) if is_block(value) => items.iter().flat_map(item).collect(),
        _ => vec![scalar(value)],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_text_reads_back_the_same() {
        let texts = [
            "",
            " a",
            "true",
            "1.10",
            "a: b",
            "a #b",
            "- a",
            "[a]",
            "*a",
            "'a'",
            "é",
            "a\nb",
            " a\n\nb\n\n",
            "a\r\nb",
            "~",
        ];
        for text in texts {
            let value = serde_json::json!([{text: text, "list": [text, [], {}, {"k": text}], "n": 1.5, "none": null}]);
            assert_eq!(Tree::from_yaml(&write(&value)).unwrap().root.to_json(), value, "{}", write(&value));
        }
    }
}
