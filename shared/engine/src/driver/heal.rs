//! A service's response has broken its contract, and a model is asked where its fields have gone.

use std::{sync::Arc, time::Duration};

use ontact_model::{Action, Kind, Saga, Snapshot};
use serde_json::Value;

use super::{Driver, Flow, Halt, Step, astray, saga, top};
use crate::{
    agent::healing::{self, Healing, Patch},
    records::{Edit, Failure, Frame, Happening, State},
    road::preview,
};

impl Frame {
    pub(super) fn healing(&mut self) -> Option<&mut Option<Healing>> {
        if let State::Calling { healing, .. } = &mut self.state { Some(healing) } else { None }
    }
}

/// Healing never adds a way to fail: whatever goes wrong in it, the original error is the one reported.
fn unhealed(original: Failure, why: String) -> Halt {
    Halt::Failed(Failure {
        diagnosis: Some(format!("the response no longer fits its mapping, and {why}")),
        ..original
    })
}

impl Driver<'_> {
    /// The patch to read the response with: one that a model has just given, or one that has already healed
    /// this action for this target.
    pub(super) fn patch(
        &mut self,
        snapshot: &Snapshot,
        handler: (&Action, &Saga),
    ) -> Result<Option<Patch>, Halt> {
        let Some(healing) = top(&mut self.target)?.healing().and_then(Option::as_mut) else {
            return Ok(self.target.healed.get(&handler.0.iri).cloned());
        };
        let (original, heard) = (healing.original.clone(), healing.heard.clone().ok_or_else(astray)?);
        let patch = self
            .completed(&handler.0.name, heard)
            .and_then(|completion| healing::patch(snapshot, handler, &completion));
        patch.map(Some).map_err(|why| unhealed(original, why))
    }

    /// The result has passed its contract with this patch, which is now offered to the author.
    pub(super) fn healed(
        &mut self,
        snapshot: &Snapshot,
        (action, saga): (&Action, &Saga),
        patch: Patch,
        edits: &[Edit],
    ) -> Result<(), Halt> {
        if let Some(Healing { original, .. }) = top(&mut self.target)?.healing().and_then(Option::take)
            && !healing::is_borne_out(snapshot, (action, saga), &patch, edits)
        {
            return Err(unhealed(original, "the model's patch points at no field of the response".into()));
        }
        // The next caller would not learn that a cached result had been healed.
        top(&mut self.target)?.ticket = None;
        let moves: Vec<String> =
            patch.iter().map(|(reference, to)| format!("`{reference}` from `{to}`")).collect();
        let detail = format!(
            "{} was healed by reading {}; change its mapping to match",
            action.name,
            moves.join(", ")
        );
        if self.target.healed.insert(action.iri.clone(), patch).is_none() {
            tracing::warn!(run = self.session.head.run.id, "{detail}");
            self.session.note(Happening::Healed, detail);
        }
        Ok(())
    }

    /// No call is sent again: only the response in hand is read another way.
    pub(super) async fn heal(
        &mut self,
        snapshot: &Arc<Snapshot>,
        (action, saga): (&Action, &Saga),
        failure: Failure,
    ) -> Step {
        let frame = top(&mut self.target)?;
        let Some(step) = saga.steps.last().filter(|step| step.healing && !frame.invocation.internal) else {
            return Err(Halt::Failed(failure));
        };
        if let Some(Healing { original, .. }) = frame.healing().and_then(Option::take) {
            return Err(unhealed(original, "it still doesn't with the model's patch".into()));
        }
        let scope = saga::sources(self).ok_or_else(astray)?;
        let exchange = (
            preview::request(&step.call, scope).ok(),
            scope.responses.and_then(|all| all.get(&step.name)).unwrap_or(&Value::Null),
        );
        let Some(question) = healing::question(snapshot, (action, saga), scope.actor, &failure, exchange)
        else {
            return Err(unhealed(failure, "it can't be healed: that takes `default` under [models], and a reference that no policy reads".into()));
        };
        *top(&mut self.target)?.healing().ok_or_else(astray)? =
            Some(Healing { original: failure, heard: None });
        self.target.push(question);
        if action.kind == Kind::Mutation {
            self.hold(Duration::ZERO).await?;
        }
        Ok(Flow::Go)
    }
}
