//! Every rule about what happens to a run, for both hosts. AWS, the network, files and the time
//! are reached only through [`Ports`].
//!
//! - `requests` is what callers can ask for, and `worker` what a queue or a sweeper can.
//! - `road` admits an invocation: dispatch, contract, policy.
//! - `driver` takes one target from there to its end. Only it knows of locks, retries, doubt and undo.
//! - `plans` previews an action over many targets, and `bulk` hands them to drivers.
//! - `mail` keeps events for the steps that wait for them.
//! - `agent` is what a model is told and can look up.
//! - `records` is what all of them keep in the store, and `trace` and `metrics` what they tell a monitor.

mod agent;
mod archive;
mod bulk;
mod cache;
mod calls;
mod driver;
mod known;
mod mail;
mod metrics;
mod plans;
mod provenance;
mod records;
mod refusal;
mod requests;
mod results;
mod road;
mod session;
mod trace;
mod worker;

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize},
    },
    time::Duration,
};

pub use agent::{Dialogue, words};
use ontact_model::Snapshot;
use ontact_ports::{Ports, Time, graph::Definitions};
use parking_lot::RwLock;
pub use plans::Condition;
pub use records::Status;
pub use refusal::Refusal;
pub use requests::{
    ActionFilter, EntityFilter, Event, ForAction, Invoke, Page, PlanRequest, Reply, RunFilter, RunView,
    TargetFilter, TaskFilter, Wait,
};
pub use trace::Trace;

/// What differs from one deployment to the next.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// The `ONTACT_SYSTEM_*_URL` variables.
    pub system_urls: BTreeMap<String, String>,
    /// The longest that a queue's worker may run. A call whose timeout can't fit is refused.
    pub longest_turn: Option<Duration>,
    /// No other process uses the store, so a lease that isn't ours belongs to a dead one.
    pub sole_worker: bool,
    /// `ONTACT_PUBLIC_URL`: where people reach this host, for links.
    pub public_url: Option<String>,
    /// When the store was restored from a backup. A run from before may have gone further than its record says.
    pub restored: Option<Time>,
}

impl Settings {
    /// Picks the URLs out of a process's environment.
    pub fn from_variables(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut urls: BTreeMap<_, _> = variables.into_iter().filter(|(_, url)| !url.is_empty()).collect();
        let public_url = urls.remove("ONTACT_PUBLIC_URL");
        urls.retain(|name, _| name.starts_with("ONTACT_SYSTEM_"));
        Self { system_urls: urls, public_url, ..Self::default() }
    }
}

pub struct Engine {
    ports: Ports,
    settings: Settings,
    deployed: RwLock<Arc<Snapshot>>,
    archive: archive::Archive,
    tokens: calls::Tokens,
    throttles: calls::Throttles,
    metrics: metrics::Metrics,
    /// Tells this process's leases from another's.
    process: u64,
    /// The turns under way.
    turns: AtomicUsize,
    /// The process is about to end, so every turn has run out of time.
    draining: AtomicBool,
}

impl Engine {
    /// Touches no port but the clock.
    pub fn new(snapshot: impl Into<Arc<Snapshot>>, ports: Ports, settings: Settings) -> Self {
        Self {
            process: ports.clock.random(),
            turns: AtomicUsize::new(0),
            draining: AtomicBool::new(false),
            ports,
            settings,
            deployed: RwLock::new(snapshot.into()),
            archive: archive::Archive::default(),
            tokens: calls::Tokens::default(),
            throttles: calls::Throttles::default(),
            metrics: metrics::Metrics::default(),
        }
    }

    /// The definitions that new runs start on, and that policy is checked under.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.deployed.read().clone()
    }

    /// Runs that are under way finish on the definitions that they started with.
    pub fn deploy(&self, snapshot: Snapshot) {
        *self.deployed.write() = Arc::new(snapshot);
    }

    pub fn ports(&self) -> &Ports {
        &self.ports
    }

    fn now(&self) -> Time {
        self.ports.clock.now()
    }

    /// Ids sort by the time at which they were made.
    fn new_id(&self) -> String {
        format!("{}{:016x}", id_prefix(self.now()), self.ports.clock.random())
    }

    /// A pause that doubles with each attempt, and varies so that those who collided don't collide again.
    fn backoff(&self, first: Duration, attempt: u32, longest: Duration) -> Duration {
        let full = first.saturating_mul(1 << attempt.min(20)).min(longest);
        full - full / 1024 * u32::from(self.ports.clock.random().to_le_bytes()[0])
    }
}

fn id_prefix(time: Time) -> String {
    format!("{:014x}", time.0.max(0))
}

fn definitions(snapshot: &Arc<Snapshot>) -> Definitions {
    Definitions { id: snapshot.id().to_owned(), view: snapshot.clone() }
}

/// 128 bits of the hash of a value's JSON, in hexadecimal.
fn digest(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_vec(value).unwrap_or_default();
    blake3::hash(&json).to_hex().split_at(32).0.to_owned()
}
