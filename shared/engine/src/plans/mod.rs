//! Plans: what an action would do to each of a set of targets, and why. Making one changes nothing.

mod filter;
mod planner;
mod selection;

use std::{sync::Arc, time::Duration};

pub use filter::Condition;
use ontact_model::{Actor, policy::Consent};
use ontact_ports::{
    Lane, Time, Unavailable,
    store::{Expect, MAX_WRITES, Write},
};
use ontact_rdf::Iri;
pub(crate) use planner::Planner;
pub(crate) use selection::Selector;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    Engine, Refusal,
    records::{due_listing, is_default},
};

/// Targets in one stored page.
pub(crate) const PAGE: usize = 100;
/// How long an expired plan can still be read, and is known to have expired.
const GRACE: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub id: String,
    pub action: Iri,
    pub name: String,
    pub snapshot: String,
    pub actor: Arc<Actor>,
    pub payload: Arc<Map<String, Value>>,
    pub pages: usize,
    pub allowed: usize,
    pub denied: usize,
    /// What its allowed targets need between them.
    pub consents: Vec<Consent>,
    /// Some allowed target may come to a pivot.
    #[serde(default, skip_serializing_if = "is_default")]
    pub irreversible: bool,
    pub stage: Stage,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    /// With no selector, the request that began it is still at work, and nobody else knows of it.
    Making {
        selector: Option<Selector>,
        after: Option<String>,
        due: Time,
    },
    Ready {
        expires: Time,
    },
    Executed {
        expires: Time,
        run: String,
    },
    Refused {
        refusal: Refusal,
        at: Time,
    },
}

/// One target of a plan.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub subject: Option<Iri>,
    pub key: Option<Value>,
    pub allowed: bool,
    pub reason: String,
    pub calls: Vec<Value>,
    /// The target's values that would be written, before and after.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changes: Vec<Value>,
    /// The overload that it dispatches to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub handler: Option<Iri>,
}

impl Entry {
    pub fn view(&self) -> Value {
        let Self { subject, key, allowed, reason, calls, changes, .. } = self;
        serde_json::json!({"subject": subject, "key": key, "allowed": allowed, "reason": reason, "calls": calls, "changes": changes})
    }
}

pub(crate) fn plan_key(id: &str) -> String {
    format!("plan/{id}")
}

fn page_key(plan: &str, page: usize) -> String {
    format!("plan/{plan}/{page:05}")
}

impl Plan {
    /// A person and their agent are different makers.
    pub fn is_made_by(&self, actor: &Actor) -> bool {
        self.actor.sub == actor.sub && self.actor.agent() == actor.agent()
    }

    /// When it must be finished or, if nobody has executed it, cleared away.
    fn due(&self) -> Option<Time> {
        match self.stage {
            Stage::Making { due, .. } => Some(due),
            Stage::Ready { expires } => Some(expires + GRACE),
            Stage::Refused { at, .. } => Some(at + GRACE),
            Stage::Executed { .. } => None,
        }
    }
}

impl Engine {
    pub(crate) fn put_plan(&self, plan: &Plan, expect: Expect) -> Write {
        let key = plan_key(&plan.id);
        let listings = plan.due().map(|due| due_listing(&key, due, Lane::Work)).into_iter().collect();
        Write { listings, ..self.put(key, expect, plan, Some(self.kept_for_a_run())) }
    }

    pub(crate) async fn plan_page(&self, plan: &str, page: usize) -> Result<Vec<Entry>, Unavailable> {
        let missing = || Unavailable(format!("page {page} of the plan {plan} is missing from the store"));
        self.load(&page_key(plan, page)).await?.record.ok_or_else(missing)
    }

    pub(crate) async fn advance_plan(&self, key: &str, deadline: Time) -> Result<(), Unavailable> {
        let loaded = self.load::<Plan>(key).await?;
        let Some(plan) = loaded.record else { return Ok(()) };
        if plan.due().is_none_or(|due| due > self.now()) {
            return Ok(());
        }
        let Stage::Making { selector: Some(selector), .. } = &plan.stage else {
            return self.clear_plan(&plan).await;
        };
        let (snapshot, selector) = (self.snapshot_by_id(&plan.snapshot).await?, selector.clone());
        match Planner::new(self, snapshot, plan, loaded.expect, deadline).plan(selector).await {
            Err(Refusal::Unavailable(cause)) => Err(Unavailable(cause)),
            _ => Ok(()),
        }
    }

    /// The plan itself goes last, so that a crash leaves it due.
    async fn clear_plan(&self, plan: &Plan) -> Result<(), Unavailable> {
        let keys = (0..plan.pages).map(|page| page_key(&plan.id, page)).chain([plan_key(&plan.id)]);
        let deletes: Vec<Write> = keys
            .map(|key| Write { key, expect: Expect::Anything, item: None, listings: Vec::new() })
            .collect();
        for batch in deletes.chunks(MAX_WRITES) {
            self.commit(batch).await?;
        }
        Ok(())
    }
}
