//! The chat tool. It answers 200 whatever happens, and says in the body whether the message was posted.

use axum::{Json, Router, extract::State, routing::get};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::service::{Reply, Shared, System};

#[derive(Debug, Default)]
pub struct Chat {
    messages: Vec<Message>,
    blocked: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Message {
    channel: String,
    text: String,
}

impl Chat {
    /// From now on it refuses every message that has this word.
    pub fn block(&mut self, word: &str) {
        self.blocked.push(word.into());
    }
}

impl System for Chat {
    const NAME: &str = "chat";
    const SECRET: (&str, &str) = ("ONTACT_SECRET_CHAT_TOKEN", "sample-chat-token");

    fn with_sample_records() -> Self {
        Self::default()
    }

    fn routes() -> Router<Shared<Self>> {
        Router::new().route(
            "/messages",
            get(async |chat: State<Shared<Self>>| Reply::ok(&chat.lock().messages)).post(post),
        )
    }

    fn credential(&mut self) -> (&'static str, String) {
        ("authorization", format!("Bearer {}", Self::SECRET.1))
    }
}

async fn post(chat: State<Shared<Chat>>, Json(message): Json<Message>) -> Reply {
    let mut chat = chat.lock();
    let error = if !["refunds", "tasks"].contains(&message.channel.as_str()) {
        "channel_not_found"
    } else if chat.blocked.iter().any(|word| message.text.contains(word)) {
        "message_blocked"
    } else {
        chat.messages.push(message);
        return Reply::ok(json!({"ok": true}));
    };
    Reply::ok(json!({"ok": false, "error": error}))
}
