//! How an item is laid out in the table, and what DynamoDB lets a row and a transaction hold.
//!
//! `template.yaml` declares the same attributes and indexes.

use std::{cmp::Reverse, collections::HashMap};

use aws_sdk_dynamodb::{primitives::Blob, types::AttributeValue};
use ontact_ports::{
    Time, Unavailable,
    store::{Index, Item, Version, Write},
};

pub(super) type Row = HashMap<String, AttributeValue>;

pub(super) const KEY: &str = "pk";
pub(super) const VERSION: &str = "version";
pub(super) const BODY: &str = "body";
/// In place of the body: the name of its chunks.
pub(super) const CHUNKS: &str = "chunks";
/// In microseconds. `TTL` is the same in seconds, for DynamoDB.
const EXPIRES: &str = "expires";
const TTL: &str = "ttl";
pub(super) const ITEMS: &str = "item/";

/// The most body in one row. DynamoDB allows 400 KB, names and other attributes included.
pub(super) const MAX_BODY: usize = 380_000;
/// More than a row's other attributes can take, with no text over `MAX_TEXT`.
const OVERHEAD: usize = 12_000;
const MAX_TEXT: usize = 1000;
/// Under 4 MB even in base64, which is how some implementations count.
const MAX_TRANSACTION_BYTES: usize = 3_000_000;
const MAX_TRANSACTION_ROWS: usize = 100;
/// A partition takes 1,000 writes a second. Rows that are stored depend on this number.
const SHARDS: u8 = 8;

pub(super) fn item_key(key: &str) -> String {
    format!("{ITEMS}{key}")
}

pub(super) fn keyed(key: String) -> Row {
    Row::from([(KEY.into(), AttributeValue::S(key))])
}

/// An index's name, and the attributes that are its partition and sort keys.
pub(super) fn index_names(index: Index) -> [&'static str; 3] {
    match index {
        Index::Due => ["due", "due_group", "due_order"],
        Index::Recent => ["recent", "recent_group", "recent_order"],
        Index::Status => ["status", "status_group", "status_order"],
        Index::Owner => ["owner", "owner_group", "owner_order"],
        Index::Subject => ["subject", "subject_group", "subject_order"],
        Index::Action => ["action", "action_group", "action_order"],
    }
}

pub(super) fn shards(index: Index) -> u8 {
    if index.is_crowded() { SHARDS } else { 1 }
}

pub(super) fn partition(group: &str, shard: u8) -> AttributeValue {
    AttributeValue::S(format!("{shard}/{group}"))
}

/// The row for a write that isn't a delete. `chunks` names the body, if it is stored apart.
pub(super) fn encode(write: &Write, item: &Item, chunks: Option<String>) -> Row {
    let mut row = keyed(item_key(&write.key));
    let mut set = |name: &str, value| row.insert(name.into(), value);
    set(VERSION, AttributeValue::N(item.version.0.to_string()));
    match chunks {
        Some(name) => set(CHUNKS, AttributeValue::S(name)),
        None => set(BODY, AttributeValue::B(Blob::new(item.body.to_vec()))),
    };
    if let Some(expires) = item.expires {
        set(EXPIRES, AttributeValue::N(expires.0.to_string()));
        set(TTL, AttributeValue::N((expires.seconds() + 1).to_string()));
    }
    let [spread, ..] = *blake3::hash(write.key.as_bytes()).as_bytes();
    for listing in &write.listings {
        let [_, group, order] = index_names(listing.index);
        set(group, partition(&listing.group, spread % shards(listing.index)));
        set(order, AttributeValue::S(listing.order.clone()));
    }
    row
}

pub(super) fn text<'a>(row: &'a Row, name: &str) -> Option<&'a str> {
    row.get(name)?.as_s().ok().map(String::as_str)
}

pub(super) fn version(row: &Row) -> Option<Version> {
    row.get(VERSION)?.as_n().ok()?.parse().ok().map(Version)
}

pub(super) fn expires(row: &Row) -> Option<Time> {
    row.get(EXPIRES)?.as_n().ok()?.parse().ok().map(Time)
}

pub(super) fn take_body(row: &mut Row) -> Option<Vec<u8>> {
    if let AttributeValue::B(body) = row.remove(BODY)? { Some(body.into_inner()) } else { None }
}

/// The positions of the writes whose bodies must be stored apart for the commit to fit: the largest ones.
pub(super) fn oversized(writes: &[Write]) -> Result<Vec<usize>, Unavailable> {
    if writes.len() > MAX_TRANSACTION_ROWS {
        return Err(Unavailable(format!("a commit has more than {MAX_TRANSACTION_ROWS} writes")));
    }
    for write in writes {
        let listed = write.listings.iter().flat_map(|listing| [&listing.group, &listing.order]);
        if listed.chain([&write.key]).any(|text| text.is_empty() || text.len() > MAX_TEXT) {
            return Err(Unavailable(format!("a key or listing is empty or over {MAX_TEXT} bytes")));
        }
    }
    let size = |write: &Write| write.item.as_ref().map_or(0, |item| item.body.len());
    let mut sizes: Vec<(usize, usize)> = writes.iter().map(size).enumerate().collect();
    sizes.sort_by_key(|&(_, size)| Reverse(size));
    let mut total: usize = sizes.iter().map(|(_, size)| size + OVERHEAD).sum();
    let must_go = |&(_, size): &(usize, usize)| {
        let over = size > MAX_BODY || total > MAX_TRANSACTION_BYTES;
        total -= size;
        over
    };
    Ok(sizes.into_iter().take_while(must_go).map(|(at, _)| at).collect())
}

#[cfg(test)]
mod tests {
    use ontact_ports::store::Expect;

    use super::*;

    fn sized(sizes: &[usize]) -> Vec<Write> {
        let item = |size| Item { version: Version(1), body: vec![0; size].into(), expires: None };
        let write = |&size| Write {
            key: "k".into(),
            expect: Expect::Anything,
            item: Some(item(size)),
            listings: vec![],
        };
        sizes.iter().map(write).collect()
    }

    #[test]
    fn only_what_would_break_a_limit_is_stored_apart() {
        assert_eq!(oversized(&sized(&[5, MAX_BODY + 1, MAX_BODY])).unwrap(), [1]);
        assert_eq!(oversized(&sized(&[250_000; 25])).unwrap().len(), 15);
        assert!(oversized(&sized(&[0; 101])).is_err());
    }
}
