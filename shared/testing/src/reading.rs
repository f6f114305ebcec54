//! Reads the files under `tests/`, and holds the names in them against the project.

use std::{fmt, path::Path};

use ontact_compiler::{Severity, parse_duration};
use ontact_engine::ForAction;
use ontact_model::{Action, Snapshot, suggestion};
use ontact_openapi::tree::{Node, Tree};
use ontact_ports::Time;
use ontact_rdf::{Facts, syntax};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use crate::scenario::{Answer, Deed, Line, Reply, Request, Scenario, Stub};

/// 2030-01-01, so that a scenario gives the same result on any day.
const START: Time = Time(1_893_456_000_000_000);
const DEEDS: [&str; 8] = ["invoke", "plan", "execute", "answer", "cancel", "ask", "event", "advance"];

#[derive(Debug, Serialize)]
pub struct Mistake {
    pub file: String,
    pub line: usize,
    pub message: String,
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.message)
    }
}

pub fn read(project: &Path, snapshot: &Snapshot) -> Result<Vec<Scenario>, Vec<Mistake>> {
    let (documents, unread) = ontact_compiler::documents(project, "tests");
    let unread = unread.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let mut mistakes: Vec<Mistake> = unread
        .map(|said| Mistake { file: said.file.clone(), line: said.line, message: said.message.clone() })
        .collect();
    let mut scenarios = Vec::new();
    for (file, text) in &documents {
        let mut reader = Reader { snapshot, file, mistakes: &mut mistakes };
        let parsed = if file.ends_with(".json") { Tree::from_json(text) } else { Tree::from_yaml(text) };
        match parsed.map(|tree| (tree.duplicates.into_iter().next(), tree.root)) {
            Err(error) | Ok((Some(error), _)) => _ = reader.refuse::<()>(error.line, error.message),
            Ok((None, root)) => {
                scenarios.extend(one_or_many(&root).iter().filter_map(|one| reader.scenario(one)))
            }
        }
    }
    if mistakes.is_empty() { Ok(scenarios) } else { Err(mistakes) }
}

fn one_or_many(node: &Node) -> &[Node] {
    if node.is_list() || node.is_null() { node.items() } else { std::slice::from_ref(node) }
}

struct Reader<'a> {
    snapshot: &'a Snapshot,
    file: &'a str,
    mistakes: &'a mut Vec<Mistake>,
}

impl<'a> Reader<'a> {
    fn refuse<T>(&mut self, line: usize, message: impl Into<String>) -> Option<T> {
        self.mistakes.push(Mistake { file: self.file.into(), line, message: message.into() });
        None
    }

    fn keys(&mut self, node: &Node, what: &str, known: &[&str]) -> Option<()> {
        if !node.is_map() {
            return self.refuse(node.line, format!("{what} is a map, with keys from: {}", known.join(", ")));
        }
        for (key, value) in node.entries().filter(|(key, _)| !known.contains(key)) {
            let hint = suggestion(key, known.iter().copied());
            self.refuse::<()>(value.line, format!("{what} has no key `{key}`{hint}"));
        }
        Some(())
    }

    fn typed<T: DeserializeOwned>(&mut self, line: usize, json: Value) -> Option<T> {
        serde_json::from_value(json).map_or_else(|error| self.refuse(line, error.to_string()), Some)
    }

    fn text(&mut self, node: &Node, key: &str) -> Option<String> {
        let value = node.get(key)?;
        value.text().map(str::to_owned).or_else(|| self.refuse(value.line, format!("`{key}` must be text")))
    }

    fn each<T>(&mut self, node: &Node, key: &str, read: impl Fn(&mut Self, &Node) -> Option<T>) -> Vec<T> {
        node.get(key).map_or(&[][..], one_or_many).iter().filter_map(|item| read(self, item)).collect()
    }

    fn scenario(&mut self, node: &Node) -> Option<Scenario> {
        self.keys(node, "a scenario", &["name", "now", "schedules", "data", "stubs", "model", "script"])?;
        let now = node.get("now").and_then(|now| {
            let time = now.text().and_then(|text| text.parse().ok());
            time.or_else(|| self.refuse(now.line, "`now` must be a time such as 2030-01-31T09:30:00Z"))
        });
        if node.get("script").is_none_or(|script| one_or_many(script).is_empty()) {
            self.refuse::<()>(node.line, "a scenario needs a `script`");
        }
        let mut named = Vec::new();
        let script = self.each(node, "script", Self::line);
        for line in &script {
            let Some(name) = &line.run else { continue };
            if line.deed.as_ref().is_none_or(Deed::continues_a_run) && !named.contains(&name) {
                self.refuse::<()>(line.number, format!("no earlier line names a run `{name}`"));
            }
            named.push(name);
        }
        Some(Scenario {
            name: self.text(node, "name").unwrap_or_else(|| format!("{}:{}", self.file, node.line)),
            file: self.file.into(),
            now: now.unwrap_or(START),
            schedules: node.get("schedules").and_then(|flag| self.typed(flag.line, flag.to_json()))
                == Some(true),
            data: self.data(node).unwrap_or_default(),
            stubs: self.each(node, "stubs", Self::stub),
            model: self.each(node, "model", |reader, turn| reader.typed(turn.line, turn.to_json())),
            script,
        })
    }

