//! Finding a project, and the commands that only compile it.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use clap::Args;
use ontact_compiler::{Compiled, Diagnostics};
use ontact_model::Snapshot;
use serde_json::json;

use crate::{
    Outcome,
    output::{Format, counted, say},
};

#[derive(Args, Clone)]
pub struct Folders {
    /// The project's folder
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub project: PathBuf,
    /// The embedded host's data folder [default: .ontact in the project]
    #[arg(long, value_name = "DIR")]
    pub data: Option<PathBuf>,
}

impl Folders {
    pub fn data(&self) -> PathBuf {
        self.data.clone().unwrap_or_else(|| self.project.join(".ontact"))
    }
}

/// Prints the project's warnings and, if it has any, its errors.
pub fn compile(folder: &Path) -> anyhow::Result<Compiled> {
    let compiled = compile_quietly(folder)?;
    if !compiled.warnings.is_empty() {
        eprintln!("{}", compiled.warnings);
    }
    Ok(compiled)
}

/// Prints nothing unless the project has errors.
pub fn compile_quietly(folder: &Path) -> anyhow::Result<Compiled> {
    ontact_compiler::compile(folder).or_else(|diagnostics| {
        eprintln!("{diagnostics}");
        bail!("the project can't be compiled")
    })
}

pub fn write(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    std::fs::write(path, bytes).with_context(|| format!("{} can't be written", path.display()))
}

/// The project's `data/`.
pub fn n_triples(compiled: &Compiled) -> String {
    compiled.data.triples().map(|triple| format!("{triple}\n")).collect()
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    folders: Folders,
    #[command(flatten)]
    format: Format,
}

impl Check {
    pub fn run(self) -> Outcome {
        let compiled = ontact_compiler::compile(&self.folders.project);
        let diagnostics: &Diagnostics =
            compiled.as_ref().map_or_else(|errors| errors, |compiled| &compiled.warnings);
        let actions = compiled.as_ref().ok().map(|compiled| compiled.definitions.actions.len());
        let report = json!({"ok": compiled.is_ok(), "actions": actions, "diagnostics": diagnostics});
        self.format.print(&report, |_| match actions {
            Some(actions) => {
                format!("{diagnostics}\nno errors in {}", counted(actions, "action")).trim_start().to_owned()
            }
            None => diagnostics.to_string(),
        })?;
        Ok(compiled.is_ok())
    }
}

#[derive(Args)]
pub struct Compile {
    /// Where to write the snapshot
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Also write the project's data/ here, as N-Triples, for loading into a remote graph
    #[arg(long, value_name = "FILE")]
    data_out: Option<PathBuf>,
    #[command(flatten)]
    folders: Folders,
    #[command(flatten)]
    format: Format,
}

impl Compile {
    pub fn run(self) -> Outcome {
        let compiled = compile(&self.folders.project)?;
        let snapshot = Snapshot::from_definitions(&compiled.definitions)?;
        let bytes = snapshot.bytes()?;
        write(&self.out, &bytes)?;
        if let Some(path) = &self.data_out {
            write(path, n_triples(&compiled).as_bytes())?;
        }
        let (id, size) = (snapshot.id(), bytes.len());
        match self.format.json {
            true => {
                say(json!({"snapshot": id, "bytes": size, "actions": compiled.definitions.actions.len()}))?
            }
            false => say(format!("wrote snapshot {id} to {} ({size} bytes)", self.out.display()))?,
        }
        Ok(true)
    }
}
