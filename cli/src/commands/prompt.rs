//! Asks the person at the terminal for a task's answer.
#![expect(clippy::indexing_slicing, reason = "reading a missing member of a JSON value gives null")]

use clap::Args;
use dialoguer::{Input, MultiSelect, Select};
use serde_json::{Map, Value, json};

use crate::output::{members, text};

/// The parts of an answer that the command line may give. Nobody is asked for those.
#[derive(Args)]
pub struct Given {
    /// It goes on the run's record
    #[arg(long)]
    pub reason: Option<String>,
    /// The other fields of a question's result
    #[arg(long, value_name = "JSON", requires = "task", value_parser = super::json_object)]
    pub fields: Option<Map<String, Value>>,
    /// What the system answered to a call that was in doubt
    #[arg(long, value_name = "JSON", requires = "task", value_parser = |text: &str| serde_json::from_str::<Value>(text))]
    pub response: Option<Value>,
}

fn line(prompt: &str, required: bool) -> anyhow::Result<Option<String>> {
    let prompt = if required { prompt.to_owned() } else { format!("{prompt} (optional)") };
    let typed: String = Input::new().with_prompt(prompt).allow_empty(!required).interact_text()?;
    Ok(Some(typed.trim().to_owned()).filter(|typed| !typed.is_empty()))
}

/// No choice is marked at first, so that a stray Enter says yes to nothing.
fn one_of(prompt: &str, choices: &[Value], extra: &[&str]) -> anyhow::Result<Option<usize>> {
    let items = choices.iter().map(text).chain(extra.iter().map(|item| format!("({item})")));
    Ok(Select::new().with_prompt(prompt).items(items).interact_opt()?)
}

/// The body for the task's `answer` route, or `None` to leave it open.
pub fn reply(task: &Value, given: &Given) -> anyhow::Result<Option<Value>> {
    let reason = || if given.reason.is_some() { Ok(given.reason.clone()) } else { line("Reason", false) };
    let (choices, is_question) = (members(&task["choices"]), task["kind"] == "question");
    let is_plain = !choices.is_empty() && task["allow_multiple"] != true;
    let offered = if is_plain { choices } else { &[json!("answer")] };
    let extra = if is_question { &["leave it open", "decline"][..] } else { &["leave it open"] };
    let picked = match one_of("Your answer", offered, extra)? {
        Some(picked) if picked < offered.len() => picked,
        Some(picked) if picked > offered.len() => {
            return Ok(Some(json!({"decline": true, "reason": reason()?})));
        }
        _ => return Ok(None),
    };
    let answer = match choices {
        _ if is_plain => offered[picked].clone(),
        [] => line("Answer", true)?.into(),
        _ => {
            let marked = MultiSelect::new()
                .with_prompt("Mark with space")
                .items(choices.iter().map(text))
                .interact()?;
            marked.into_iter().map(|at| choices[at].clone()).collect()
        }
    };
    let response = match answer == "happened" && !is_question {
        true if given.response.is_some() => given.response.clone(),
        true => line("What the system answered, as JSON", false)?
            .map(|typed| typed.parse::<Value>())
            .transpose()?,
        false => None,
    };
    let reason = if is_question { given.reason.clone() } else { reason()? };
    let fields = fields(&task["fields"], given.fields.clone().unwrap_or_default())?;
    Ok(Some(json!({"answer": answer, "reason": reason, "response": response, "fields": fields})))
}

fn fields(schema: &Value, mut given: Map<String, Value>) -> anyhow::Result<Map<String, Value>> {
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        if given.contains_key(name) {
            continue;
        }
        let (required, prompt) = (members(&schema["required"]).contains(&json!(name)), text(&json!(name)));
        let value = match members(&field["enum"]) {
            [] if field["type"] == "string" => line(&prompt, required)?.map(Value::from),
            // What isn't JSON goes as text, and the host says what is wrong with it.
            [] => line(&prompt, required)?.map(|typed| typed.parse().unwrap_or(Value::String(typed))),
            choices => one_of(&prompt, choices, if required { &[] } else { &["none"] })?
                .and_then(|at| choices.get(at).cloned()),
        };
        given.extend(value.map(|value| (name.clone(), value)));
    }
    Ok(given)
}
