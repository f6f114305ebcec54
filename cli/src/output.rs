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

fn calls(calls: &Value) -> String {
    let line = |call: &Value| ["system", "method", "path", "body"].map(|part| text(&call[part])).join(" ");
    members(calls).iter().map(|call| format!("    {}\n", line(call).trim_end())).collect()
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
            calls(&target["calls"])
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
    format!("plan {} for {}\n{}", text(&plan["id"]), tally(plan), planned(&plan["targets"]))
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
    for name in ["run", "action", "subject", "payload", "choices", "fields", "expires_at", "answer"] {
        out.extend((!task[name].is_null()).then(|| format!("  {name}: {}\n", text(&task[name]))));
    }
    out + &if members(&task["targets"]).is_empty() {
        calls(&task["calls"])
    } else {
        planned(&task["targets"])
    }
}
