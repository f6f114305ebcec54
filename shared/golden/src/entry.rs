//! `golden.yaml`: each Golden Command, with the plan that meets it.

use std::{io::ErrorKind, path::Path};

use anyhow::{Context, anyhow, bail};
use ontact_engine::Condition;
use ontact_openapi::tree::{Node, Tree};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{DryRun, yaml};

pub const FILE: &str = "golden.yaml";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub command: String,
    pub action: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filter: Option<Vec<Condition>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub select: Option<String>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub payload: Map<String, Value>,
    #[serde(rename = "as")]
    pub claims: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<Expected>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    pub allowed: Option<usize>,
    pub denied: Option<usize>,
    pub needs_approval: Option<bool>,
}

impl Entry {
    /// Why the dry run isn't what the entry expects. Unless it says otherwise, it expects an allowed target.
    pub fn unmet(&self, dry_run: &DryRun) -> Option<String> {
        let Expected { allowed, denied, needs_approval } = self.expect.clone().unwrap_or_default();
        if allowed.is_none() && dry_run.allowed == 0 {
            return Some(
                if dry_run.denied == 0 { "it finds no target" } else { "every target is denied" }.into(),
            );
        }
        let pairs = [
            ("allowed", json!(allowed), json!(dry_run.allowed)),
            ("denied", json!(denied), json!(dry_run.denied)),
            ("needs_approval", json!(needs_approval), json!(dry_run.needs_approval)),
        ];
        let differing = pairs.iter().filter(|(_, expected, found)| !expected.is_null() && expected != found);
        let said: Vec<_> = differing
            .map(|(name, expected, found)| format!("`{name}` is {found}, and {expected} was expected"))
            .collect();
        (!said.is_empty()).then(|| said.join("; "))
    }
}

/// A project with no file has no commands.
fn text(project: &Path) -> anyhow::Result<String> {
    match std::fs::read_to_string(project.join(FILE)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        other => other.with_context(|| format!("{FILE} can't be read")),
    }
}

fn items(text: &str) -> anyhow::Result<Vec<Node>> {
    let located = |error: &ontact_openapi::Error| anyhow!("{FILE}:{}: {}", error.line, error.message);
    if text.trim_start_matches('\u{feff}').split(['\r', '\n']).all(is_remark) {
        return Ok(Vec::new());
    }
    let tree = Tree::from_yaml(text).map_err(|error| located(&error))?;
    tree.duplicates.first().map_or(Ok(()), |error| Err(located(error)))?;
    if !tree.root.is_list() {
        bail!("{FILE}:{}: it must be a list of commands, each starting with `- command:`", tree.root.line);
    }
    Ok(tree.root.items().to_vec())
}

fn is_remark(line: &str) -> bool {
    matches!(line.trim(), "" | "---") || line.trim_start().starts_with('#')
}

/// Each entry with its line.
pub fn read(project: &Path) -> anyhow::Result<Vec<(usize, Entry)>> {
    let entry = |node: &Node| match serde_json::from_value(node.to_json()) {
        Ok(entry) => Ok((node.line, entry)),
        Err(error) => Err(anyhow!("{FILE}:{}: {error}", node.line)),
    };
    items(&text(project)?)?.iter().map(entry).collect()
}

/// Adds the entry, in the place of any for the same command.
pub fn record(project: &Path, entry: &Entry) -> anyhow::Result<()> {
    let written = with_entry(&text(project)?, json!(entry))?;
    std::fs::write(project.join(FILE), written).with_context(|| format!("{FILE} can't be written"))
}

/// The other entries keep their text and comments. A list that can't be added to is written anew if it has none.
fn with_entry(text: &str, entry: Value) -> anyhow::Result<String> {
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let text = &text.replace("\r\n", "\n").replace('\r', "\n");
    let (old, lines) = (items(text)?, text.lines().collect::<Vec<_>>());
    let at =
        old.iter().position(|node| node.text_of("command") == entry.get("command").and_then(Value::as_str));
    let at = at.unwrap_or(old.len());
    let start = |at: usize| old.get(at).map_or(lines.len(), |node| node.line.saturating_sub(1));
    let (from, mut to) = (start(at), start(at + 1));
    while to > from && lines.get(to - 1).is_some_and(|line| is_remark(line)) {
        to -= 1;
    }
    let indent = lines.get(start(0)).and_then(|line| line.split_once('-')).map_or("", |(indent, _)| indent);
    let own: String = yaml::write(&json!([entry])).lines().flat_map(|line| [indent, line, "\n"]).collect();
    let spliced = lines.iter().take(from).copied().chain(own.lines()).chain(lines.iter().skip(to).copied());
    let spliced: String = spliced.flat_map(|line| [line, ending]).collect();
    let mut wanted: Vec<Value> = old.iter().map(Node::to_json).collect();
    wanted.splice(at..old.len().min(at + 1), [entry]);
    let is_right = items(&spliced).is_ok_and(|new| new.iter().map(Node::to_json).eq(wanted.iter().cloned()));
    if !is_right && text.contains('#') {
        bail!("{FILE} can't be changed without losing its comments; add this entry yourself:\n{own}");
    }
    Ok(if is_right { spliced } else { yaml::write(&wanted.into()) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_replaces_its_namesake_and_leaves_the_rest_as_written() {
        let old = "# Ours\n- command: a\n  action: old\n\n# Second\n- { command: b }\n";
        let with = |text, command| with_entry(text, json!({"command": command})).unwrap();
        assert_eq!(with(old, "a"), "# Ours\n- command: a\n\n# Second\n- { command: b }\n");
        assert_eq!(with(old, "c"), format!("{old}- command: c\n"));
        assert_eq!(with("", "c"), "- command: c\n");
        assert_eq!(with("[{command: a}]", "c"), "- command: a\n- command: c\n");
        assert_eq!(with("# Ours\r- command: a\r", "c"), "# Ours\n- command: a\n- command: c\n");
        assert_eq!(with("# Ours\n  - command: a\n", "c"), "# Ours\n  - command: a\n  - command: c\n");
        assert_eq!(with("---\n# None yet\n", "c"), "---\n# None yet\n- command: c\n");
        assert!(with_entry("# Ours\n[{command: a}]", json!({"command": "c"})).is_err());
    }
}
