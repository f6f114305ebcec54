//! Asks the person at the terminal for a task's answer.
#![expect(clippy::indexing_slicing, reason = "reading a missing member of a JSON value gives null")]

use dialoguer::{Input, MultiSelect, Select};
use serde_json::{Map, Value, json};

use crate::output::{members, text};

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
pub fn reply(task: &Value) -> anyhow::Result<Option<Value>> {
    let (choices, is_question) = (members(&task["choices"]), task["kind"] == "question");
    let is_plain = !choices.is_empty() && task["allow_multiple"] != true;
    let offered = if is_plain { choices } else { &[json!("answer")] };
    let extra = if is_question { &["leave it open", "decline"][..] } else { &["leave it open"] };
    let picked = match one_of("Your answer", offered, extra)? {
        Some(picked) if picked < offered.len() => picked,
        Some(picked) if picked > offered.len() => {
            return Ok(Some(json!({"decline": true, "reason": line("Reason", false)?})));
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
        true => line("What the system answered, as JSON", false)?
            .map(|typed| typed.parse::<Value>())
            .transpose()?,
        false => None,
    };
    let reason = if is_question { None } else { line("Reason", false)? };
    Ok(Some(
        json!({"answer": answer, "reason": reason, "response": response, "fields": fields(&task["fields"])?}),
    ))
}

fn fields(schema: &Value) -> anyhow::Result<Map<String, Value>> {
    let mut given = Map::new();
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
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
