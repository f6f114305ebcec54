//! Makes, shows and executes plans.

use std::sync::Arc;

use ontact_model::Actor;
use ontact_ports::store::{Expect, Write};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{LISTED, Page, PlanRequest, RunView, Wait, actions::find, is_id, numeric_cursor};
use crate::{
    Engine, Refusal,
    bulk::{Bulk, Coordinator},
    plans::{PAGE, Plan, Planner, Stage, plan_key},
    records::{Happening, Head, Record, Run, run_key},
    road::Road,
    session::{Session, kept},
};

/// The most stored pages that one request looks through. A page may then be short, and still have a `next`.
const SCANNED: usize = 20;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TargetFilter {
    pub allowed: Option<bool>,
    pub cursor: Option<String>,
}

impl Engine {
    /// The plan has `"ready": false` if it couldn't be finished in time.
    pub async fn plan(
        &self,
        actor: &Arc<Actor>,
        name: &str,
        request: PlanRequest,
        wait: Wait,
    ) -> Result<Value, Refusal> {
        let (snapshot, (selector, payload)) = (self.snapshot(), request.into_parts()?);
        let action = find(&snapshot, actor, name)?;
        let plan = Plan {
            id: self.new_id(),
            action: action.iri.clone(),
            name: action.name.clone(),
            snapshot: snapshot.id().to_owned(),
            actor: actor.clone(),
            payload: Arc::new(payload),
            pages: 0,
            allowed: 0,
            denied: 0,
            consents: Vec::new(),
            irreversible: false,
            stage: Stage::Making { selector: None, after: None, due: self.now() },
        };
        let mut planner = Planner::new(self, snapshot.clone(), plan, Expect::Absent, wait.until);
        planner.plan(selector).await?;
        self.plan_view(actor, &planner.plan).await
    }

    /// Its maker and operators may see a plan, and so may whoever is asked to approve its run.
    async fn visible_plan(&self, actor: &Actor, id: &str) -> Result<(Plan, Expect), Refusal> {
        let missing = || Refusal::NotFound(format!("there is no plan {id}"));
        let loaded = if is_id(id) { self.load::<Plan>(&plan_key(id)).await? } else { return Err(missing()) };
        let plan = loaded.record.ok_or_else(missing)?;
        if plan.actor.sub != actor.sub && !self.is_operator(actor) {
            let Stage::Executed { run, .. } = &plan.stage else { return Err(missing()) };
            let record = self.load::<Record>(&run_key(run)).await?.record.ok_or_else(missing)?;
            if !self.may_see(actor, &record.head) && self.may_answer(actor, &record, true).await?.is_err() {
                return Err(missing());
            }
        }
        match plan.stage {
            Stage::Refused { refusal, .. } => Err(refusal),
            _ => Ok((plan, loaded.expect)),
        }
    }

    pub async fn get_plan(&self, actor: &Actor, id: &str) -> Result<Value, Refusal> {
        self.plan_view(actor, &self.visible_plan(actor, id).await?.0).await
    }

    pub async fn plan_targets(&self, actor: &Actor, id: &str, filter: TargetFilter) -> Result<Page, Refusal> {
        let from = numeric_cursor(filter.cursor.as_deref())?;
        self.plan_entries(actor, &self.visible_plan(actor, id).await?.0, from, filter.allowed).await
    }

    async fn plan_entries(
        &self,
        actor: &Actor,
        plan: &Plan,
        from: usize,
        allowed: Option<bool>,
    ) -> Result<Page, Refusal> {
        let mut items = Vec::new();
        for page in from / PAGE..plan.pages {
            if items.len() == LISTED || page == from / PAGE + SCANNED {
                return Ok(Page { items, next: Some((page * PAGE).to_string()) });
            }
            for (number, entry) in
                (page * PAGE..).zip(self.plan_page(&plan.id, page).await?).filter(|(number, entry)| {
                    *number >= from && allowed.is_none_or(|wanted| wanted == entry.allowed)
                })
            {
                if items.len() == LISTED {
                    return Ok(Page { items, next: Some(number.to_string()) });
                }
                let mut view = entry.view();
                self.withhold_before(actor, view.get_mut("changes"));
                items.push(view);
            }
        }
        Ok(Page { items, next: None })
    }

