//! YAML and JSON as a tree that knows its lines, and keeps each scalar as it was written.

mod json;
mod yaml;

use std::sync::Arc;

use indexmap::IndexMap;

pub const MAX_NESTING: usize = 64;
/// Aliases may make a document this many times larger than its text.
pub const MAX_EXPANSION: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Error {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

impl Error {
    pub(crate) fn new(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }

    fn too_deep(line: usize) -> Self {
        Self::new(line, format!("the document nests more than {MAX_NESTING} deep"))
    }
}

#[derive(Debug, Clone)]
pub struct Node {
    /// Counted from 1. The value of a key is on that key's line.
    pub line: usize,
    pub value: Value,
}

#[derive(Debug, Clone)]
pub enum Value {
    /// A scalar without quotes, which may be meant as a null, a boolean, a number or text.
    Plain(String),
    /// A scalar that can only be text.
    Text(String),
    List(Arc<[Node]>),
    Map(Arc<IndexMap<String, Node>>),
}

#[derive(Debug)]
pub struct Tree {
    pub root: Node,
    /// One for each key that its map already had. The first value is kept.
    pub duplicates: Vec<Error>,
}

impl Tree {
    pub fn from_yaml(text: &str) -> Result<Self, Error> {
        yaml::read(text.trim_start_matches('\u{feff}'))
    }

    pub fn from_json(text: &str) -> Result<Self, Error> {
        json::read(text.trim_start_matches('\u{feff}'))
    }
}

fn insert(map: &mut IndexMap<String, Node>, key: String, node: Node, duplicates: &mut Vec<Error>) {
    match map.get(&key) {
        Some(first) => duplicates
            .push(Error::new(node.line, format!("the key `{key}` is already given on line {}", first.line))),
        None => drop(map.insert(key, node)),
    }
}

impl Node {
    pub fn get(&self, key: &str) -> Option<&Self> {
        if let Value::Map(map) = &self.value { map.get(key) } else { None }
    }

    /// Empty unless this is a map.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        let map = if let Value::Map(map) = &self.value { Some(map.iter()) } else { None };
        map.into_iter().flatten().map(|(key, node)| (key.as_str(), node))
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.value, Value::Plain(text) if matches!(text.as_str(), "" | "~" | "null" | "Null" | "NULL"))
    }

    /// Any scalar but null, as it was written.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Plain(text) | Value::Text(text) if !self.is_null() => Some(text),
            _ => None,
        }
    }

    pub fn text_of(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    /// As in YAML 1.2, `yes` and `NO` are text.
    pub fn as_bool(&self) -> Option<bool> {
        let Value::Plain(text) = &self.value else { return None };
        match text.as_str() {
            "true" | "True" | "TRUE" => Some(true),
            "false" | "False" | "FALSE" => Some(false),
            _ => None,
        }
    }

    pub(crate) fn flag(&self, key: &str) -> Option<bool> {
        self.get(key)?.as_bool()
    }

    /// Only what JSON would write the same way is a number, so `1.10` keeps its digits and `007` is text.
    pub fn as_number(&self) -> Option<serde_json::Number> {
        if let Value::Plain(text) = &self.value { text.parse().ok() } else { None }
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Map(map) => map.iter().map(|(key, node)| (key.clone(), node.to_json())).collect(),
            Value::Plain(_) | Value::Text(_) => (self.as_bool().map(Into::into))
                .or_else(|| self.as_number().map(Into::into))
                .unwrap_or_else(|| self.text().into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scalars_never_become_something_else() {
        let tree = Tree::from_yaml("[NO, 007, 1.10, '1', true, ~, 0x1F, !!str 5]").unwrap();
        assert_eq!(tree.root.to_json().to_string(), r#"["NO","007",1.10,"1",true,null,"0x1F","5"]"#);
    }

    #[test]
    fn both_syntaxes_give_lines_and_report_repeated_keys() {
        let json = Tree::from_json("\u{feff}{\r\n\"a\": 1,\r\n\t\"a\": 2, \"b\":\n[\"\\ud83d\\ude00\"]}");
        for tree in [json, Tree::from_yaml("\na: 1\na: 2\nb: [😀]")] {
            let tree = tree.unwrap();
            assert_eq!(tree.duplicates, [Error::new(3, "the key `a` is already given on line 2")]);
            assert_eq!(tree.root.get("b").unwrap().items()[0].text(), Some("😀"));
        }
    }

    #[test]
    fn a_merge_key_fills_in_what_a_map_does_not_say() {
        let tree = Tree::from_yaml("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}").unwrap();
        assert_eq!(tree.root.get("b").unwrap().to_json(), serde_json::json!({"x": 1, "y": 3}));
    }

    #[test]
    fn deep_nesting_and_alias_bombs_are_refused() {
        let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
        assert!(Tree::from_json(&deep).unwrap_err().message.contains("64"));
        assert!(Tree::from_yaml(&deep).unwrap_err().message.contains("64"));
        let bomb: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
        assert!(Tree::from_yaml(&format!("a0: &a0 x\n{bomb}")).unwrap_err().message.contains("aliases"));
    }
}
