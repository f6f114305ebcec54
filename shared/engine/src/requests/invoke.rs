//! Invokes an action on one target, or only says whether it could be.

use std::sync::Arc;

use ontact_model::{Action, Actor, Snapshot};
use ontact_ports::store::Expect;
use ontact_rdf::View;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Invoke, RunView, Wait, actions::find};
use crate::{
    Engine, Refusal, digest,
    driver::{Driver, Origin},
    known::Known,
    records::{Head, Invocation, Run, Status, Target, WorkRef, run_key},
    road::{Road, default_subject},
    session::{Session, Stop},
};

/// Binds an idempotency key to its run.
#[derive(Serialize, Deserialize)]
struct Claim {
    run: String,
    request: String,
}

impl Engine {
    /// A caller who repeats an `idempotency_key` gets the first run back.
    pub async fn invoke(
        &self,
        actor: &Arc<Actor>,
        name: &str,
        request: Invoke,
        idempotency_key: Option<&str>,
        wait: Wait,
    ) -> Result<RunView, Refusal> {
        let (snapshot, id) = (self.snapshot(), self.new_id());
        let action = find(&snapshot, actor, name)?;
        let claim = idempotency_key.map(|key| {
            let mut asked = json!([
                action.iri,
                request.subject,
                request.key,
                request.payload.clone().unwrap_or_default()
            ]);
            asked.sort_all_objects();
            (
                format!("claim/{}", digest(&(&actor.sub, actor.agent(), key))),
                Claim { run: id.clone(), request: digest(&asked) },
            )
        });
        let mut write = None;
        if let Some((key, claim)) = &claim {
            let loaded = self.load::<Claim>(key).await?;
            if let Some(earlier) = loaded.record {
                return Box::pin(self.repeat(&earlier, claim, wait)).await;
            }
            write = Some(self.put(key.clone(), loaded.expect, claim, Some(self.retained_until())));
        }

        let mut known = Known::default();
        let invocation = self.invocation(&snapshot, &mut known, actor, action, request).await?;
        let run = Run {
            id,
            action: action.iri.clone(),
            name: action.name.clone(),
            snapshot: snapshot.id().to_owned(),
            actor: actor.clone(),
            payload: invocation.payload.clone(),
            started: self.now(),
        };
        let mut session = Session::new(self, Head::new(Arc::new(run), None), Expect::Absent, wait.until);
        session.claim = write;
        let mut driver = Driver::new(session, snapshot.clone(), Target::new(invocation), Origin::Request);
        driver.known = known;
        match (driver.drive().await, driver.session.is_stored(), claim) {
            (Ok(()), ..) if driver.cached.is_some() => {
                Ok(RunView::cached(&action.name, driver.cached.take().unwrap_or_default()))
            }
            (Ok(()), ..) if driver.session.head.is_at_rest() => {
                // A refresh stores the run before policy is asked, but its caller is refused like any other.
                if let Some(denial) = driver.session.head.error.as_ref().filter(|error| {
                    error.code == "forbidden" && driver.session.head.status == Status::Skipped
                }) {
                    return Err(Refusal::Forbidden(denial.message.clone()));
                }
                self.view(&driver.session.head, WorkRef::Target(&driver.target)).await
            }
            (Err(Stop::Refused(refusal)), ..) => Err(refusal),
            (Err(Stop::Unavailable(cause) | Stop::Uncommitted(cause)), false, _) => Err(cause.into()),
            (Err(_), false, Some((key, claim))) => match self.load::<Claim>(&key).await?.record {
                Some(earlier) => Box::pin(self.repeat(&earlier, &claim, wait)).await,
                None => Err(Refusal::Unavailable("the run could not be stored".into())),
            },
            // The run exists, so the caller must learn its id even if the store can't be read just now.
            _ => match Box::pin(self.await_run(&driver.session.key, wait)).await {
                Err(Refusal::Unavailable(_)) => Ok(RunView::unfinished(&driver.session.head)),
                other => other,
            },
        }
    }

    async fn repeat(&self, earlier: &Claim, claim: &Claim, wait: Wait) -> Result<RunView, Refusal> {
        if earlier.request != claim.request {
            return Err(Refusal::invalid("Idempotency-Key", "was already used for a different request"));
        }
        self.await_run(&run_key(&earlier.run), wait).await
    }

    pub(crate) async fn invocation(
        &self,
        snapshot: &Snapshot,
        known: &mut Known,
        actor: &Actor,
        action: &Action,
        request: Invoke,
    ) -> Result<Invocation, Refusal> {
        let road = Road { snapshot, actor, now: self.now() };
        let subject = match (&request.subject, &request.key) {
            (Some(_), Some(_)) => return Err(Refusal::Malformed("give `subject` or `key`, not both".into())),
            (Some(name), None) => Some(road.by_name(name)?),
            (None, Some(key)) => Some(
                known
                    .read(&*self.ports.graph, snapshot, |view: &dyn View| road.by_key(view, action, key))
                    .await??,
            ),
            (None, None) => default_subject(action),
        };
        Ok(Invocation::new(action.iri.clone(), subject, Arc::new(request.payload.unwrap_or_default())))
    }

    /// Takes the road as far as policy. It reads only the graph, and writes nothing.
    pub async fn validate(&self, actor: &Actor, name: &str, request: Invoke) -> Result<Value, Refusal> {
        let (snapshot, mut known) = (self.snapshot(), Known::default());
        let action = find(&snapshot, actor, name)?;
        let invocation = self.invocation(&snapshot, &mut known, actor, action, request).await?;
        let road = Road { snapshot: &snapshot, actor, now: self.now() };
        let judge = |view: &dyn View| {
            let handler = &road.dispatch(view, action, invocation.subject.as_ref())?.action.name;
            let (violations, verdict) = match road.locate(view, &invocation) {
                Ok(located) => (Vec::new(), road.decide(&located, &invocation).map_err(|denied| denied.0)),
                Err(Refusal::InvalidPayload(violations)) => {
                    (violations, Err("the payload breaks its contract".into()))
                }
                Err(refusal) => return Err(refusal),
            };
            Ok(json!({
                "conforms": violations.is_empty(),
                "violations": violations,
                "allowed": verdict.is_ok(),
                "reason": verdict.as_ref().map_or_else(String::as_str, |authorized| authorized.reason()),
                "needs_approval": verdict.as_ref().is_ok_and(|authorized| !authorized.consents().is_empty()),
                "handler": handler,
            }))
        };
        known.read(&*self.ports.graph, &snapshot, judge).await?
    }
}
