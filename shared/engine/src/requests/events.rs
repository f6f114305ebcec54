//! Events, and the runs that triggers start for them. Every way in which an event can arrive ends here.

use std::sync::Arc;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use futures_util::future::join_all;
use ontact_model::{
    Actor, Snapshot, Trigger, TriggerOn,
    expression::{Binding, Variables},
    json::nests_deeper,
    source::{Scope, Source},
};
use ontact_ports::store::{Expect, Write};
use serde_json::{Map, Value};

use super::{Invoke, Wait};
use crate::{
    Engine, Refusal, Trace, digest,
    driver::{Driver, Origin},
    known::Known,
    records::{Failure, Happening, Head, Invocation, Run, Status, Target},
    session::{Session, kept},
};

/// The most of an event's own names that a timeline quotes.
const QUOTED: usize = 200;

#[derive(Debug)]
pub struct Event {
    kind: String,
    source: String,
    id: String,
    data: Value,
    trace: Option<Arc<Trace>>,
}

impl Event {
    fn name(&self) -> String {
        format!("the event {:.QUOTED$} from {:.QUOTED$}", self.id, self.source)
    }

    /// Reads a CloudEvent in its JSON format, or an EventBridge event.
    pub fn from_json(mut json: Map<String, Value>) -> Result<Self, Refusal> {
        let malformed = |why: &str| Refusal::Malformed(format!("the event {why}"));
        let (kind, data) =
            if json.contains_key("detail-type") { ("detail-type", "detail") } else { ("type", "data") };
        if json.get("specversion").is_some_and(|version| version != "1.0") {
            return Err(malformed("has a `specversion` other than \"1.0\""));
        }
        let data = match json.get("data_base64").and_then(Value::as_str) {
            Some(text) => BASE64_STANDARD
                .decode(text)
                .ok()
                .and_then(|bytes| serde_json::from_slice(&bytes).ok())
                .ok_or_else(|| malformed("has a `data_base64` that isn't JSON in base64"))?,
            None => json.remove(data).unwrap_or_default(),
        };
        let text = |name: &str| json.get(name).and_then(Value::as_str).filter(|text| !text.is_empty());
        let required = |name: &str| {
            text(name).map(str::to_owned).ok_or_else(|| malformed(&format!("needs `{name}`, as text")))
        };
        let trace = text("traceparent").and_then(|parent| Trace::parse(parent, text("tracestate")));
        Ok(Self { kind: required(kind)?, source: required("source")?, id: required("id")?, data, trace })
    }
}

/// Why a trigger fires, and what keeps it from firing twice for that.
pub(super) struct Firing<'a> {
    pub trigger: &'a Trigger,
    /// What its sources read.
    pub locals: Map<String, Value>,
    /// For the timeline.
    pub cause: String,
    pub run: String,
    /// It goes with the run's first commit. If it loses, there is no run.
    pub claim: Write,
}

/// A condition that can't be evaluated doesn't hold.
pub(super) fn wants(trigger: &Trigger, data: &Value) -> bool {
    trigger.when.as_ref().is_none_or(|when| {
        when.test(&Variables::default().with("event", Binding::Any(data)))
            .inspect_err(|cause| tracing::warn!(trigger = trigger.name, cause, "`when` can't be evaluated"))
            .unwrap_or(false)
    })
}

/// A service's, so that it can answer no task and nobody is asked on its behalf.
fn actor_of(trigger: &Trigger) -> Actor {
    let (sub, roles) = (Trigger::caller(&trigger.name), trigger.roles.clone());
    let claims = Map::from_iter([("sub".into(), sub.clone().into()), ("roles".into(), roles.clone().into())]);
    Actor { sub, roles, kind: ontact_model::ActorKind::Service, claims }
}

/// A field that the event lacks is left out of the payload, whose contract then decides.
fn request_for(trigger: &Trigger, locals: &Map<String, Value>) -> (Invoke, Option<Refusal>) {
    let get = |source: &Source| Scope::local(source, locals);
    let payload = trigger.payload.iter().filter_map(|(name, source)| Some((name.clone(), get(source)?)));
    let request = Invoke {
        subject: trigger.subject.as_ref().and_then(get).and_then(|name| Some(name.as_str()?.to_owned())),
        key: trigger.key.as_ref().and_then(get),
        payload: Some(payload.collect()),
    };
    let unnamed = request.subject.is_none() && request.key.is_none();
    let source = trigger.key.as_ref().or(trigger.subject.as_ref()).filter(|_| unnamed);
    (
        request,
        source.map(|source| Refusal::Malformed(format!("{source} doesn't name a subject in this event"))),
    )
}

impl Engine {
    /// [`Self::deliver`], for a caller who must hold a `send_events` role.
    pub async fn send_event(&self, actor: &Actor, event: Event, wait: Wait) -> Result<Vec<String>, Refusal> {
        if !actor.holds(&self.snapshot().project().access.send_events) {
            return Err(Refusal::Forbidden("sending events needs one of the `send_events` roles".into()));
        }
        self.deliver(event, wait).await
    }

