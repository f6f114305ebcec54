//! Plays a scenario's script, a line at a time.

use std::{collections::BTreeMap, sync::Arc};

use ontact_engine::{Event, ForAction, Refusal, RunFilter};
use ontact_model::{Actor, Notify, Trigger};
use serde_json::{Map, Value, json};

use crate::{
    Mistake, Scenario, Suite, expect,
    host::Host,
    scenario::{Deed, Line, Request, Stub},
    stubs::{Point, Stubs},
};

/// Gives the calls that it made, if everything was as expected.
pub async fn as_written(suite: &Suite, scenario: &Scenario) -> Result<Vec<Point>, Mistake> {
    let mut player = Player::new(Host::start(suite, scenario, Stubs::new(scenario, None)));
    for line in &scenario.script {
        let seen = player.play(line).await;
        let unmet = match player.host.stubs.is_out_of_turns() {
            true => Some(format!(
                "the model was asked again after the {} turns under `model`",
                scenario.model.len()
            )),
            false => expect::unmet(&player.host, &line.expect, &seen),
        };
        if let Some(message) = unmet {
            return Err(Mistake { file: scenario.file.clone(), line: line.number, message });
        }
    }
    if let Some(Stub { line, path: Some(path), .. }) = player.host.stubs.unused_paths().next() {
        return Err(Mistake {
            file: scenario.file.clone(),
            line: *line,
            message: format!("no call fitted the stub for {path}"),
        });
    }
    Ok(player.host.stubs.sent().into_iter().map(|sent| sent.point).collect())
}

/// A run or a plan, and who asked for it.
#[derive(Clone)]
struct Started {
    id: String,
    by: Option<Arc<Actor>>,
}

pub struct Player {
    pub host: Arc<Host>,
    inspector: Actor,
    run: Option<Started>,
    named: BTreeMap<String, Started>,
    plan: Option<Started>,
    conversation: Option<String>,
}

impl Player {
    pub fn new(host: Arc<Host>) -> Self {
        let inspector = host.inspector("inspector");
        Self { host, inspector, run: None, named: BTreeMap::new(), plan: None, conversation: None }
    }

    /// Gives what `expect` is held against: a plan, or the run as it now stands. It is null before there is either.
    pub async fn play(&mut self, line: &Line) -> Result<Value, Refusal> {
        if let Some(picked) = line.run.as_ref().and_then(|name| self.named.get(name)) {
            self.run = Some(picked.clone());
        }
        let (host, mut by) = (self.host.clone(), None);
        let before = self.newest().await?;
        let mut answer = None;
        match &line.deed {
            None => {}
            Some(Deed::Advance(length)) => {
                tokio::time::sleep(*length).await;
                host.settle().await;
            }
            Some(Deed::Event(event)) => {
                let (event, engine) = (Event::from_json(event.clone())?, host.engine());
                host.request(engine.deliver(event, host.wait())).await.transpose()?;
            }
            Some(Deed::Request(request, claims)) => {
                let actor = by.insert(self.caller(request, claims.clone())?);
                answer = host.request(self.send((**request).clone(), actor)).await.transpose()?;
            }
        }
        // A new run is found by looking, since an event, a schedule and a crash give no answer that names it.
        let new = self.newest().await?.filter(|newest| Some(newest) != before.as_ref());
        let picked = line.run.as_ref().is_some_and(|name| self.named.contains_key(name));
        let keeps_to_its_run = match &line.deed {
            Some(Deed::Advance(_)) => {
                line.run.is_none() && self.run.as_ref().is_some_and(|run| run.by.is_some())
            }
            deed => deed.as_ref().is_some_and(Deed::continues_a_run),
        };
        match (new.filter(|_| !picked && !keeps_to_its_run), &line.run) {
            (Some(newest), name) => {
                self.run = Some(Started { id: answer.as_ref().map_or(newest, id), by });
                self.named.extend(name.clone().zip(self.run.clone()));
            }
            (None, Some(name)) if !picked => {
                return Err(Refusal::NotFound(format!(
                    "no run is named `{name}`, and this line starts none"
                )));
            }
            (None, _) => {}
        }
        match (answer, &self.run) {
            (Some(plan_or_hit), _) if plan_or_hit.get("cached").is_none_or(|cached| cached == true) => {
                Ok(plan_or_hit)
            }
            (_, Some(run)) => self.view(&run.id).await,
            (_, None) => Ok(Value::Null),
        }
    }

