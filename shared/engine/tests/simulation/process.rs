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
    memory::MemoryGraph,
    store::{CommitError, Expect, Item, Joint, Listed, Range, Write},
};
use ontact_rdf::{
    Iri, Term, Triple,
    sparql::{self, Answer, Limits},
};
use tokio::time::sleep;

use crate::{
    systems::completion,
    world::{Planted, World},
};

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

    /// A write that its sender has given up on may still arrive.
    fn later(&self, write: impl Future + Send + 'static) {
        let delay = Duration::from_millis(self.world.below([3000, 60_000][self.world.below(2) as usize]));
        self.world.spawn(async move {
            sleep(delay).await;
            write.await;
        });
    }

    fn readable(&self) -> &MemoryGraph {
        self.world
            .replica
            .as_ref()
            .filter(|_| self.world.is_faulty() && self.world.below(2) == 0)
            .unwrap_or(&self.world.graph)
    }

    fn is_planted(&self, fault: Planted) -> bool {
        self.world.planted == Some(fault)
    }

    fn tamper(&self, write: &mut Write) {
        if self.is_planted(Planted::NoVersionCheck) {
            write.expect = Expect::Anything;
        }
        let (from, to) = match self.world.planted {
            Some(Planted::NoIntent) => ("\"in_flight\":true", "\"in_flight\":false"),
            Some(Planted::NoLock) => ("\"holder\"", "\"unread\""),
            _ => return,
        };
        for item in write.item.iter_mut().filter(|_| !write.key.starts_with("snapshot/")) {
            item.body = String::from_utf8_lossy(&item.body).replace(from, to).into();
        }
    }

    async fn commit_all(&self, writes: &[Write], change: Option<Change>) -> Result<(), CommitError> {
        let (world, mut writes) = (self.world.clone(), writes.to_vec());
        writes.iter_mut().for_each(|write| self.tamper(write));
        let commit = async move {
            world.store.commit(&writes).await?;
            if let Some(change) = change {
                world.graph.apply(&change).await?;
            }
            Ok(())
        };
        if self.world.fault(5) {
            self.later(commit);
            return Err(down().into());
        }
        self.reach("commit", || down().into(), commit).await
    }

    async fn write_graph(world: Arc<World>, change: Change) -> Result<(), Unavailable> {
        world.graph.apply(&change).await?;
        if world.replica.is_some() {
            let lag = Duration::from_millis(world.below(5000));
            world.clone().spawn(async move {
                sleep(lag).await;
                world.replica.as_ref().unwrap().apply(&change).await
            });
        }
        Ok(())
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
        self.commit_all(writes, None).await
    }

    fn joint(&self) -> Option<&dyn Joint> {
        (self.world.is_joint && self.world.replica.is_none()).then_some(self)
    }

    async fn list(&self, range: &Range) -> Result<Vec<Listed>, Unavailable> {
        self.reach("list", down, self.world.store.list(range)).await
    }
}

#[async_trait]
impl Joint for Process {
    async fn commit_with(&self, writes: &[Write], change: &Change) -> Result<(), CommitError> {
        self.commit_all(writes, Some(change.clone())).await
    }
}

#[async_trait]
impl Graph for Process {
    async fn fetch(&self, subjects: &[Iri]) -> Result<Vec<Stored>, Unavailable> {
        self.reach("graph", down, self.readable().fetch(subjects)).await
    }

    async fn find(&self, predicate: Option<&Iri>, objects: &[Term]) -> Result<Vec<Triple>, Unavailable> {
        self.reach("graph", down, self.readable().find(predicate, objects)).await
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
            self.readable().query(text, definitions, limits),
        )
        .await
    }

    async fn apply(&self, change: &Change) -> Result<(), Unavailable> {
        let write = Self::write_graph(self.world.clone(), change.clone());
        if self.world.fault(20) {
            self.later(write);
            return Err(down());
        }
        self.reach("graph", down, write).await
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
        Ok(Some(Secret::new("the-key")))
    }

    fn place(&self, name: &str) -> String {
        name.into()
    }
}

#[async_trait]
impl Http for Process {
    async fn send(
        &self,
        mut request: HttpRequest,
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
        if self.is_planted(Planted::NewKeyEachTime) {
            request.headers_mut().remove("idempotency-key");
        }
        let handle = || {
            if request.uri().host() == Some("model.invalid") {
                return (200, completion(&request, &world.project.errands));
            }
            if self.is_planted(Planted::NoUndo) && request.method() == "DELETE" {
                return (200, serde_json::Value::Null);
            }
            let systems = &mut *world.systems.lock();
            let (id, answer) = (systems.made.len(), systems.handle(&request, world.now()));
            if systems.made.get(id).is_some_and(|made| made.announced) {
                world.announce(serde_json::json!({"type": "made", "source": "system", "id": id.to_string(), "data": {"id": id}}));
            }
            answer
        };
        let outcome = match if world.fault(120) { world.below(7) } else { 7 } {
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
