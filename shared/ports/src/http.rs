//! One HTTP exchange. An adapter never follows a redirect and never sends a request a second time.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;

pub type HttpRequest = http::Request<Bytes>;
pub type HttpResponse = http::Response<Bytes>;

/// No message holds the URL, since a query can hold a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum HttpError {
    /// No connection was made, so the request certainly wasn't sent.
    #[error("{0}")]
    NotSent(String),
    /// It timed out or the connection dropped. The request may have arrived, or may still.
    #[error("{0}")]
    Lost(String),
    /// The status arrived, and then more than the limit of body.
    #[error("the response is too large")]
    TooLarge(http::StatusCode),
}

#[async_trait]
pub trait Http: Send + Sync {
    /// `timeout` covers everything from connecting to the body's last byte.
    async fn send(
        &self,
        request: HttpRequest,
        timeout: Duration,
        max_body: usize,
    ) -> Result<HttpResponse, HttpError>;
}
