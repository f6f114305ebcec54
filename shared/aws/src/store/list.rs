//! Lists a group by reading the start of each of its shards, and merging them.

use aws_sdk_dynamodb::types::AttributeValue;
use futures_util::future::try_join_all;
use ontact_ports::{
    Unavailable,
    store::{Listed, Range},
};

use super::{DynamoStore, SERVICE, row};
use crate::account::unavailable;

impl DynamoStore {
    pub(super) async fn merge_shards(&self, range: &Range) -> Result<Vec<Listed>, Unavailable> {
        // DynamoDB refuses an empty bound, and bounds that cross.
        let above = range.above.as_deref().unwrap_or_default();
        if range.limit == 0 || range.below.as_deref().is_some_and(|below| below <= above) {
            return Ok(Vec::new());
        }
        let shards = (0..row::shards(range.index)).map(|shard| self.shard(range, shard));
        let mut listed = try_join_all(shards).await?.concat();
        listed.sort_by(|a, b| if range.descending { b.order.cmp(&a.order) } else { a.order.cmp(&b.order) });
        listed.truncate(range.limit);
        Ok(listed)
    }

    async fn shard(&self, range: &Range, shard: u8) -> Result<Vec<Listed>, Unavailable> {
        let [index, group, order] = row::index_names(range.index);
        let (above, below) =
            (range.above.as_deref().filter(|above| !above.is_empty()), range.below.as_deref());
        let bounds = match (above, below) {
            (Some(_), Some(_)) => format!(" AND {order} BETWEEN :above AND :below"),
            (Some(_), None) => format!(" AND {order} > :above"),
            (None, Some(_)) => format!(" AND {order} < :below"),
            (None, None) => String::new(),
        };
        let mut query = self
            .client()
            .query()
            .table_name(&self.table)
            .index_name(index)
            .key_condition_expression(format!("{group} = :group{bounds}"))
            .expression_attribute_values(":group", row::partition(&range.group, shard))
            .scan_index_forward(!range.descending)
            // BETWEEN takes in the bound at which we start.
            .limit(i32::try_from(range.limit.saturating_add(1)).unwrap_or(i32::MAX));
        for (name, bound) in [(":above", above), (":below", below)] {
            if let Some(bound) = bound {
                query = query.expression_attribute_values(name, AttributeValue::S(bound.into()));
            }
        }
        let (mut listed, mut start) = (Vec::new(), None);
        loop {
            let page = query.clone().set_exclusive_start_key(start).send().await;
            let page = page.map_err(|error| unavailable(SERVICE, &error))?;
            listed.extend(page.items().iter().filter_map(|row| {
                let order = row::text(row, order).filter(|&order| ![above, below].contains(&Some(order)))?;
                let key = row::text(row, row::KEY)?.strip_prefix(row::ITEMS)?;
                Some(Listed { order: order.into(), key: key.into() })
            }));
            start = page.last_evaluated_key;
            if start.is_none() || listed.len() >= range.limit {
                return Ok(listed);
            }
        }
    }
}
