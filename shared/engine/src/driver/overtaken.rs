//! A writeback such as `${target.refunded + params.amount}` builds on the value that its saga began with. A
//! Query takes no lock, and may have read a newer one from the system since. That one stands.

use std::borrow::Cow;

use ontact_model::{Action, Argument, Saga, Snapshot};

use super::{Driver, Halt, astray, top};
use crate::{
    known::Known,
    records::{Happening, State, same_values},
};

/// The field that it writes, if it works the value out from that field.
fn builds_on(write: &Argument) -> Option<&str> {
    let name = write.slot.body_path().first()?;
    let mut roots = write
        .source
        .expressions()
        .flat_map(|expression| ["target", "before"].map(|root| expression.reads().field(root)));
    roots.any(|root| root.and_then(|root| root.field(name)).is_some()).then_some(name)
}

impl Driver<'_> {
    /// The saga, without the writes that have been overtaken.
    pub(super) async fn spare_newer_values<'s>(
        &mut self,
        snapshot: &Snapshot,
        action: &Action,
        saga: &'s Saga,
    ) -> Result<Cow<'s, Saga>, Halt> {
        let mut saga_now = Cow::Borrowed(saga);
        let class = action.subject.as_ref().and_then(|class| snapshot.class(class));
        let computed: Vec<_> =
            saga.writes.iter().filter_map(|write| class?.field(builds_on(write)?)).collect();
        if computed.is_empty() {
            return Ok(saga_now);
        }
        let graph = &*self.engine().ports.graph;
        let State::Calling { effect, .. } = &top(&mut self.target)?.state else { return Err(astray()) };
        self.known = Known::default();
        self.known.load(graph, snapshot, &effect.subject).await?;
        let now = effect.subject.as_ref().and_then(|subject| self.known.entity(subject));
        for field in computed {
            let then = effect.resets.iter().find(|(property, _)| *property == field.property);
            if now.zip(then).is_some_and(|(now, (_, then))| !same_values(now.values(&field.property), then)) {
                saga_now.to_mut().writes.retain(|write| builds_on(write) != Some(&field.name));
                let why = format!("{} isn't written back, since a newer value has been read", field.name);
                self.session.note(Happening::Skipped, why);
            }
        }
        Ok(saga_now)
    }
}
