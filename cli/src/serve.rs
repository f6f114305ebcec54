//! The embedded host: the engine, its adapters, its workers and the API, in one process.

mod admission;
mod connections;
mod cores;
mod signals;

use std::{collections::BTreeMap, convert::Infallible, net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, anyhow, bail};
use clap::Args;
use ontact_api::Verifier;
use ontact_embedded::{Database, LocalGraph, LocalQueue, LocalStore, VariableSecrets};
use ontact_engine::{Engine, Settings};
use ontact_golden::Workshop;
use ontact_model::Snapshot;
use ontact_ports::{Clock, Graph, Ports, Time};
use ontact_remote::{HttpClient, RemoteGraph, SystemClock};
use tokio::{net::TcpListener, task::JoinHandle};

use self::{
    admission::{Admission, Capacity, MAX_REQUESTS},
    connections::Connections,
    signals::Stop,
};
use crate::{
    Outcome, backup,
    output::say,
    project::{self, Folders},
    reload, token,
};

/// A worker then hands over to another, so that no run keeps one for ever. It must hold any call's timeout.
const TURN: Duration = Duration::from_secs(3600);
const SWEEP_EVERY: Duration = Duration::from_secs(1);

#[derive(Args)]
pub struct Serve {
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7878")]
    listen: String,
    /// Print no link that signs in to the console
    #[arg(long)]
    no_link: bool,
    #[command(flatten)]
    folders: Folders,
}

impl Serve {
    pub async fn run(self) -> Outcome {
        let host = Host::start(&self.folders, &self.listen, variables()).await?;
        // The link holds every role, so it is only for a host that nobody else uses.
        if host.address.ip().is_loopback() && !host.has_issuer && !self.no_link {
            let token = token::for_owner(&self.folders.data(), &host.engine.snapshot())?;
            say(format!("console: {}", token::link(&format!("http://{}", host.address), &token)))?;
        }
        say(format!("listening on http://{}", host.address))?;
        host.until_stopped().await
    }
}

/// The process's `ONTACT_*` variables.
pub fn variables() -> BTreeMap<String, String> {
    let text =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    text.filter(|(name, _)| name.starts_with("ONTACT_")).collect()
}

pub async fn bind(address: &str) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| format!("can't listen on {address}"))
}

pub struct Host {
    pub address: SocketAddr,
    has_issuer: bool,
    engine: Arc<Engine>,
    database: Arc<Database>,
    server: JoinHandle<Infallible>,
    stop: Stop,
}

impl Host {
    /// `variables` hold the deployment's secrets and settings.
    pub async fn start(
        folders: &Folders,
        listen: &str,
        variables: BTreeMap<String, String>,
    ) -> anyhow::Result<Self> {
        let compiled = project::compile(&folders.project)?;
        let snapshot = Snapshot::from_definitions(&compiled.definitions)?;
        let capacity = Capacity::new(variables.get(MAX_REQUESTS))?;
        signals::survive_file_size_limit()?;
        let key = token::key(&folders.data())?;
        let database = Database::open(&folders.data())?;
        let queue = Arc::new(LocalQueue::default());
        let http = Arc::new(HttpClient::new());
        let remote = RemoteGraph::from_variables(http.clone(), |name| variables.get(name).cloned());
        let (store, graph): (_, Arc<dyn Graph>) = match remote.map_err(|message| anyhow!(message))? {
            Some(remote) => (Arc::new(LocalStore::new(database.clone())), Arc::new(remote)),
            None => {
                let local = Arc::new(LocalGraph::new(database.clone()));
                local.seed(&compiled.data).await?;
                (Arc::new(LocalStore::beside(local.clone())), local)
            }
        };
        let secrets = Arc::new(VariableSecrets::new(variables.clone()));
        let ports = Ports {
            store: store.clone(),
            queue: queue.clone(),
            graph,
            http,
            secrets,
            clock: Arc::new(SystemClock),
        };
        let listener = bind(listen).await?;
        let address = listener.local_addr()?;
        let mut settings = Settings {
            sole_worker: true,
            longest_turn: Some(TURN),
            restored: database.restored(SystemClock.now()).await?,
            ..Settings::from_variables(variables.clone())
        };
        settings.public_url.get_or_insert_with(|| format!("http://{address}"));
        let engine = Arc::new(Engine::new(snapshot, ports, settings));
        let verifier = Verifier::new(&engine, |name| variables.get(name).cloned(), Some(&key))
            .map_err(|message| anyhow!(message))?;

        if let Err(cause) = backup::offer(&folders.data(), database.clone()) {
            tracing::warn!(%cause, "`ontact backup` will work only while this host is stopped");
        }
        // Before any call can be under way.
        let stop = Stop::listen()?;
        tokio::spawn(work(engine.clone(), queue.clone()));
        tokio::spawn(sweep(engine.clone(), store));
        tokio::spawn(keep_schedules(engine.clone()));
        reload::watch(engine.clone(), folders.project.clone(), compiled.files)?;
        let has_issuer = verifier.issuer_url().is_some();
        let workshop = Arc::new(Workshop::new(folders.project.clone(), variables));
        let router = ontact_api::authoring_router(engine.clone(), verifier, workshop);
        let connections = Connections::new(Admission::new(capacity, router, engine.clone(), queue));
        let server = tokio::spawn(connections.accept(listener, cores::start()?));
        Ok(Self { address, has_issuer, engine, database, server, stop })
    }

    /// Stopping is safe at any moment, but a call that is cut off may need a person. So on a signal no more
    /// calls are begun, and those under way are heard out, unless a second signal comes.
    pub async fn until_stopped(mut self) -> Outcome {
        tokio::select! {
            cause = self.database.failure() => bail!("{cause}; nothing that was acknowledged is lost, so make room and start again"),
            ended = &mut self.server => match ended? {},
            () = self.stop.asked() => {}
        }
        self.server.abort();
        tokio::select! {
            () = self.engine.drain() => {}
            () = self.stop.asked() => {}
        }
        Ok(true)
    }
}

async fn work(engine: Arc<Engine>, queue: Arc<LocalQueue>) {
    let advance = move |key: String| {
        let engine = engine.clone();
        async move {
            if let Err(cause) = engine.advance(&key, engine.ports().clock.now() + TURN).await {
                tracing::warn!(key, %cause, "work will be tried again");
            }
        }
    };
    queue.serve(advance).await;
}

/// Looks again whenever the minute or the project has changed, or the last look failed.
async fn keep_schedules(engine: Arc<Engine>) {
    let mut done = None;
    loop {
        let now = Some((engine.ports().clock.now().seconds() / 60, engine.snapshot().id().to_owned()));
        if now != done {
            match engine.fire_schedules().await {
                Ok(()) => done = now,
                Err(cause) => tracing::warn!(%cause, "a schedule will be tried again"),
            }
        }
        tokio::time::sleep(SWEEP_EVERY).await;
    }
}

/// The first sweep takes over whatever the last process held, without waiting for its leases.
async fn sweep(engine: Arc<Engine>, store: Arc<LocalStore>) {
    let mut until = Time::NEVER;
    loop {
        let now = engine.ports().clock.now();
        if let Err(cause) = engine.sweep(until, Time::NEVER).await.map(drop).and(store.purge(now).await) {
            tracing::warn!(%cause, "the sweep failed");
        }
        tokio::time::sleep(SWEEP_EVERY).await;
        until = engine.ports().clock.now();
    }
}
