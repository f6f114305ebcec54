//! Keeps each snapshot that a run has started on, so that a later deployment can finish or undo the run.

use std::sync::Arc;

use bytes::Bytes;
use ontact_model::Snapshot;
use ontact_ports::{
    Unavailable,
    store::{Expect, Write},
};
use parking_lot::Mutex;

use crate::Engine;

/// How many of them a process holds in memory.
const HELD: usize = 8;

/// The snapshots that are known to be in the store, the most recently added last.
#[derive(Default)]
pub(crate) struct Archive(Mutex<Vec<Arc<Snapshot>>>);

impl Archive {
    fn find(&self, id: &str) -> Option<Arc<Snapshot>> {
        self.0.lock().iter().find(|snapshot| snapshot.id() == id).cloned()
    }

    fn hold(&self, snapshot: &Arc<Snapshot>) {
        let mut held = self.0.lock();
        held.retain(|other| other.id() != snapshot.id());
        if held.len() == HELD {
            held.remove(0);
        }
        held.push(snapshot.clone());
    }
}

impl Engine {
    /// Must precede the first commit that names the snapshot.
    pub(crate) async fn keep(&self, snapshot: &Arc<Snapshot>) -> Result<(), Unavailable> {
        if self.archive.find(snapshot.id()).is_some() {
            return Ok(());
        }
        // A marker is read rather than the snapshot, whose size would then count in every cold start.
        let (key, marker) =
            (format!("snapshot/{}", snapshot.id()), format!("snapshot/{}/kept", snapshot.id()));
        if !matches!(self.ports.store.get(&[&marker]).await?.as_slice(), [Some(_)]) {
            let put = |key, body| Write {
                key,
                expect: Expect::Anything,
                item: Some(self.item(body, None)),
                listings: Vec::new(),
            };
            let bytes = snapshot.bytes().map_err(|error| Unavailable(error.to_string()))?;
            self.commit(&[put(key, bytes), put(marker, Bytes::new())]).await?;
        }
        self.archive.hold(snapshot);
        Ok(())
    }

    pub(crate) async fn snapshot_by_id(&self, id: &str) -> Result<Arc<Snapshot>, Unavailable> {
        if let Some(snapshot) =
            Some(self.snapshot()).filter(|deployed| deployed.id() == id).or_else(|| self.archive.find(id))
        {
            return Ok(snapshot);
        }
        let item = self.ports.store.get(&[&format!("snapshot/{id}")]).await?.pop().flatten();
        let item = item.ok_or_else(|| Unavailable(format!("the snapshot {id} is missing from the store")))?;
        let snapshot = Arc::new(
            Snapshot::open(item.body).map_err(|error| Unavailable(format!("snapshot {id}: {error}")))?,
        );
        self.archive.hold(&snapshot);
        Ok(snapshot)
    }
}
