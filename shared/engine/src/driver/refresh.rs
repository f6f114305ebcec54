//! A Mutation has its subject read afresh, under the subject's lock, before policy is asked.

use std::{sync::Arc, time::Duration};

use ontact_model::{Action, Handler, ResultType, Snapshot, dispatch::family};
use ontact_rdf::{Iri, View};

use super::{Driver, Flow, Halt, top};
use crate::{
    records::{Edit, Failure, Invocation},
    road::Road,
};

/// A refresh is made again if the first effect has had to wait for longer.
const FRESH_FOR: Duration = Duration::from_secs(60);

impl Driver<'_> {
    /// `None` if the top frame is ready to be judged. Whatever is wrong with it is left for that to find.
    pub(super) async fn refresh(&mut self) -> Result<Option<Flow>, Halt> {
        let (engine, snapshot, run) = (self.engine(), self.snapshot.clone(), self.session.head.run.clone());
        let frame = top(&mut self.target)?;
        let named = snapshot.action(&frame.invocation.action);
        let refreshes =
            named.is_some_and(|named| family(&snapshot, named).any(|action| action.refresh.is_some()));
        if !refreshes || frame.refreshed.is_some_and(|at| engine.now().since(at) < FRESH_FOR) {
            return Ok(None);
        }
        let invocation = frame.invocation.clone();
        let road = Road { snapshot: &snapshot, actor: invocation.actor(&run), now: engine.now() };
        let locate = |view: &dyn View| {
            road.locate(view, &invocation).ok().map(|located| (located.dispatched.action, located.key))
        };
        let Some((action, key)) = self.known.read(&*engine.ports.graph, &snapshot, locate).await? else {
            return Ok(None);
        };
        let (Some(query), Some(subject)) =
            (action.refresh.as_ref().and_then(|iri| snapshot.action(iri)), &invocation.subject)
        else {
            return Ok(None);
        };
        if self.target.stack.len() == 1 {
            self.target.key = key;
        }
        let asks = |query: &Action| query.handler.as_ref().is_some_and(Handler::may_ask);
        if family(&snapshot, query).any(asks) {
            let message =
                format!("{} may wait for a person, so it can't refresh a subject that is locked", query.name);
            return Err(Halt::Failed(Failure::new("refresh_failed", message)));
        }
        if let Some(flow) = self.lock(subject).await? {
            return Ok(Some(flow));
        }
        self.hold(Duration::ZERO).await?;
        let (action, payload) = (query.iri.clone(), Arc::default());
        self.target.push(Invocation { action, payload, fresh: true, refreshes: true, ..invocation });
        Ok(Some(Flow::Go))
    }

    /// A failure within a refresh is its Mutation's, which becomes the top frame. Says whether it was one.
    pub(super) fn abandon_refresh(&mut self, failure: &mut Failure) -> bool {
        let Some(at) = self.target.stack.iter().position(|frame| frame.invocation.refreshes) else {
            return false;
        };
        self.target.stack.truncate(at);
        self.target.attempts = Default::default();
        self.release_lock();
        failure.code = "refresh_failed".into();
        failure.message = format!("the subject couldn't be refreshed: {}", failure.message);
        true
    }
}

/// A Query for things of the subject's kind must have read the subject itself. Any other is there to read
/// something that the subject refers to.
pub(super) fn check_refreshed(
    snapshot: &Snapshot,
    query: &Action,
    subject: Option<&Iri>,
    read: &[Edit],
) -> Result<(), Halt> {
    let classes = query.subject.as_ref().zip(query.result.as_ref().and_then(ResultType::class));
    let is_of_its_kind =
        classes.is_some_and(|(own, result)| snapshot.is_a(own, result) || snapshot.is_a(result, own));
    if is_of_its_kind && !read.iter().any(|edit| Some(&edit.subject) == subject) {
        return Err(Halt::Failed(Failure::new(
            "refresh_failed",
            format!("the answer to {} says nothing of it", query.name),
        )));
    }
    Ok(())
}
