//! The floor under `ontact check`: reads a project's Turtle and YAML with the same parsers, and does nothing else.

use std::{fs, path::PathBuf};

use ontact_openapi::tree::Tree;
use ontact_rdf::syntax::{self, Format};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<()> {
    let mut pending: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    while let Some(path) = pending.pop() {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("ttl") => drop(syntax::parse(&fs::read_to_string(path)?, Format::Turtle, None)?),
            Some("yaml") => drop(Tree::from_yaml(&fs::read_to_string(path)?)?),
            _ if path.is_dir() => pending.extend(fs::read_dir(path)?.flatten().map(|entry| entry.path())),
            _ => {}
        }
    }
    Ok(())
}
