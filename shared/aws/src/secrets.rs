//! The [`Secrets`] port on Secrets Manager, behind a cache.

use std::{collections::HashMap, sync::OnceLock, time::Duration};

use aws_sdk_secretsmanager::Client;
use ontact_ports::{Secret, Secrets, Time, Unavailable, async_trait};
use parking_lot::Mutex;

use crate::{Aws, account::unavailable};

const VALUE_KEPT: Duration = Duration::from_secs(300);
const MISS_KEPT: Duration = Duration::from_secs(10);
/// A system that refuses every call must not turn each of them into a read.
const BETWEEN_REFRESHES: Duration = Duration::from_secs(5);

struct Cached {
    value: Option<Secret>,
    until: Time,
    /// Until then it counts as fresh.
    fresh_until: Time,
}

pub struct SecretsManager {
    aws: Aws,
    client: OnceLock<Client>,
    prefix: String,
    cache: Mutex<HashMap<String, Cached>>,
    /// Those who miss the cache together share one read.
    reading: futures_util::lock::Mutex<()>,
}

impl SecretsManager {
    /// The secret `erp-key` is the one named `{prefix}erp-key`.
    pub fn new(aws: &Aws, prefix: String) -> Self {
        Self {
            aws: aws.clone(),
            client: OnceLock::new(),
            prefix,
            cache: Mutex::default(),
            reading: ().into(),
        }
    }

    fn cached(&self, name: &str, fresh: bool) -> Option<Option<Secret>> {
        let cache = self.cache.lock();
        let cached = cache.get(name)?;
        (self.aws.clock.now() < if fresh { cached.fresh_until } else { cached.until })
            .then(|| cached.value.clone())
    }

    async fn read(&self, name: &str) -> Result<Option<Secret>, Unavailable> {
        let client = self.client.get_or_init(|| Client::new(&self.aws.config()));
        match client.get_secret_value().secret_id(format!("{}{name}", self.prefix)).send().await {
            Ok(secret) => Ok(secret.secret_string().map(Secret::new)),
            // The second is how it answers for a secret that is scheduled for deletion.
            Err(error)
                if error.as_service_error().is_some_and(|error| {
                    error.is_resource_not_found_exception() || error.is_invalid_request_exception()
                }) =>
            {
                Ok(None)
            }
            Err(error) => Err(unavailable("Secrets Manager", &error)),
        }
    }
}

#[async_trait]
impl Secrets for SecretsManager {
    async fn get(&self, name: &str, fresh: bool) -> Result<Option<Secret>, Unavailable> {
        if let Some(value) = self.cached(name, fresh) {
            return Ok(value);
        }
        let _alone = self.reading.lock().await;
        if let Some(value) = self.cached(name, fresh) {
            return Ok(value);
        }
        let value = self.read(name).await?;
        let now = self.aws.clock.now();
        let until = now + if value.is_some() { VALUE_KEPT } else { MISS_KEPT };
        let fresh_until = if fresh { now + BETWEEN_REFRESHES } else { Time(0) };
        self.cache.lock().insert(name.into(), Cached { value: value.clone(), until, fresh_until });
        Ok(value)
    }

    fn place(&self, name: &str) -> String {
        format!("the text of the secret {}{name} in Secrets Manager", self.prefix)
    }
}
