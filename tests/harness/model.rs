//! A scripted language model in three wire formats. It refuses requests that a real provider would.

use std::{collections::BTreeMap, sync::LazyLock};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{Scene, Subject};

pub const MODEL_KEY: &str = "the-models-key";
pub const ANTHROPIC: &str = "POST /anthropic/v1/messages";
pub const OPENAI: &str = "POST /openai/v1/chat/completions";
/// In a call's arguments, this stands for the `id` that the last tool result began with.
pub const LAST_ID: &str = "$last_id";

/// One reply. With no calls, the model only talks.
#[derive(Default, Clone)]
pub struct Turn {
    pub calls: Vec<(&'static str, Value)>,
    pub cut_off: bool,
}

pub fn calls(calls: impl Into<Vec<(&'static str, Value)>>) -> Turn {
    Turn { calls: calls.into(), cut_off: false }
}

pub fn call(tool: &'static str, arguments: Value) -> Turn {
    calls([(tool, arguments)])
}

pub fn finish(result: Value) -> Turn {
    call("finish", result)
}

static SCRIPTS: LazyLock<Mutex<BTreeMap<String, Vec<Turn>>>> = LazyLock::new(Mutex::default);

/// The replies to a conversation whose first message mentions `subject`. The last one repeats.
pub fn script(subject: &Subject, turns: impl Into<Vec<Turn>>) {
    SCRIPTS.lock().insert(subject.key.clone(), turns.into());
}

pub fn requests(subject: &Subject) -> Vec<Value> {
    subject.seen().iter().map(|seen| seen.body()).filter(|body| body["messages"].is_array()).collect()
}

/// What each tool gave back, as the last request told the model.
pub fn tool_results(subject: &Subject) -> Vec<String> {
    let last = requests(subject).pop().unwrap();
    let parts = items(&last["messages"])
        .iter()
        .flat_map(|message| items(&message["content"]).iter().chain([message]));
    let results = parts.filter(|part| part["type"] == "tool_result" || part["role"] == "tool");
    results.map(|result| result["content"].as_str().unwrap().into()).collect()
}

/// For a command that asks the model itself: the variables that the host has.
pub fn host_variables(scene: &Scene) -> Vec<(String, String)> {
    scene.world.site.variables.clone()
}

pub fn host_url(scene: &Scene) -> String {
    scene.world.url()
}

pub fn routes() -> Router {
    Router::new()
        .route("/v1/messages", post(messages))
        .route("/v1/chat/completions", post(chat_completions))
        .route("/v1/generate", post(generate))
}

type Answer = Result<Json<Value>, (StatusCode, String)>;

fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

fn require(holds: bool, rule: &str) -> Result<(), (StatusCode, String)> {
    if holds { Ok(()) } else { Err((StatusCode::BAD_REQUEST, json!({"error": rule}).to_string())) }
}

/// The next turn, and its calls as `wire` writes each from an id, a tool and arguments.
fn next(
    messages: &[Value],
    role: &str,
    wire: impl Fn(String, &str, &Value) -> Value,
) -> Result<(bool, Vec<Value>), (StatusCode, String)> {
    let first =
        messages.iter().find(|message| message[role] == "user").map(Value::to_string).unwrap_or_default();
    let number = messages.iter().filter(|message| message[role] == "assistant").count();
    let scripts = SCRIPTS.lock();
    let turns = scripts.iter().find(|(key, _)| first.contains(*key)).map_or(&[][..], |(_, turns)| turns);
    require(!turns.is_empty(), "no script is about this")?;
    let turn = &turns[number.min(turns.len() - 1)];
    let last = messages.last().map(Value::to_string).unwrap_or_default();
    let id = last.split(r#"{\"id\":\""#).nth(1).and_then(|rest| rest.split('\\').next()).unwrap_or_default();
    let filled = |with: &Value| serde_json::from_str(&with.to_string().replace(LAST_ID, id)).unwrap();
    let calls = turn
        .calls
        .iter()
        .enumerate()
        .map(|(at, (tool, with))| wire(format!("call_{number}_{at}"), tool, &filled(with)));
    Ok((turn.cut_off, calls.collect()))
}

async fn messages(headers: HeaderMap, Json(body): Json<Value>) -> Answer {
    require(headers.get("x-api-key").is_some_and(|key| key == MODEL_KEY), "x-api-key is wrong")?;
    require(
        headers.contains_key("anthropic-version") && body["max_tokens"].is_u64(),
        "a version and max_tokens are required",
    )?;
    require(
        items(&body["tools"]).iter().all(|tool| tool["input_schema"]["type"] == "object"),
        "a tool takes an object",
    )?;
    require(body.to_string().matches("\"cache_control\":").count() <= 4, "at most four cache points")?;
    let (messages, mut asked) = (items(&body["messages"]), Vec::new());
    for (at, message) in messages.iter().enumerate() {
        let parts = items(&message["content"]);
        require(message["role"] == ["user", "assistant"][at % 2], "roles must alternate")?;
        require(
            !parts.is_empty() && parts.iter().all(|part| part["text"] != ""),
            "content must not be empty",
        )?;
        let answered = parts.iter().map_while(|part| part.get("tool_use_id"));
        require(answered.eq(asked), "the results of the tool calls must come first in the next message")?;
        asked = parts.iter().filter(|part| part["type"] == "tool_use").map(|part| &part["id"]).collect();
    }
    let (cut_off, calls) = next(
        messages,
        "role",
        |id, tool, with| json!({"type": "tool_use", "id": id, "name": tool, "input": with}),
    )?;
    let reason = if cut_off {
        "max_tokens"
    } else if calls.is_empty() {
        "end_turn"
    } else {
        "tool_use"
    };
    let content = [vec![json!({"type": "text", "text": "Let me see."})], calls].concat();
    let usage = json!({"input_tokens": 120, "cache_read_input_tokens": 100, "output_tokens": 7});
    Ok(Json(json!({"role": "assistant", "content": content, "stop_reason": reason, "usage": usage})))
}

async fn chat_completions(headers: HeaderMap, Json(body): Json<Value>) -> Answer {
    require(
        headers.get("authorization").is_some_and(|key| *key == format!("Bearer {MODEL_KEY}")),
        "the key is wrong",
    )?;
    let messages = items(&body["messages"]);
    for (at, message) in messages.iter().enumerate().filter(|(_, message)| message["role"] == "assistant") {
        let calls = items(&message["tool_calls"]);
        require(message["tool_calls"] != json!([]), "tool_calls must not be empty")?;
        require(calls.iter().all(|call| call["function"]["arguments"].is_string()), "arguments are text")?;
        let answered = messages[at + 1..].iter().map_while(|later| later.get("tool_call_id"));
        require(answered.eq(calls.iter().map(|call| &call["id"])), "each tool call must be answered next")?;
    }
    // A string is sent as it is, so that a script can break the JSON.
    let text = |with: &Value| with.as_str().map_or_else(|| with.to_string(), str::to_owned);
    let (cut_off, calls) = next(
        messages,
        "role",
        |id, tool, with| json!({"id": id, "type": "function", "function": {"name": tool, "arguments": text(with)}}),
    )?;
    let (message, reason) = if calls.is_empty() {
        (json!({"role": "assistant", "content": "Let me see."}), "stop")
    } else {
        (json!({"role": "assistant", "content": null, "tool_calls": calls}), "tool_calls")
    };
    let choice = json!({"message": message, "finish_reason": if cut_off { "length" } else { reason }});
    Ok(Json(json!({"choices": [choice], "usage": {"prompt_tokens": 120, "completion_tokens": 7}})))
}

/// The format of `project/model/providers.ttl`.
async fn generate(Json(body): Json<Value>) -> Answer {
    require(body["engine"] == "tiny-1", "no such engine")?;
    let (_, wishes) = next(
        items(&body["turns"]),
        "speaker",
        |id, tool, with| json!({"ref": id, "tool": tool, "with": with}),
    )?;
    Ok(Json(json!({"ended": "wishes", "wishes": wishes})))
}
