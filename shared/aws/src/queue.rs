//! The [`Queue`] port on SQS, with a queue for each lane.

use std::{collections::HashMap, sync::OnceLock, time::Duration};

use aws_sdk_sqs::Client;
use ontact_ports::{Lane, Queue, Unavailable, async_trait};
use serde::{Deserialize, Serialize};

use crate::{Aws, account::unavailable};

const LONGEST_DELAY: Duration = Duration::from_secs(900);
/// However it is escaped, its message is within SQS's 1 MiB.
const LONGEST_KEY: usize = 100_000;

/// The body of a message, as JSON.
#[derive(Debug, Serialize, Deserialize)]
pub struct Nudge {
    pub key: String,
}

pub struct SqsQueue {
    aws: Aws,
    client: OnceLock<Client>,
    urls: HashMap<Lane, String>,
}

impl SqsQueue {
    /// Reads `ONTACT_QUEUE_WORK_URL`, and its like for each other lane.
    pub fn from_variables(aws: &Aws, variable: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let url = |lane: Lane| {
            let name = format!("ONTACT_QUEUE_{}_URL", lane.name().to_uppercase());
            variable(&name).map(|url| (lane, url)).ok_or_else(|| format!("{name} is not set"))
        };
        let urls = Lane::ALL.into_iter().map(url).collect::<Result<_, _>>()?;
        Ok(Self { aws: aws.clone(), client: OnceLock::new(), urls })
    }
}

#[async_trait]
impl Queue for SqsQueue {
    async fn nudge(&self, lane: Lane, key: &str, delay: Duration) -> Result<(), Unavailable> {
        if delay > LONGEST_DELAY {
            return Ok(());
        }
        if key.len() > LONGEST_KEY {
            return Err(Unavailable(format!("a key of over {LONGEST_KEY} bytes can't be queued")));
        }
        // Rounded up, since a message that came early would find nothing due.
        let seconds = delay.as_secs() + u64::from(delay.subsec_nanos() > 0);
        let body = serde_json::to_string(&Nudge { key: key.into() })
            .map_err(|error| Unavailable(error.to_string()))?;
        let client = self.client.get_or_init(|| Client::new(&self.aws.config()));
        let message = client.send_message().set_queue_url(self.urls.get(&lane).cloned()).message_body(body);
        let sent = message.set_delay_seconds(seconds.try_into().ok()).send().await;
        sent.map(drop).map_err(|error| unavailable("SQS", &error))
    }
}
