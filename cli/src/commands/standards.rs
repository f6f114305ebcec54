//! SHACL, RML and OpenAPI on their own, with no project.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow};
use clap::Args;
use ontact_rdf::{
    Term,
    syntax::{self, Document},
};
use ontact_shacl::Finding;
use serde_json::{Value, json};

use super::{rdf_format, read};
use crate::{
    Outcome,
    output::{self, Format, members, text},
};

/// Without `base`, relative IRIs resolve against the file's own location.
fn read_rdf(path: &Path, base: Option<&str>) -> anyhow::Result<Document> {
    let (text, location) = (read(path)?, std::path::absolute(path)?);
    let own = reqwest::Url::from_file_path(&location).map(String::from).ok();
    syntax::parse(&text, rdf_format(path)?, base.or(own.as_deref()))
        .with_context(|| format!("{} is not valid RDF", path.display()))
}

fn mistakes(path: &Path, errors: Vec<impl Display>) -> anyhow::Error {
    anyhow!(
        "{} has mistakes:{}",
        path.display(),
        errors.iter().map(|error| format!("\n  {error}")).collect::<String>()
    )
}

#[derive(Args)]
pub struct Validate {
    #[arg(long, value_name = "FILE")]
    shapes: PathBuf,
    data: PathBuf,
    #[command(flatten)]
    format: Format,
}

fn finding(finding: &Finding) -> Value {
    let plain =
        |term: &Term| if let Term::Blank(_) = term { term.to_string() } else { term.text().to_owned() };
    let path = finding
        .path
        .as_ref()
        .map(|path| path.as_predicate().map_or_else(|| path.to_string(), ToString::to_string));
    json!({
        "focus": plain(&finding.focus),
        "path": path,
        "value": finding.value.as_ref().map(plain),
        "message": finding.message(),
        "severity": finding.severity.local_name(),
        "constraint": finding.component.local_name(),
        "shape": plain(&finding.source_shape),
    })
}

impl Validate {
    pub fn run(self) -> Outcome {
        let document = read_rdf(&self.shapes, None)?;
        let shapes = ontact_shacl::compile(&document.facts, &document.prefixes)
            .map_err(|errors| mistakes(&self.shapes, errors))?;
        // One file is one graph, and so its blank nodes are the same in both parts.
        let same = std::fs::canonicalize(&self.data).ok() == std::fs::canonicalize(&self.shapes).ok();
        let report = shapes.validate(&if same { document } else { read_rdf(&self.data, None)? }.facts)?;
        let results: Vec<Value> = report.results.iter().map(finding).collect();
        self.format.print(
            &json!({"conforms": report.conforms(), "results": results}),
            |printed| match report.conforms() {
                true => "conforms".into(),
                false => {
                    output::fields(&printed["results"], &["severity", "focus", "path", "value", "message"])
                }
            },
        )?;
        Ok(report.conforms())
    }
}

#[derive(Args)]
pub struct Map {
    #[arg(long, value_name = "FILE")]
    mapping: PathBuf,
    /// JSON or XML. A mapping's other sources are read from beside it
    input: PathBuf,
    /// For IRIs that come out relative, when the mapping has no @base
    #[arg(long, value_name = "IRI", default_value = "http://example.com/")]
    base: String,
    #[command(flatten)]
    format: Format,
}

impl Map {
    pub fn run(self) -> Outcome {
        let document = read_rdf(&self.mapping, Some(&self.base))?;
        let maps = ontact_rml::triples_maps(&document.facts);
        anyhow::ensure!(!maps.is_empty(), "{} has no triples map", self.mapping.display());
        let mapping = ontact_rml::compile(&document.facts, &maps, document.base.as_deref())
            .map_err(|errors| mistakes(&self.mapping, errors))?;
        let (input, names) = (read(&self.input)?, mapping.sources());
        let others = names
            .iter()
            .filter(|name| names.len() > 1 && Path::new(name).file_name() != self.input.file_name());
        let others = others
            .map(|name| Ok((*name, read(&self.input.with_file_name(name))?)))
            .collect::<anyhow::Result<Vec<_>>>()?;
        let text_of = |name: Option<&str>| {
            Some(others.iter().find(|(own, _)| Some(*own) == name).map_or(input.as_str(), |(_, text)| text))
        };
        let mapped = mapping
            .apply_sources(text_of)
            .with_context(|| format!("{} can't be mapped", self.input.display()))?;
        if self.format.json {
            let mut quads = Vec::new();
            mapped.write_nquads(&mut quads)?;
            self.format.print(&String::from_utf8(quads)?.lines().collect(), |_| String::new())?;
        } else {
            mapped.write_nquads(std::io::stdout().lock())?;
        }
        Ok(true)
    }
}

#[derive(Args)]
pub struct Operations {
    /// OpenAPI 2.0, 3.0 or 3.1, in JSON or YAML
    spec: PathBuf,
    #[command(flatten)]
    format: Format,
}

impl Operations {
    pub fn run(self) -> Outcome {
        let document = ontact_openapi::Document::parse(&read(&self.spec)?)
            .with_context(|| format!("{} can't be used", self.spec.display()))?;
        let slot = |slot: &Value| {
            format!(
                "    {}: {}{}\n",
                text(&slot["name"]),
                text(&slot["type"]),
                if slot["required"] == true { " (required)" } else { "" }
            )
        };
        let lines = |operation: &Value| {
            let heading = ["id", "method", "path", "summary"].map(|part| text(&operation[part])).join("  ");
            format!(
                "{}\n{}",
                heading.trim(),
                members(&operation["slots"]).iter().map(slot).collect::<String>()
            )
        };
        let listings: Vec<_> = document.operations().map(|operation| operation.listing()).collect();
        self.format.print(&json!(listings), |all| members(all).iter().map(lines).collect())?;
        Ok(true)
    }
}
