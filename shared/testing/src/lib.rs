//! A project's own tests: the scenarios under `tests/`, played on the real engine.
//!
//! Everything that a host would give the engine is in memory, and the clock jumps ahead whenever nothing else
//! can happen. So a scenario reaches no network, and plays the same way every time.

mod expect;
mod faults;
mod host;
mod label;
mod model;
mod play;
mod reading;
mod scenario;
mod stubs;

use std::{path::Path, sync::Arc};

pub use faults::{Finding, Replays};
use ontact_compiler::Compiled;
use ontact_model::{Snapshot, SnapshotError};
use ontact_rdf::Facts;
pub use reading::Mistake;
pub use scenario::Scenario;
use serde::Serialize;

/// What came of one scenario.
#[derive(Debug, Serialize)]
pub struct Verdict {
    pub name: String,
    pub file: String,
    /// The first thing that wasn't as expected.
    pub failure: Option<Mistake>,
    /// Only for a scenario that passed.
    pub faults: Option<Replays>,
}

pub struct Suite {
    /// With the project's calls labelled, and with a role that may see everything.
    snapshot: Arc<Snapshot>,
    data: Facts,
}

impl Suite {
    pub fn new(compiled: Compiled) -> Result<Self, SnapshotError> {
        let Compiled { mut definitions, data, .. } = compiled;
        label::mark_calls(&mut definitions);
        let access = &mut definitions.project.access;
        access.operate.push(host::INSPECTOR.into());
        Ok(Self { snapshot: Arc::new(Snapshot::from_definitions(&definitions)?), data })
    }

    /// The scenarios of the project in this folder, or every mistake in their files.
    pub fn read(&self, project: &Path) -> Result<Vec<Scenario>, Vec<Mistake>> {
        reading::read(project, &self.snapshot)
    }

    /// It has a runtime of its own, so don't call it from within one.
    pub fn judge(&self, scenario: &Scenario, with_faults: bool) -> std::io::Result<Verdict> {
        let played = host::on_a_paused_clock(play::as_written(self, scenario))?;
        let faults = match &played {
            Ok(calls) if with_faults => Some(faults::replay(self, scenario, calls)?),
            _ => None,
        };
        Ok(Verdict {
            name: scenario.name.clone(),
            file: scenario.file.clone(),
            failure: played.err(),
            faults,
        })
    }
}
