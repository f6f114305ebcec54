//! Makes a connection: directly or through a proxy, and with or without TLS.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use http::{
    Uri,
    uri::{Authority, PathAndQuery, Scheme},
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
    pub fn of(url: &Uri) -> Result<Self, &'static str> {
        let web = "the URL must start with http:// or https://";
        let (scheme, authority) = url.scheme().zip(url.authority()).filter(|_| is_web(url)).ok_or(web)?;
        // A port that can't be read would pass for none, and the call would go to the usual one.
        if authority.port().is_none() && !authority.as_str().ends_with(authority.host()) {
            return Err("the URL's port is not a number below 65536");
        }
        let origin = Uri::builder().scheme(scheme.clone()).authority(authority.clone());
        origin.path_and_query(PathAndQuery::from_static("/")).build().map(Self).map_err(|_| web)
    }

    /// For the header of that name, which leaves out a port that goes without saying.
    pub fn host(&self) -> &str {
        let authority = self.0.authority().map_or("", Authority::as_str);
        let host = authority.rsplit('@').next().unwrap_or(authority);
        host.strip_suffix(if is_secure(&self.0) { ":443" } else { ":80" }).unwrap_or(host)
    }
}

fn is_web(url: &Uri) -> bool {
    url.scheme() == Some(&Scheme::HTTP) || is_secure(url)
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
            Some(proxy) if !is_web(proxy.uri()) => {
                return Err("only an HTTP or HTTPS proxy can be used".into());
            }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistyped_port_is_not_taken_for_the_usual_one() {
        let host = |url: &str| Origin::of(&url.parse().unwrap()).map(|origin| origin.host().to_owned());
        assert_eq!(host("https://a.invalid:443/b"), Ok("a.invalid".into()));
        assert_eq!(host("http://[::1]"), Ok("[::1]".into()));
        assert_eq!(host("http://a.invalid:8080"), Ok("a.invalid:8080".into()));
        for url in ["https://a.invalid:84433", "https://a.invalid:8443x"] {
            assert!(host(url).unwrap_err().contains("port"));
        }
    }
}
