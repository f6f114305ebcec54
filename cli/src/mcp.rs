//! `ontact mcp`: MCP over stdio. It passes each message to a host's `/mcp`, so both transports have one server.
#![expect(clippy::indexing_slicing, reason = "reading a missing member of a JSON value gives null")]

use std::sync::Arc;

use clap::Args;
use serde_json::{Value, json};
use tokio::{sync::mpsc, task::JoinSet};

use crate::{
    Outcome,
    client::{Client, Connection},
    output::say,
};

#[derive(Args)]
pub struct Mcp {
    #[command(flatten)]
    connection: Connection,
}

impl Mcp {
    pub async fn run(self) -> Outcome {
        let client = Arc::new(self.connection.client()?);
        let (sender, mut lines) = mpsc::channel(16);
        std::thread::spawn(move || {
            std::io::BufRead::split(std::io::stdin().lock(), b'\n')
                .try_for_each(|line| sender.blocking_send(line))
        });
        // A call that waits for its run must not hold up a ping.
        let mut replies = JoinSet::new();
        while let Some(line) = lines.recv().await {
            let (line, client) = (line?, client.clone());
            if !line.trim_ascii().is_empty() {
                replies.spawn(async move { relay(&client, line).await.map_or(Ok(()), say) });
            }
            while let Some(written) = replies.try_join_next() {
                written??;
            }
        }
        replies.join_all().await.into_iter().collect::<Result<(), _>>()?;
        Ok(true)
    }
}

/// `None` for a notification.
async fn relay(client: &Client, line: Vec<u8>) -> Option<Value> {
    let failure = |id: &Value, code: i32, why: String| json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": why}});
    let message = match serde_json::from_slice::<Value>(&line) {
        Ok(message) if message.is_object() => message,
        Ok(_) => return Some(failure(&Value::Null, -32600, "a message must be a JSON object".into())),
        Err(error) => {
            return Some(failure(&Value::Null, -32700, format!("the message can't be read: {error}")));
        }
    };
    let reply = client.json(client.mcp().json(&message)).await;
    message.get("method").and(message.get("id"))?;
    Some(reply.unwrap_or_else(|error| failure(&message["id"], -32603, format!("{error:#}"))))
}
