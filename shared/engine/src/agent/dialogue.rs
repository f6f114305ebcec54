//! A talk with a model outside any agent's run, as the builder of Golden Commands has.

use std::sync::Arc;

use ontact_model::{Actor, ActorKind};
use ontact_ports::store::Expect;
use serde_json::{Map, Value};

use super::{Completion, Message, Mind, Tool};
use crate::{
    Engine, Wait,
    driver::{Driver, Origin},
    records::{Head, Run, Target, Work},
    session::Session,
};

/// A conversation whose tools the caller runs itself.
pub struct Dialogue {
    system: String,
    tools: Vec<Tool>,
    mind: Mind,
}

impl Dialogue {
    /// Each tool is a name, what it is for, and the JSON Schema of its arguments.
    pub fn new(system: &str, tools: Vec<(&'static str, &'static str, Value)>, first: String) -> Self {
        let tool = |(tool_name, text, schema): (_, _, Value)| Tool {
            tool_name,
            text,
            input_schema: schema.to_string(),
        };
        let mut mind = Mind::default();
        mind.messages.push(Message::user(first));
        Self { system: system.into(), tools: tools.into_iter().map(tool).collect(), mind }
    }

    /// The next call that has no result, as an enum with a variant for each tool.
    pub fn pending<T: serde::de::DeserializeOwned>(&self) -> Option<Result<T, String>> {
        self.mind.pending().map(super::ToolCall::read)
    }

    pub fn answer(&mut self, outcome: Result<String, String>) {
        self.mind.answer(outcome);
    }
}

impl Engine {
    /// Gets the project's default model's next reply, as a run of `rars-ai:ChatComplete`. It takes no policy,
    /// so no route of a host may lead here.
    pub async fn continue_dialogue(&self, dialogue: &mut Dialogue, wait: Wait) -> Result<(), String> {
        let snapshot = self.snapshot();
        let model = super::model(&snapshot, None).map_err(|failure| failure.message)?;
        dialogue.mind.close_turn();
        let invocation = super::completion(model, &dialogue.system, &dialogue.mind.messages, &dialogue.tools);
        let actor =
            Actor { sub: "author".into(), roles: Vec::new(), kind: ActorKind::Service, claims: Map::new() };
        let run = Run {
            id: self.new_id(),
            action: invocation.action.clone(),
            name: snapshot.project().compact(&invocation.action),
            snapshot: snapshot.id().to_owned(),
            actor: Arc::new(actor),
            payload: Arc::default(),
            started: self.now(),
        };
        let session = Session::new(self, Head::new(Arc::new(run), None), Expect::Absent, wait.until);
        let mut driver = Driver::new(session, snapshot, Target::new(invocation), Origin::Queue);
        crate::session::kept(driver.drive().await).map_err(|cause| cause.to_string())?;
        let record = self.settled(&driver.session.key, wait).await.map_err(|refusal| refusal.to_string())?;
        let (None, Work::Target(target)) = (&record.head.error, record.work) else {
            let why = record.head.error.map(|failure| failure.message).unwrap_or_default();
            return Err(format!("the model couldn't be asked: {why}"));
        };
        dialogue.mind.hear(Completion::read(target.results).ok_or("the model gave no reply in time")?);
        Ok(())
    }
}
