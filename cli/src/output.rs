//! Printing results: tables for people, and JSON for programs.
#![expect(clippy::indexing_slicing, reason = "reading a missing member of a JSON value gives null")]

use std::{
    fmt::Display,
    io::{self, Write},
};

use clap::Args;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use crate::style::{self, Tone};

#[derive(Args, Clone, Copy)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Format {
    pub fn print(self, result: &Value, for_people: impl FnOnce(&Value) -> String) -> io::Result<()> {
        if self.json { say(format_args!("{result:#}")) } else { say(for_people(result).trim_end()) }
    }
}

/// Unlike `println!`, a closed pipe is an error here and not a panic.
pub fn say(line: impl Display) -> io::Result<()> {
    writeln!(anstream::stdout().lock(), "{line}")
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A value on one line. Control characters are escaped, so that data can't steer the terminal.
pub fn text(value: &Value) -> String {
    let plain = match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    plain.chars().flat_map(|c| if c.is_control() { c.escape_default().collect() } else { vec![c] }).collect()
}

pub fn members(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Aligned columns under their headings.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: Vec<Vec<String>> =
        std::iter::once(headings.iter().map(|heading| heading.to_uppercase()).collect())
            .chain(rows)
            .collect();
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..headings.len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells: String = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| style::status(cell) + &" ".repeat(width + 2 - cell.width()))
            .collect();
        format!("{}\n", cells.trim_end())
    };
    let mut lines = rows.iter().map(line);
    lines
        .next()
        .map(|headings| style::paint(Tone::Heading, headings.trim_end()) + "\n")
        .into_iter()
        .chain(lines)
        .collect()
}

/// A table of these fields of each object.
pub fn fields(objects: &Value, names: &[&str]) -> String {
    table(names, members(objects).iter().map(|object| names.iter().map(|name| text(&object[name])).collect()))
}

fn status(of: &Value) -> String {
    style::status(&text(&of["status"]))
}

/// A target's key or, failing that, its IRI.
fn target_name(target: &Value) -> String {
    text(if target["key"].is_null() { &target["subject"] } else { &target["key"] })
}

fn call(call: &Value) -> String {
    let line = ["system", "method", "path", "body"].map(|part| text(&call[part])).join(" ");
    let headers = call["headers"].as_object().into_iter().flatten();
    let headers = headers.map(|(name, value)| format!("{}: {}", text(&name.as_str().into()), text(value)));
    let marks = [
        (!call["when"].is_null()).then(|| format!("(only if {})", text(&call["when"]))),
        (call["optional"] == true).then(|| "(may fail)".to_owned()),
        (call["pivot"] == true).then(|| style::paint(Tone::Bad, "(can't be undone)")),
    ];
    let notes: String =
        headers.chain(marks.into_iter().flatten()).map(|note| format!("      {note}\n")).collect();
    format!("    {}\n{notes}", line.trim_end())
}

/// Only those who may read the graph are told the value before.
fn change(change: &Value) -> String {
    let or =
        |value: &Value, otherwise: &str| if value.is_null() { otherwise.to_owned() } else { text(value) };
    let before = change.get("before").map(|before| format!(" {}", or(before, "none"))).unwrap_or_default();
    let after = or(&change["after"], "what the system answers");
    format!("    {}:{before} becomes {after}\n", text(&change["property"]))
}

/// What a task, or a target of a plan, would send and write.
fn effects(of: &Value) -> String {
    members(&of["calls"]).iter().map(call).chain(members(&of["changes"]).iter().map(change)).collect()
}

fn pivot_warning(of: &Value) -> String {
    match of["irreversible"] == true && of["open"] != false {
        true => format!("  {}\n", style::paint(Tone::Bad, "Once this has run, it can't be undone.")),
        false => String::new(),
    }
}

/// Says so when a plan's `targets` are only the first of `total`.
fn unlisted(targets: &Value, total: u64, plan: &Value) -> String {
    match usize::try_from(total).unwrap_or(usize::MAX).saturating_sub(members(targets).len()) {
        0 => String::new(),
        rest => {
            format!("  and {}, listed at /v1/plans/{}/targets\n", counted(rest, "more target"), text(plan))
        }
    }
}

