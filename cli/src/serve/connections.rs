//! Accepts connections, and keeps their number bounded. When there are too many, the one that has been idle
//! or slow for longest is closed, so no request needs a timer.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    net::{TcpListener, TcpStream},
    runtime::Handle,
    task::{AbortHandle, Id, JoinSet},
    time::{sleep, timeout},
};

use super::admission::Admission;

/// A request's line and headers must fit.
const BUFFER: usize = 80 << 10;
/// How long the rest of a refused body is read and thrown away. To close with it unread would reset the
/// connection, and the client might never see the refusal.
const LINGER: Duration = Duration::from_secs(30);
const WORKING: u64 = u64::MAX;

/// Since when a connection has been waiting for its client.
pub struct Activity {
    epoch: Instant,
    idle_since: AtomicU64,
}

impl Activity {
    pub fn work(&self) {
        self.idle_since.store(WORKING, Relaxed);
    }

    fn rest(&self) {
        self.idle_since.store(self.epoch.elapsed().as_micros() as u64, Relaxed);
    }
}

pub struct Connections {
    admission: Arc<Admission>,
    tasks: JoinSet<()>,
    open: HashMap<Id, (AbortHandle, Arc<Activity>)>,
    epoch: Instant,
}

impl Connections {
    pub fn new(admission: Admission) -> Self {
        Self {
            admission: admission.into(),
            tasks: JoinSet::new(),
            open: HashMap::new(),
            epoch: Instant::now(),
        }
    }

    pub async fn accept(mut self, listener: TcpListener, cores: Vec<Handle>) -> Infallible {
        let mut cores = cores.iter().cycle();
        loop {
            let accepted = listener.accept().await.and_then(|(stream, _)| stream.into_std());
            while let Some(ended) = self.tasks.try_join_next_with_id() {
                self.open.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
            }
            if self.open.len() >= self.admission.capacity.connections {
                self.close_idlest();
            }
            match accepted {
                Ok(stream) => {
                    let activity = Arc::new(Activity { epoch: self.epoch, idle_since: AtomicU64::new(0) });
                    activity.rest();
                    let conversation = converse(stream, self.admission.clone(), activity.clone());
                    let task = self.tasks.spawn_on(conversation, cores.next().unwrap_or(&Handle::current()));
                    self.open.insert(task.id(), (task, activity));
                }
                Err(cause) => {
                    tracing::warn!(%cause, "a connection can't be accepted");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }

    /// Fewer requests are worked on than there may be connections, so there is always one.
    fn close_idlest(&mut self) {
        let since = self.open.iter().map(|(id, (_, activity))| (activity.idle_since.load(Relaxed), *id));
        if let Some((task, _)) =
            since.min_by_key(|(since, _)| *since).and_then(|(_, id)| self.open.remove(&id))
        {
            task.abort();
        }
    }
}

impl Drop for Connections {
    /// Requests that are under way are still answered while the host drains.
    fn drop(&mut self) {
        self.tasks.detach_all();
    }
}

async fn converse(stream: std::net::TcpStream, admission: Arc<Admission>, activity: Arc<Activity>) {
    let Ok(mut stream) = TcpStream::from_std(stream) else { return };
    drop(stream.set_nodelay(true));
    let answer = |request| async {
        let response = admission.answer(request, &activity).await;
        activity.rest();
        Ok::<_, Infallible>(response)
    };
    // With `half_close`, a caller who hangs up keeps their place until the work that they asked for is done.
    let mut http = http1::Builder::new();
    http.half_close(true).max_buf_size(BUFFER).header_read_timeout(None);
    drop(http.serve_connection(TokioIo::new(&mut stream), service_fn(answer)).await);
    drop(timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await);
}
