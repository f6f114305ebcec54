//! An agent goes one step: it is briefed, asks its model, or acts on one of the model's tool calls.

mod errands;
mod tools;

use std::sync::Arc;

use ontact_model::{Action, Actor, Agent, Handler, Snapshot};
use ontact_rdf::{Facts, View};
use ontact_script::Output;
use serde_json::{Value, json};

use self::tools::Used;
use super::{Driver, Flow, Halt, Step, astray, handler_of, top};
use crate::{
    agent::{self, Completion, Message, Mind, Use},
    records::{Event, Failure, Happening, Invocation, State, Target},
    road::Road,
};

fn mind(target: &mut Target) -> Result<&mut Mind, Halt> {
    if let State::Reasoning(mind) = &mut top(target)?.state { Ok(mind) } else { Err(astray()) }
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
}
