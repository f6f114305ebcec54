//! Turns requests away with a 503 when the host has as much as it can hold: of requests, of their bodies, or
//! of runs that nobody waits for.

use std::{
    future::poll_fn,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::Duration,
};

use anyhow::Context;
use axum::{
    Router,
    body::Body,
    http::{Method, Request, request::Parts},
    response::Response,
};
use hyper::body::{Body as _, Incoming};
use ontact_embedded::LocalQueue;
use ontact_engine::{Engine, Refusal};
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::{Instant, timeout_at},
};
use tower::ServiceExt;

use super::connections::Activity;

pub const MAX_REQUESTS: &str = "ONTACT_MAX_REQUESTS";
/// A body up to this size is bounded by the number of connections, and may take any time to arrive.
const SMALL_BODY: usize = 32 << 10;
/// For all larger bodies together, unless `request_body` is more than half of it.
const LARGE_BODIES: usize = 64 << 20;
const LARGE_BODY_TIME: Duration = Duration::from_secs(120);

#[derive(Clone, Copy)]
pub struct Capacity {
    requests: usize,
    /// Runs and targets that are being worked on, or wait for a worker.
    runs: usize,
    pub connections: usize,
}

impl Capacity {
    /// `setting` is the value of [`MAX_REQUESTS`].
    pub fn new(setting: Option<&String>) -> anyhow::Result<Self> {
        let asked =
            setting.map_or(Some(1024), |text| text.parse().ok().filter(|n| (1..=1 << 20).contains(n)));
        let asked: usize =
            asked.with_context(|| format!("{MAX_REQUESTS} must be a number from 1 to 1048576"))?;
        // Half of the process's files are left for calls to systems.
        let files = rlimit::increase_nofile_limit(16 * asked.max(256) as u64).unwrap_or(1024);
        let connections = (4 * asked.max(32)).min(usize::try_from(files / 2).unwrap_or(usize::MAX));
        Ok(Self { requests: asked.min(connections / 2), runs: 4 * asked, connections })
    }
}

pub struct Admission {
    pub capacity: Capacity,
    router: Router,
    engine: Arc<Engine>,
    queue: Arc<LocalQueue>,
    requests: Semaphore,
    /// In bytes.
    large_bodies: Semaphore,
    /// The second in which a refusal was last logged.
    logged: AtomicI64,
}

/// Cancels, answers and reading are how people relieve a host, so they go on when it is behind.
fn starts_work(request: &Parts) -> bool {
    request.method == Method::POST
        && !["/cancel", "/answer", "/sparql", "/validate", "/token"]
            .iter()
            .any(|end| request.uri.path().ends_with(end) && !request.uri.path().starts_with("/hooks/"))
}

impl Admission {
    pub fn new(capacity: Capacity, router: Router, engine: Arc<Engine>, queue: Arc<LocalQueue>) -> Self {
        let (requests, large_bodies) = (Semaphore::new(capacity.requests), Semaphore::new(LARGE_BODIES));
        Self { capacity, router, engine, queue, requests, large_bodies, logged: AtomicI64::new(0) }
    }

    pub async fn answer(&self, request: Request<Incoming>, activity: &Activity) -> Response {
        match self.admit(request, activity).await {
            Ok(response) => response,
            Err(refusal) => ontact_api::turn_away(refusal),
        }
    }

    /// A request takes its place only once it has all arrived, so slow ones keep nobody out.
    async fn admit(&self, request: Request<Incoming>, activity: &Activity) -> Result<Response, Refusal> {
        let (parts, body) = request.into_parts();
        let (body, _room) = self.receive(body).await?;
        if self.engine.turns() + self.queue.waiting() >= self.capacity.runs && starts_work(&parts) {
            return Err(self.busy("runs"));
        }
        let place = (parts.uri.path() != "/healthz").then(|| self.requests.try_acquire());
        let _place = place.transpose().map_err(|_| self.busy("requests"))?;
        activity.work();
        let Ok(response) = self.router.clone().oneshot(Request::from_parts(parts, Body::from(body))).await;
        Ok(response)
    }

    async fn receive(&self, mut body: Incoming) -> Result<(Vec<u8>, Option<SemaphorePermit<'_>>), Refusal> {
        let limit = self.engine.snapshot().project().limits.request_body;
        let (mut bytes, mut room, mut deadline) = (Vec::new(), None::<SemaphorePermit<'_>>, None);
        while !body.is_end_stream() {
            if body.size_hint().lower().saturating_add(bytes.len() as u64) > limit as u64 {
                return Err(ontact_api::body_too_large(limit));
            }
            let frame = poll_fn(|context| Pin::new(&mut body).poll_frame(context));
            let frame = match deadline {
                Some(deadline) => timeout_at(deadline, frame).await.map_err(|_| {
                    Refusal::Malformed(format!("the body took more than {LARGE_BODY_TIME:?} to arrive"))
                })?,
                None => frame.await,
            };
            let Some(frame) = frame else { break };
            let frame =
                frame.map_err(|cause| Refusal::Malformed(format!("the body can't be read: {cause}")))?;
            bytes.extend_from_slice(&frame.into_data().unwrap_or_default());
            if bytes.len() > SMALL_BODY {
                deadline.get_or_insert_with(|| Instant::now() + LARGE_BODY_TIME);
                let more =
                    bytes.len().min(LARGE_BODIES / 2) - room.as_ref().map_or(0, SemaphorePermit::num_permits);
                let more =
                    self.large_bodies.try_acquire_many(more as u32).map_err(|_| self.busy("large bodies"))?;
                match &mut room {
                    Some(room) => room.merge(more),
                    None => room = Some(more),
                }
            }
        }
        Ok((bytes, room))
    }

    fn busy(&self, with: &str) -> Refusal {
        let now = self.engine.ports().clock.now().seconds();
        if self.logged.swap(now, Relaxed) != now {
            tracing::warn!(with, "the host is full, and is turning requests away");
        }
        Refusal::Unavailable(format!(
            "the host has as many {with} as it can hold; nothing was done, so try again"
        ))
    }
}
