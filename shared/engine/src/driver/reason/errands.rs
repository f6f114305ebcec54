//! Tool calls that take several steps: executing a plan, and undoing an earlier run.
//!
//! A plan's targets become frames of the agent's own run, one after another. So each takes the usual road,
//! and a cancel or a failure of that run undoes them all.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use ontact_model::{Actor, ActorKind, Snapshot, policy::Consent};
use serde_json::{Value, json};

use super::{mind, tools::Used};
use crate::{
    Refusal, Wait,
    agent::{Errand, Execution, PlannedTarget, Undoing},
    digest,
    driver::{Driver, Flow, Step, astray, top},
    plans::{Entry, PAGE},
    records::{Answer, Invocation, Permit, Purpose, State, Status, Task, choice},
    session::consent_label,
};

const LOOK_EVERY: Duration = Duration::from_millis(200);
/// After so many looks, the model is told that the undo is still under way.
const LOOKS: u32 = 150;

impl Driver<'_> {
    pub(super) async fn execute_plan(
        &mut self,
        snapshot: &Snapshot,
        actor: &Actor,
        id: String,
    ) -> Result<Used, Refusal> {
        let engine = self.engine();
        let (plan, claim) = engine.plan_to_execute(actor, &id, &self.session.head.run.id).await?;
        let action = snapshot
            .action(&plan.action)
            .ok_or_else(|| Refusal::Conflict(format!("{} was deployed after this run began", plan.name)))?;
        if plan.allowed == 0 {
            return Err(Refusal::Conflict("the plan has no allowed target".into()));
        }
        if plan.allowed > PAGE {
            return Err(Refusal::TooManyTargets(format!(
                "an agent executes plans of at most {PAGE} targets; the user can make and execute this one"
            )));
        }
        if plan.consents.contains(&Consent::Escalation) {
            self.require_origin_user()?;
        }
        let mut entries = Vec::new();
        for page in 0..plan.pages {
            entries.extend(engine.plan_page(&id, page).await?.into_iter().filter(|entry| entry.allowed));
        }
        if self.own_mind()?.executed.contains(&id) {
            return Err(Refusal::Conflict("the plan has been executed already".into()));
        }
        self.allow_for(snapshot, action, entries.len())?;
        let shown = entries.iter().map(Entry::view).collect();
        let planned = |Entry { subject, key, calls, handler, .. }| PlannedTarget {
            subject,
            key,
            handler,
            calls: digest(&calls),
        };
        self.session.claim = Some(claim);
        let mind = self.own_mind()?;
        mind.executed.push(id);
        mind.errand = Some(Errand::Execute(Execution {
            action: plan.action,
            name: plan.name,
            payload: plan.payload,
            needed: plan.consents,
            irreversible: plan.irreversible,
            given: Vec::new(),
            shown,
            left: entries.into_iter().map(planned).collect::<VecDeque<_>>(),
            outcomes: Vec::new(),
        }));
        Ok(Used::Under(Flow::Go))
    }

    /// The origin user is asked here, so that the conversation waits for the yes and can report the outcome.
    pub(super) async fn undo_run(
        &mut self,
        actor: &Actor,
        run: String,
        reason: String,
    ) -> Result<Used, Refusal> {
        self.require_origin_user()?;
        if run == self.session.head.run.id {
            return Err(Refusal::Conflict("a run can't undo itself".into()));
        }
        let (earlier, account) = self.engine().run_to_undo(actor, &run).await?;
        let (name, payload) = (earlier.name.clone(), earlier.payload.clone());
        self.own_mind()?.errand =
            Some(Errand::Undo(Undoing { run, name, account, payload, reason, agreed: false, looks: 0 }));
        Ok(Used::Under(Flow::Go))
    }

    pub(in crate::driver) fn is_on_an_errand(&self) -> bool {
        matches!(self.target.stack.last().map(|frame| &frame.state), Some(State::Reasoning(mind)) if mind.errand.is_some())
    }

    /// A no ends the errand, and the model is told.
    pub(in crate::driver) fn errand_answered(
        &mut self,
        task: &Task,
        asked: &Consent,
        answer: Answer,
    ) -> Step {
        let mind = mind(&mut self.target)?;
        if !answer.is(choice::APPROVE) {
            let refusal = answer.refusal(task);
            mind.end_errand(Err(format!("{}: {}", refusal.code, refusal.message)));
            return Ok(Flow::Go);
        }
        match mind.errand.as_mut().ok_or_else(astray)? {
            Errand::Execute(Execution { needed, given, .. }) => {
                given.extend(
                    needed.iter().filter(|other| answer.gives(asked, other, &task.requester)).cloned(),
                );
            }
            Errand::Undo(undoing) => undoing.agreed = true,
        }
        self.target.approved_by.extend(answer.by);
        Ok(Flow::Go)
    }

    pub(super) async fn run_errand(&mut self, actor: &Arc<Actor>) -> Step {
        match &mind(&mut self.target)?.errand {
            Some(Errand::Execute(_)) => self.next_target(actor),
            Some(Errand::Undo(undoing)) => {
                let undoing = undoing.clone();
                self.watch_undo(actor, undoing).await
            }
            None => Err(astray()),
        }
    }

    fn next_target(&mut self, actor: &Arc<Actor>) -> Step {
        let effects = self.target.effects.len();
        let mind = mind(&mut self.target)?;
        let Some(Errand::Execute(plan)) = &mut mind.errand else { return Err(astray()) };
        // Who may give a plain approval depends on the target, so each frame asks for that one itself.
        let open = |consent: &&Consent| **consent != Consent::Approval && !plan.given.contains(consent);
        if let Some(consent) = plan.needed.iter().find(open) {
            let count = plan.left.len();
            let targets = format!("{count} target{}", if count == 1 { "" } else { "s" });
            let label = consent_label(actor, consent, &plan.name, Some(targets));
            let mut task = self.session.task(Purpose::Proceed(consent.clone()), label);
            (task.action, task.payload) = (plan.name.clone(), (*plan.payload).clone());
            task.targets.clone_from(&plan.shown);
            task.warn_of_pivot(plan.irreversible);
            self.session.ask(task);
            return Ok(Flow::Go);
        }
        plan.shown.clear();
        if let Some(heard) = mind.heard.take() {
            let PlannedTarget { subject, key, .. } = plan.left.pop_front().ok_or_else(astray)?;
            let target = key.unwrap_or_else(|| json!(subject));
            plan.outcomes.push(match heard {
                Ok(_) => json!({"target": target, "status": "succeeded"}),
                Err(reason) => json!({"target": target, "status": "failed", "reason": reason}),
            });
        }
        let Some(next) = plan.left.front() else {
            let report = json!({"targets": plan.outcomes}).to_string();
            mind.end_errand(Ok(report));
            return Ok(Flow::Go);
        };
        let invocation = Invocation::new(plan.action.clone(), next.subject.clone(), plan.payload.clone());
        let permit = Permit {
            given: plan.given.clone(),
            needed: Some(plan.needed.clone()),
            shown: (!plan.given.is_empty()).then(|| next.calls.clone()),
        };
        let handler = next.handler.clone();
        mind.effects_before = effects;
        self.target.push(Invocation { agent: Some(actor.clone()), ..invocation });
        let frame = top(&mut self.target)?;
        (frame.permit, frame.handler) = (permit, handler);
        Ok(Flow::Go)
    }

    async fn watch_undo(&mut self, agent: &Actor, undoing: Undoing) -> Step {
        let (engine, origin) = (self.engine(), self.session.head.run.actor.clone());
        let Undoing { ref run, ref name, ref account, looks, .. } = undoing;
        if origin.is_person() && !undoing.agreed {
            let label = consent_label(
                agent,
                &Consent::Escalation,
                &format!("the undo of run {run} ({account})"),
                None,
            );
            let mut task = self.session.task(Purpose::Proceed(Consent::Escalation), label);
            (task.action, task.payload) = (name.clone(), (*undoing.payload).clone());
            self.session.ask(task);
            return Ok(Flow::Go);
        }
        // Without a person's yes it is an agent's cancel, which escalates on the run that it would undo.
        let actor = if undoing.agreed { &origin } else { agent };
        let seen = match looks {
            0 => engine.cancel(actor, run, undoing.reason.clone(), Wait { until: engine.now() }).await,
            _ => engine.get_run(actor, run).await,
        };
        let mind = mind(&mut self.target)?;
        match seen {
            Err(Refusal::Unavailable(cause)) => return Err(ontact_ports::Unavailable(cause).into()),
            Err(refusal) => mind.end_errand(Err(format!("{}: {refusal}", refusal.code()))),
            Ok(view) if looks < LOOKS && (!view.at_rest || view.status == Status::Compensating) => {
                mind.errand = Some(Errand::Undo(Undoing { looks: looks + 1, ..undoing }));
                return Ok(Flow::Pause(engine.now() + LOOK_EVERY, self.session.head.lane()));
            }
            Ok(view) => {
                let mut told = json!(view);
                let wanted = |name: &String, _: &mut Value| ["status", "tasks", "targets"].contains(&&**name);
                told.as_object_mut().into_iter().for_each(|told| told.retain(wanted));
                mind.end_errand(Ok(told.to_string()));
            }
        }
        Ok(Flow::Go)
    }

    pub(super) fn require_origin_user(&self) -> Result<(), Refusal> {
        if self.session.head.run.actor.kind == ActorKind::Service {
            return Err(Refusal::Forbidden("a service started this work, so there is nobody to ask".into()));
        }
        Ok(())
    }
}