    /// [`Self::deliver`], for a webhook whose signature has been checked. A signature may not cover the event's
    /// type, so an id that has come as one type is refused as any other.
    pub async fn receive(&self, event: Event, wait: Wait) -> Result<Vec<String>, Refusal> {
        let key = format!("received/{}", digest(&(&event.source, &event.id)));
        let kind = digest(&event.kind);
        let is_first =
            self.commit(&[self.put(key.clone(), Expect::Absent, &kind, Some(self.retained_until()))]).await?;
        if !is_first && self.load::<String>(&key).await?.record.is_some_and(|earlier| earlier != kind) {
            return Err(Refusal::Conflict("this event has come before, as another type".into()));
        }
        self.deliver(event, wait).await
    }

    /// Ends the waits that the event matches, and gives the run of each trigger that wants it. Delivered again,
    /// it gives the same ones and starts nothing, so after an error it is safe to try again.
    pub async fn deliver(&self, event: Event, wait: Wait) -> Result<Vec<String>, Refusal> {
        let snapshot = self.snapshot();
        let nesting = snapshot.project().limits.nesting;
        if nests_deeper(&event.data, nesting) {
            return Err(Refusal::TooLarge(format!(
                "the event nests more than {nesting} deep (the limit `nesting`)"
            )));
        }
        self.post(&snapshot, &event.kind, (&digest(&(&event.source, &event.id)), &event.name()), &event.data)
            .await?;
        let listening = snapshot.project().triggers.iter().filter(|trigger| {
            matches!(&trigger.on, TriggerOn::Event(kind) if *kind == event.kind)
                && wants(trigger, &event.data)
        });
        let runs: Vec<_> = listening.map(|trigger| self.run_once(&snapshot, trigger, &event, wait)).collect();
        Trace::within(event.trace.clone().or_else(Trace::current), join_all(runs)).await.into_iter().collect()
    }

    /// Run ids sort by time, so what derives from the event is the key under which its run's id is kept.
    async fn run_once(
        &self,
        snapshot: &Arc<Snapshot>,
        trigger: &Trigger,
        event: &Event,
        wait: Wait,
    ) -> Result<String, Refusal> {
        let key = format!("fired/{}", digest(&(&trigger.name, &event.source, &event.id)));
        let earlier = self.load::<String>(&key).await?;
        if let Some(run) = earlier.record {
            return Ok(run);
        }
        let run = self.new_id();
        let firing = Firing {
            trigger,
            locals: Map::from_iter([("event".into(), event.data.clone())]),
            cause: event.name(),
            claim: self.put(key.clone(), earlier.expect, &run, Some(self.retained_until())),
            run: run.clone(),
        };
        if self.fire(snapshot, firing, wait).await? {
            return Ok(run);
        }
        let winner = self.load::<String>(&key).await?.record;
        winner.ok_or_else(|| Refusal::Unavailable("the run could not be stored".into()))
    }

    /// Says whether the run was stored. Nobody is there to be refused, so a refusal is a run that has failed:
    /// operators can see why, and the same event can't succeed on a later delivery.
    pub(super) async fn fire(
        &self,
        snapshot: &Arc<Snapshot>,
        Firing { trigger, locals, cause, run, claim }: Firing<'_>,
        wait: Wait,
    ) -> Result<bool, Refusal> {
        let action = snapshot
            .action(&trigger.action)
            .ok_or_else(|| Refusal::NotFound(format!("there is no action {}", trigger.action)))?;
        let (actor, mut known) = (Arc::new(actor_of(trigger)), Known::default());
        let (request, unnamed) = request_for(trigger, &locals);
        let payload = Arc::new(request.payload.clone().unwrap_or_default());
        let invocation = match unnamed {
            Some(refusal) => Err(refusal),
            None => self.invocation(snapshot, &mut known, &actor, action, request).await,
        };
        let run = Run {
            id: run,
            action: action.iri.clone(),
            name: action.name.clone(),
            snapshot: snapshot.id().to_owned(),
            actor,
            payload: payload.clone(),
            started: self.now(),
        };
        let mut session = Session::new(self, Head::new(Arc::new(run), None), Expect::Absent, wait.until);
        session.claim = Some(claim);
        session.note(Happening::Started, cause);
        let target = match invocation {
            Ok(invocation) => {
                Target::new(Invocation { fresh: matches!(trigger.on, TriggerOn::Schedule(_)), ..invocation })
            }
            Err(refusal @ Refusal::Unavailable(_)) => return Err(refusal),
            Err(refusal) => {
                let mut target = Target::new(Invocation::new(action.iri.clone(), None, payload));
                target.stack.clear();
                (target.reason, target.ending) = (Some(refusal.to_string()), Some(Status::Skipped));
                session.note(Happening::Error, refusal.to_string());
                session.head.error = Some(Failure::from(refusal));
                target
            }
        };
        let mut driver = Driver::new(session, snapshot.clone(), target, Origin::Queue);
        driver.known = known;
        let turn = kept(driver.drive().await);
        if driver.session.is_stored() {
            return Ok(true);
        }
        Ok(turn.map(|_| false)?)
    }
}