    /// Turtle, with the project's prefixes declared.
    fn data(&mut self, scenario: &Node) -> Option<Facts> {
        let (line, turtle) = (scenario.get("data")?.line, self.text(scenario, "data")?);
        let prefixes = self.snapshot.project().prefixes.iter();
        let prefixes: String =
            prefixes.map(|(prefix, iri)| format!("@prefix {prefix}: <{iri}> . ")).collect();
        match syntax::parse(&(prefixes + &turtle), syntax::Format::Turtle, None) {
            Ok(document) => {
                Some(document.facts.name_blank_nodes(|label| {
                    ontact_rdf::Iri::trusted(format!("urn:ontact:node:test:{label}"))
                }))
            }
            Err(error) => self.refuse(
                line + error.line.unwrap_or(0) as usize,
                format!("`data` is not Turtle: {}", error.message),
            ),
        }
    }

    fn action(&mut self, line: usize, name: &str) -> Option<&'a Action> {
        let snapshot = self.snapshot;
        match snapshot.actions_named(name).as_slice() {
            [action] => Some(action),
            [] => {
                let hint = suggestion(name, snapshot.actions().map(|action| action.iri.local_name()));
                self.refuse(line, format!("the project has no action `{name}`{hint}"))
            }
            _ => self.refuse(line, format!("several actions are named `{name}`; add its prefix")),
        }
    }

    fn stub(&mut self, node: &Node) -> Option<Stub> {
        self.keys(node, "a stub", &["step", "undo", "action", "system", "method", "path", "reply"])?;
        let action = self.text(node, "action").and_then(|name| self.action(node.line, &name));
        let step = match (self.text(node, "step"), self.text(node, "undo")) {
            (Some(_), Some(_)) => return self.refuse(node.line, "a stub has `step` or `undo`, not both"),
            (step, undo) => step.map(|name| (name, false)).or(undo.map(|name| (name, true))),
        };
        if let Some((name, _)) = &step {
            let actions =
                self.snapshot.actions().filter(|one| action.is_none_or(|action| action.iri == one.iri));
            let steps = actions.filter_map(Action::saga).flat_map(|saga| &saga.steps);
            let names: Vec<&str> = steps.map(|step| step.name.as_str()).collect();
            if !names.contains(&name.as_str()) {
                return self
                    .refuse(node.line, format!("there is no step `{name}`{}", suggestion(name, names)));
            }
        }
        let (system, systems) = (self.text(node, "system"), &self.snapshot.project().systems);
        if let Some(name) = system.as_ref().filter(|name| !systems.contains_key(*name)) {
            let hint = suggestion(name, systems.keys().map(String::as_str));
            return self.refuse(node.line, format!("the project has no system `{name}`{hint}"));
        }
        if node.get("reply").is_none_or(|reply| one_or_many(reply).is_empty()) {
            return self.refuse(node.line, "a stub needs a `reply`");
        }
        Some(Stub {
            line: node.line,
            action: action.map(|action| action.name.clone()),
            step,
            system,
            method: self.text(node, "method"),
            path: self.text(node, "path"),
            replies: self.each(node, "reply", Self::reply),
        })
    }

    fn reply(&mut self, node: &Node) -> Option<Reply> {
        let answer: Answer = match (node.text(), node.as_number()) {
            (Some("drop"), _) => return Some(Reply::Drop),
            (Some("refuse"), _) => return Some(Reply::Refuse),
            (_, Some(status)) => self.typed(node.line, json!({"status": status}))?,
            (Some(_), None) => {
                return self
                    .refuse(node.line, "a reply is `drop`, `refuse`, a status, or {status, headers, body}");
            }
            (None, None) => self.typed(node.line, node.to_json())?,
        };
        match answer.response() {
            Ok(_) => Some(Reply::Answer(answer)),
            Err(error) => self.refuse(node.line, format!("this reply can't be sent: {error}")),
        }
    }

    fn line(&mut self, node: &Node) -> Option<Line> {
        self.keys(node, "a line of the script", &[&DEEDS[..], &["run", "expect"]].concat())?;
        let mut deeds = node.entries().filter(|(key, _)| DEEDS.contains(key));
        let deed = match (deeds.next(), deeds.next()) {
            (Some((first, _)), Some((second, at))) => {
                return self
                    .refuse(at.line, format!("`{first}` and `{second}` each need a line of their own"));
            }
            (Some((verb, details)), None) => Some(self.deed(verb, details)?),
            (None, _) => None,
        };
        let expect = node
            .get("expect")
            .map_or(Some(Map::new()), |expect| self.typed(expect.line, expect.to_json()))?;
        Some(Line { number: node.line, run: self.text(node, "run"), deed, expect })
    }

    fn deed(&mut self, verb: &str, node: &Node) -> Option<Deed> {
        if verb == "advance" {
            let length = node.text().and_then(parse_duration).map(Deed::Advance);
            return length
                .or_else(|| self.refuse(node.line, "`advance` takes a length of time, such as 1m or 30d"));
        }
        let mut details: Map<String, Value> =
            if node.is_null() { Map::new() } else { self.typed(node.line, node.to_json())? };
        if verb == "event" {
            self.keys(node, "an event", &["type", "data", "id", "source"])?;
            details
                .insert("id".into(), self.text(node, "id").unwrap_or_else(|| node.line.to_string()).into());
            details.entry("source").or_insert("test".into());
            return Some(Deed::Event(details));
        }
        let claims = details.remove("as").map(|claims| self.typed(node.line, claims));
        if verb == "answer" {
            self.typed::<ontact_engine::Reply>(node.line, details.clone().into())?;
        }
        let request = self.typed(node.line, json!({verb: details}))?;
        if let Request::Invoke(ForAction { action, .. }) | Request::Plan(ForAction { action, .. }) = &request
        {
            self.action(node.line, action)?;
        }
        Some(Deed::Request(Box::new(request), claims.flatten()))
    }
}
