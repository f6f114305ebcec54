//! Strongly consistent reads of any number of rows.

use std::collections::{BTreeSet, HashMap};

use aws_sdk_dynamodb::types::KeysAndAttributes;
use futures_util::{StreamExt, TryStreamExt, stream};
use ontact_ports::{Unavailable, store::Item};

use super::{
    DynamoStore, SERVICE,
    row::{self, Row},
};
use crate::account::unavailable;

const BATCH: usize = 100;
const BATCHES_AT_ONCE: usize = 8;
/// How often in a row a batch may come back with none of its keys processed.
const STALLS: u32 = 8;

impl DynamoStore {
    /// Those that exist, by key.
    pub(super) async fn rows(
        &self,
        keys: impl Iterator<Item = String>,
    ) -> Result<HashMap<String, Row>, Unavailable> {
        let keys: Vec<Row> = keys.collect::<BTreeSet<_>>().into_iter().map(row::keyed).collect();
        let batches: Vec<_> = keys.chunks(BATCH).map(|batch| self.batch(batch.to_vec())).collect();
        let rows: Vec<Row> = stream::iter(batches).buffer_unordered(BATCHES_AT_ONCE).try_concat().await?;
        Ok(rows.into_iter().filter_map(|row| Some((row::text(&row, row::KEY)?.to_owned(), row))).collect())
    }

    pub(super) async fn row(&self, key: String) -> Result<Option<Row>, Unavailable> {
        Ok(self.batch(vec![row::keyed(key)]).await?.pop())
    }

    async fn batch(&self, mut keys: Vec<Row>) -> Result<Vec<Row>, Unavailable> {
        if keys.len() == 1 {
            let read =
                self.client().get_item().table_name(&self.table).set_key(keys.pop()).consistent_read(true);
            return Ok(Vec::from_iter(read.send().await.map_err(|error| unavailable(SERVICE, &error))?.item));
        }
        let (mut rows, mut stalls) = (Vec::new(), 0);
        loop {
            let asked = keys.len();
            let wanted = KeysAndAttributes::builder().set_keys(Some(keys)).consistent_read(true).build();
            let wanted = wanted.map_err(|error| Unavailable(error.to_string()))?;
            let answer = self.client().batch_get_item().request_items(&self.table, wanted).send().await;
            let answer = answer.map_err(|error| unavailable(SERVICE, &error))?;
            rows.extend(answer.responses.into_iter().flat_map(HashMap::into_values).flatten());
            keys = answer
                .unprocessed_keys
                .into_iter()
                .flat_map(HashMap::into_values)
                .flat_map(|left| left.keys)
                .collect();
            stalls = if keys.len() < asked { 0 } else { stalls + 1 };
            if keys.is_empty() {
                return Ok(rows);
            } else if stalls == STALLS {
                return Err(Unavailable(format!("{SERVICE} keeps leaving keys unread")));
            }
            self.back_off(stalls).await;
        }
    }

    /// Joins a row with its chunks. If they are gone, the row has been replaced since it was read.
    pub(super) async fn item(&self, key: &str, mut row: Row) -> Result<Option<Item>, Unavailable> {
        let damaged = || Unavailable(format!("the row {key} is damaged, or its chunks are missing"));
        loop {
            let version = row::version(&row).ok_or_else(damaged)?;
            let body = match row::text(&row, row::CHUNKS) {
                Some(name) => self.read_chunks(name).await?,
                None => row::take_body(&mut row),
            };
            if let Some(body) = body {
                return Ok(Some(Item { version, body: body.into(), expires: row::expires(&row) }));
            }
            match self.row(key.into()).await? {
                None => return Ok(None),
                Some(newer) if newer == row => return Err(damaged()),
                Some(newer) => row = newer,
            }
        }
    }
}
