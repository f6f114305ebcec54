//! One worker's ports. Each use takes time, and may fail, fail after taking effect, or kill the worker.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use ontact_ports::{
    Clock, Graph, Http, HttpError, HttpRequest, HttpResponse, Lane, Queue, Secret, Secrets, Store, Time,
    Unavailable, async_trait,
    graph::{Change, Definitions, Stored},
    store::{CommitError, Item, Listed, Range, Write},
};
use ontact_rdf::{
    Iri, Term, Triple,
    sparql::{self, Answer, Limits},
};
use tokio::time::sleep;

use crate::world::World;

pub struct Process {
    pub world: Arc<World>,
    pub dead: AtomicBool,
    /// How far its clock is ahead.
    pub skew: Duration,
}

fn down() -> Unavailable {
    Unavailable("simulated outage".into())
}

impl Process {
    /// A dead worker never gets past this.
    async fn pass(&self) {
        // A worker that is frozen outlives its lease.
        let frozen = self.world.fault(2);
        sleep(if frozen { Duration::from_secs(45) } else { Duration::from_micros(self.world.below(4000)) })
            .await;
        if self.dead.fetch_or(self.world.fault(4), Ordering::Relaxed) || self.dead.load(Ordering::Relaxed) {
            std::future::pending().await
        }
    }

    async fn reach<T, E>(
        &self,
        what: &'static str,
        outage: impl Fn() -> E,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        self.world.count(what);
        self.pass().await;
        let outcome = if self.world.fault(10) { Err(outage()) } else { work.await };
        self.pass().await;
        if self.world.fault(10) { Err(outage()) } else { outcome }
    }
}

#[async_trait]
impl Clock for Process {
    fn now(&self) -> Time {
        self.world.now() + self.skew
    }

    async fn sleep(&self, duration: Duration) {
        sleep(duration).await;
    }

    fn random(&self) -> u64 {
        self.world.below(u64::MAX)
    }
}

#[async_trait]
impl Store for Process {
    async fn get(&self, keys: &[&str]) -> Result<Vec<Option<Item>>, Unavailable> {
        self.reach("get", down, self.world.store.get(keys)).await
    }

    async fn commit(&self, writes: &[Write]) -> Result<(), CommitError> {
        self.reach("commit", || down().into(), self.world.store.commit(writes)).await
    }

    async fn list(&self, range: &Range) -> Result<Vec<Listed>, Unavailable> {
        self.reach("list", down, self.world.store.list(range)).await
    }
}

#[async_trait]
impl Graph for Process {
    async fn fetch(&self, subjects: &[Iri]) -> Result<Vec<Stored>, Unavailable> {
        self.reach("graph", down, self.world.graph.fetch(subjects)).await
    }

    async fn find(&self, predicate: Option<&Iri>, objects: &[Term]) -> Result<Vec<Triple>, Unavailable> {
        self.reach("graph", down, self.world.graph.find(predicate, objects)).await
    }

    async fn query(
        &self,
        text: &str,
        definitions: &Definitions,
        limits: Limits,
    ) -> Result<Answer, sparql::Error> {
        self.reach(
            "graph",
            || sparql::Error::Unreadable(down().0),
            self.world.graph.query(text, definitions, limits),
        )
        .await
    }

    async fn apply(&self, change: &Change) -> Result<(), Unavailable> {
        self.reach("graph", down, self.world.graph.apply(change)).await
    }
}

#[async_trait]
impl Queue for Process {
    async fn nudge(&self, _: Lane, key: &str, delay: Duration) -> Result<(), Unavailable> {
        let deliver = async {
            let copies = if self.world.fault(100) { self.world.below(2) * 2 } else { 1 };
            for _ in (0..copies).filter(|_| delay.as_secs() <= 900) {
                let late = Duration::from_secs(if self.world.fault(100) { self.world.below(60) } else { 0 });
                self.world.deliver(key.to_owned(), delay + late);
            }
            Ok(())
        };
        self.reach("nudge", down, deliver).await
    }
}

#[async_trait]
impl Secrets for Process {
    async fn get(&self, _: &str, _: bool) -> Result<Option<Secret>, Unavailable> {
        Ok(None)
    }

    fn place(&self, name: &str) -> String {
        name.into()
    }
}

#[async_trait]
impl Http for Process {
    async fn send(
        &self,
        request: HttpRequest,
        timeout: Duration,
        _: usize,
    ) -> Result<HttpResponse, HttpError> {
        let world = &self.world;
        let answer = |(status, body): (u16, serde_json::Value)| {
            Ok(http::Response::builder().status(status).body(body.to_string().into()).unwrap())
        };
        world.count("call");
        if self.dead.fetch_or(world.fault(10), Ordering::Relaxed) || self.dead.load(Ordering::Relaxed) {
            std::future::pending::<()>().await;
        }
        world.enter(1);
        sleep(Duration::from_millis(1 + world.below(40))).await;
        world.enter(-1);
        let handle = || world.systems.lock().handle(&request);
        let outcome = match if world.fault(150) { world.below(7) } else { 7 } {
            0 => Err(HttpError::NotSent("refused".into())),
            1 => answer((429, "later".into())),
            2 => answer((400, "no".into())),
            3 => answer((500, "before".into())),
            4 => answer((500, handle().1)),
            lost @ (5 | 6) => {
                if lost == 6 {
                    handle();
                }
                sleep(timeout).await;
                Err(HttpError::Lost("timed out".into()))
            }
            _ => answer(handle()),
        };
        self.pass().await;
        outcome
    }
}
