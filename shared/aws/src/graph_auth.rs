//! The two ways in which the AWS host proves itself to the graph: its role, or a secret.

use std::{
    fmt::Display,
    time::{Duration, UNIX_EPOCH},
};

use aws_sigv4::{
    http_request::{SignableBody, SignableRequest, SigningSettings, sign},
    sign::v4::SigningParams,
};
use ontact_ports::{HttpRequest, Secrets, Time, Unavailable, async_trait};
use ontact_remote::{Authorize, Scheme};

use crate::{Aws, SecretsManager};

/// SigV4, for Neptune's IAM authentication.
pub struct NeptuneSigner(pub Aws);

#[async_trait]
impl Authorize for NeptuneSigner {
    async fn authorize(&self, request: &mut HttpRequest, _fresh: bool) -> Result<(), Unavailable> {
        let failed =
            |cause: &dyn Display| Unavailable(format!("the graph's request can't be signed: {cause}"));
        let identity = self.0.credentials.clone().into();
        let now: Duration = self.0.clock.now().since(Time(0));
        let parameters = SigningParams::builder()
            .identity(&identity)
            .region(&self.0.region)
            .name("neptune-db")
            .time(UNIX_EPOCH + now)
            .settings(SigningSettings::default())
            .build()
            .map_err(|error| failed(&error))?;
        let headers =
            request.headers().iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        let body = SignableBody::Bytes(request.body());
        let signed =
            SignableRequest::new(request.method().as_str(), request.uri().to_string(), headers, body)
                .and_then(|signable| sign(signable, &parameters.into()))
                .map_err(|error| failed(&error))?;
        signed.into_parts().0.apply_to_request_http1x(request);
        Ok(())
    }
}

/// A password or token that is kept in Secrets Manager, and read again when the graph refuses it.
pub struct SecretCredential {
    scheme: Scheme,
    secrets: SecretsManager,
    secret: String,
}

impl SecretCredential {
    /// `secret` is an ARN or a full name.
    pub fn new(aws: &Aws, scheme: Scheme, secret: String) -> Self {
        Self { scheme, secrets: SecretsManager::new(aws, String::new()), secret }
    }
}

#[async_trait]
impl Authorize for SecretCredential {
    async fn authorize(&self, request: &mut HttpRequest, fresh: bool) -> Result<(), Unavailable> {
        let credential = self.secrets.get(&self.secret, fresh).await?.ok_or_else(|| {
            Unavailable(format!(
                "the graph's credential has no value; set {}",
                self.secrets.place(&self.secret)
            ))
        })?;
        self.scheme.present(&credential, request)
    }
}
