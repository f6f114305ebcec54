//! A generated project: sagas of every kind of step, scripts that chain them, and an agent that calls them.
//!
//! Each invocation has a level of its own, which every call carries, so that an effect can be traced to it.

use std::{fmt::Write, fs};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::versions::Project;

pub const ITEMS: [&str; 4] = ["a", "b", "c", "sealed"];
/// The later deployment seals this item too.
pub const SEALED_LATER: &str = "c";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// A PUT, which is written back and is undone by another.
    Level,
    /// A POST that can't be sent again, and nor can its undo.
    Ticket,
    /// A POST with an idempotency key.
    Charge,
    /// A POST whose undo needs nothing from its response.
    Mark,
    Read,
}

#[derive(Debug, Clone)]
pub struct Step {
    pub name: String,
    pub kind: Kind,
    pub pivot: bool,
    pub optional: bool,
    /// It is only for even levels.
    pub conditional: bool,
    healing: bool,
    /// The saga then waits for an event about it.
    awaited: bool,
}

#[derive(Debug, Clone)]
pub struct Saga {
    pub steps: Vec<Step>,
    /// Levels above this need a yes.
    pub approval_above: i64,
    pub second_person: bool,
}

#[derive(Debug, Clone)]
pub struct Call {
    pub saga: usize,
    pub item: &'static str,
    pub level: i64,
}

#[derive(Debug, Clone)]
pub struct Design {
    pub sagas: Vec<Saga>,
    /// Each one's calls. The second runs the first as well, if it is `nested`.
    pub scripts: [Vec<Call>; 2],
    pub nested: bool,
    pub agent: Vec<Call>,
    /// It has no role of its own, so each of its calls needs its user's yes.
    pub escalates: bool,
}

impl Saga {
    fn generate(dice: &mut Rng, number: usize) -> Self {
        let mut steps: Vec<Step> = Vec::new();
        for at in 0..dice.usize(1..=4) {
            let kinds = [Kind::Level, Kind::Ticket, Kind::Charge, Kind::Mark, Kind::Read];
            let kind = dice.choice(kinds).filter(|kind| steps.iter().all(|step| step.kind != *kind));
            let kind = kind.filter(|kind| at > 0 || *kind != Kind::Read).unwrap_or(Kind::Ticket);
            let is_post = !matches!(kind, Kind::Level | Kind::Read);
            let variant = if is_post { dice.u8(..14) } else { u8::MAX };
            steps.push(Step {
                name: format!("s{number}_{at}"),
                kind,
                pivot: variant == 0 && steps.iter().all(|step| !step.pivot),
                optional: variant == 1,
                conditional: variant == 2,
                awaited: variant == 3,
                healing: dice.u8(..5) == 0,
            });
        }
        Self {
            steps,
            approval_above: [0, 70, 70, 999, 999][dice.usize(..5)],
            second_person: dice.u8(..4) == 0,
        }
    }

    fn file(&self, number: usize) -> Value {
        let mut file = json!({
            "class_name": "Item", "action_name": format!("s{number}"), "key_property": "name",
            "parameters": {"level": {"type": "integer"}},
            "policy": [{"roles": ["staff"], "when": "target.name != 'sealed'"}],
            "approval": format!("params.level > {}", self.approval_above),
            "steps": self.steps.iter().flat_map(Step::written).collect::<Vec<_>>(),
        });
        if self.second_person {
            file["approvers"] = json!(["boss"]);
        }
        if self.steps.iter().any(|step| step.kind == Kind::Level) {
            file["writeback"] = json!({"level": "$params.level"});
        }
        file
    }
}

impl Step {
    fn written(&self) -> Vec<Value> {
        let id = json!({"path.id": format!("$steps.{}.response.id", self.name)});
        let request = |method, path, arguments: &Value| json!({"method": method, "path": path, "arg_mapping": arguments});
        let mut sent = json!({"path.item": "$this.name", "body.run": "$run.id", "body.step": self.name, "body.level": "$params.level"});
        let (mut step, undo) = match self.kind {
            Kind::Level => {
                let before = json!({"path.item": "$this.name", "body.level": "$before.level"});
                (request("PUT", "/levels/{item}", &sent), Some(request("PUT", "/levels/{item}", &before)))
            }
            Kind::Ticket => {
                (request("POST", "/tickets/{item}", &sent), Some(request("POST", "/voided/{id}", &id)))
            }
            Kind::Charge => {
                // What a person was shown of this call can go out of date.
                sent["body.was"] = "$this.level".into();
                (request("POST", "/charges/{item}", &sent), Some(request("DELETE", "/charges/{id}", &id)))
            }
            Kind::Mark => {
                (request("POST", "/marks/{item}", &sent), Some(request("DELETE", "/marks/{item}", &sent)))
            }
            Kind::Read => (request("GET", "/levels/{item}", &json!({"path.item": "$this.name"})), None),
        };
        let parts = [
            ("name", Some(json!(self.name))),
            ("system", Some(json!(if self.kind == Kind::Charge { "keyed" } else { "plain" }))),
            ("compensation", undo.filter(|_| !self.pivot)),
            ("pivot", self.pivot.then_some(json!(true))),
            ("optional", self.optional.then_some(json!(true))),
            ("healing", self.healing.then_some(json!(true))),
            ("when", self.conditional.then_some(json!("params.level % 2 == 0"))),
        ];
        parts
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
            .for_each(|(key, value)| step[key] = value);
        if !self.awaited {
            return vec![step];
        }
        step["arg_mapping"]["body.announce"] = true.into();
        let wait = json!({"event": "made", "match": {"id": id["path.id"]}, "timeout": "9d"});
        vec![step, json!({"name": format!("{}_heard", self.name), "await": wait})]
    }
}

