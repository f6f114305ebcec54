//! What the sample systems have in common: listening on loopback, checking a credential, and refusing in JSON.

use std::{collections::BTreeMap, io, net::Ipv4Addr, sync::Arc};

use axum::{
    Json, Router,
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header::CONTENT_TYPE},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
    serve::ListenerExt,
};
use base64::{Engine, engine::general_purpose::STANDARD};
use ontact_ontologies::samples;
use parking_lot::{Mutex, MutexGuard};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::{net::TcpListener, task::JoinHandle};

pub(crate) type Shared<S> = Arc<Mutex<S>>;

pub trait System: Sized + Send + 'static {
    /// Its name in the sample's `ontact.toml`.
    const NAME: &str;
    /// The variable that holds its secret, and the secret. These are public, and guard nothing of value.
    const SECRET: (&str, &str);

    fn with_sample_records() -> Self;

    /// The routes that need a credential.
    fn routes() -> Router<Shared<Self>>;

    fn open_routes() -> Router<Shared<Self>> {
        Router::new()
    }

    /// A header that it accepts, and its value.
    fn credential(&mut self) -> (&'static str, String);

    fn admits(&mut self, headers: &HeaderMap) -> bool {
        let (name, value) = self.credential();
        headers.get(name).is_some_and(|given| *given == value)
    }
}

/// A system that is listening. It stops when this is dropped.
pub struct Running<S> {
    pub url: String,
    state: Shared<S>,
    server: JoinHandle<io::Result<()>>,
}

impl<S: System> Running<S> {
    pub async fn start(port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|cause| {
            io::Error::new(
                cause.kind(),
                format!("the sample {} can't listen on port {port}: {cause}", S::NAME),
            )
        })?;
        let url = format!("http://{}", listener.local_addr()?);
        let state = Arc::new(Mutex::new(S::with_sample_records()));
        let document =
            samples::ALL.iter().find_map(|sample| sample.file(&format!("systems/{}.yaml", S::NAME)));
        let document = ([(CONTENT_TYPE, "application/yaml")], document.unwrap_or_default());
        let router = S::routes()
            .route_layer(middleware::from_fn_with_state(state.clone(), authenticate::<S>))
            .merge(S::open_routes())
            .route("/openapi.yaml", get(document))
            .with_state(state.clone());
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        Ok(Self { url, state, server: tokio::spawn(axum::serve(listener, router).into_future()) })
    }

    /// For adding records. No request is served while it is held.
    pub fn state(&self) -> MutexGuard<'_, S> {
        self.state.lock()
    }

    pub fn variables(&self) -> [(String, String); 2] {
        let url = (format!("ONTACT_SYSTEM_{}_URL", S::NAME.to_uppercase()), self.url.clone());
        [url, (S::SECRET.0.into(), S::SECRET.1.into())]
    }

    /// Reads `path` over HTTP, with a valid credential.
    pub async fn get(&self, path: &str) -> reqwest::Result<Value> {
        let (name, value) = self.state().credential();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
        client
            .get(format!("{}{path}", self.url))
            .header(name, value)
            .send()
            .await?
            .error_for_status()?
            .json()
            .await
    }
}

impl<S> Drop for Running<S> {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn authenticate<S: System>(State(state): State<Shared<S>>, request: Request, next: Next) -> Response {
    if !state.lock().admits(request.headers()) {
        return Reply::refusal(StatusCode::UNAUTHORIZED, "the credential is missing or wrong")
            .into_response();
    }
    next.run(request).await
}

pub(crate) fn basic(username: &str, password: &str) -> String {
    format!("Basic {}", STANDARD.encode(format!("{username}:{password}")))
}

#[derive(Debug, Clone)]
pub(crate) struct Reply(pub StatusCode, pub Value);

/// The error is a refusal.
pub(crate) type Answer = Result<Reply, Reply>;

impl Reply {
    pub fn ok(body: impl Serialize) -> Self {
        Self(StatusCode::OK, json!(body))
    }

    pub fn created(body: impl Serialize) -> Self {
        Self(StatusCode::CREATED, json!(body))
    }

    pub fn list<T: Serialize>(records: &BTreeMap<String, T>) -> Self {
        Self::ok(records.values().collect::<Vec<_>>())
    }

    pub fn refusal(status: StatusCode, why: impl Into<String>) -> Self {
        Self(status, json!({"error": why.into()}))
    }

    pub fn conflict(why: String) -> Self {
        Self::refusal(StatusCode::CONFLICT, why)
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        (self.0, Json(self.1)).into_response()
    }
}

pub(crate) fn find<'r, T>(records: &'r mut BTreeMap<String, T>, id: &str) -> Result<&'r mut T, Reply> {
    records.get_mut(id).ok_or_else(|| Reply::refusal(StatusCode::NOT_FOUND, format!("there is no {id}")))
}
