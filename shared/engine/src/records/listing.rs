//! How far a Query's listing has got. Its size doesn't depend on the number of pages.

use ontact_ports::Time;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Output;
use crate::digest;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Listed {
    pub pages: usize,
    pub records: usize,
    pub removed: usize,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Listing {
    /// Before the first page was asked for.
    pub began: Time,
    pub count: Listed,
    /// Names the page under way, unless that is the first.
    pub cursor: Option<Value>,
    /// The `Link` of the response in hand.
    pub link: Option<String>,
    /// The digest of the cursor that followed the last page whose number was a power of two.
    milestone: String,
    /// The results so far, until they are too many to keep.
    pub output: Option<Output>,
    /// The last page is in the graph.
    pub complete: bool,
    /// The earlier listings whose leftovers a mirror has still to go through.
    pub earlier: Option<Vec<i64>>,
}

impl Listing {
    pub fn new(began: Time) -> Self {
        Self { began, output: Some(Output::default()), ..Self::default() }
    }

    /// Brent's method: a ring of any length is found within three times its pages, with no list of cursors.
    pub fn has_had(&self, cursor: &Value) -> bool {
        self.cursor.as_ref() == Some(cursor) || self.milestone == digest(cursor)
    }

    pub fn turn_page(&mut self, records: usize, next: Option<Value>) {
        self.count.pages += 1;
        self.count.records += records;
        if self.count.pages.is_power_of_two() {
            self.milestone = digest(&next);
        }
        (self.complete, self.cursor, self.link) = (next.is_none(), next, None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_ring_of_cursors_is_found() {
        for (lead, ring) in (0..20).flat_map(|lead| (1..20).map(move |ring| (lead, ring))) {
            let mut listing = Listing::default();
            let cursors = (0..3 * (lead + ring) + 1)
                .map(|n: usize| Value::from(if n < lead { n } else { lead + (n - lead) % ring }));
            let found = cursors.into_iter().position(|cursor| {
                let repeats = listing.has_had(&cursor);
                listing.turn_page(0, Some(cursor));
                repeats
            });
            assert!(found.is_some_and(|at| at >= lead + ring), "{lead} and {ring}: {found:?}");
        }
    }
}
