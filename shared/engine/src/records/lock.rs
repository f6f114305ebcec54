//! A subject's lock, which also remembers what the next holder must know.

use std::{collections::BTreeMap, time::Duration};

use ontact_ports::{Time, graph::Stored};
use ontact_rdf::Iri;
use serde::{Deserialize, Serialize};

use super::{is_default, short};

/// No replica lags this long. A graph that still lacks a write has been restored or reloaded, and waiting
/// for it would block the subject for ever.
const LONGEST_LAG: Duration = Duration::from_secs(300);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Lock {
    /// The key of the record that holds it. While there is one, only that record's commits write the lock.
    #[serde(skip_serializing_if = "is_default")]
    pub holder: Option<String>,
    /// The call for attention that the holder waits on.
    #[serde(skip_serializing_if = "is_default")]
    pub task: Option<String>,
    /// The stamp of the last holder's write to the graph.
    pub stamp: Time,
    /// For each property, the latest effect on it that still stands.
    pub writers: BTreeMap<Iri, String>,
}

impl Lock {
    /// Whether a read of the graph shows the last holder's write.
    pub fn is_shown_by(&self, read: Option<&Stored>, now: Time) -> bool {
        read.is_some_and(|read| read.locked >= self.stamp) || now.since(self.stamp) > LONGEST_LAG
    }
}

pub(crate) fn lock_key(subject: &Iri) -> String {
    ["lock/", &short(subject.as_str())].concat()
}