    async fn plan_view(&self, actor: &Actor, plan: &Plan) -> Result<Value, Refusal> {
        let (expires, run) = match &plan.stage {
            Stage::Ready { expires } => (Some(expires), None),
            Stage::Executed { expires, run } => (Some(expires), Some(run)),
            Stage::Making { .. } | Stage::Refused { .. } => (None, None),
        };
        Ok(json!({
            "id": plan.id,
            "action": plan.name,
            "requested_by": plan.actor.sub,
            "payload": plan.payload,
            "ready": expires.is_some(),
            "expires_at": expires.map(ToString::to_string),
            "needs_approval": !plan.consents.is_empty(),
            "irreversible": plan.irreversible,
            "allowed": plan.allowed,
            "denied": plan.denied,
            "run": run,
            "targets": self.plan_entries(actor, plan, 0, None).await?.items,
        }))
    }

    /// A ready plan that this agent made, and the write that makes `run` the only one to execute it.
    pub(crate) async fn plan_to_execute(
        &self,
        agent: &Actor,
        id: &str,
        run: &str,
    ) -> Result<(Plan, Write), Refusal> {
        let missing = || Refusal::NotFound(format!("there is no plan {id}"));
        if !is_id(id) {
            return Err(missing());
        }
        let loaded = self.load::<Plan>(&plan_key(id)).await?;
        let mut plan = loaded.record.filter(|plan| plan.is_made_by(agent)).ok_or_else(missing)?;
        match plan.stage {
            Stage::Ready { expires } if expires > self.now() => {
                plan.stage = Stage::Executed { expires, run: run.into() };
                let claim = self.put_plan(&plan, loaded.expect);
                Ok((plan, claim))
            }
            Stage::Executed { .. } => Err(Refusal::Conflict("the plan has been executed already".into())),
            Stage::Making { .. } => Err(Refusal::Conflict("the plan isn't ready yet".into())),
            _ => Err(Refusal::Expired("the plan can no longer be executed; make it again".into())),
        }
    }

    /// Executing a plan twice gives the same run.
    pub async fn execute(&self, actor: &Arc<Actor>, id: &str, wait: Wait) -> Result<RunView, Refusal> {
        let (mut plan, expect) = self.visible_plan(actor, id).await?;
        if !plan.is_made_by(actor) {
            return Err(Refusal::Forbidden("only the caller who made a plan can execute it".into()));
        }
        let expires = match plan.stage {
            Stage::Executed { run, .. } => return self.await_run(&run_key(&run), wait).await,
            Stage::Ready { expires } if expires > self.now() => expires,
            Stage::Ready { expires } => {
                return Err(Refusal::Expired(format!("the plan expired at {expires}; make it again")));
            }
            Stage::Making { .. } | Stage::Refused { .. } => {
                return Err(Refusal::Conflict("the plan isn't ready yet".into()));
            }
        };
        // If the action or its policy has changed since, each target is skipped with the reason. But a caller
        // who has lost the role under the same definitions is refused outright.
        let snapshot = self.snapshot();
        if snapshot.id() == plan.snapshot {
            Road { snapshot: &snapshot, actor, now: self.now() }.open(&plan.action, &[])?;
        }
        self.keep(&snapshot).await?;
        let run = Run {
            id: self.new_id(),
            action: plan.action.clone(),
            name: plan.name.clone(),
            snapshot: snapshot.id().to_owned(),
            actor: actor.clone(),
            payload: plan.payload.clone(),
            started: self.now(),
        };
        plan.stage = Stage::Executed { expires, run: run.id.clone() };
        let bulk = Bulk {
            plan: plan.id.clone(),
            pages: plan.pages,
            total: plan.allowed,
            needed: plan.consents.clone(),
            irreversible: plan.irreversible,
            ..Bulk::default()
        };
        let mut session = Session::new(self, Head::new(Arc::new(run), None), Expect::Absent, wait.until);
        session.claim = Some(self.put_plan(&plan, expect));
        session.note(
            Happening::Started,
            format!("plan {}: {} allowed, {} denied", plan.id, plan.allowed, plan.denied),
        );
        let mut coordinator = Coordinator::new(session, snapshot, bulk);
        let turn = kept(coordinator.coordinate().await);
        if coordinator.session.is_stored() {
            return self.await_run(&coordinator.session.key, wait).await;
        }
        turn?;
        match self.visible_plan(actor, id).await?.0.stage {
            Stage::Executed { run, .. } => self.await_run(&run_key(&run), wait).await,
            _ => Err(Refusal::Unavailable("the run could not be stored".into())),
        }
    }
}
