//! Tasks, from the command line.

use std::io::{self, IsTerminal};

use clap::{Args, error::ErrorKind};
use serde_json::{Value, json};

use super::prompt;
use crate::{
    Outcome,
    client::{Connection, path},
    output,
};

#[derive(Args)]
pub struct Tasks {
    task: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

impl Tasks {
    pub async fn run(self) -> Outcome {
        let client = self.connection.client()?;
        match self.task {
            Some(id) => self.connection.report(client.get(&path(&["tasks", &id])).await, output::task),
            None => self.connection.report(client.list("/tasks", usize::MAX).await, |tasks| {
                output::fields(tasks, &["id", "kind", "label", "choices"])
            }),
        }
    }
}

#[derive(Args)]
pub struct Answer {
    /// Without one, each of your open tasks is shown in turn
    task: Option<String>,
    /// A choice or free text. Give several for a multiple choice. Without one, you are asked
    #[arg(conflicts_with = "decline")]
    answer: Vec<String>,
    #[arg(long, requires = "task")]
    decline: bool,
    #[command(flatten)]
    given: prompt::Given,
    #[command(flatten)]
    connection: Connection,
}

impl Answer {
    pub async fn run(self) -> Outcome {
        let Some(task) = self.task.as_ref().filter(|_| self.decline || !self.answer.is_empty()) else {
            return self.interview().await;
        };
        let answer = if self.answer.len() > 1 { json!(self.answer) } else { json!(self.answer.first()) };
        let prompt::Given { reason, fields, response } = &self.given;
        let body = json!({"answer": answer, "decline": self.decline, "reason": reason, "fields": fields.clone().unwrap_or_default(), "response": response});
        self.send(task, &body).await
    }

    async fn send(&self, task: &str, body: &Value) -> Outcome {
        self.connection.report(
            self.connection.client()?.start(&path(&["tasks", task, "answer"]), body).await,
            output::run,
        )
    }

    async fn interview(&self) -> Outcome {
        if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
            let message = "give a task and its answer, or --decline; only a terminal can be asked\n";
            clap::Error::raw(ErrorKind::MissingRequiredArgument, message).exit();
        }
        let client = self.connection.client()?;
        let tasks = match &self.task {
            Some(id) => json!([client.get(&path(&["tasks", id])).await?]),
            None => client.list("/tasks", usize::MAX).await?,
        };
        let mut all_went_well = true;
        for task in output::members(&tasks) {
            anstream::eprintln!("\n{}", output::task(task));
            let Some((body, id)) = prompt::reply(task, &self.given)?.zip(task.get("id")) else { continue };
            // Somebody else may have answered it meanwhile, and the others still wait.
            let sent = self.send(&output::text(id), &body).await;
            all_went_well &= sent.inspect_err(|error| eprintln!("error: {error:#}")).unwrap_or(false);
        }
        if output::members(&tasks).is_empty() {
            eprintln!("no task waits for you");
        }
        Ok(all_went_well)
    }
}
