//! The project under simulation, in the two versions that are deployed during a history.

use std::{
    path::Path,
    sync::{Arc, LazyLock, OnceLock},
};

use ontact_compiler::Compiled;
use ontact_model::{Definitions, Snapshot};
use ontact_rdf::Facts;
use serde_json::Value;

const FIXED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/simulation/project");

/// A project as it is first deployed, and as it is later.
pub struct Project {
    pub versions: [Arc<Snapshot>; 2],
    definitions: Definitions,
    unguarded: OnceLock<Arc<Snapshot>>,
    pub data: Facts,
    /// What the model asks to invoke, in turn.
    pub errands: Vec<Value>,
}

impl Project {
    pub fn new([first, second]: [Compiled; 2], errands: Vec<Value>) -> Self {
        let versions =
            [&first, &second].map(|version| Snapshot::from_definitions(&version.definitions).unwrap().into());
        Self {
            versions,
            definitions: first.definitions,
            unguarded: OnceLock::new(),
            data: first.data,
            errands,
        }
    }

    pub fn without_approvals(&self) -> &Arc<Snapshot> {
        self.unguarded.get_or_init(|| {
            let mut definitions = self.definitions.clone();
            definitions.actions.iter_mut().for_each(|action| action.approval = None);
            Snapshot::from_definitions(&definitions).unwrap().into()
        })
    }
}

/// Its two versions behave alike.
pub static FIXED_PROJECT: LazyLock<Arc<Project>> = LazyLock::new(|| {
    let mut versions = [(); 2].map(|()| ontact_compiler::compile(Path::new(FIXED)).unwrap());
    versions[1].definitions.project.name.push('2');
    Project::new(versions, Vec::new()).into()
});
