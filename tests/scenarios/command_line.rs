//! The commands that are clients of a host.

use std::{fs, process::Command};

use crate::harness::{Caller, Scene, Topic, Value, json, named};

pub fn topic() -> Topic {
    let together = named![
        a_plan_is_made_executed_approved_listed_and_cancelled,
        data_is_loaded_invoked_on_and_queried_and_a_refusal_exits_with_1,
    ];
    Topic { together, ..Topic::default() }
}

/// What the command prints with `--json`.
#[track_caller]
fn ontact(s: &Scene, caller: &Caller, arguments: &[&str], status: i32) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ontact"));
    command.env_clear().env("ONTACT_URL", s.url()).env("ONTACT_TOKEN", caller.token());
    let output = command.args(arguments).arg("--json").output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn id(record: &Value) -> &str {
    record["id"].as_str().unwrap()
}

fn a_plan_is_made_executed_approved_listed_and_cancelled(s: &Scene) {
    let ([small, large], worker) = (s.items(), s.worker());
    large.set("lab:size 5");
    let run = |arguments: &[&str]| ontact(s, &worker, arguments, 0);
    let is_listed = |command: &[&str], text: &str| {
        s.eventually(|| {
            run(command).to_string().contains(text).then_some(()).ok_or(format!("{command:?} lacks {text}"))
        });
    };
    is_listed(&["actions"], "lab:BookApproved");
    assert_eq!(run(&["actions", "BookApproved"])["name"], "lab:BookApproved");

    let own = format!("code starts_with {}", s.id);
    let plan = run(&["plan", "BookApproved", "--filter", &own, "--filter", "size > 3"]);
    let waiting = run(&["execute", id(&plan)]);
    let task = id(&waiting["tasks"][0]);
    is_listed(&["tasks"], task);
    assert_eq!(run(&["answer", task, "approve"])["status"], "succeeded");
    large.shows("LOW", 1, 0);
    is_listed(&["runs", "--status", "succeeded"], id(&waiting));
    is_listed(&["runs", id(&waiting), "--events"], "201");

    assert_eq!(run(&["cancel", id(&waiting), "--reason", "a slip"])["status"], "cancelled");
    large.is_as_it_began();
    small.was_never_called_about();
}

fn data_is_loaded_invoked_on_and_queried_and_a_refusal_exits_with_1(s: &Scene) {
    let (item, caller) = (s.name("item"), s.person("all", &["worker", "admin"]));
    let file = tempfile::NamedTempFile::with_suffix(".ttl").unwrap();
    let facts =
        format!("<{}> a :Item ; :code '{}' ; :state 'OPEN' ; :level 'LOW' ; :size 1", item.iri, item.key);
    fs::write(&file, format!("PREFIX : <https://example.org/lab#> {facts} .")).unwrap();
    ontact(s, &caller, &["load", file.path().to_str().unwrap()], 0);

    let raise = |caller, payload, status| {
        ontact(s, caller, &["invoke", "Item.raise", "--key", &item.key, "--payload", payload], status)
    };
    let visitor = s.person("visitor", &[]);
    assert_eq!(raise(&visitor, "{}", 1)["code"], "forbidden");
    assert_eq!(raise(&caller, r#"{"level": "ODD"}"#, 1)["status"], "failed");
    assert_eq!(raise(&caller, r#"{"level": "TOP"}"#, 0)["status"], "succeeded");
    let answer =
        ontact(s, &caller, &["query", &format!("SELECT ?level {{ <{}> lab:level ?level }}", item.iri)], 0);
    assert_eq!(answer["results"]["bindings"][0]["level"]["value"], json!("TOP"));
}
