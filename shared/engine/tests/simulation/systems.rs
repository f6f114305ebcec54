//! The simulated systems. They remember everything that was done to them, and the promise is judged by that.

use std::collections::BTreeMap;

use ontact_ports::HttpRequest;
use serde_json::{Value, json};

#[derive(Debug)]
pub struct Made {
    /// `levels`, `tickets` or `charges`.
    pub kind: String,
    pub item: String,
    pub run: String,
    /// How often it has been taken back.
    pub undone: u32,
}

#[derive(Debug, Default)]
pub struct Systems {
    pub levels: BTreeMap<String, i64>,
    /// An effect's id is its place here.
    pub made: Vec<Made>,
    keys: BTreeMap<String, Value>,
    pub is_refusing: bool,
    pub in_flight: usize,
    pub most_in_flight: usize,
}

impl Systems {
    pub fn handle(&mut self, request: &HttpRequest) -> (u16, Value) {
        if self.is_refusing {
            return (400, Value::Null);
        }
        let body: Value = serde_json::from_slice(request.body()).unwrap_or_default();
        let (kind, name) = request.uri().path()[1..].split_once('/').unwrap();
        let key = request.headers().get("idempotency-key").map(|key| key.to_str().unwrap().to_owned());
        if let Some(earlier) = key.as_ref().and_then(|key| self.keys.get(key)) {
            return (200, earlier.clone());
        }
        let made = body["run"].as_str().map(|run| Made {
            kind: kind.into(),
            item: name.into(),
            run: run.into(),
            undone: 0,
        });
        let answer = match (request.method().as_str(), kind) {
            ("GET", _) => json!({"name": name, "level": self.levels.get(name).copied().unwrap_or(0)}),
            ("PUT", _) => json!({"was": self.levels.insert(name.into(), body["level"].as_i64().unwrap())}),
            ("DELETE", _) | ("POST", "voided") => {
                self.made[name.parse::<usize>().unwrap()].undone += 1;
                Value::Null
            }
            _ => json!({"id": self.made.len()}),
        };
        self.made.extend(made);
        self.keys.extend(key.map(|key| (key, answer.clone())));
        (200, answer)
    }

    /// The truth about a call that a task shows: `Some` with its response if it happened.
    pub fn outcome(&self, call: &Value, run: &str) -> Option<Value> {
        let (kind, name) = call["path"].as_str().unwrap()[1..].split_once('/').unwrap();
        if kind == "voided" {
            return (self.made[name.parse::<usize>().unwrap()].undone > 0).then_some(Value::Null);
        }
        let id = self.made.iter().position(|made| {
            (made.kind.as_str(), made.item.as_str(), made.run.as_str()) == (kind, name, run)
        })?;
        Some(json!({"id": id}))
    }
}
