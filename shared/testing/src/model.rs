//! Puts a scenario's scripted turn in the wire format of the provider that was asked.

use serde_json::{Map, Value, json};

/// The systems that a scenario's `model` stands in for.
pub fn is_provider(system: &str) -> bool {
    ontact_model::MODEL_PROVIDERS.contains(&system)
}

/// The key `text` is what the model says. Any other calls the tool of that name.
pub fn completion(system: &str, number: usize, turn: &Map<String, Value>) -> Value {
    let tools = turn.iter().filter(|(name, _)| *name != "text");
    let tools = tools.map(|(name, arguments)| (format!("call_{number}_{name}"), name, arguments));
    let text = turn.get("text");
    if system == "anthropic" {
        let calls = tools
            .map(|(id, name, input)| json!({"type": "tool_use", "id": id, "name": name, "input": input}));
        let content: Vec<_> =
            text.map(|text| json!({"type": "text", "text": text})).into_iter().chain(calls).collect();
        return json!({"content": content, "stop_reason": "tool_use"});
    }
    let calls = tools.map(
        |(id, name, input)| json!({"id": id, "function": {"name": name, "arguments": input.to_string()}}),
    );
    let message = json!({"content": text, "tool_calls": calls.collect::<Vec<_>>()});
    json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]})
}
