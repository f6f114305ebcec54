//! Stands between a host and its systems. It records every request, and makes the chosen ones go wrong.

use std::{
    collections::{HashMap, VecDeque},
    io,
    net::SocketAddr,
    sync::Arc,
    time::Duration,
};

use axum::{
    body::{Body, Bytes, to_bytes},
    http::{HeaderMap, Method, Request, Response, Uri, header},
};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::watch, task::JoinHandle};

use super::{CLIENT, RUNTIME};

#[derive(Debug, Clone)]
pub enum Fault {
    /// None: this request goes through, and the next fault is for the next one.
    Pass,
    /// The system never sees it, and the answer has this status.
    Status(u16),
    /// The same, with this header.
    StatusWith(u16, &'static str, &'static str),
    /// The system acts on it, and the answer is this status and body instead of its own.
    Rewrite(u16, Value),
    /// The connection closes, and the system never sees it.
    DropRequest,
    /// The system acts on it, and the connection closes.
    DropReply,
    /// It waits at the gate before the system sees it.
    HoldRequest(Gate),
    /// The system acts on it, and the reply waits at the gate.
    HoldReply(Gate),
}

#[derive(Debug, Clone, Default)]
pub struct Gate {
    arrived: watch::Sender<Option<SocketAddr>>,
    /// Whether what waits may go on, once that is decided.
    open: watch::Sender<Option<bool>>,
}

/// No scenario takes this long to reach a gate or to open it, unless it has failed.
const ABANDONED: Duration = Duration::from_secs(180);

async fn decided<T: Copy>(value: &watch::Sender<Option<T>>) -> Option<T> {
    *tokio::time::timeout(ABANDONED, value.subscribe().wait_for(Option::is_some)).await.ok()?.ok()?
}

impl Gate {
    /// Waits until something is held, and says where it came from.
    #[track_caller]
    pub fn reached(&self) -> SocketAddr {
        RUNTIME.block_on(decided(&self.arrived)).expect("no request reached the gate")
    }

    pub fn release(&self) {
        self.open.send_replace(Some(true));
    }

    /// What is held is lost, and its connection closes.
    pub fn discard(&self) {
        self.open.send_replace(Some(false));
    }

    async fn pass(&self, from: SocketAddr) -> Option<()> {
        self.arrived.send_replace(Some(from));
        decided(&self.open).await?.then_some(())
    }
}

/// A request as a host sent it.
#[derive(Debug, Clone)]
pub struct Seen {
    pub method: Method,
    /// Its path starts with the system's name.
    pub uri: Uri,
    pub headers: HeaderMap,
    bytes: Bytes,
}

impl Seen {
    pub fn body(&self) -> Value {
        serde_json::from_slice(&self.bytes).unwrap_or_default()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    fn mentions(&self, key: &str) -> bool {
        self.uri.path().contains(key) || self.text().contains(key)
    }

    /// Such as `PUT /lab/items/*/level`, where `*` is a segment that mentions `key`.
    pub fn route(&self, key: &str) -> String {
        let segments: Vec<_> =
            self.uri.path().split('/').map(|part| if part.contains(key) { "*" } else { part }).collect();
        format!("{} {}", self.method, segments.join("/"))
    }
}

struct Rule {
    key: String,
    route: String,
    faults: VecDeque<Fault>,
}

struct State {
    /// Each system's own URL, by name.
    upstreams: HashMap<String, String>,
    seen: Mutex<Vec<Seen>>,
    rules: Mutex<Vec<Rule>>,
}

pub struct Proxy {
    pub url: String,
    state: Arc<State>,
    server: JoinHandle<()>,
}

impl Proxy {
    pub async fn start(upstreams: HashMap<String, String>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(State { upstreams, seen: Mutex::default(), rules: Mutex::default() });
        Self { url, server: tokio::spawn(serve(listener, state.clone())), state }
    }

    /// The next requests on `route` that mention `key` meet these faults, one each.
    pub fn inject(&self, key: &str, route: &str, faults: impl IntoIterator<Item = Fault>) {
        self.state.rules.lock().push(Rule {
            key: key.into(),
            route: route.into(),
            faults: faults.into_iter().collect(),
        });
    }

    pub fn forget(&self) {
        self.state.seen.lock().clear();
    }

    /// The requests that mention `key`, oldest first.
    pub fn seen(&self, key: &str) -> Vec<Seen> {
        self.state.seen.lock().iter().filter(|seen| seen.mentions(key)).cloned().collect()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn serve(listener: TcpListener, state: Arc<State>) {
    while let Ok((connection, from)) = listener.accept().await {
        connection.set_nodelay(true).ok();
        let state = state.clone();
        let service = service_fn(move |request| {
            // A request that has arrived has its effect, even if its sender hangs up or dies.
            let handled = tokio::spawn(state.clone().handle(request, from));
            async { handled.await?.ok_or(io::Error::from(io::ErrorKind::ConnectionAborted)) }
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(connection), service));
    }
}

impl State {
    /// `None` closes the connection.
    async fn handle(self: Arc<Self>, request: Request<Incoming>, from: SocketAddr) -> Option<Response<Body>> {
        let (parts, body) = request.into_parts();
        let bytes = to_bytes(Body::new(body), 8 << 20).await.ok()?;
        let seen = Seen { method: parts.method, uri: parts.uri, headers: parts.headers, bytes };
        self.seen.lock().push(seen.clone());
        let answer =
            |status: u16| Response::builder().status(status).header(header::CONTENT_TYPE, "application/json");
        let injected = || json!({"error": "injected"}).to_string().into();
        match self.fault_for(&seen) {
            Fault::Pass => self.forward(seen).await,
            Fault::Status(status) => answer(status).body(injected()).ok(),
            Fault::StatusWith(status, name, value) => {
                answer(status).header(name, value).body(injected()).ok()
            }
            Fault::Rewrite(status, body) => {
                self.forward(seen).await.and(answer(status).body(body.to_string().into()).ok())
            }
            Fault::DropRequest => None,
            Fault::DropReply => self.forward(seen).await.and(None),
            Fault::HoldRequest(gate) => {
                gate.pass(from).await?;
                self.forward(seen).await
            }
            Fault::HoldReply(gate) => {
                let reply = self.forward(seen).await;
                gate.pass(from).await.and(reply)
            }
        }
    }

    fn fault_for(&self, seen: &Seen) -> Fault {
        let mut rules = self.rules.lock();
        rules.retain(|rule| !rule.faults.is_empty());
        let rule =
            rules.iter_mut().find(|rule| seen.mentions(&rule.key) && seen.route(&rule.key) == rule.route);
        rule.and_then(|rule| rule.faults.pop_front()).unwrap_or(Fault::Pass)
    }

    async fn forward(&self, Seen { method, uri, mut headers, bytes }: Seen) -> Option<Response<Body>> {
        let (system, rest) = uri.path_and_query()?.as_str().trim_start_matches('/').split_once('/')?;
        headers.remove(header::HOST);
        let url = format!("{}/{rest}", self.upstreams.get(system)?);
        let reply = CLIENT.request(method, url).headers(headers).body(bytes).send().await.ok()?;
        let mut response = Response::builder().status(reply.status());
        *response.headers_mut()? = reply.headers().clone();
        response.body(reply.bytes().await.ok()?.into()).ok()
    }
}
