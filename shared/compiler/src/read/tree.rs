//! YAML, JSON and TOML as one kind of tree, so that one reader of keys serves them all.

use std::sync::Arc;

use ontact_openapi::tree::{Node, Tree, Value};
use toml::de::{DeTable, DeValue};

use super::SourceFile;
use crate::report::Report;

pub fn yaml_or_json(file: &SourceFile, is_json: bool, report: &Report) -> Option<Node> {
    match if is_json { Tree::from_json(&file.text) } else { Tree::from_yaml(&file.text) } {
        Ok(tree) => {
            for duplicate in tree.duplicates {
                report.error(&file.id.line(duplicate.line), duplicate.message, "remove one of the two");
            }
            Some(tree.root)
        }
        Err(error) => {
            let is_tab = file
                .text
                .lines()
                .nth(error.line.saturating_sub(1))
                .is_some_and(|line| line.starts_with('\t'));
            let help = if is_json {
                None
            } else if is_tab {
                Some("indent with spaces, not tabs")
            } else {
                error.message.starts_with("invalid").then_some("check the indentation, and put quotes around a value that has `: `, or starts with a quote or a bracket")
            };
            report.refuse(&file.id.line(error.line), error.message, help.map(str::to_owned))
        }
    }
}

pub fn toml(file: &SourceFile, report: &Report) -> Option<Node> {
    let breaks: Vec<usize> = file.text.match_indices('\n').map(|(at, _)| at).collect();
    let line_of = |offset: usize| 1 + breaks.partition_point(|&at| at < offset);
    let (table, errors) = DeTable::parse_recoverable(&file.text);
    let mut last = 0;
    for error in &errors {
        let line = line_of(error.span().map_or(0, |span| span.start));
        if std::mem::replace(&mut last, line) != line {
            report.error(&file.id.line(line), format!("invalid TOML: {}", error.message()), ());
        }
    }
    errors
        .is_empty()
        .then(|| Node { line: 1, value: from_toml(&DeValue::Table(table.into_inner()), &line_of) })
}

fn from_toml(value: &DeValue, line_of: &impl Fn(usize) -> usize) -> Value {
    let node = |offset, value| Node { line: line_of(offset), value: from_toml(value, line_of) };
    match value {
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Integer(number) => Value::Plain(
            i128::from_str_radix(number.as_str(), number.radix())
                .map_or_else(|_| number.to_string(), |n| n.to_string()),
        ),
        DeValue::Float(number) => Value::Plain(number.as_str().trim_start_matches('+').to_owned()),
        DeValue::Boolean(flag) => Value::Plain(flag.to_string()),
        DeValue::Datetime(time) => Value::Text(time.to_string()),
        DeValue::Array(items) => {
            Value::List(items.iter().map(|item| node(item.span().start, item.get_ref())).collect())
        }
        DeValue::Table(table) => {
            let mut entries: Vec<_> = table.iter().collect();
            entries.sort_by_key(|(key, _)| key.span().start);
            let entries = entries
                .into_iter()
                .map(|(key, value)| (key.get_ref().to_string(), node(key.span().start, value.get_ref())));
            Value::Map(Arc::new(entries.collect()))
        }
    }
}