impl Design {
    pub fn generate(seed: u64) -> Self {
        let mut dice = Rng::with_seed(seed);
        let sagas = (0..3).map(|number| Saga::generate(&mut dice, number)).collect();
        // Users' levels start above these.
        let mut levels = [11, 12, 13, 14, 15, 16, 71, 72, 73].into_iter().collect::<Vec<i64>>();
        dice.shuffle(&mut levels);
        let mut calls = |most| {
            let count = dice.usize(1..=most);
            let item = |dice: &mut Rng| ITEMS[[0, 0, 0, 1, 1, 1, 2, 2, 2, 3][dice.usize(..10)]];
            (0..count)
                .map(|_| Call { saga: dice.usize(..3), item: item(&mut dice), level: levels.pop().unwrap() })
                .collect()
        };
        let (scripts, agent) = ([calls(3), calls(3)], calls(2));
        Self { sagas, scripts, agent, nested: dice.bool(), escalates: dice.bool() }
    }

    /// The sagas that a run of a script or of the agent calls.
    pub fn calls_of(&self, action: &str) -> Option<Vec<&Call>> {
        match action {
            "sim:Script0" => Some(self.scripts[0].iter().collect()),
            "sim:Script1" => {
                Some(self.scripts[1].iter().chain(self.scripts[0].iter().filter(|_| self.nested)).collect())
            }
            "sim:Agent" => Some(self.agent.iter().collect()),
            _ => None,
        }
    }

    fn model(&self) -> String {
        let mutation = "a rars-act:Action ; rars-act:isClassifiedAs rars-act:Mutation ; rars-act:handler";
        let mut turtle = String::new();
        for (number, calls) in self.scripts.iter().enumerate() {
            let mut body = String::new();
            for Call { saga, item, level } in calls {
                write!(body, "?r{level} sim:Item.s{saga} ( sim:{item} sim:level {level} ) . ").unwrap();
                body +=
                    if level % 3 == 0 && !body.contains("Confirm") { "?yes sim:Confirm () . " } else { "" };
            }
            body += if number == 1 && self.nested { "?inner sim:Script0 () ." } else { "" };
            let handler = format!(
                "[ a rars-act:ScriptHandler ; rars-act:script [ rars-os:ask \"ASK {{ {body} }}\" ] ]"
            );
            writeln!(turtle, "sim:Script{number} {mutation} {handler} .").unwrap();
        }
        let grants = if self.escalates { "" } else { "; ontact:grants \"staff\"" };
        let agent =
            format!("[ a rars-ai:AgenticHandler ; rars-ai:agentModel <urn:ontact:claude:Haiku> {grants} ]");
        format!("{turtle}sim:Agent {mutation} {agent} .\n")
    }

    /// The fixed project's classes, data and Queries, with these actions in place of its own.
    pub fn compile(&self) -> Project {
        let folder = tempfile::tempdir().unwrap();
        let write = |path: &str, text: String| {
            fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
            fs::write(folder.path().join(path), text).unwrap();
        };

        write("ontact.toml", include_str!("ontact.toml").into());
        write("data/items.ttl", include_str!("../project/data/items.ttl").into());
        write(
            "model/items.ttl",
            format!(
                "{}@prefix rars-ai: <https://poliglot.io/rars/spec/genai#> .\n{}",
                include_str!("../project/model/items.ttl"),
                self.model()
            ),
        );
        let versions = [None, Some(SEALED_LATER)].map(|also| {
            for (number, saga) in self.sagas.iter().enumerate() {
                let mut file = saga.file(number);
                if let Some(item) = also {
                    file["policy"][0]["when"] = format!("!(target.name in ['sealed', '{item}'])").into();
                }
                write(&format!("actions/s{number}.json"), file.to_string());
            }
            ontact_compiler::compile(folder.path()).unwrap_or_else(|errors| panic!("{errors}\n{self:?}"))
        });
        let invoke = |Call { saga, item, level }: &Call| json!({"action": format!("Item.s{saga}"), "key": item, "payload": {"level": level}});
        Project::new(versions, self.agent.iter().map(invoke).collect())
    }
}
