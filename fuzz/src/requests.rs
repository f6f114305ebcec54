//! Whole requests to the refunds sample: their paths, headers, signatures and bodies, and its systems' answers.

use std::{
    str::from_utf8,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use ontact_api::{SigningKey, Verifier};
use ontact_engine::{Engine, Settings};
use ontact_model::Snapshot;
use ontact_ontologies::samples::REFUNDS;
use ontact_ports::{
    Clock, Http, HttpError, HttpRequest, HttpResponse, Lane, Ports, Queue, Secret, Secrets, Time,
    Unavailable, async_trait,
    memory::{MemoryGraph, MemoryStore},
};
use ontact_rdf::Facts;
use serde_json::{Map, json};
use tokio::runtime;
use tower::ServiceExt;

struct Deployment {
    snapshot: Arc<Snapshot>,
    data: Facts,
    key: SigningKey,
    authorization: String,
}

static DEPLOYMENT: LazyLock<Option<Deployment>> = LazyLock::new(|| {
    let mut compiled = crate::seeds::compiled(&REFUNDS);
    let project = &mut compiled.definitions.project;
    let webhook = project.webhooks.get("pay")?.clone();
    for name in ["stripe", "github", "slack"] {
        let scheme = serde_json::from_value(name.into()).ok()?;
        project.webhooks.insert(name.into(), ontact_model::Webhook { scheme, ..webhook.clone() });
    }
    project.access.send_events.push("admin".into());
    let key = SigningKey::from_pkcs8(&SigningKey::generate().ok()?).ok()?;
    let claims = [("sub", json!("ana")), ("roles", json!(["admin", "finance"])), ("exp", json!(1e9))];
    let token = key.sign(&Map::from_iter(claims.map(|(name, value)| (name.into(), value)))).ok()?;
    let snapshot = Snapshot::from_definitions(&compiled.definitions).ok()?.into();
    Some(Deployment { snapshot, data: compiled.data, key, authorization: format!("Bearer {token}") })
});

/// Time moves whenever it is asked for, so that every wait ends.
struct Outside {
    micros: AtomicU64,
    answer: HttpResponse,
}

#[async_trait]
impl Clock for Outside {
    fn now(&self) -> Time {
        Time(self.random() as i64)
    }

    async fn sleep(&self, _: Duration) {
        self.micros.fetch_add(10_000_000, Relaxed);
    }

    fn random(&self) -> u64 {
        self.micros.fetch_add(50_000, Relaxed)
    }
}

#[async_trait]
impl Queue for Outside {
    async fn nudge(&self, _: Lane, _: &str, _: Duration) -> Result<(), Unavailable> {
        Ok(())
    }
}

#[async_trait]
impl Secrets for Outside {
    async fn get(&self, _: &str, _: bool) -> Result<Option<Secret>, Unavailable> {
        Ok(Some(Secret::new("whsec_c2VjcmV0")))
    }

    fn place(&self, name: &str) -> String {
        name.into()
    }
}

#[async_trait]
impl Http for Outside {
    async fn send(&self, request: HttpRequest, _: Duration, _: usize) -> Result<HttpResponse, HttpError> {
        assert_eq!(request.uri().host(), Some("127.0.0.1"), "the project names no such host");
        Ok(self.answer.clone())
    }
}

/// A first line, headers, an empty line and a body.
fn message(text: &str) -> Option<(&str, http::HeaderMap, String)> {
    let (head, body) = text.split_once("\n\n")?;
    let mut lines = head.lines();
    let first = lines.next()?;
    let header = |line: &str| {
        line.split_once(": ").and_then(|(name, value)| name.parse().ok().zip(value.parse().ok()))
    };
    Some((
        first,
        lines.map(header).collect::<Option<Vec<(http::HeaderName, _)>>>()?.into_iter().collect(),
        body.into(),
    ))
}

/// A request, then a NUL, then what every system answers.
pub fn read(input: &[u8]) -> Option<()> {
    let Deployment { snapshot, data, key, authorization } = DEPLOYMENT.as_ref()?;
    let (asked, answered) = from_utf8(input).ok()?.split_once('\0')?;
    let ((line, headers, body), (status, answer_headers, answer_body)) =
        (message(asked)?, message(answered)?);
    let (method, uri) = line.split_once(' ')?;
    let mut request = http::Request::builder()
        .method(method)
        .uri(uri)
        .header("authorization", authorization)
        .body(body)
        .ok()?;
    request.headers_mut().extend(headers);
    let mut answer = http::Response::builder().status(status).body(answer_body.into()).ok()?;
    *answer.headers_mut() = answer_headers;

    let outside = Arc::new(Outside { micros: AtomicU64::new(1), answer });
    let ports = Ports {
        store: Arc::new(MemoryStore::default()),
        graph: Arc::new(MemoryGraph::holding(data.clone())),
        queue: outside.clone(),
        http: outside.clone(),
        secrets: outside.clone(),
        clock: outside,
    };
    let engine = Arc::new(Engine::new(snapshot.clone(), ports, Settings::default()));
    let router = ontact_api::router(engine.clone(), Verifier::new(&engine, |_| None, Some(key)).ok()?);
    let runtime = runtime::Builder::new_current_thread().enable_time().build().ok()?;
    let status = runtime.block_on(router.oneshot(request)).ok()?.status();
    assert!(!status.is_server_error(), "{status}");
    (status.is_success() || status == 401).then_some(())
}
