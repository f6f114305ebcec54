//! Compiles a project folder to its definitions, and reports every mistake with its file and line.
//!
//! Each file is read once, and nothing is fetched. A check that finds a mistake reports it and marks what it
//! couldn't learn as unknown, and later checks say nothing about what is unknown. The result depends only
//! on the files' names and contents.

mod action;
mod call;
mod classes;
mod condition;
mod constants;
mod context;
mod data;
mod diagnostic;
mod graph;
mod handler;
mod nearest;
mod read;
mod report;
mod settings;
mod vocab;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

pub use diagnostic::{Diagnostic, Diagnostics, Severity};
use ontact_model::{Definitions, Project};
use ontact_rdf::Facts;
pub use settings::parse_duration;

use crate::{
    classes::Classes,
    context::Context,
    graph::Graph,
    report::Report,
    settings::{Manifest, Systems},
};

/// The size of stack that a thread needs for the deepest query and the deepest JSON that the limits let through,
/// whether it compiles them or runs them.
pub const STACK: usize = 16 << 20;

#[derive(Debug)]
pub struct Compiled {
    pub definitions: Definitions,
    /// `data/` of the project and its imports, for a first start. The graph holds no blank nodes, so each has a name.
    pub data: Facts,
    pub warnings: Diagnostics,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
    /// Those that are OpenAPI documents, by system.
    pub openapi_files: BTreeMap<String, PathBuf>,
}

/// The error has the warnings too.
pub fn compile(project: &Path) -> Result<Compiled, Diagnostics> {
    let report = Report::default();
    match definitions(project, &report) {
        Some((definitions, data, systems)) if report.errors() == 0 => {
            let data = data.name_blank_nodes(|label| {
                ontact_rdf::Iri::trusted(format!(
                    "urn:ontact:node:data:{}",
                    ontact_model::request::escape(label)
                ))
            });
            Ok(Compiled {
                definitions,
                data,
                warnings: report.diagnostics(),
                files: report.paths(),
                openapi_files: systems.document_files(),
            })
        }
        _ => Err(report.diagnostics()),
    }
}

/// The path and text of each YAML or JSON file under one of a project's folders, and what is wrong with the others.
pub fn documents(project: &Path, folder: &str) -> (Vec<(String, String)>, Diagnostics) {
    let (root, report) = (read::Folder { path: project.into(), shown_as: String::new() }, Report::default());
    let mut found = Vec::new();
    for (path, extension) in root.list(folder, &report) {
        match extension.as_str() {
            "yaml" | "yml" | "json" => {
                found.extend(root.read(&path, &report).map(|file| (path, file.text.to_string())));
            }
            other => root.pass_over(&path, other, ".yaml, .yml or .json", &report),
        }
    }
    (found, report.diagnostics())
}

fn definitions(folder: &Path, report: &Report) -> Option<(Definitions, Facts, Systems)> {
    let manifests = Manifest::load_with_imports(folder, report);
    let root = manifests.first()?;
    let (mut graph, data) = Graph::load(&manifests, report);
    let systems = Systems::read(&manifests, report);
    let mut classes = Classes::read(&graph, report);
    let mut project =
        Project { prefixes: graph.names.prefixes().into_iter().collect(), ..root.project(report) };

    let files = action::read_files(&manifests, report);
    let (contracts, generated) = action::contracts(&files, &graph, &mut classes, &project, report);
    let context = Context {
        report,
        graph: &graph,
        classes: &classes,
        systems: &systems,
        contracts: &contracts,
        project: &project,
    };
    data::check(&data, &context);
    let actions = action::finish(&root.default_policy(&context), &context);
    (project.models, project.triggers, project.notify) =
        (root.models(&context), settings::triggers(&manifests, &context), settings::notify(root, &context));
    project.webhooks = settings::webhooks(root, report);
    project.systems = systems.definitions();

    graph.facts.extend(generated);
    let shapes = classes::compile_shapes(&graph, report)?;
    let (classes, facts) = (classes.finish(&shapes), graph.facts.name_blank_nodes(graph::name_of_blank));
    Some((
        Definitions { project, actions, classes, shapes: shapes.all().to_vec(), facts },
        data.facts,
        systems,
    ))
}
