//! A host in memory, which starts again at once when it crashes.

use std::{collections::BTreeSet, io, sync::Arc, time::Duration};

use ontact_engine::{Engine, Settings, Wait};
use ontact_model::{Action, Actor, ActorKind, Snapshot, System};
use ontact_ports::{
    Clock, Lane, Ports, Queue, Secret, Secrets, Time, Unavailable, async_trait,
    memory::{MemoryGraph, MemoryStore},
};
use parking_lot::Mutex;
use tokio::{
    sync::mpsc,
    task::JoinSet,
    time::{Instant, interval, sleep},
};

use crate::{Scenario, Suite, stubs::Stubs};

/// A role that a test's snapshot adds to `operate`.
pub const INSPECTOR: &str = "ontact:inspector";
/// As over HTTP.
const REQUEST: Duration = Duration::from_secs(25);
const TURN: Duration = Duration::from_secs(900);

pub fn on_a_paused_clock<T>(work: impl Future<Output = T>) -> io::Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build()?.block_on(work))
}

struct Services {
    start: (Time, Instant),
    dice: Mutex<fastrand::Rng>,
    nudges: mpsc::UnboundedSender<(String, Duration)>,
}

#[async_trait]
impl Clock for Services {
    fn now(&self) -> Time {
        self.start.0 + self.start.1.elapsed()
    }

    async fn sleep(&self, duration: Duration) {
        sleep(duration).await;
    }

    fn random(&self) -> u64 {
        self.dice.lock().u64(..)
    }
}

#[async_trait]
impl Queue for Services {
    async fn nudge(&self, _: Lane, key: &str, delay: Duration) -> Result<(), Unavailable> {
        self.nudges.send((key.into(), delay)).map_err(|_| Unavailable("the scenario is over".into()))
    }
}

#[async_trait]
impl Secrets for Services {
    async fn get(&self, name: &str, _: bool) -> Result<Option<Secret>, Unavailable> {
        Ok(Some(Secret::new(&format!("secret:{name}"))))
    }

    fn place(&self, name: &str) -> String {
        name.into()
    }
}

pub struct Host {
    pub snapshot: Arc<Snapshot>,
    pub stubs: Arc<Stubs>,
    pub graph: Arc<MemoryGraph>,
    ports: Ports,
    engine: Mutex<Arc<Engine>>,
}

impl Host {
    pub fn start(suite: &Suite, scenario: &Scenario, stubs: Stubs) -> Arc<Self> {
        let mut data = suite.data.clone();
        data.extend(scenario.data.triples());
        let (nudges, queue) = mpsc::unbounded_channel();
        let dice = Mutex::new(fastrand::Rng::with_seed(1));
        let services = Arc::new(Services { start: (scenario.now, Instant::now()), dice, nudges });
        let (stubs, graph) = (Arc::new(stubs), Arc::new(MemoryGraph::holding(data)));
        let ports = Ports {
            store: Arc::new(MemoryStore::default()),
            graph: graph.clone(),
            http: stubs.clone(),
            queue: services.clone(),
            secrets: services.clone(),
            clock: services,
        };
        let engine = Mutex::new(process(&suite.snapshot, &ports));
        let host = Arc::new(Self { snapshot: suite.snapshot.clone(), stubs, graph, ports, engine });
        tokio::spawn(host.clone().serve(queue, scenario.schedules));
        host
    }

    pub fn engine(&self) -> Arc<Engine> {
        self.engine.lock().clone()
    }

    pub fn wait(&self) -> Wait {
        Wait { until: self.ports.clock.now() + REQUEST }
    }

    /// `None` if the host crashed under it.
    pub async fn request<T>(&self, request: impl Future<Output = T>) -> Option<T> {
        let mut crashes = self.stubs.crashes.subscribe();
        let answer = tokio::select! {
            biased;
            _ = crashes.changed() => None,
            answer = request => Some(answer),
        };
        self.settle().await;
        answer
    }

    /// Returns once nothing more can happen without the clock moving.
    pub async fn settle(&self) {
        sleep(Duration::from_millis(1)).await;
    }

    /// Somebody who may see every run and give any approval.
    pub fn inspector(&self, sub: &str) -> Actor {
        let mut roles = BTreeSet::from([INSPECTOR.to_owned()]);
        roles.extend(self.snapshot.actions().flat_map(Action::answering_roles).cloned());
        Actor {
            sub: sub.into(),
            roles: roles.into_iter().collect(),
            kind: ActorKind::Person,
            claims: Default::default(),
        }
    }

    async fn serve(self: Arc<Self>, mut queue: mpsc::UnboundedReceiver<(String, Duration)>, schedules: bool) {
        let (mut crashes, mut turns) = (self.stubs.crashes.subscribe(), JoinSet::new());
        let mut sweeps = interval(Duration::from_secs(if schedules { 60 } else { 3600 }));
        loop {
            let (engine, clock) = (self.engine(), self.ports.clock.clone());
            tokio::select! {
                biased;
                _ = crashes.changed() => {
                    turns.shutdown().await;
                    *self.engine.lock() = process(&self.snapshot, &self.ports);
                    drop(self.engine().sweep(Time::NEVER, Time::NEVER).await);
                }
                Some(_) = turns.join_next() => {}
                Some((key, delay)) = queue.recv() => drop(turns.spawn(async move {
                    sleep(delay).await;
                    drop(engine.advance(&key, clock.now() + TURN).await);
                })),
                _ = sweeps.tick() => drop(turns.spawn(async move {
                    drop(engine.sweep(clock.now(), Time::NEVER).await);
                    if schedules {
                        drop(engine.fire_schedules().await);
                    }
                })),
            }
        }
    }
}

fn process(snapshot: &Arc<Snapshot>, ports: &Ports) -> Arc<Engine> {
    let url = |name: &String| (System::url_variable(name), "http://stub.invalid".to_owned());
    let settings = Settings::from_variables(snapshot.project().systems.keys().map(url));
    Arc::new(Engine::new(snapshot.clone(), ports.clone(), Settings { sole_worker: true, ..settings }))
}
