//! Tasks, from the command line.

use clap::Args;
use serde_json::{Map, Value, json};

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
    task: String,
    /// A choice or free text. Give several for a multiple choice
    #[arg(required_unless_present = "decline", conflicts_with = "decline")]
    answer: Vec<String>,
    #[arg(long)]
    decline: bool,
    #[arg(long)]
    reason: Option<String>,
    /// The other fields of a question's result
    #[arg(long, value_name = "JSON", value_parser = super::json_object)]
    fields: Option<Map<String, Value>>,
    /// What the system answered to a call that was in doubt
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Value>(text))]
    response: Option<Value>,
    #[command(flatten)]
    connection: Connection,
}

impl Answer {
    pub async fn run(self) -> Outcome {
        let answer = if self.answer.len() > 1 { json!(self.answer) } else { json!(self.answer.first()) };
        let body = json!({"answer": answer, "decline": self.decline, "reason": self.reason, "fields": self.fields.unwrap_or_default(), "response": self.response});
        self.connection.report(
            self.connection.client()?.start(&path(&["tasks", &self.task, "answer"]), &body).await,
            output::run,
        )
    }
}
