//! `ontact package`: a folder that `sam deploy` takes as it is.

mod needs;
mod template;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use clap::Args;
use ontact_model::Snapshot;
use serde_json::json;

use self::needs::Needs;
use crate::{
    Outcome,
    output::Format,
    project::{self, Folders, write},
};

const FUNCTIONS: [&str; 4] = ["invoke", "validate", "dispatch", "compensate"];
const SNAPSHOT: &str = "ontact.snapshot";

#[derive(Args)]
pub struct Package {
    /// The folder to write. It can be written again, for the next deployment
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Where cargo-lambda has built the functions [default: they are in DIR already]
    #[arg(long, value_name = "DIR", env = "ONTACT_FUNCTIONS")]
    functions: Option<PathBuf>,
    #[command(flatten)]
    folders: Folders,
    #[command(flatten)]
    format: Format,
}

fn binary(folder: &Path, function: &str) -> PathBuf {
    folder.join(function).join("bootstrap")
}

impl Package {
    pub fn run(self) -> Outcome {
        let compiled = project::compile(&self.folders.project)?;
        let snapshot = Snapshot::from_definitions(&compiled.definitions)?;
        let (out, needs) = (&self.out, Needs::of(&snapshot));
        let template = out.join("template.yaml");
        if fs::read(&template).is_ok_and(|text| !text.starts_with(template::NOTICE.as_bytes())) {
            bail!("{} was not written by `ontact package`; choose another folder", template.display());
        }
        fs::create_dir_all(out).with_context(|| format!("{} can't be made", out.display()))?;
        self.copy_functions()?;
        // A function's folder without its binary would be deployed all the same, so then there is none.
        let is_whole = FUNCTIONS.iter().all(|function| binary(out, function).is_file());
        let packages = FUNCTIONS.iter().filter(|_| is_whole).map(|function| out.join(function));
        for folder in packages.chain([out.clone()]) {
            write(&folder.join(SNAPSHOT), &snapshot.bytes()?)?;
        }
        write(&out.join("data.nt"), project::n_triples(&compiled).as_bytes())?;
        write(&template, template::for_project(&snapshot, &needs)?.as_bytes())?;

        let report = json!({"snapshot": snapshot.id(), "template": template.to_string_lossy(), "functions": is_whole, "needs": needs});
        self.format.print(&report, |_| {
            let listed = [
                ("secrets to set", &needs.secrets),
                ("systems to give in SystemUrls", &needs.system_urls),
                ("events", &needs.events),
            ];
            let listed = listed.iter().filter(|(_, names)| !names.is_empty());
            let mut said = format!("packaged snapshot {} in {}\n", snapshot.id(), out.display());
            said.extend(listed.map(|(what, names)| format!("  {what}: {}\n", Vec::from_iter(names.iter().map(String::as_str)).join(", "))));
            said + match is_whole {
                true => "deploy its template.yaml with `sam deploy`",
                false => "it has no functions yet: build them with `cargo lambda build -p ontact-functions --release`, and package again with `--functions target/lambda`",
            }
        })?;
        Ok(true)
    }

    fn copy_functions(&self) -> anyhow::Result<()> {
        let Some(built) = &self.functions else { return Ok(()) };
        if let Some(missing) =
            FUNCTIONS.iter().map(|function| binary(built, function)).find(|path| !path.is_file())
        {
            bail!(
                "there is no {}; build it with `cargo lambda build -p ontact-functions --release`",
                missing.display()
            );
        }
        for function in FUNCTIONS {
            let (from, to) = (binary(built, function), binary(&self.out, function));
            // Copying a file onto itself would empty it.
            if to.canonicalize().ok() != Some(from.canonicalize()?) {
                let copied = fs::create_dir_all(self.out.join(function)).and_then(|()| fs::copy(&from, &to));
                copied.with_context(|| format!("{} can't be written", to.display()))?;
            }
        }
        Ok(())
    }
}
