//! Builds the engine from a function's environment and package, with no network call.

use std::{
    env, fs::File, io, ops::Range, os::unix::fs::FileExt, path::Path, process::ExitCode, sync::Arc,
    time::Duration,
};

use lambda_runtime::{Context, Error};
use ontact_aws::{Aws, DynamoStore, NeptuneSigner, SecretCredential, SecretsManager, SqsQueue};
use ontact_engine::{Engine, Settings};
use ontact_model::{Snapshot, SnapshotError, System};
use ontact_ports::{Http, Ports, Time};
use ontact_remote::{HttpClient, RemoteGraph, Scheme, SystemClock};
use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

use crate::read_only::Withheld;

/// What a turn loses of the function's timeout, to loading its record and to answering Lambda. Were it not
/// taken off, a call that just fits would be handed from worker to worker for ever.
const TURN_OVERHEAD: Duration = Duration::from_secs(5);

pub struct Host {
    pub engine: Arc<Engine>,
    pub(crate) store: Option<Arc<DynamoStore>>,
}

/// Runs a function, with JSON logs.
pub fn run(function: impl Future<Output = Result<(), Error>>) -> ExitCode {
    let logs = fmt::layer().json().flatten_event(true).with_span_list(false);
    let wanted = Targets::new().with_default(Level::WARN).with_target("ontact", Level::INFO);
    tracing_subscriber::registry().with(logs).with(wanted).init();
    std::panic::set_hook(Box::new(|panic| tracing::error!(%panic, "a task panicked")));
    let runtime = tokio::runtime::Runtime::new().map_err(Error::from);
    runtime.and_then(|runtime| runtime.block_on(function)).map_or_else(
        |cause| {
            tracing::error!(%cause, "the function can't run");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

impl Host {
    pub fn open() -> Result<Self, Error> {
        let (http, aws) = connect()?;
        let store = Arc::new(DynamoStore::new(&aws, required("ONTACT_TABLE")?));
        let ports = Ports {
            store: store.clone(),
            queue: Arc::new(SqsQueue::from_variables(&aws, variable)?),
            graph: Arc::new(graph(&http, &aws)?),
            secrets: Arc::new(SecretsManager::new(&aws, required("ONTACT_SECRETS_PREFIX")?)),
            clock: Arc::new(SystemClock),
            http,
        };
        Ok(Self { engine: engine(ports)?, store: Some(store) })
    }

    /// It can read the graph, and has no store, queue or secrets.
    pub fn read_only() -> Result<Self, Error> {
        let (http, aws) = connect()?;
        let ports = Ports {
            store: Arc::new(Withheld),
            queue: Arc::new(Withheld),
            graph: Arc::new(graph(&http, &aws)?.read_only()),
            secrets: Arc::new(Withheld),
            clock: Arc::new(SystemClock),
            http,
        };
        Ok(Self { engine: engine(ports)?, store: None })
    }

    /// Logs what has been counted. It must come before the answer, since Lambda then freezes the process.
    pub(crate) fn publish_metrics(&self) {
        let namespace = variable("ONTACT_METRICS_NAMESPACE").unwrap_or_else(|| "Ontact".into());
        for line in self.engine.take_cloudwatch_metrics(&namespace) {
            println!("{line}");
        }
    }
}

/// The time that is `margin` before Lambda ends the invocation.
pub(crate) fn before_timeout(context: &Context, margin: Duration) -> Time {
    Time(0) + Duration::from_millis(context.deadline).saturating_sub(margin)
}

/// CloudFormation passes a parameter that was left out as empty text.
pub(crate) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn required(name: &str) -> Result<String, String> {
    variable(name).ok_or_else(|| format!("{name} is not set"))
}

fn connect() -> Result<(Arc<dyn Http>, Aws), String> {
    let http = Arc::new(HttpClient::new());
    Ok((http.clone(), Aws::from_variables(http, Arc::new(SystemClock), variable)?))
}

fn graph(http: &Arc<dyn Http>, aws: &Aws) -> Result<RemoteGraph, String> {
    let graph =
        RemoteGraph::from_variables(http.clone(), variable)?.ok_or("ONTACT_GRAPH_QUERY_URL is not set")?;
    Ok(match (variable("ONTACT_GRAPH_SIGV4").as_deref(), variable("ONTACT_GRAPH_SECRET")) {
        (Some("true"), _) => graph.authorized_by(Arc::new(NeptuneSigner(aws.clone()))),
        (_, Some(secret)) => graph.authorized_by(Arc::new(SecretCredential::new(
            aws,
            Scheme::from_variables(variable),
            secret,
        ))),
        _ => graph,
    })
}

fn open_snapshot(path: &Path) -> Result<Snapshot, SnapshotError> {
    let file = File::open(path)?;
    let size = usize::try_from(file.metadata()?.len()).map_err(io::Error::other)?;
    let read = move |part: Range<usize>| {
        let mut bytes = vec![0; part.len()];
        file.read_exact_at(&mut bytes, part.start as u64).map(|()| bytes.into())
    };
    Snapshot::open_in_parts(size, Arc::new(read))
}

fn engine(ports: Ports) -> Result<Arc<Engine>, String> {
    let path =
        Path::new(&variable("LAMBDA_TASK_ROOT").unwrap_or_default()).join(required("ONTACT_SNAPSHOT")?);
    let snapshot = open_snapshot(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    let seconds = required("ONTACT_WORKER_TIMEOUT")?.parse();
    let timeout =
        Duration::from_secs(seconds.map_err(|_| "ONTACT_WORKER_TIMEOUT must be a number of seconds")?);
    let listed = system_urls(&variable("ONTACT_SYSTEMS").unwrap_or_default())?;
    let settings = Settings {
        longest_turn: Some(timeout.saturating_sub(TURN_OVERHEAD)),
        ..Settings::from_variables(listed.into_iter().chain(env::vars()))
    };
    Ok(Arc::new(Engine::new(snapshot, ports, settings)))
}

/// Turns `erp=URL,wms=URL` into variables, which a template can't name one by one.
fn system_urls(pairs: &str) -> Result<Vec<(String, String)>, String> {
    let unpack = |pair: &str| {
        let (name, url) =
            pair.split_once('=').ok_or("ONTACT_SYSTEMS must be NAME=URL pairs between commas")?;
        Ok((System::url_variable(name), url.to_owned()))
    };
    pairs.split(',').map(str::trim).filter(|pair| !pair.is_empty()).map(unpack).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_become_the_variables_that_the_engine_reads() {
        let urls = system_urls("erp=https://a.test/?v=1, my-wms=https://b.test,").unwrap();
        assert_eq!(urls[0], ("ONTACT_SYSTEM_ERP_URL".into(), "https://a.test/?v=1".into()));
        assert_eq!(urls[1..], [("ONTACT_SYSTEM_MY_WMS_URL".into(), "https://b.test".into())]);
        assert!(system_urls("https://a.test").is_err());
    }
}
