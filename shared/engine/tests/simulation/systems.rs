//! The simulated systems. They remember everything that was done to them, and the promise is judged by that.

use std::collections::BTreeMap;

use ontact_ports::{HttpRequest, Time};
use serde_json::{Value, json};

#[derive(Debug)]
pub struct Made {
    /// `levels`, `tickets`, `charges` or `marks`.
    pub kind: String,
    pub item: String,
    pub run: String,
    pub step: String,
    pub level: i64,
    pub was: Option<i64>,
    pub at: Time,
    /// How often it has been taken back.
    pub undone: u32,
    /// An event is to tell of it.
    pub announced: bool,
}

#[derive(Debug, Default)]
pub struct Systems {
    pub levels: BTreeMap<String, i64>,
    /// An effect's id is its place here.
    pub made: Vec<Made>,
    /// Every request that arrived, with its time.
    pub heard: Vec<String>,
    keys: BTreeMap<String, Value>,
    pub is_refusing: bool,
    pub in_flight: usize,
    pub most_in_flight: usize,
}

impl Made {
    fn is(&self, path: &str, body: &Value, run: &str) -> bool {
        path == format!("/{}/{}", self.kind, self.item)
            && self.run == run
            && (self.step.as_str(), self.level)
                == (body["step"].as_str().unwrap_or_default(), body["level"].as_i64().unwrap_or(0))
    }
}

impl Systems {
    pub fn handle(&mut self, request: &HttpRequest, at: Time) -> (u16, Value) {
        if self.is_refusing {
            return (400, Value::Null);
        }
        let (path, body): (_, Value) =
            (request.uri().path(), serde_json::from_slice(request.body()).unwrap_or_default());
        self.heard.push(format!("{at} {} {path} {body}", request.method()));
        let (kind, name) = path[1..].split_once('/').unwrap();
        let key = request.headers().get("idempotency-key").map(|key| key.to_str().unwrap().to_owned());
        if let Some(earlier) = key.as_ref().and_then(|key| self.keys.get(key)) {
            return (200, earlier.clone());
        }
        let (run, mut answer) = (body["run"].as_str(), Value::Null);
        match (request.method().as_str(), kind) {
            ("GET", _) => {
                answer = json!({"name": name, "level": self.levels.get(name).copied().unwrap_or(0)})
            }
            ("DELETE", "marks") => {
                self.made
                    .iter_mut()
                    .filter(|made| made.is(path, &body, run.unwrap()))
                    .for_each(|made| made.undone = 1);
            }
            ("DELETE", _) | ("POST", "voided") => self.made[name.parse::<usize>().unwrap()].undone += 1,
            (method, _) => {
                if method == "PUT" {
                    self.levels.insert(name.into(), body["level"].as_i64().unwrap());
                }
                answer = json!({"id": self.made.len()});
                self.made.extend(run.map(|run| Made {
                    kind: kind.into(),
                    item: name.into(),
                    run: run.into(),
                    step: body["step"].as_str().unwrap_or_default().into(),
                    level: body["level"].as_i64().unwrap_or(0),
                    was: body["was"].as_i64(),
                    at,
                    undone: 0,
                    announced: body["announce"] == true,
                }));
            }
        }
        self.keys.extend(key.map(|key| (key, answer.clone())));
        (200, answer)
    }

    /// The truth about a call that a task shows: `Some` with its response if it happened.
    pub fn outcome(&self, call: &Value, run: &str) -> Option<Value> {
        let path = call["path"].as_str().unwrap();
        if let Some(id) = path.strip_prefix("/voided/") {
            return (self.made[id.parse::<usize>().unwrap()].undone > 0).then_some(Value::Null);
        }
        Some(json!({"id": self.made.iter().position(|made| made.is(path, &call["body"], run))?}))
    }
}

/// The model goes through its errands, one in each turn, whatever comes of them.
pub fn completion(request: &HttpRequest, errands: &[Value]) -> Value {
    let body: Value = serde_json::from_slice(request.body()).unwrap();
    let turn = body["messages"].as_array().unwrap().len() / 2;
    let (name, input) =
        errands.get(turn).map_or(("finish", json!({})), |errand| ("invoke_action", errand.clone()));
    json!({"content": [{"type": "tool_use", "id": format!("c{turn}"), "name": name, "input": input}], "stop_reason": "tool_use"})
}