    /// A run that tells of another's task is not what a scenario is about.
    async fn newest(&self) -> Result<Option<String>, Refusal> {
        let (notifier, mut cursor) = (Trigger::caller(Notify::TRIGGER), None);
        loop {
            let filter = RunFilter { cursor, limit: Some(1), ..RunFilter::default() };
            let page = self.host.engine().runs(&self.inspector, filter).await?;
            let found =
                page.items.iter().find(|run| run.get("requested_by").is_none_or(|by| *by != notifier));
            if found.is_some() || page.next.is_none() {
                return Ok(found.map(id));
            }
            cursor = page.next;
        }
    }

    /// Newest first.
    pub async fn runs(&self) -> Result<Vec<Value>, Refusal> {
        let (mut runs, mut cursor) = (Vec::new(), None);
        loop {
            let page = self
                .host
                .engine()
                .runs(&self.inspector, RunFilter { cursor, ..RunFilter::default() })
                .await?;
            runs.extend(page.items);
            cursor = page.next;
            if cursor.is_none() {
                return Ok(runs);
            }
        }
    }

    pub async fn view(&self, id: &str) -> Result<Value, Refusal> {
        Ok(json!(self.host.engine().get_run(&self.inspector, id).await?))
    }

    fn caller(&self, request: &Request, claims: Option<Map<String, Value>>) -> Result<Arc<Actor>, Refusal> {
        let Some(mut claims) = claims else {
            let earlier = if matches!(request, Request::Execute {}) { &self.plan } else { &self.run };
            let earlier = earlier.as_ref().or(self.plan.as_ref()).and_then(|started| started.by.clone());
            return earlier.ok_or_else(|| {
                Refusal::Unauthenticated("say who asks, such as `as: { sub: ana, roles: [staff] }`".into())
            });
        };
        claims.entry("sub").or_insert("tester".into());
        let actor = Actor::from_claims(claims, "roles").map(Arc::new);
        actor.ok_or_else(|| Refusal::Unauthenticated("`sub` under `as` must be a name".into()))
    }

    async fn send(&mut self, request: Request, actor: &Arc<Actor>) -> Result<Value, Refusal> {
        let (engine, wait) = (self.host.engine(), self.host.wait());
        let earlier = |started: &Option<Started>, what: &str| {
            let missing = || Refusal::NotFound(format!("no earlier line has made a {what}"));
            started.as_ref().map(|started| started.id.clone()).ok_or_else(missing)
        };
        let run = match request {
            Request::Invoke(ForAction { action, request }) => {
                engine.invoke(actor, &action, request, None, wait).await?
            }
            Request::Plan(ForAction { action, request }) => {
                let plan = engine.plan(actor, &action, request, wait).await?;
                self.plan = Some(Started { id: id(&plan), by: Some(actor.clone()) });
                return Ok(plan);
            }
            Request::Execute {} => engine.execute(actor, &earlier(&self.plan, "plan")?, wait).await?,
            Request::Answer(reply) => {
                let run = self.view(&earlier(&self.run, "run")?).await?;
                let task = run
                    .pointer("/tasks/0")
                    .ok_or_else(|| Refusal::Conflict("the run has no open task".into()))?;
                let reply = serde_json::from_value(reply.into())
                    .map_err(|error| Refusal::Malformed(error.to_string()))?;
                engine.answer(actor, &id(task), reply, wait).await?
            }
            Request::Cancel { reason } => {
                let reason = reason.unwrap_or_else(|| format!("cancelled by {}", actor.sub));
                engine.cancel(actor, &earlier(&self.run, "run")?, reason, wait).await?
            }
            Request::Ask { message } => {
                let (conversation, run) =
                    engine.ask(actor, message, self.conversation.clone(), None, wait).await?;
                self.conversation = Some(conversation);
                run
            }
        };
        Ok(json!(run))
    }
}

pub fn id(of: &Value) -> String {
    of.get("id").and_then(Value::as_str).unwrap_or_default().to_owned()
}
