//! The commands that set an author up: a new project, the schemas of its files, and a shell's completions.

use std::{fs, path::PathBuf};

use anyhow::{Context, bail};
use clap::{Args, ValueEnum};
use ontact_ontologies::{samples::STARTER, schemas};
use serde_json::json;

use crate::{
    Outcome,
    output::{Format, say},
};

#[derive(Args)]
pub struct Init {
    /// The new project's folder. Nothing in it is overwritten
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    #[command(flatten)]
    format: Format,
}

impl Init {
    pub fn run(self) -> Outcome {
        let name =
            std::path::absolute(&self.folder)?.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let name = format!("name = {}", json!(if name.is_empty() { STARTER.name } else { &name }));
        let own = STARTER
            .files
            .iter()
            .map(|(path, text)| (path.to_string(), text.replace("name = \"starter\"", &name)));
        let schemas =
            schemas::ALL.iter().map(|(kind, text)| (format!(".schemas/{kind}.json"), text.to_string()));
        let mut files: Vec<_> = own.chain(schemas).collect();
        if let Some((path, _)) =
            files.iter().find(|(path, _)| self.folder.join(path).symlink_metadata().is_ok())
        {
            bail!("{} is there already; choose another folder", self.folder.join(path).display());
        }
        for (path, text) in &files {
            let path = self.folder.join(path);
            let written = fs::create_dir_all(path.parent().unwrap_or(&self.folder))
                .and_then(|()| fs::write(&path, text));
            written.with_context(|| format!("{} can't be written", path.display()))?;
        }
        files.retain(|(path, _)| !path.starts_with('.'));
        let paths: Vec<_> = files.iter().map(|(path, _)| path.as_str()).collect();
        self.format.print(&json!({"project": self.folder.to_string_lossy(), "files": paths}), |_| {
            format!(
                "made {}:\n  {}\nin that folder, run `ontact test --faults` or `ontact serve`",
                self.folder.display(),
                paths.join("\n  ")
            )
        })?;
        Ok(true)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum FileKind {
    /// ontact.toml
    Project,
    /// A file under actions/
    Action,
    /// A file under tests/
    Test,
}

#[derive(Args)]
pub struct Schema {
    kind: FileKind,
}

impl Schema {
    pub fn run(self) -> Outcome {
        say(match self.kind {
            FileKind::Project => schemas::PROJECT,
            FileKind::Action => schemas::ACTION,
            FileKind::Test => schemas::TEST,
        }
        .trim_end())?;
        Ok(true)
    }
}

#[derive(Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, mut command: clap::Command) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "ontact", &mut script);
        say(String::from_utf8(script)?.trim_end())?;
        Ok(true)
    }
}
