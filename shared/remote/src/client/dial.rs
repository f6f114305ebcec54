//! Makes a connection: directly or through a proxy, and with or without TLS.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use http::{
    Uri,
    uri::{Authority, Scheme},
};
use hyper_rustls::HttpsConnector;
use hyper_util::client::{
    legacy::connect::{HttpConnector, proxy::Tunnel},
    proxy::matcher::{Intercept, Matcher},
};
use rustls::ClientConfig;
use rustls_platform_verifier::BuilderVerifierExt;
use tower::{BoxError, ServiceExt};

use super::connection::{Connection, Stream};

/// So that a gateway doesn't forget a connection while a slow answer is being made.
const KEEPALIVE: Duration = Duration::from_secs(15);

#[derive(Clone, PartialEq)]
pub(super) struct Origin(Uri);

impl Origin {
    pub fn of(url: &Uri) -> Option<Self> {
        let scheme = url.scheme().filter(|scheme| [Scheme::HTTP, Scheme::HTTPS].contains(scheme))?;
        let origin = Uri::builder().scheme(scheme.clone()).authority(url.authority()?.clone());
        origin.path_and_query(http::uri::PathAndQuery::from_static("/")).build().ok().map(Self)
    }

    /// For the header of that name, which leaves out a port that goes without saying.
    pub fn host(&self) -> &str {
        let authority = self.0.authority().map_or("", Authority::as_str);
        let host = authority.rsplit('@').next().unwrap_or(authority);
        host.strip_suffix(if is_secure(&self.0) { ":443" } else { ":80" }).unwrap_or(host)
    }
}

fn is_secure(url: &Uri) -> bool {
    url.scheme() == Some(&Scheme::HTTPS)
}

#[derive(Default)]
pub(super) struct Dialer {
    pub proxies: OnceLock<Matcher>,
    tls: OnceLock<Result<Arc<ClientConfig>, rustls::Error>>,
}

impl Dialer {
    fn proxy(&self, origin: &Origin) -> Option<Intercept> {
        self.proxies.get_or_init(Matcher::from_env).intercept(&origin.0)
    }

    /// The proxy that is sent whole requests for this origin. One for `https` only gives a tunnel.
    pub fn forwarder(&self, origin: &Origin) -> Option<Intercept> {
        self.proxy(origin).filter(|_| !is_secure(&origin.0))
    }

    fn tls(&self) -> Result<Arc<ClientConfig>, rustls::Error> {
        let configure = || {
            let builder =
                ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
            let builder = builder.with_safe_default_protocol_versions()?.with_platform_verifier()?;
            let mut config = builder.with_no_client_auth();
            config.alpn_protocols = vec![b"http/1.1".to_vec()];
            Ok(Arc::new(config))
        };
        self.tls.get_or_init(configure).clone()
    }

    pub async fn connect(&self, origin: &Origin) -> Result<Connection, BoxError> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_keepalive(Some(KEEPALIVE));
        let stream: Box<dyn Stream> = match self.proxy(origin) {
            Some(proxy) if is_secure(&origin.0) => {
                let mut tunnel = Tunnel::new(proxy.uri().clone(), HttpsConnector::from((tcp, self.tls()?)));
                if let Some(login) = proxy.basic_auth() {
                    tunnel = tunnel.with_auth(login.clone());
                }
                Box::new(HttpsConnector::from((tunnel, self.tls()?)).oneshot(origin.0.clone()).await?)
            }
            proxy => match proxy.as_ref().map_or(&origin.0, Intercept::uri).clone() {
                url if is_secure(&url) => {
                    Box::new(HttpsConnector::from((tcp, self.tls()?)).oneshot(url).await?)
                }
                url => Box::new(tcp.oneshot(url).await?),
            },
        };
        Ok(Connection::over(stream).await?)
    }
}
