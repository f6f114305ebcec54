//! `ontact diff`: what a new version of a project breaks for its callers, and what it lets more people do.

mod contracts;
mod rights;
mod settings;

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use ontact_model::{Action, Snapshot};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Outcome,
    output::{Format, text},
    project,
    style::{self, Tone},
};

#[derive(Args)]
pub struct Diff {
    /// A project's folder, or its snapshot
    old: PathBuf,
    new: PathBuf,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Change {
    /// An action, or a part of `ontact.toml`.
    at: String,
    change: String,
}

#[derive(Default, Serialize)]
struct Changes {
    breaks: Vec<Change>,
    widens: Vec<Change>,
    other: Vec<Change>,
}

/// Two versions of a project, and what has been found between them.
struct Comparison<'a> {
    old: &'a Snapshot,
    new: &'a Snapshot,
    /// What the next changes are about.
    at: String,
    found: Changes,
}

impl Comparison<'_> {
    fn breaks(&mut self, change: impl Into<String>) {
        self.found.breaks.push(Change { at: self.at.clone(), change: change.into() });
    }

    fn widens(&mut self, change: impl Into<String>) {
        self.found.widens.push(Change { at: self.at.clone(), change: change.into() });
    }

    fn other(&mut self, change: impl Into<String>) {
        self.found.other.push(Change { at: self.at.clone(), change: change.into() });
    }

    fn of(old: &Snapshot, new: &Snapshot) -> Changes {
        let mut comparison = Comparison { old, new, at: String::new(), found: Changes::default() };
        let added = new.actions().filter(|action| old.action(&action.iri).is_none());
        let pairs = old.actions().map(|action| (Some(action), new.action(&action.iri)));
        let mut pairs: Vec<_> = pairs.chain(added.map(|action| (None, Some(action)))).collect();
        let name =
            |(old, new): &(Option<&Action>, Option<&Action>)| old.or(*new).map(|action| action.name.clone());
        pairs.sort_by_cached_key(name);
        for pair in pairs {
            comparison.at = name(&pair).unwrap_or_default();
            comparison.contract(pair);
            comparison.rights(pair);
        }
        comparison.settings();
        comparison.found
    }
}

fn added<'r>(old: &'r [String], new: &'r [String]) -> impl Iterator<Item = &'r String> {
    new.iter().filter(|role| !old.contains(role))
}

fn differ(old: &impl Serialize, new: &impl Serialize) -> bool {
    json!(old) != json!(new)
}

fn open(path: &Path) -> anyhow::Result<Snapshot> {
    let snapshot = if path.is_file() {
        Snapshot::open(std::fs::read(path)?.into())
    } else {
        let compiled = project::compile_quietly(path).with_context(|| path.display().to_string())?;
        Snapshot::from_definitions(&compiled.definitions)
    };
    snapshot.with_context(|| path.display().to_string())
}

impl Diff {
    /// It fails if anything breaks or widens, so that a pipeline can stop for a review.
    pub fn run(self) -> Outcome {
        let found = Comparison::of(&open(&self.old)?, &open(&self.new)?);
        let is_safe = found.breaks.is_empty() && found.widens.is_empty();
        let sections = [
            (Tone::Bad, "Breaks callers", &found.breaks),
            (Tone::Waiting, "Widens who may do what", &found.widens),
            (Tone::Heading, "Other changes", &found.other),
        ];
        let mut out = String::new();
        for (tone, title, changes) in sections.into_iter().filter(|(.., changes)| !changes.is_empty()) {
            out += &format!("{}\n", style::paint(tone, title));
            out.extend(changes.iter().map(|Change { at, change }| {
                format!("  {}\n", text(&Value::from(format!("{at}: {change}"))))
            }));
        }
        self.format.print(&json!(found), |_| {
            out + if is_safe { "nothing breaks, and nothing widens" } else { "" }
        })?;
        Ok(is_safe)
    }
}
