//! The commands that are clients of a host, and those that apply one standard to files.

mod filter;
pub mod graph;
mod prompt;
pub mod runs;
pub mod standards;
pub mod tasks;

use std::path::Path;

use anyhow::Context;
use ontact_rdf::syntax::{self, Format};

fn read(path: &Path) -> anyhow::Result<String> {
    std::fs::read_to_string(path).with_context(|| format!("{} can't be read", path.display()))
}

fn rdf_format(path: &Path) -> anyhow::Result<Format> {
    let format = path.extension().and_then(|extension| syntax::format_of(extension.to_str()?));
    format.with_context(|| {
        format!("{} has no known RDF extension; use .ttl, .nt, .rdf or .jsonld", path.display())
    })
}

fn json_object(text: &str) -> Result<serde_json::Map<String, serde_json::Value>, String> {
    serde_json::from_str(text).map_err(|error| format!("expected a JSON object: {error}"))
}
