//! One entity: what the graph says of it, what the systems saw of it, and what will go wrong for it.

use serde_json::{Value, json};

use super::{Fault, Gate, Scene, Standing, proxy::Seen};

pub struct Subject {
    pub(super) scene: Scene,
    pub iri: String,
    pub key: String,
}

impl Subject {
    /// The body that invokes an action on it.
    pub fn with(&self, payload: Value) -> Value {
        json!({"key": self.key, "payload": payload})
    }

    /// Replaces these properties' values in the graph, behind any run's back.
    pub fn set(&self, facts: &str) -> &Self {
        self.scene.load(&format!("<{}> {facts} .", self.iri));
        self
    }

    /// Every value that the graph has for a property, with commas between.
    pub fn value(&self, property: &str) -> String {
        self.scene
            .operator()
            .column(&format!("SELECT ?value {{ <{}> {property} ?value }}", self.iri))
            .join(",")
    }

    /// A route is written as [`Self::calls`] gives it.
    pub fn inject(&self, route: &str, faults: impl IntoIterator<Item = Fault>) {
        self.scene.world.proxy.inject(&self.key, route, faults);
    }

    /// Holds the next request on a route, before the system sees it.
    pub fn hold_request(&self, route: &str) -> Gate {
        let gate = Gate::default();
        self.inject(route, [Fault::HoldRequest(gate.clone())]);
        gate
    }

    /// Holds the next reply on a route, after the system has acted.
    pub fn hold_reply(&self, route: &str) -> Gate {
        let gate = Gate::default();
        self.inject(route, [Fault::HoldReply(gate.clone())]);
        gate
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.scene.world.proxy.seen(&self.key)
    }

    /// Each request about it, such as `PUT /lab/items/*/level`. A `*` is a segment that has its key.
    pub fn calls(&self) -> Vec<String> {
        self.seen().iter().map(|seen| seen.route(&self.key)).collect()
    }

    pub fn count(&self, route: &str) -> usize {
        self.calls().iter().filter(|call| *call == route).count()
    }

    pub fn standing(&self) -> Standing {
        self.scene.world.lab.standing(&self.key)
    }

    /// For an item: its level in the graph and in the mock, and how many bookings and notices stand.
    #[track_caller]
    pub fn shows(&self, level: &str, bookings: usize, notices: usize) {
        let standing = self.standing();
        let found =
            (self.value("lab:level"), standing.level, standing.bookings.len(), standing.notices.len());
        assert_eq!(found, (level.into(), level.into(), bookings, notices), "after {:?}", self.calls());
    }

    #[track_caller]
    pub fn is_as_it_began(&self) {
        self.shows("LOW", 0, 0);
    }

    /// `Item.raise` has had each of its effects once.
    #[track_caller]
    pub fn is_raised(&self) {
        self.shows("HIGH", 1, 1);
    }

    #[track_caller]
    pub fn was_never_called_about(&self) {
        assert_eq!(self.calls(), [""; 0]);
    }
}
