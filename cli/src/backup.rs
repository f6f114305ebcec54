//! `ontact backup`. Only one process can open a data folder, so a running host is asked for the copy, through
//! a socket in that folder.

mod socket;

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use clap::Args;
use ontact_embedded::{Database, OpenError};
use serde_json::json;
pub use socket::offer;

use crate::{Outcome, output::Format, project::Folders, token};

#[derive(Args)]
pub struct Backup {
    /// A folder that doesn't exist yet. To restore, serve a copy of it as the data folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    folders: Folders,
    #[command(flatten)]
    format: Format,
}

impl Backup {
    pub fn run(self) -> Outcome {
        let (data, out) = (self.folders.data(), std::path::absolute(&self.out)?);
        ensure!(Database::is_in(&data), "{} is not a data folder; name one with --data", data.display());
        ensure!(!out.exists(), "{} exists already; give --out a new name", out.display());
        copy(&data, &out).with_context(|| format!("no backup was made in {}", out.display()))?;
        self.format.print(&json!({"backup": out}), |_| format!("backed up to {}", out.display()))?;
        Ok(true)
    }
}

/// The backup gets its name only once it is whole and durable.
fn copy(data: &Path, out: &Path) -> anyhow::Result<()> {
    let parent = out.parent().unwrap_or(out);
    fs::create_dir_all(parent)?;
    let mut folder = tempfile::Builder::new();
    #[cfg(unix)]
    folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let partial = folder.prefix(".partial-backup-").tempdir_in(parent)?;
    Database::import(partial.path(), stream(data)?).context("the copy was cut short")?;
    token::keep_out_of_git(partial.path())?;
    let key = partial.path().join(token::KEY_FILE);
    fs::copy(data.join(token::KEY_FILE), &key)?;
    for written in [&key, partial.path()] {
        fs::File::open(written)?.sync_all()?;
    }
    fs::rename(partial.path(), out)?;
    Ok(fs::File::open(parent)?.sync_all()?)
}

fn stream(data: &Path) -> anyhow::Result<Box<dyn Read>> {
    match Database::open(data) {
        Err(OpenError::InUse(_)) => socket::ask(data)
            .context("another process has the data folder and gives no copy; stop it, or try again"),
        opened => {
            let (database, (reader, writer)) = (opened?, io::pipe()?);
            std::thread::spawn(move || socket::export(&database, writer));
            Ok(Box::new(reader))
        }
    }
}
