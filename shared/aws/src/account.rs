//! What every AWS client is built from. The SDK speaks through our own [`Http`] port, so the process has one
//! TLS stack, one set of roots and one pool.

use std::{error::Error, fmt, iter, sync::Arc, time::Duration};

use aws_credential_types::{Credentials, provider::SharedCredentialsProvider};
use aws_sdk_dynamodb::config::{BehaviorVersion, IdentityCache, StalledStreamProtectionConfig};
use aws_smithy_async::rt::sleep::TokioSleep;
use aws_smithy_runtime_api::client::{
    http::{HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn},
    orchestrator::{HttpRequest, HttpResponse},
    result::{ConnectorError, SdkError},
};
use aws_smithy_types::{body::SdkBody, error::metadata::ProvideErrorMetadata, retry::RetryConfig};
use aws_types::{SdkConfig, app_name::AppName, region::Region};
use bytes::Bytes;
use ontact_ports::{Clock, Http, Unavailable};

/// For one attempt.
const TIMEOUT: Duration = Duration::from_secs(5);
/// DynamoDB's largest answer is 16 MB, before base64.
const MAX_ANSWER: usize = 32 << 20;

#[derive(Clone)]
pub struct Aws {
    pub(crate) region: String,
    pub(crate) credentials: Credentials,
    pub(crate) clock: Arc<dyn Clock>,
    endpoint: Option<String>,
    /// The function, so that a request's user agent says which one made it.
    name: Option<AppName>,
    http: Arc<dyn Http>,
}

impl Aws {
    /// Reads what Lambda sets, and `AWS_ENDPOINT_URL`. It looks in no file and asks no metadata service.
    pub fn from_variables(
        http: Arc<dyn Http>,
        clock: Arc<dyn Clock>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, String> {
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        let required = |name| variable(name).ok_or_else(|| format!("{name} is not set"));
        let (id, secret) = (required("AWS_ACCESS_KEY_ID")?, required("AWS_SECRET_ACCESS_KEY")?);
        Ok(Self {
            region: required("AWS_REGION")?,
            credentials: Credentials::new(id, secret, variable("AWS_SESSION_TOKEN"), None, "environment"),
            endpoint: variable("AWS_ENDPOINT_URL"),
            name: variable("AWS_LAMBDA_FUNCTION_NAME")
                .and_then(|name| AppName::new(format!("{name:.50}")).ok()),
            clock,
            http,
        })
    }

    /// The SDK retries with this. A conditional write must turn that off.
    pub fn config(&self) -> SdkConfig {
        let connector = SharedHttpConnector::new(Connector(self.http.clone()));
        let mut config = SdkConfig::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(Region::new(self.region.clone()))
            .credentials_provider(SharedCredentialsProvider::new(self.credentials.clone()))
            .identity_cache(IdentityCache::no_cache())
            .retry_config(
                RetryConfig::standard().with_max_attempts(4).with_initial_backoff(Duration::from_millis(50)),
            )
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
            .sleep_impl(TokioSleep::new())
            .http_client(http_client_fn(move |_, _| connector.clone()));
        config.set_endpoint_url(self.endpoint.clone());
        config.set_app_name(self.name.clone());
        config.build()
    }
}

struct Connector(Arc<dyn Http>);

impl fmt::Debug for Connector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Connector")
    }
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let http = self.0.clone();
        HttpConnectorFuture::new(async move {
            let request = request.try_into_http1x().map_err(|error| ConnectorError::user(error.into()))?;
            // None of the operations that we call streams its body.
            let request = request.map(|body| Bytes::copy_from_slice(body.bytes().unwrap_or_default()));
            let response = http.send(request, TIMEOUT, MAX_ANSWER).await;
            let response = response.map_err(|error| ConnectorError::io(error.into()))?;
            HttpResponse::try_from(response.map(SdkBody::from))
                .map_err(|error| ConnectorError::other(error.into(), None))
        })
    }
}

/// Names the service and the cause, and quotes no response, which could hold a secret.
pub(crate) fn unavailable<E>(service: &str, error: &SdkError<E, HttpResponse>) -> Unavailable
where
    E: Error + ProvideErrorMetadata + 'static,
{
    Unavailable(match (error.code(), error.raw_response()) {
        (Some(code), _) => format!("{service} answered {code}: {}", error.message().unwrap_or_default()),
        (None, Some(response)) => {
            format!("{service} gave an unreadable answer, with status {}", response.status())
        }
        (None, None) => {
            let cause = iter::successors(Some(error as &dyn Error), |&cause| cause.source()).last();
            format!("{service} can't be reached: {}", cause.unwrap_or(error))
        }
    })
}
