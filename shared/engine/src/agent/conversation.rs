//! An agent's durable state: its transcript, in the form of `rars-ai:ChatCompletePayload`.

use std::collections::BTreeMap;

use ontact_rdf::Iri;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Errand;
use crate::records::is_default;

/// The most characters of one tool's result.
const OUTPUT: usize = 8000;

/// Cuts text to so many times the bound on a tool's result, and says that it did.
pub(crate) fn bounded(mut text: String, times: usize) -> String {
    if let Some((at, _)) = text.char_indices().nth(OUTPUT * times) {
        let left_out = text.len() - at;
        text.truncate(at);
        text += &format!("\n[{left_out} more bytes are left out. Ask for less.]");
    }
    text
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Tool {
    pub tool_name: &'static str,
    pub text: &'static str,
    pub input_schema: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ToolCall {
    pub call_id: String,
    pub tool_name: String,
    /// JSON text.
    #[serde(default)]
    pub arguments: String,
}

impl ToolCall {
    /// Reads it as an enum that has a variant for each tool.
    pub fn read<T: serde::de::DeserializeOwned>(&self) -> Result<T, String> {
        let tagged = format!("{{{}: {}}}", Value::from(self.tool_name.as_str()), self.arguments);
        serde_json::from_str(&tagged).map_err(|error| format!("This is not a call that can be made: {error}"))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ToolResult {
    call_id: String,
    text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    is_error: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cache_point: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Message {
    role: String,
    #[serde(skip_serializing_if = "is_default")]
    text: String,
    tool_calls: Vec<ToolCall>,
    pub tool_results: Vec<ToolResult>,
}

impl Message {
    pub fn user(text: String) -> Self {
        Self { role: "user".into(), text, ..Self::default() }
    }
}

/// A `rars-ai:TextCompletion`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Completion {
    text: Vec<String>,
    pub tool_calls: Vec<ToolCall>,
    stop_reason: String,
    input_tokens: u64,
    cached_tokens: u64,
    output_tokens: u64,
}

impl Completion {
    pub fn read(results: Vec<Value>) -> Option<Self> {
        serde_json::from_value(results.into_iter().next()?).ok()
    }

    /// Its tokens, as the timeline shows them.
    pub fn tokens(&self) -> Value {
        serde_json::json!({"input": self.input_tokens, "cached": self.cached_tokens, "output": self.output_tokens})
    }

    pub fn account(&self) -> String {
        let called: Vec<&str> = self.tool_calls.iter().map(|call| call.tool_name.as_str()).collect();
        if called.is_empty() {
            "it called no tool".into()
        } else {
            format!("it called {}", called.join(", "))
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Mind {
    pub messages: Vec<Message>,
    pub iterations: u32,
    /// What has come of the last reply's calls so far, each in its call's place.
    results: Vec<Option<ToolResult>>,
    /// What the frame or the question above this one gave back, until the loop has taken it in.
    pub heard: Option<Result<Vec<Value>, String>>,
    /// How often it has invoked each Mutation.
    pub invoked: BTreeMap<Iri, usize>,
    /// How many effects the target had when the current tool was called.
    pub effects_before: usize,
    /// The pending call, if it takes several steps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub errand: Option<Errand>,
    /// The plans that it has executed.
    #[serde(skip_serializing_if = "is_default")]
    pub executed: Vec<String>,
}

impl Mind {
    /// Adds a reply. Providers refuse a transcript with an empty turn, or with arguments that aren't an
    /// object, so those are mended here, and the call gets an error at once.
    pub fn hear(&mut self, Completion { text, mut tool_calls, stop_reason, .. }: Completion) {
        let cut_off = matches!(stop_reason.as_str(), "max_tokens" | "length");
        self.results.clear();
        for call in &mut tool_calls {
            let is_object =
                serde_json::from_str::<Value>(&call.arguments).is_ok_and(|arguments| arguments.is_object());
            let flaw = match (cut_off, is_object || call.arguments.trim().is_empty()) {
                (true, _) => {
                    Some("Your reply was cut off at the token limit, so this wasn't run. Write less.")
                }
                (false, false) => Some("The arguments are not a JSON object, so this wasn't run."),
                (false, true) => None,
            };
            if !is_object {
                call.arguments = "{}".into();
            }
            self.results.push(flaw.map(|flaw| result(call, Err(flaw.into()))));
        }
        let text =
            Some(text.join("\n").trim().to_owned()).filter(|text| !text.is_empty() || !tool_calls.is_empty());
        self.messages.push(Message {
            role: "assistant".into(),
            text: text.unwrap_or_else(|| "…".into()),
            tool_calls,
            tool_results: Vec::new(),
        });
    }

    fn reply(&self) -> Option<&Message> {
        self.messages.last().filter(|last| last.role == "assistant")
    }

    /// The first call of the last reply that has no result yet.
    pub fn pending(&self) -> Option<&ToolCall> {
        self.reply()?.tool_calls.get(self.results.iter().position(Option::is_none)?)
    }

    /// Whether the pending call is the last, and all before it went well. Only then may it finish: a model
    /// that finishes beside another call hasn't seen what came of that.
    pub fn is_settled(&self) -> bool {
        self.results.iter().filter(|result| result.as_ref().is_none_or(|result| result.is_error)).count() == 1
    }

    pub fn answer(&mut self, outcome: Result<String, String>) {
        let answered = self.pending().map(|call| result(call, outcome));
        if let Some(place) = self.results.iter_mut().find(|place| place.is_none()) {
            *place = answered;
        }
    }

    pub fn end_errand(&mut self, outcome: Result<String, String>) {
        self.errand = None;
        self.answer(outcome);
    }

    /// Once every call has its result, they go back together in the next message.
    pub fn close_turn(&mut self) {
        if self.reply().is_some() {
            let tool_results: Vec<ToolResult> = self.results.drain(..).flatten().collect();
            let nudge = if tool_results.is_empty() {
                "Go on with a tool. When you have the result, call `finish`."
            } else {
                ""
            };
            self.messages.push(Message { tool_results, ..Message::user(nudge.into()) });
        }
    }

    /// Whether a tool has shown the model this entity.
    pub fn has_seen(&self, entity: &Iri) -> bool {
        let quoted = format!("\"{entity}\"");
        let shown =
            self.messages.iter().flat_map(|message| &message.tool_results).filter(|result| !result.is_error);
        shown.map(|result| &result.text).any(|text| text.contains(&quoted))
    }
}

fn result(call: &ToolCall, outcome: Result<String, String>) -> ToolResult {
    let is_error = outcome.is_err();
    ToolResult {
        call_id: call.call_id.clone(),
        text: bounded(outcome.unwrap_or_else(|error| error), 1),
        is_error,
        cache_point: false,
    }
}
