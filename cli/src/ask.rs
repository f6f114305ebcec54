//! `ontact ask`: one message of Ask & Act or, with none, a conversation on standard input.
#![expect(clippy::indexing_slicing, reason = "reading a missing member of a JSON value gives null")]

use std::io::IsTerminal;

use clap::Args;
use serde_json::{Value, json};

use crate::{
    Outcome,
    client::{Client, Connection, path},
    output::{self, members, text},
};

#[derive(Args)]
pub struct Ask {
    /// What you want, or your answer to what was asked [default: each line of standard input]
    message: Vec<String>,
    /// Go on with this conversation
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

impl Ask {
    pub async fn run(mut self) -> Outcome {
        let client = self.connection.client()?;
        if !self.message.is_empty() {
            let done = self.send(&client, &self.message.join(" ")).await?;
            if let Some(id) = self.conversation.filter(|_| !self.connection.format.json) {
                eprintln!("\nto go on: ontact ask --conversation {id} MESSAGE");
            }
            return Ok(done);
        }
        let (mut all_done, input) = (true, std::io::stdin());
        loop {
            if input.is_terminal() {
                eprint!("> ");
            }
            let mut line = String::new();
            if input.read_line(&mut line)? == 0 {
                return Ok(all_done);
            }
            if !line.trim().is_empty() {
                all_done &= self.send(&client, line.trim()).await.unwrap_or_else(|error| {
                    eprintln!("error: {error:#}");
                    false
                });
            }
        }
    }

    async fn send(&mut self, client: &Client, message: &str) -> Outcome {
        let mut asked = String::new();
        let run = async {
            let begun =
                client.post("/ask", &json!({"message": message, "conversation": self.conversation})).await?;
            let conversation = begun["conversation"].clone();
            self.conversation = Some(text(&conversation));
            let mut run = client.follow("runs", begun).await?;
            run.as_object_mut().map(|run| run.insert("conversation".into(), conversation));
            for task in members(&run["tasks"]) {
                asked += &output::task(&client.get(&path(&["tasks", &text(&task["id"])])).await?);
                if task["kind"] == "escalation" {
                    asked += "Say yes or no.\n";
                }
            }
            Ok(run)
        }
        .await;
        self.connection.report(run, |run| match run["results"][0]["summary"].as_str() {
            Some(summary) => summary.lines().map(|line| text(&Value::from(line)) + "\n").collect(),
            None if !asked.is_empty() => asked,
            None => output::run(run),
        })
    }
}
