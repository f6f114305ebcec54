//! Bodies that are too large for their row, and the collection of those that no row names any more.
//!
//! A receipt is written first, then the chunks, then the row. Chunks belong to one attempt at one write, and
//! only the collector deletes them: when their receipt falls due and the row doesn't name them. So it makes
//! no difference whether the commit lost, its writer crashed, or the row was replaced, deleted or expired.

use std::{collections::HashMap, time::Duration};

use aws_sdk_dynamodb::{primitives::Blob, types::AttributeValue};
use futures_util::{StreamExt, TryStreamExt, stream};
use ontact_ports::{
    Store, Time, Unavailable,
    store::{Expect, Index, Item, Listing, Range, Version, Write},
};
use serde::{Deserialize, Serialize};

use super::{DynamoStore, SERVICE, row};
use crate::account::unavailable;

/// The receipts' group in the due index, and the start of their keys.
const RECEIPTS: &str = "~chunks/";
/// A commit is abandoned after this, well before its receipt falls due.
pub(super) const LONGEST_UPLOAD: Duration = Duration::from_secs(15 * 60);
const FIRST_LOOK: Duration = Duration::from_secs(3600);
const RAREST_LOOK: Duration = Duration::from_secs(30 * 24 * 3600);
const AT_ONCE: usize = 8;
/// The most receipts that one collection looks at.
const COLLECTED: usize = 1000;

#[derive(Serialize, Deserialize)]
struct Receipt {
    owner: String,
    written: Time,
}

/// A name is `COUNT.HASH.NONCE`.
fn chunk_keys(name: &str) -> impl Iterator<Item = String> {
    let count = name.split('.').next().and_then(|count| count.parse().ok()).unwrap_or(0_usize);
    (0..count).map(move |number| format!("chunk/{name}/{number}"))
}

impl DynamoStore {
    /// Returns the chunks' name.
    pub(super) async fn write_chunks(&self, owner: &str, body: &[u8]) -> Result<String, Unavailable> {
        let (parts, now) = (body.chunks(row::MAX_BODY), self.aws.clock.now());
        let name =
            format!("{}.{}.{:016x}", parts.len(), blake3::hash(body).to_hex(), self.aws.clock.random());
        self.file(&name, Some((Receipt { owner: owner.into(), written: now }, now + FIRST_LOOK))).await?;
        let puts: Vec<_> =
            chunk_keys(&name).zip(parts).map(|(key, part)| self.put_chunk(key, part)).collect();
        stream::iter(puts).buffer_unordered(AT_ONCE).try_collect::<()>().await?;
        Ok(name)
    }

    async fn put_chunk(&self, key: String, part: &[u8]) -> Result<(), Unavailable> {
        let put = self.client().put_item().table_name(&self.table).set_item(Some(row::keyed(key)));
        let put = put.item(row::BODY, AttributeValue::B(Blob::new(part)));
        put.send().await.map(drop).map_err(|error| unavailable(SERVICE, &error))
    }

    /// `None` unless they are all there and match their hash.
    pub(super) async fn read_chunks(&self, name: &str) -> Result<Option<Vec<u8>>, Unavailable> {
        let mut rows = self.rows(chunk_keys(name)).await?;
        let parts: Option<Vec<_>> = chunk_keys(name).map(|key| row::take_body(rows.get_mut(&key)?)).collect();
        let is_whole = |body: &Vec<u8>| name.split('.').nth(1) == Some(&blake3::hash(body).to_hex());
        Ok(parts.map(|parts| parts.concat()).filter(is_whole))
    }

    /// Writes a receipt with the time at which it is due, or deletes it.
    async fn file(&self, name: &str, receipt: Option<(Receipt, Time)>) -> Result<(), Unavailable> {
        let mut write = Write {
            key: format!("{RECEIPTS}{name}"),
            expect: Expect::Anything,
            item: None,
            listings: Vec::new(),
        };
        if let Some((receipt, due)) = receipt {
            let body = serde_json::to_vec(&receipt).map_err(|error| Unavailable(error.to_string()))?;
            write.item =
                Some(Item { version: Version(self.aws.clock.random()), body: body.into(), expires: None });
            let order = format!("{} {name}", due.sortable());
            write.listings.push(Listing { index: Index::Due, group: RECEIPTS.into(), order });
        }
        self.write_rows(&[write], HashMap::new()).await.map_err(|error| Unavailable(error.to_string()))
    }

    /// Deletes chunks that no row names, until `deadline` at the latest. Returns how many bodies went.
    pub async fn collect_chunks(&self, deadline: Time) -> Result<usize, Unavailable> {
        let below = Some(self.aws.clock.now().sortable());
        let range = Range {
            index: Index::Due,
            group: RECEIPTS.into(),
            above: None,
            below,
            descending: false,
            limit: COLLECTED,
        };
        let due = self.list(&range).await?;
        let looks: Vec<_> = due.iter().map(|listed| self.look_at(&listed.key, deadline)).collect();
        let gone: Vec<bool> = stream::iter(looks).buffer_unordered(AT_ONCE).try_collect().await?;
        Ok(gone.into_iter().filter(|&gone| gone).count())
    }

    /// Says whether the receipt's chunks were deleted.
    async fn look_at(&self, key: &str, deadline: Time) -> Result<bool, Unavailable> {
        let (name, now) = (key.trim_start_matches(RECEIPTS), self.aws.clock.now());
        if now >= deadline {
            return Ok(false);
        }
        let Some(item) = self.get(&[key]).await?.pop().flatten() else { return Ok(false) };
        let receipt: Receipt = serde_json::from_slice(&item.body)
            .map_err(|error| Unavailable(format!("{key} is damaged: {error}")))?;
        let owner = self.row(row::item_key(&receipt.owner)).await?;
        if owner.is_some_and(|owner| row::text(&owner, row::CHUNKS) == Some(name)) {
            // What has lasted is likely to last, so it is looked at ever more rarely.
            let due = now + now.since(receipt.written).clamp(FIRST_LOOK, RAREST_LOOK);
            self.file(name, Some((receipt, due))).await?;
            return Ok(false);
        }
        for key in chunk_keys(name) {
            let delete = self.client().delete_item().table_name(&self.table).set_key(Some(row::keyed(key)));
            delete.send().await.map_err(|error| unavailable(SERVICE, &error))?;
        }
        self.file(name, None).await?;
        Ok(true)
    }
}