pub fn planned(targets: &Value) -> String {
    let verdict =
        |target: &Value| style::status(if target["allowed"] == true { "allowed" } else { "denied " });
    let lines = |target: &Value| {
        format!(
            "  {} {}  {}\n{}",
            verdict(target),
            target_name(target),
            text(&target["reason"]),
            effects(target)
        )
    };
    members(targets).iter().map(lines).collect()
}

/// A plan's action and counts.
pub fn tally(plan: &Value) -> String {
    let [action, allowed, denied] = ["action", "allowed", "denied"].map(|name| text(&plan[name]));
    let approval = if plan["needs_approval"] == true { ", needs approval" } else { "" };
    format!("{action}: {allowed} allowed, {denied} denied{approval}")
}

pub fn plan(plan: &Value) -> String {
    let (targets, total) =
        (&plan["targets"], ["allowed", "denied"].iter().filter_map(|n| plan[n].as_u64()).sum());
    let rest = unlisted(targets, total, &plan["id"]);
    format!(
        "plan {} for {}\n{}{rest}{}",
        text(&plan["id"]),
        tally(plan),
        planned(targets),
        pivot_warning(plan)
    )
}

pub fn run(run: &Value) -> String {
    let name =
        if run["cached"] == true { "from the cache".to_owned() } else { format!("run {}", text(&run["id"])) };
    let mut out = format!("{}, {name}: {}\n", text(&run["action"]), status(run));
    if !run["error"].is_null() {
        out += &format!("  {}\n", text(&run["error"]["message"]));
    }
    for target in members(&run["targets"]).iter().filter(|_| !run["plan"].is_null() || run["error"].is_null())
    {
        out +=
            format!("  {} {}  {}", target_name(target), status(target), text(&target["reason"])).trim_end();
        out.push('\n');
    }
    for task in members(&run["tasks"]) {
        out += &format!(
            "  {} {}: {} {}\n",
            text(&task["kind"]),
            text(&task["id"]),
            text(&task["label"]),
            text(&task["choices"])
        );
    }
    if run["plan"].is_null() {
        out.extend(members(&run["results"]).iter().map(|result| format!("{result:#}\n")));
    }
    out
}

pub fn task(task: &Value) -> String {
    let mut out = format!("{} {}: {}\n", text(&task["kind"]), text(&task["id"]), text(&task["label"]));
    for name in ["run", "action", "subject", "key", "payload", "choices", "fields", "expires_at", "answer"] {
        out.extend((!task[name].is_null()).then(|| format!("  {name}: {}\n", text(&task[name]))));
    }
    let targets = &task["targets"];
    out += &match members(targets) {
        [] => effects(task),
        _ => planned(targets) + &unlisted(targets, task["target_count"].as_u64().unwrap_or(0), &task["plan"]),
    };
    out + &pivot_warning(task)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_task_and_a_plan_show_all_that_a_yes_covers() {
        let calls = json!([
            {"system": "bank", "method": "POST", "path": "/pay", "headers": {"X-Account": "7\n"}, "pivot": true},
            {"system": "crm", "method": "PUT", "path": "/note", "body": [1], "optional": true, "when": "steps.pay.ok"},
        ]);
        let changes =
            json!([{"property": "paid", "before": 0, "after": 5}, {"property": "state", "after": null}]);
        let one = json!({"calls": calls, "changes": changes, "irreversible": true});
        let many = json!({"id": "p", "plan": "p", "targets": [one], "allowed": 3, "target_count": 3, "irreversible": true});
        let effects = "    bank POST /pay
      X-Account: 7\\n
      (can't be undone)
    crm PUT /note [1]
      (only if steps.pay.ok)
      (may fail)
    paid: 0 becomes 5
    state: becomes what the system answers
";
        let more = "  and 2 more targets, listed at /v1/plans/p/targets\n";
        for (shown, rest) in [(task(&one), ""), (task(&many), more), (plan(&many), more)] {
            let shown = anstream::adapter::strip_str(&shown).to_string();
            assert!(
                shown.ends_with(&format!("{effects}{rest}  Once this has run, it can't be undone.\n")),
                "{shown}"
            );
        }
    }
}
