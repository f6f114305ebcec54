//! What the workers share: the services, the time, and the dice.

use std::{
    collections::BTreeMap,
    panic::AssertUnwindSafe,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use fastrand::Rng;
use futures_util::FutureExt;
use ontact_engine::{Engine, Event, Invoke, Refusal, RunFilter, Settings, Wait};
use ontact_model::Actor;
use ontact_ports::{
    Ports, Store, Time,
    memory::{MemoryGraph, MemoryStore},
    store::{Index, Range},
    suite,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use crate::{
    process::Process,
    systems::Systems,
    versions::{FIXED_PROJECT, Project},
};

const WORKERS: u64 = 3;

/// A safeguard that is taken away from under the engine, to show that the judge would notice.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Planted {
    NoIntent,
    NoVersionCheck,
    NoLock,
    NewKeyEachTime,
    NoUndo,
    NoApproval,
    NoSweep,
}

type Worker = (Arc<Process>, Arc<Engine>);

pub struct World {
    pub project: Arc<Project>,
    pub store: MemoryStore,
    pub graph: MemoryGraph,
    /// It gets each change late, and some reads go to it.
    pub replica: Option<MemoryGraph>,
    /// With no replica, the store and the graph can be written in one commit, as on the embedded host.
    pub is_joint: bool,
    pub systems: Mutex<Systems>,
    pub faulty: AtomicBool,
    pub planted: Option<Planted>,
    /// In milliseconds. Only the order of a Query's write and a Mutation's rests on clocks that agree.
    pub most_skew: u64,
    /// Every fault is this many times as likely.
    harshness: u64,
    dice: Mutex<Rng>,
    started: Instant,
    redeployed: OnceLock<Time>,
    panicked: AtomicBool,
    workers: Mutex<BTreeMap<u64, Worker>>,
    counts: Mutex<BTreeMap<&'static str, usize>>,
}

pub fn on_a_paused_clock<T>(history: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap()
        .block_on(history)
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
    fn calm_one(seed: u64, project: Arc<Project>) -> Self {
        let (store, systems, faulty, redeployed, panicked, workers, counts) = Default::default();
        Self {
            graph: MemoryGraph::holding(project.data.clone()),
            project,
            replica: None,
            is_joint: seed % 4 >= 2,
            planted: None,
            most_skew: if seed.is_multiple_of(2) { 300 } else { 2 },
            harshness: 1,
            dice: Rng::with_seed(seed).into(),
            started: Instant::now(),
            store,
            systems,
            faulty,
            redeployed,
            panicked,
            workers,
            counts,
        }
    }

    /// On the fixed project, with no faults yet.
    pub fn new(seed: u64) -> Arc<Self> {
        Self::calm_one(seed, FIXED_PROJECT.clone()).into()
    }

    /// One in ten has no faults, so that runs also meet at full speed.
    pub fn hostile(seed: u64, project: Arc<Project>, planted: Option<Planted>) -> Arc<Self> {
        let replica = (seed % 7 < 2).then(|| MemoryGraph::holding(project.data.clone()));
        let harshness = [0, 1, 1, 1, 1, 1, 2, 2, 3, 4][(seed / 2 % 10) as usize];
        Self { replica, planted, harshness, faulty: true.into(), ..Self::calm_one(seed, project) }.into()
    }

    pub fn below(&self, bound: u64) -> u64 {
        self.dice.lock().u64(..bound)
    }

    pub fn is_faulty(&self) -> bool {
        self.faulty.load(Relaxed)
    }

    pub fn calm(&self) {
        self.faulty.store(false, Relaxed);
    }

    pub fn fault(&self, in_a_thousand: u64) -> bool {
        self.is_faulty() && self.below(1000) < in_a_thousand * self.harshness
    }

    pub fn now(&self) -> Time {
        Time(1_800_000_000_000_000) + self.started.elapsed()
    }

    /// A caller who won't wait leaves the work to the queue.
    pub fn wait(&self) -> Wait {
        let seconds = if self.is_faulty() { [0, 5, 5, 8][self.below(4) as usize] } else { 25 };
        Wait { until: self.now() + Duration::from_secs(seconds) }
    }

    /// The runtime would keep a task's panic to itself.
    pub fn spawn<T>(self: &Arc<Self>, task: impl Future<Output = T> + Send + 'static) {
        let (world, task) = (self.clone(), AssertUnwindSafe(Box::pin(task)).catch_unwind());
        tokio::spawn(async move { world.panicked.fetch_or(task.await.is_err(), Relaxed) });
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
            let skew = Duration::from_millis(if self.is_faulty() { self.below(self.most_skew) } else { 0 });
            let process = Arc::new(Process { world: self.clone(), dead: false.into(), skew });
            let ports = Ports {
                store: process.clone(),
                queue: process.clone(),
                graph: process.clone(),
                http: process.clone(),
                secrets: process.clone(),
                clock: process.clone(),
            };
            let snapshot = match self.planted {
                Some(Planted::NoApproval) => self.project.without_approvals(),
                _ => &self.project.versions[usize::from(self.redeployed().is_some())],
            };
            (process, Arc::new(Engine::new(snapshot.clone(), ports, Settings::default())))
        };
        workers.entry(number).or_insert_with(start).1.clone()
    }

    /// Newest first.
    pub async fn runs(self: &Arc<Self>) -> Result<Vec<Value>, Refusal> {
        Ok(self.worker().runs(&person("olga", "operator"), RunFilter::default()).await?.items)
    }

    pub fn has_work(&self) -> bool {
        let due = Range {
            index: Index::Due,
            group: "due".into(),
            above: None,
            below: None,
            descending: false,
            limit: 1,
        };
        !self.store.list(&due).now_or_never().unwrap().unwrap().is_empty()
    }

    /// The old workers finish what they are doing.
    pub fn deploy(&self) {
        self.redeployed.get_or_init(|| self.now());
        self.workers.lock().clear();
    }

    pub fn redeployed(&self) -> Option<Time> {
        self.redeployed.get().copied()
    }

    /// Breaks the ring between the world and its workers.
    pub fn end(&self) -> Result<(), String> {
        self.workers.lock().clear();
        if self.panicked.load(Relaxed) { Err("a task panicked".into()) } else { Ok(()) }
    }

    pub fn deliver(self: &Arc<Self>, key: String, delay: Duration) {
        let world = self.clone();
        self.spawn(async move {
            sleep(delay).await;
            // A short turn makes a long run change hands.
            let turn = Duration::from_secs(if world.fault(200) { 5 } else { 120 });
            drop(world.worker().advance(&key, world.now() + turn).await);
        });
    }

    /// Like a webhook's sender, it tries until it is told that the event has arrived.
    pub fn announce(self: &Arc<Self>, event: Value) {
        let world = self.clone();
        self.spawn(async move {
            sleep(Duration::from_millis([0, 30, 90_000][world.below(3) as usize])).await;
            loop {
                let (engine, event) =
                    (world.worker(), Event::from_json(event.as_object().unwrap().clone()).unwrap());
                if let Ok(Ok(_)) = timeout(Duration::from_secs(60), engine.deliver(event, world.wait())).await
                {
                    return;
                }
            }
        });
    }

    pub fn keep_sweeping(self: &Arc<Self>) {
        let world = self.clone();
        self.spawn(async move {
            while world.planted != Some(Planted::NoSweep) {
                sleep(Duration::from_secs(20)).await;
                let (engine, now) = (world.worker(), world.now());
                world.spawn(async move { engine.sweep(now, Time::NEVER).await });
            }
        });
    }
}

#[tokio::test]
async fn the_simulated_store_and_graph_pass_the_port_suite() {
    suite::check_store(&MemoryStore::default(), "memory").await;
    suite::check_graph(&MemoryGraph::default(), "memory").await;
}
