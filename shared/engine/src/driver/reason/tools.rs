//! Acts on one of a model's tool calls, with the rights of the agent's own actor.

use std::sync::Arc;

use ontact_model::{Action, Actor, Kind, Snapshot};
use ontact_rdf::View;
use serde_json::{Map, Value};

use super::mind;
use crate::{
    ForAction, Invoke, Refusal, Wait,
    agent::{self, Mind, Use},
    driver::{Driver, Flow, Halt, astray, unique},
    known::Known,
    records::{Invocation, Purpose, State},
    requests::actions,
    results::Producer,
};

/// What came of a tool call.
pub(super) enum Used {
    Said(Value),
    /// The frame or the task that it started will answer it, or the agent has finished.
    Under(Flow),
}

impl Driver<'_> {
    /// The inner error goes back to the model. A service that is down is not its to deal with.
    pub(super) async fn use_tool(
        &mut self,
        snapshot: &Arc<Snapshot>,
        own: &Action,
        actor: &Arc<Actor>,
        tool: Use,
    ) -> Result<Result<Used, String>, Halt> {
        let engine = self.engine();
        let used = match tool {
            Use::SearchOntology { query } => Ok(Used::Said(agent::search(snapshot, actor, &query))),
            Use::Describe { name } => return Ok(agent::describe(snapshot, actor, &name).map(Used::Said)),
            Use::QueryGraph { sparql } => engine.query_briefly(actor, &sparql).await.map(Used::Said),
            Use::InvokeAction(ForAction { action, request }) => {
                self.invoke_for(snapshot, own, actor, &action, request).await
            }
            Use::PlanAction(ForAction { action, request }) => {
                let wait = Wait { until: self.session.safe_until() };
                engine.plan(actor, &action, request, wait).await.map(Used::Said)
            }
            Use::ListActions {} => Ok(Used::Said(agent::list(snapshot, actor))),
            Use::ExecutePlan { plan } => self.execute_plan(snapshot, actor, plan).await,
            Use::UndoRun { run, reason } => self.undo_run(actor, run, reason).await,
            Use::AskUser { question, choices } => self.ask_user(own, question, choices),
            Use::Finish(result) => return self.finish(snapshot, own, actor, &result).await,
        };
        match used {
            Err(Refusal::Unavailable(cause)) => Err(ontact_ports::Unavailable(cause).into()),
            other => Ok(other.map_err(|refusal| format!("{}: {refusal}", refusal.code()))),
        }
    }

    async fn invoke_for(
        &mut self,
        snapshot: &Snapshot,
        own: &Action,
        actor: &Arc<Actor>,
        name: &str,
        request: Invoke,
    ) -> Result<Used, Refusal> {
        let (callee, depth) = (actions::find(snapshot, actor, name)?, snapshot.project().limits.call_depth);
        if own.kind == Kind::Query && callee.kind == Kind::Mutation {
            return Err(Refusal::Forbidden(format!("{} is a Query, so it can call only Queries", own.name)));
        }
        if self.target.stack.len() >= depth {
            return Err(Refusal::TooLarge(format!(
                "actions call actions more than {depth} deep (the limit `call_depth`)"
            )));
        }
        self.known = Known::default();
        let invocation = self.engine().invocation(snapshot, &mut self.known, actor, callee, request).await?;
        self.allow_for(snapshot, callee, 1)?;
        let effects = self.target.effects.len();
        self.own_mind()?.effects_before = effects;
        self.target.push(Invocation { agent: Some(actor.clone()), ..invocation });
        Ok(Used::Under(Flow::Go))
    }

    pub(super) fn own_mind(&mut self) -> Result<&mut Mind, Refusal> {
        mind(&mut self.target).map_err(|_| Refusal::Conflict("the agent is gone".into()))
    }

    /// Counts `targets` more against a Mutation's `max_targets`.
    pub(super) fn allow_for(
        &mut self,
        snapshot: &Snapshot,
        callee: &Action,
        targets: usize,
    ) -> Result<(), Refusal> {
        if callee.kind == Kind::Mutation {
            // Counted by the interface, or each overload's name would give it another allowance.
            let root = ontact_model::dispatch::root(snapshot, callee);
            let most = callee.max_targets.min(root.max_targets);
            let times = self.own_mind()?.invoked.entry(root.iri.clone()).or_default();
            if *times + targets > most {
                return Err(Refusal::TooManyTargets(format!(
                    "{} has been invoked {times} times, and its max_targets is {most}",
                    callee.name
                )));
            }
            *times += targets;
        }
        Ok(())
    }

    fn ask_user(&mut self, own: &Action, question: String, choices: Vec<String>) -> Result<Used, Refusal> {
        self.require_origin_user()?;
        let mut task = self.session.task(
            Purpose::Question { assignees: Vec::new(), choices, multiple: false },
            agent::bounded(question, 1),
        );
        (task.action, task.subject) =
            (own.name.clone(), self.target.stack.last().and_then(|frame| frame.invocation.subject.clone()));
        self.session.ask(task);
        Ok(Used::Under(Flow::Go))
    }

    /// The model is asked to mend an invalid result, which the caller never sees.
    async fn finish(
        &mut self,
        snapshot: &Snapshot,
        action: &Action,
        actor: &Actor,
        result: &Map<String, Value>,
    ) -> Result<Result<Used, String>, Halt> {
        let (engine, frame) = (self.engine(), self.target.stack.last().ok_or_else(astray)?);
        let (subject, name) = (frame.invocation.subject.clone(), unique(&self.session, frame.serial));
        let State::Reasoning(mind) = &frame.state else { return Err(astray()) };
        if !mind.is_settled() {
            return Ok(Err(
                "Not finished. Read what came of your other calls, and then call `finish` alone.".into(),
            ));
        }
        let producer = Producer { snapshot, action, subject: subject.as_ref() };
        // Naming an entity shows its fields to the caller, so it must be one that the agent could read.
        let may_name = |entity: &_| {
            subject.as_ref() == Some(entity)
                || mind.has_seen(entity)
                || actor.reads_as(&snapshot.project().access.read_graph)
        };
        self.known = Known::default();
        let draft = self
            .known
            .read(&*engine.ports.graph, snapshot, |view: &dyn View| {
                producer.of_agent(view, result, may_name, &name)
            })
            .await?;
        let concluded = match draft {
            Ok(draft) => self.judge_result(producer, &draft).await,
            Err(failure) => Err(Halt::Failed(failure)),
        };
        match concluded {
            Ok(conclusion) => self.conclude(conclusion, None).await.map(|flow| Ok(Used::Under(flow))),
            Err(Halt::Failed(failure)) => Ok(Err(failure.message)),
            Err(stop) => Err(stop),
        }
    }
}
