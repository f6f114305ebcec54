//! Golden Commands. [`check`] dry-runs those in a project's `golden.yaml`, and [`build`] has a model draft the
//! action for a new one. Neither calls a system: all that they do to an action is plan it.

mod bench;
mod build;
mod entry;
mod search;
mod systems;
mod workshop;
mod yaml;

use std::path::Path;

pub use bench::DryRun;
pub use build::{Built, Request, build};
use ontact_compiler::Compiled;
pub use search::Index;
use serde::Serialize;
pub use workshop::Workshop;

use crate::bench::Bench;

/// What came of one Golden Command.
#[derive(Debug, Serialize)]
pub struct Checked {
    pub command: String,
    /// Where its entry starts in `golden.yaml`.
    pub line: usize,
    /// Why it doesn't hold.
    pub error: Option<String>,
    pub dry_run: Option<DryRun>,
}

/// Plans every entry over the project's `data/`, with no model and no server.
pub async fn check(project: &Path, compiled: &Compiled) -> anyhow::Result<Vec<Checked>> {
    let (bench, mut checked) = (Bench::offline(compiled)?, Vec::new());
    for (line, entry) in entry::read(project)? {
        let (error, dry_run) = match bench.dry_run(&entry).await {
            Ok(dry_run) => (entry.unmet(&dry_run), Some(dry_run)),
            Err(refusal) => (Some(refusal.to_string()), None),
        };
        checked.push(Checked { command: entry.command, line, error, dry_run });
    }
    Ok(checked)
}
