//! The [`Http`] port on hyper.

mod connection;
mod dial;
mod pool;

use std::{error::Error, iter, time::Duration};

use http::{
    HeaderValue, Method, Uri,
    header::{ACCEPT, CONTENT_LENGTH, HOST, PROXY_AUTHORIZATION, USER_AGENT},
};
use ontact_ports::{Http, HttpError, HttpRequest, HttpResponse, async_trait};
use percent_encoding::{CONTROLS, utf8_percent_encode};

use self::{
    connection::Exchanged,
    dial::{Dialer, Origin},
    pool::Pool,
};

/// Costs nothing until it is used, and reads the TLS roots only for the first `https` URL. It obeys
/// `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`.
#[derive(Default)]
pub struct HttpClient {
    dialer: Dialer,
    pool: Pool,
}

impl HttpClient {
    pub fn new() -> Self {
        Self::default()
    }

    async fn exchange(
        &self,
        mut request: HttpRequest,
        timeout: Duration,
        max_body: usize,
    ) -> Result<HttpResponse, HttpError> {
        let origin = Origin::of(request.uri()).map_err(|flaw| HttpError::NotSent(flaw.into()))?;
        if request.uri().path_and_query().is_some_and(|path| !path.as_str().is_ascii()) {
            let url = utf8_percent_encode(&request.uri().to_string(), CONTROLS).to_string();
            *request.uri_mut() =
                url.parse().map_err(|cause| HttpError::NotSent(format!("the URL is not valid: {cause}")))?;
        }
        self.address(&mut request, &origin)?;
        loop {
            let kept = self.pool.take(&origin);
            let is_new = kept.is_none();
            let mut connection = match kept {
                Some(connection) => connection,
                // It ends a little before the exchange must, so that a connection which is never made fails as such.
                None => tokio::time::timeout(timeout - timeout / 10, Box::pin(self.dialer.connect(&origin)))
                    .await
                    .unwrap_or_else(|_| Err("it timed out".into()))
                    .map_err(|cause| {
                        HttpError::NotSent(format!("no connection was made: {}", explain(&*cause)))
                    })?,
            };
            match connection.exchange(request, max_body).await? {
                Exchanged::Answer(response) => {
                    self.pool.keep(origin, connection);
                    return Ok(response);
                }
                Exchanged::Unsent(_) if is_new => {
                    return Err(HttpError::NotSent(
                        "the connection was closed as soon as it was made".into(),
                    ));
                }
                Exchanged::Unsent(unsent) => request = unsent,
            }
        }
    }

    /// Adds the headers that every request has, and leaves in its URL what goes on the request line.
    fn address(&self, request: &mut HttpRequest, origin: &Origin) -> Result<(), HttpError> {
        let host = HeaderValue::from_str(origin.host())
            .map_err(|_| HttpError::NotSent("the URL's host is not valid".into()))?;
        // Many gateways answer 411 without a length.
        let needs_length = request.body().is_empty()
            && [Method::POST, Method::PUT, Method::PATCH].contains(request.method());
        let headers = request.headers_mut();
        headers.entry(HOST).or_insert(host);
        headers
            .entry(USER_AGENT)
            .or_insert(HeaderValue::from_static(concat!("ontact/", env!("CARGO_PKG_VERSION"))));
        headers.entry(ACCEPT).or_insert(HeaderValue::from_static("*/*"));
        if needs_length {
            headers.insert(CONTENT_LENGTH, 0.into());
        }
        match self.dialer.forwarder(origin) {
            Some(proxy) => {
                headers.extend(proxy.basic_auth().map(|login| (PROXY_AUTHORIZATION, login.clone())))
            }
            None => *request.uri_mut() = on_the_line(request.uri()),
        }
        Ok(())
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
        let outcome = tokio::time::timeout(timeout, self.exchange(request, timeout, max_body)).await;
        outcome.unwrap_or_else(|_| Err(HttpError::Lost(format!("no answer came within {timeout:?}"))))
    }
}

fn on_the_line(url: &Uri) -> Uri {
    url.path_and_query().cloned().map(Uri::from).unwrap_or_default()
}

/// The deepest cause, which is the one that tells a person something.
fn explain(error: &(dyn Error + 'static)) -> String {
    iter::successors(Some(error), |&cause| cause.source()).last().map(ToString::to_string).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use hyper_util::client::proxy::matcher::Matcher;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn a_proxy_gets_the_whole_url_and_its_login() {
        let (proxy, client) =
            (tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), HttpClient::new());
        let url = format!("http://ana:pw@{}", proxy.local_addr().unwrap());
        client.dialer.proxies.get_or_init(|| Matcher::builder().http(url).build_lossy());
        let serve = async {
            let (mut connection, mut head) = (proxy.accept().await.unwrap().0, String::new());
            while !head.ends_with("\r\n\r\n") {
                head.push(connection.read_u8().await.unwrap().into());
            }
            connection.write_all(b"HTTP/1.1 204 OK\r\n\r\n").await.unwrap();
            head
        };
        let request = http::Request::get("http://erp.invalid:80/a").body(Default::default()).unwrap();
        let (head, answer) = tokio::join!(serve, client.send(request, Duration::from_secs(30), 10));
        assert_eq!(answer.unwrap().status(), 204);
        assert!(head.starts_with("GET http://erp.invalid:80/a HTTP/1.1\r\nhost: erp.invalid\r\n"), "{head}");
        assert!(head.contains("proxy-authorization: Basic YW5hOnB3\r\n"), "{head}");
    }
}
