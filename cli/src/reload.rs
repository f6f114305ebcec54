//! Deploys a project again when its files change, and keeps the last good snapshot when it has errors.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use ontact_engine::Engine;
use ontact_model::Snapshot;

use crate::project;

const LOOK_EVERY: Duration = Duration::from_millis(200);
/// A large project is looked at less often, so that looking takes about this share of the time.
const ONE_PART_IN: u32 = 200;
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

type Fingerprint = BTreeMap<PathBuf, Option<(SystemTime, u64)>>;

/// A folder's time changes when a file is added to it or taken from it.
fn fingerprint(project: &Path, files: &[PathBuf]) -> Fingerprint {
    let stamp = |path: &Path| {
        std::fs::metadata(path).ok().and_then(|about| Some((about.modified().ok()?, about.len())))
    };
    let mut seen = Fingerprint::new();
    let mut pending: Vec<PathBuf> = files
        .iter()
        .cloned()
        .chain(["ontact.toml", "model", "actions"].map(|name| project.join(name)))
        .collect();
    let folders = files.iter().flat_map(|file| {
        file.ancestors().filter(|folder| folder.ends_with("model") || folder.ends_with("actions")).take(1)
    });
    pending.extend(folders.map(Path::to_owned));
    while let Some(path) = pending.pop() {
        if seen.insert(path.clone(), stamp(&path)).is_none() {
            let entries = std::fs::read_dir(&path).into_iter().flatten().flatten();
            pending.extend(
                entries
                    .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()))
                    .map(|entry| entry.path()),
            );
        }
    }
    seen
}

pub fn watch(engine: Arc<Engine>, folder: PathBuf, mut files: Vec<PathBuf>) -> std::io::Result<()> {
    let mut deployed = fingerprint(&folder, &files);
    std::thread::Builder::new().stack_size(ontact_compiler::STACK).spawn(move || {
        let (mut last, mut pause) = (deployed.clone(), LOOK_EVERY);
        loop {
            std::thread::sleep(pause);
            let began = Instant::now();
            let now = fingerprint(&folder, &files);
            let rest = (began.elapsed() * ONE_PART_IN).clamp(LOOK_EVERY, LONGEST_PAUSE);
            pause = if now == deployed { rest } else { LOOK_EVERY };
            // An editor or a checkout changes files in several steps, so it has to stand still first.
            if now != deployed && now == last {
                deployed = now.clone();
                match redeploy(&engine, &folder) {
                    Ok(read) => files = read,
                    Err(error) => eprintln!("{error:#}; still serving snapshot {}", engine.snapshot().id()),
                }
            }
            last = now;
        }
    })?;
    Ok(())
}

fn redeploy(engine: &Engine, folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let compiled = project::compile(folder)?;
    let snapshot = Snapshot::from_definitions(&compiled.definitions)?;
    if snapshot.id() != engine.snapshot().id() {
        eprintln!("deployed snapshot {}", snapshot.id());
        engine.deploy(snapshot);
    }
    Ok(compiled.files)
}
