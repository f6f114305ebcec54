//! Keeps idle connections for the next exchange.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    runtime::{self, Handle},
    time::Instant,
};

use super::{connection::Connection, dial::Origin};

/// Shorter than servers keep a connection. A POST on one that is being closed would be left in doubt.
const IDLE: Duration = Duration::from_secs(2);

/// The connections to one origin that one runtime watches, oldest first. Only that runtime hears of their
/// closing, and on another each answer would cross threads.
struct Shelf {
    place: (runtime::Id, Origin),
    idle: Vec<(Instant, Connection)>,
}

type Shelves = Mutex<Vec<Shelf>>;

#[derive(Default)]
pub(super) struct Pool(Arc<Shelves>);

impl Pool {
    pub fn take(&self, origin: &Origin) -> Option<Connection> {
        let runtime = Handle::current().id();
        loop {
            let is_ours = |shelf: &&mut Shelf| shelf.place.0 == runtime && shelf.place.1 == *origin;
            let (since, mut connection) = self.0.lock().iter_mut().find(is_ours)?.idle.pop()?;
            if since.elapsed() < IDLE && connection.is_ready() {
                return Some(connection);
            }
        }
    }

    pub fn keep(&self, origin: Origin, mut connection: Connection) {
        if !connection.is_ready() {
            return;
        }
        let (place, now, mut shelves) = ((Handle::current().id(), origin), Instant::now(), self.0.lock());
        match shelves.iter_mut().find(|shelf| shelf.place == place) {
            Some(shelf) => shelf.idle.push((now, connection)),
            None => {
                shelves.push(Shelf { place: place.clone(), idle: vec![(now, connection)] });
                tokio::spawn(clear(Arc::downgrade(&self.0), place));
            }
        }
    }
}

/// Closes a shelf's connections as they grow old, and takes it away once it is empty.
async fn clear(shelves: Weak<Shelves>, place: (runtime::Id, Origin)) {
    loop {
        tokio::time::sleep(IDLE).await;
        let Some(shelves) = shelves.upgrade() else { return };
        let mut shelves = shelves.lock();
        let Some(shelf) = shelves.iter_mut().find(|shelf| shelf.place == place) else { return };
        shelf.idle.retain(|(since, _)| since.elapsed() < IDLE);
        if shelf.idle.is_empty() {
            return shelves.retain(|shelf| shelf.place != place);
        }
    }
}
