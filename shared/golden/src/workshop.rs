//! Checks and builds for a running host, whose console watches a build while it goes on.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::anyhow;
use ontact_api::Authoring;
use ontact_compiler::Compiled;
use ontact_engine::Refusal;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::runtime::Handle;

use crate::{Built, Request, entry};

pub struct Workshop {
    project: PathBuf,
    variables: BTreeMap<String, String>,
    /// The latest. There is one at a time, since each writes `golden.yaml`.
    build: Arc<Mutex<Option<Build>>>,
}

#[derive(Serialize)]
struct Build {
    command: String,
    by: String,
    running: bool,
    progress: Vec<String>,
    report: Option<Built>,
    error: Option<String>,
}

impl Workshop {
    /// `variables` hold the model provider's key and URL.
    pub fn new(project: PathBuf, variables: BTreeMap<String, String>) -> Self {
        Self { project, variables, build: Arc::default() }
    }
}

fn compile(project: &Path) -> anyhow::Result<Compiled> {
    ontact_compiler::compile(project)
        .map_err(|diagnostics| anyhow!("the project can't be compiled:\n{diagnostics}"))
}

/// The files are at fault, and the request would succeed once they are mended.
fn in_the_files(error: anyhow::Error) -> Refusal {
    Refusal::Conflict(format!("{error:#}"))
}

impl Authoring for Workshop {
    fn commands(&self) -> Result<Value, Refusal> {
        Ok(entry::read(&self.project)
            .map_err(in_the_files)?
            .into_iter()
            .map(|(_, entry)| json!(entry))
            .collect())
    }

    fn check(&self) -> Result<Value, Refusal> {
        let compiled = compile(&self.project).map_err(in_the_files)?;
        Ok(json!(Handle::current().block_on(crate::check(&self.project, &compiled)).map_err(in_the_files)?))
    }

    fn start_build(&self, by: String, command: String, systems: Vec<String>) -> Result<(), Refusal> {
        let mut latest = self.build.lock();
        if let Some(Build { by, .. }) = latest.as_ref().filter(|build| build.running) {
            return Err(Refusal::Conflict(format!("a build by {by} is under way; wait for it to end")));
        }
        let (project, variables, shared) = (self.project.clone(), self.variables.clone(), self.build.clone());
        let begun = Build {
            command: command.clone(),
            by,
            running: true,
            progress: Vec::new(),
            report: None,
            error: None,
        };
        let runtime = Handle::current();
        // Not one of the runtime's threads, or the host couldn't stop until the build had.
        let thread = std::thread::Builder::new().stack_size(ontact_compiler::STACK).spawn(move || {
            let progress =
                &|said: &str| shared.lock().iter_mut().for_each(|build| build.progress.push(said.into()));
            let built = compile(&project).and_then(|compiled| {
                let (project, compiled, command, systems) = (&project, &compiled, &command, &systems);
                runtime.block_on(crate::build(Request {
                    project,
                    compiled,
                    command,
                    systems,
                    variables,
                    progress,
                }))
            });
            if let Some(build) = shared.lock().as_mut() {
                build.error = built.as_ref().err().map(|error| format!("{error:#}"));
                (build.running, build.report) = (false, built.ok());
            }
        });
        thread.map_err(|cause| Refusal::Unavailable(format!("the build can't be started: {cause}")))?;
        *latest = Some(begun);
        Ok(())
    }

    fn build(&self) -> Value {
        json!(*self.build.lock())
    }
}
