//! The [`Http`] port on reqwest.

use std::{error::Error, iter, sync::OnceLock, time::Duration};

use bytes::{Bytes, BytesMut};
use http::uri::Scheme;
use ontact_ports::{Http, HttpError, HttpRequest, HttpResponse, async_trait};
use reqwest::{Client, redirect, retry};
use tokio::time::{Instant, timeout_at};
use tower::{BoxError, ServiceBuilder};

/// Shorter than servers keep a connection. A POST on one that is being closed would be left in doubt.
const IDLE: Duration = Duration::from_secs(2);

tokio::task_local! {
    /// A little before the exchange's own deadline, so that a connection which is never made fails as such.
    static CONNECT_BY: Instant;
}

/// Costs nothing until it is used, and reads the TLS roots only for the first `https` URL.
#[derive(Debug, Default)]
pub struct HttpClient {
    plain: OnceLock<Result<Client, String>>,
    secure: OnceLock<Result<Client, String>>,
}

impl HttpClient {
    pub fn new() -> Self {
        Self::default()
    }

    fn client(&self, secure: bool) -> Result<&Client, HttpError> {
        let cell = if secure { &self.secure } else { &self.plain };
        let client = cell.get_or_init(|| build(secure).map_err(explain));
        client.as_ref().map_err(|cause| HttpError::NotSent(format!("HTTP can't be set up: {cause}")))
    }
}

fn build(secure: bool) -> reqwest::Result<Client> {
    let builder = Client::builder()
        .user_agent(concat!("ontact/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .retry(retry::never())
        .tcp_nodelay(true)
        .pool_idle_timeout(IDLE)
        .connector_layer(ServiceBuilder::new().map_future(connect_in_time));
    if secure { builder } else { builder.tls_certs_only([]) }.build()
}

async fn connect_in_time<C>(connecting: impl Future<Output = Result<C, BoxError>>) -> Result<C, BoxError> {
    match CONNECT_BY.try_get() {
        Ok(deadline) => timeout_at(deadline, connecting).await.map_err(|_| "it timed out")?,
        Err(_) => connecting.await,
    }
}

#[async_trait]
impl Http for HttpClient {
    async fn send(
        &self,
        request: HttpRequest,
        timeout: Duration,
        max_body: usize,
    ) -> Result<HttpResponse, HttpError> {
        let client = self.client(request.uri().scheme() == Some(&Scheme::HTTPS))?;
        let exchange = tokio::time::timeout(timeout, exchange(client, request, max_body));
        let now = Instant::now();
        let outcome = match now.checked_add(timeout - timeout / 10) {
            Some(deadline) => CONNECT_BY.scope(deadline, exchange).await,
            None => exchange.await,
        };
        outcome.unwrap_or_else(|_| Err(HttpError::Lost(format!("no answer came within {timeout:?}"))))
    }
}

async fn exchange(client: &Client, request: HttpRequest, max_body: usize) -> Result<HttpResponse, HttpError> {
    let is_head = request.method() == http::Method::HEAD;
    let mut request = reqwest::Request::try_from(request).map_err(classify)?;
    let is_empty = request.body().and_then(reqwest::Body::as_bytes).is_some_and(<[u8]>::is_empty);
    if is_empty && matches!(request.method().as_str(), "POST" | "PUT" | "PATCH") {
        // Many gateways answer 411 without it.
        request.headers_mut().insert(http::header::CONTENT_LENGTH, 0.into());
    }
    let mut response = client.execute(request).await.map_err(classify)?;
    let status = response.status();
    if !is_head && response.content_length().is_some_and(|length| length > max_body as u64) {
        return Err(HttpError::TooLarge(status));
    }
    let mut body = BytesMut::new();
    while let Some(chunk) = response.chunk().await.map_err(classify)? {
        if body.len() + chunk.len() > max_body {
            return Err(HttpError::TooLarge(status));
        }
        body.extend_from_slice(&chunk);
    }
    let mut answer = HttpResponse::new(Bytes::from(body));
    *answer.status_mut() = status;
    *answer.headers_mut() = std::mem::take(response.headers_mut());
    Ok(answer)
}

fn classify(error: reqwest::Error) -> HttpError {
    if error.is_builder() {
        HttpError::NotSent(format!("the request can't be made: {}", explain(error)))
    } else if error.is_connect() {
        HttpError::NotSent(format!("no connection was made: {}", explain(error)))
    } else {
        HttpError::Lost(format!("the connection was lost: {}", explain(error)))
    }
}

/// The deepest cause, which is the one that tells a person something.
fn explain(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = iter::successors(Some(&error as &dyn Error), |&cause| cause.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
