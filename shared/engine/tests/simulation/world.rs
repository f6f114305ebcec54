//! What the workers share: the services, the time, and the dice.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::Bytes;
use ontact_engine::{Engine, Invoke, Settings, Wait};
use ontact_model::{Actor, Snapshot};
use ontact_ports::{
    Ports, Time,
    memory::{MemoryGraph, MemoryStore},
    suite,
};
use ontact_rdf::Facts;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::{process::Process, systems::Systems};

const WORKERS: u64 = 3;

/// Two snapshots that behave alike, and the first data.
static PROJECT: LazyLock<([Bytes; 2], Facts)> = LazyLock::new(|| {
    let mut compiled =
        ontact_compiler::compile(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/simulation/project"))
            .unwrap();
    let first = Snapshot::encode(&compiled.definitions).unwrap();
    compiled.definitions.project.name.push('2');
    ([first, Snapshot::encode(&compiled.definitions).unwrap()], compiled.data)
});

type Worker = (Arc<Process>, Arc<Engine>);

pub struct World {
    pub store: MemoryStore,
    pub graph: MemoryGraph,
    pub systems: Mutex<Systems>,
    pub faulty: AtomicBool,
    /// In milliseconds. Only the order of a Query's write and a Mutation's rests on clocks that agree.
    pub most_skew: u64,
    dice: AtomicU64,
    started: Instant,
    deployed: AtomicU64,
    workers: Mutex<BTreeMap<u64, Worker>>,
    counts: Mutex<BTreeMap<&'static str, usize>>,
}

pub fn person(sub: &str, role: &str) -> Arc<Actor> {
    Arc::new(
        Actor::from_claims(json!({"sub": sub, "roles": [role]}).as_object().unwrap().clone(), "roles")
            .unwrap(),
    )
}

pub fn invocation(item: Option<&str>, payload: Value) -> Invoke {
    Invoke { subject: None, key: item.map(Value::from), payload: payload.as_object().cloned() }
}

impl World {
    pub fn new(seed: u64) -> Arc<Self> {
        let graph = MemoryGraph::holding(PROJECT.1.clone());
        let (store, systems, faulty, deployed, workers, counts) = Default::default();
        Arc::new(Self {
            store,
            graph,
            systems,
            faulty,
            most_skew: if seed.is_multiple_of(2) { 300 } else { 2 },
            dice: seed.into(),
            started: Instant::now(),
            deployed,
            workers,
            counts,
        })
    }

    /// SplitMix64.
    pub fn below(&self, bound: u64) -> u64 {
        let mut x = self.dice.fetch_add(0x9e37_79b9_7f4a_7c15, Relaxed).wrapping_add(0x9e37_79b9_7f4a_7c15);
        x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (x ^ (x >> 31)) % bound
    }

    pub fn fault(&self, in_a_thousand: u64) -> bool {
        self.faulty.load(Relaxed) && self.below(1000) < in_a_thousand
    }

    pub fn now(&self) -> Time {
        Time(1_800_000_000_000_000) + self.started.elapsed()
    }

    pub fn wait(&self) -> Wait {
        Wait { until: self.now() + Duration::from_secs(25) }
    }

    pub fn count(&self, what: &'static str) {
        *self.counts.lock().entry(what).or_default() += 1;
    }

    /// The uses of each port since this was last called.
    pub fn take_counts(&self) -> impl Fn(&str) -> usize + use<> {
        let counts = std::mem::take(&mut *self.counts.lock());
        move |what| counts.get(what).copied().unwrap_or(0)
    }

    pub fn enter(&self, change: isize) {
        let mut systems = self.systems.lock();
        systems.in_flight = systems.in_flight.saturating_add_signed(change);
        systems.most_in_flight = systems.most_in_flight.max(systems.in_flight);
    }

    /// Any of the workers. A dead one is replaced, with whatever is deployed now.
    pub fn worker(self: &Arc<Self>) -> Arc<Engine> {
        let (mut workers, number) = (self.workers.lock(), self.below(WORKERS));
        workers.retain(|_, (process, _)| !process.dead.load(Relaxed));
        let start = || {
            let skew =
                Duration::from_millis(if self.faulty.load(Relaxed) { self.below(self.most_skew) } else { 0 });
            let process = Arc::new(Process { world: self.clone(), dead: false.into(), skew });
            let ports = Ports {
                store: process.clone(),
                queue: process.clone(),
                graph: process.clone(),
                http: process.clone(),
                secrets: process.clone(),
                clock: process.clone(),
            };
            let snapshot =
                Snapshot::open(PROJECT.0[self.deployed.load(Relaxed) as usize % 2].clone()).unwrap();
            (process, Arc::new(Engine::new(snapshot, ports, Settings::default())))
        };
        workers.entry(number).or_insert_with(start).1.clone()
    }

    /// The old workers finish what they are doing. This also breaks the ring between the world and its workers.
    pub fn deploy(&self) {
        self.deployed.fetch_add(1, Relaxed);
        self.workers.lock().clear();
    }

    pub fn deliver(self: &Arc<Self>, key: String, delay: Duration) {
        let world = self.clone();
        tokio::spawn(async move {
            sleep(delay).await;
            // A short turn makes a long run change hands.
            let turn = Duration::from_secs(if world.fault(300) { 5 } else { 120 });
            drop(world.worker().advance(&key, world.now() + turn).await);
        });
    }

    pub fn keep_sweeping(self: &Arc<Self>) {
        let world = self.clone();
        tokio::spawn(async move {
            loop {
                sleep(Duration::from_secs(20)).await;
                let (engine, now) = (world.worker(), world.now());
                tokio::spawn(async move { engine.sweep(now, Time::NEVER).await });
            }
        });
    }
}

#[tokio::test]
async fn the_simulated_store_and_graph_pass_the_port_suite() {
    suite::check_store(&MemoryStore::default(), "memory").await;
    suite::check_graph(&MemoryGraph::default(), "memory").await;
}
