//! An agent goes one step: it is briefed, asks its model, or acts on one of the model's tool calls.

mod errands;

use std::{sync::Arc, time::Duration};

use ontact_model::{Action, Actor, Agent, Handler, Kind, Snapshot};
use ontact_rdf::{Facts, View};
use ontact_script::Output;
use serde_json::{Map, Value, json};

use super::{Driver, Flow, Halt, Step, astray, handler_of, top, unique};
use crate::{
    ForAction, Invoke, Refusal, Wait,
    agent::{self, Completion, Message, Mind, Use},
    known::Known,
    records::{Event, Failure, Happening, Invocation, Purpose, State, Target},
    requests::actions,
    results::Producer,
    road::Road,
};

fn mind(target: &mut Target) -> Result<&mut Mind, Halt> {
    if let State::Reasoning(mind) = &mut top(target)?.state { Ok(mind) } else { Err(astray()) }
}

/// What came of a tool call.
enum Used {
    Said(Value),
    /// The frame or the task that it started will answer it, or the agent has finished.
    Under(Flow),
}

impl Driver<'_> {
    pub(super) async fn reason(&mut self) -> Step {
        if let Some(flow) = self.make_time().await? {
            return Ok(flow);
        }
        let (snapshot, run) = (self.snapshot.clone(), self.session.head.run.clone());
        let frame = top(&mut self.target)?;
        let (action, Handler::Agent(agent)) = handler_of(&snapshot, frame)? else { return Err(astray()) };
        let actor = Arc::new(frame.invocation.actor(&run).as_agent(&action.name, &agent.grants));
        let invocation = frame.invocation.clone();
        let mind = mind(&mut self.target)?;
        if mind.errand.is_some() {
            return self.run_errand(&actor).await;
        }
        match (mind.pending().cloned(), mind.heard.take()) {
            _ if mind.messages.is_empty() => {
                self.brief(&snapshot, (action, agent), &actor, &invocation).await
            }
            (Some(call), Some(heard)) => {
                let said = heard.map(|mut said| {
                    if call.tool_name == "ask_user" {
                        json!({"answer": said.pop()})
                    } else {
                        json!({"results": said})
                    }
                });
                mind.answer(said.map(|said| said.to_string()));
                Ok(Flow::Go)
            }
            (Some(call), None) => {
                let used = match Use::read(&call, action) {
                    Ok(tool) => self.use_tool(&snapshot, action, &actor, tool).await?,
                    Err(mistake) => Err(mistake),
                };
                let outcome = match used {
                    Ok(Used::Under(flow)) => return Ok(flow),
                    Ok(Used::Said(said)) => Ok(said.to_string()),
                    Err(error) => {
                        self.session.note(
                            Happening::Tool,
                            format!("{}: {}", call.tool_name, agent::bounded(error.clone(), 1)),
                        );
                        Err(error)
                    }
                };
                self::mind(&mut self.target)?.answer(outcome);
                Ok(Flow::Go)
            }
            (None, Some(heard)) => {
                let completion = self
                    .completed(&action.name, heard)
                    .map_err(|why| Halt::Failed(Failure::new("model_failed", why)))?;
                self::mind(&mut self.target)?.hear(completion);
                Ok(Flow::Go)
            }
            (None, None) if mind.iterations >= agent.max_iterations => {
                let message = format!(
                    "{} had no result after {} iterations (its maxIterations)",
                    action.name, agent.max_iterations
                );
                Err(Halt::Failed(Failure::new("max_iterations", message)))
            }
            (None, None) => {
                let model = agent::model(&snapshot, agent.model.as_ref()).map_err(Halt::Failed)?;
                mind.close_turn();
                mind.iterations += 1;
                let completion = agent::completion(
                    model,
                    &agent::instructions(agent),
                    &mind.messages,
                    &agent::tools(&snapshot, action),
                );
                self.target.push(completion);
                Ok(Flow::Go)
            }
        }
    }

    /// Reads a model's reply, and puts its cost on the timeline.
    pub(super) fn completed(
        &mut self,
        asker: &str,
        heard: Result<Vec<Value>, String>,
    ) -> Result<Completion, String> {
        let completion =
            Completion::read(heard.map_err(|why| format!("the model couldn't be asked: {why}"))?)
                .ok_or("the model's reply can't be read")?;
        let event = self.session.event(Happening::Completion, format!("{asker}: {}", completion.account()));
        self.session.head.events.push(Event { tokens: Some(completion.tokens()), ..event });
        Ok(completion)
    }

    async fn brief(
        &mut self,
        snapshot: &Arc<Snapshot>,
        handler: (&Action, &Agent),
        actor: &Actor,
        invocation: &Invocation,
    ) -> Step {
        let (engine, mut memory) = (self.engine(), Facts::default());
        if let Some(program) = &handler.1.memory {
            let road = Road { snapshot, actor, now: engine.now() };
            let payload = self
                .known
                .read(&*engine.ports.graph, snapshot, |view: &dyn View| {
                    road.payload(view, handler.0, &invocation.payload)
                })
                .await??;
            if let Output::Facts { all, .. } = engine
                .read(snapshot, program, &self.known.own_facts(invocation.subject.as_ref(), &payload))
                .await?
            {
                memory = all;
            }
        }
        mind(&mut self.target)?
            .messages
            .push(Message::user(agent::briefing(snapshot, actor, handler, invocation, &memory)));
        Ok(Flow::Go)
    }

    /// The inner error goes back to the model. A service that is down is not its to deal with.
    async fn use_tool(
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

    fn own_mind(&mut self) -> Result<&mut Mind, Refusal> {
        mind(&mut self.target).map_err(|_| Refusal::Conflict("the agent is gone".into()))
    }

    /// Counts `targets` more against a Mutation's `max_targets`.
    fn allow_for(&mut self, snapshot: &Snapshot, callee: &Action, targets: usize) -> Result<(), Refusal> {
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

    /// Makes sure that a read of the graph fits in the lease. `Some` if something else must come first.
    pub(super) async fn make_time(&mut self) -> Result<Option<Flow>, Halt> {
        if !self.session.has_time_for(Duration::ZERO) {
            return Ok(Some(Flow::HandOver));
        }
        let reading = self.snapshot.project().limits.query_time;
        if self.session.is_stored()
            && self.engine().now() + reading + crate::session::MARGIN
                > self.session.head.due.unwrap_or_default()
        {
            self.hold(reading).await?;
            return Ok(self.cancel());
        }
        Ok(None)
    }
}
