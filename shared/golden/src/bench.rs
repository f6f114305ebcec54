//! An engine over a copy in memory of a project's `data/`, which can reach no system.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use ontact_compiler::Compiled;
use ontact_embedded::{LocalQueue, VariableSecrets};
use ontact_engine::{Engine, PlanRequest, Refusal, Settings, Wait};
use ontact_model::{Actor, Snapshot};
use ontact_ports::{
    Http, HttpError, HttpRequest, HttpResponse, Ports, async_trait,
    memory::{MemoryGraph, MemoryStore},
};
use ontact_remote::{HttpClient, SystemClock};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::task::JoinSet;

use crate::entry::Entry;

/// For one plan or one completion, with its retries.
const PATIENCE: Duration = Duration::from_secs(900);

/// A plan, without its id and expiry.
#[derive(Debug, Serialize, Deserialize)]
pub struct DryRun {
    pub action: String,
    pub allowed: usize,
    pub denied: usize,
    pub needs_approval: bool,
    pub targets: Vec<Value>,
}

struct NoNetwork;

#[async_trait]
impl Http for NoNetwork {
    async fn send(&self, _: HttpRequest, _: Duration, _: usize) -> Result<HttpResponse, HttpError> {
        Err(HttpError::NotSent("a dry run calls no system".into()))
    }
}

pub struct Bench {
    pub engine: Arc<Engine>,
    _worker: JoinSet<()>,
}

impl Bench {
    pub fn offline(compiled: &Compiled) -> anyhow::Result<Self> {
        Self::start(compiled, Arc::new(NoNetwork), BTreeMap::new())
    }

    /// Only for completions. `variables` hold the provider's key and URL.
    pub fn for_the_model(compiled: &Compiled, variables: BTreeMap<String, String>) -> anyhow::Result<Self> {
        Self::start(compiled, Arc::new(HttpClient::new()), variables)
    }

    fn start(
        compiled: &Compiled,
        http: Arc<dyn Http>,
        variables: BTreeMap<String, String>,
    ) -> anyhow::Result<Self> {
        let queue = Arc::new(LocalQueue::default());
        let ports = Ports {
            store: Arc::new(MemoryStore::default()),
            queue: queue.clone(),
            graph: Arc::new(MemoryGraph::holding(compiled.data.clone())),
            http,
            secrets: Arc::new(VariableSecrets::new(variables.clone())),
            clock: Arc::new(SystemClock),
        };
        let settings = Settings { sole_worker: true, ..Settings::from_variables(variables) };
        let engine =
            Arc::new(Engine::new(Snapshot::from_definitions(&compiled.definitions)?, ports, settings));
        // A completion that must wait for its retry goes through the queue.
        let (mut worker, own) = (JoinSet::new(), engine.clone());
        let advance = move |key: String| {
            let engine = own.clone();
            async move { drop(engine.advance(&key, engine.ports().clock.now() + PATIENCE).await) }
        };
        worker.spawn(async move { queue.serve(advance).await });
        Ok(Self { engine, _worker: worker })
    }

    pub fn wait(&self) -> Wait {
        Wait { until: self.engine.ports().clock.now() + PATIENCE }
    }

    pub async fn dry_run(&self, entry: &Entry) -> Result<DryRun, Refusal> {
        let mut claims = entry.claims.clone();
        claims.entry("sub").or_insert("golden".into());
        let actor = Actor::from_claims(claims, "roles")
            .ok_or_else(|| Refusal::Malformed("`sub` under `as` must be a name".into()))?;
        let Entry { action, filter, select, payload, .. } = entry.clone();
        let request = PlanRequest { filter, select, payload: Some(payload), ..PlanRequest::default() };
        let plan = self.engine.plan(&Arc::new(actor), &action, request, self.wait()).await?;
        serde_json::from_value(plan)
            .map_err(|error| Refusal::Unavailable(format!("the plan can't be read: {error}")))
    }
}
