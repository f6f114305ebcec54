//! The [`Store`] port on one DynamoDB table, with a keys-only secondary index for each [`Index`].
//!
//! [`Index`]: ontact_ports::store::Index

mod chunks;
mod commit;
mod list;
mod read;
mod row;

use std::{collections::HashMap, sync::OnceLock, time::Duration};

use aws_sdk_dynamodb::{Client, config::Builder};
use aws_smithy_types::retry::RetryConfig;
use futures_util::future::try_join_all;
use ontact_ports::{
    Store, Unavailable, async_trait,
    store::{CommitError, Item, Listed, Range, Write},
};

use crate::Aws;

const SERVICE: &str = "DynamoDB";

pub struct DynamoStore {
    aws: Aws,
    table: String,
    client: OnceLock<Client>,
    committer: OnceLock<Client>,
}

impl DynamoStore {
    pub fn new(aws: &Aws, table: String) -> Self {
        Self { aws: aws.clone(), table, client: OnceLock::new(), committer: OnceLock::new() }
    }

    fn client(&self) -> &Client {
        self.client.get_or_init(|| Client::new(&self.aws.config()))
    }

    /// It never retries: the repeat of a conditional write that had landed would look like a conflict.
    fn committer(&self) -> &Client {
        self.committer.get_or_init(|| {
            // In the shared configuration, the SDK would replace this with DynamoDB's default.
            Client::from_conf(Builder::from(&self.aws.config()).retry_config(RetryConfig::disabled()).build())
        })
    }

    /// A random pause, whose bound doubles with each attempt.
    async fn back_off(&self, attempt: u32) {
        let bound = 20_000_u64 << attempt.min(5);
        self.aws.clock.sleep(Duration::from_micros(self.aws.clock.random() % bound)).await;
    }
}

#[async_trait]
impl Store for DynamoStore {
    async fn get(&self, keys: &[&str]) -> Result<Vec<Option<Item>>, Unavailable> {
        let rows = self.rows(keys.iter().map(|key| row::item_key(key))).await?;
        let items = rows.into_iter().map(|(key, row)| async move {
            let item = self.item(&key, row).await?;
            Ok::<_, Unavailable>((key, item))
        });
        let items: HashMap<String, Option<Item>> = try_join_all(items).await?.into_iter().collect();
        Ok(keys.iter().map(|key| items.get(&row::item_key(key)).cloned().flatten()).collect())
    }

    async fn commit(&self, writes: &[Write]) -> Result<(), CommitError> {
        self.write(writes).await
    }

    async fn list(&self, range: &Range) -> Result<Vec<Listed>, Unavailable> {
        self.merge_shards(range).await
    }
}
