//! What people do, and what they remember of it. Whatever they are answered, it is the systems that are judged.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use ontact_engine::{PlanRequest, Refusal, Reply};
use ontact_ports::Time;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::design::ITEMS;
use crate::world::{World, invocation, person};

/// Someone with no role asks for this level.
pub const INTRUDERS_LEVEL: i64 = 7;

/// A yes that somebody has sent, whether or not it arrived.
#[derive(Debug)]
pub struct Yes {
    pub run: String,
    pub by: &'static str,
    pub at: Time,
    /// The path and the body of each call that they were shown.
    pub shown: Vec<(Value, Value)>,
}

#[derive(Default)]
pub struct Memory {
    pub yeses: Vec<Yes>,
    /// The runs that were named in answers, by idempotency key or by plan.
    pub acknowledged: BTreeMap<String, BTreeSet<String>>,
    /// The runs for which an operator has taken an effect upon themselves.
    pub accepted: BTreeSet<String>,
    retries: BTreeMap<String, usize>,
    levels: i64,
}

pub struct People {
    pub world: Arc<World>,
    pub memory: Mutex<Memory>,
}

impl People {
    fn remember(&self, request: String, run: Option<String>) {
        self.memory.lock().acknowledged.entry(request).or_default().extend(run);
    }

    pub async fn act(self: Arc<Self>) -> Result<(), Refusal> {
        let (world, ana) = (&self.world, person("ana", "staff"));
        let (item, saga) =
            (ITEMS[[0, 0, 0, 1, 1, 2, 3][world.below(7) as usize]], format!("Item.s{}", world.below(3)));
        let level = {
            let levels = &mut self.memory.lock().levels;
            *levels += 1;
            *levels + [20, 80][world.below(2) as usize]
        };
        let plain = async |action: &str| {
            let run = world
                .worker()
                .invoke(&ana, action, invocation(None, Value::Null), None, world.wait())
                .await?;
            self.remember(level.to_string(), run.id);
            Ok::<_, Refusal>(())
        };
        match world.below(40) {
            // A caller that hears nothing tries again, under the same key.
            0..15 => (0..=world.below(5) / 2).for_each(|_| {
                let (people, ana, saga) = (self.clone(), ana.clone(), saga.clone());
                world.spawn(async move {
                    let (world, key) = (&people.world, level.to_string());
                    let request = invocation(Some(item), json!({"level": level}));
                    let run = world.worker().invoke(&ana, &saga, request, Some(&key), world.wait()).await;
                    people.remember(key, run.ok().and_then(|run| run.id));
                });
            }),
            15..18 => {
                let payload = json!({"level": level}).as_object().cloned();
                let all = PlanRequest { filter: Some(Vec::new()), payload, ..PlanRequest::default() };
                let plan = world.worker().plan(&ana, &saga, all, world.wait()).await?;
                let id = plan["id"].as_str().unwrap();
                let execute = async || {
                    let run = world.worker().execute(&ana, id, world.wait()).await;
                    self.remember(id.to_owned(), run.ok().and_then(|run| run.id));
                };
                tokio::join!(biased; execute(), execute());
            }
            18..23 => plain(&format!("Script{}", world.below(2))).await?,
            23 => plain("Agent").await?,
            24 if world.most_skew <= 2 => plain("RefreshAll").await?,
            25 => {
                let request = invocation(Some(item), json!({"level": INTRUDERS_LEVEL}));
                world.worker().invoke(&person("mal", "guest"), &saga, request, None, world.wait()).await?;
            }
            26..29 => world.deploy(),
            _ => {
                if let Some(run) = world.runs().await?.get(world.below(3) as usize / 2) {
                    let id = run["id"].as_str().unwrap();
                    world.worker().cancel(&ana, id, "changed my mind".into(), world.wait()).await?;
                }
            }
        }
        Ok(())
    }

    /// Everybody tries to answer every open task that they can see. The operator looks the truth up in the systems.
    pub async fn answer_tasks(self: Arc<Self>) -> Result<(), Refusal> {
        for (name, role) in [("ana", "staff"), ("bo", "boss"), ("olga", "operator")] {
            let actor = person(name, role);
            for task in self.world.worker().tasks(&actor, None).await?.items {
                let (answer, response) = self.decide(name, &task);
                let reply = Reply { answer: Some(answer.into()), response, ..Reply::default() };
                let (world, actor, id) =
                    (self.world.clone(), actor.clone(), task["id"].as_str().unwrap().to_owned());
                self.world
                    .spawn(async move { world.worker().answer(&actor, &id, reply, world.wait()).await });
            }
        }
        Ok(())
    }

    fn decide(&self, by: &'static str, task: &Value) -> (&'static str, Option<Value>) {
        let (world, memory, run) =
            (&self.world, &mut *self.memory.lock(), task["run"].as_str().unwrap().to_owned());
        let answer = match task["choices"][0].as_str() {
            Some("approve") if world.below(6) == 0 => "reject",
            Some("approve") => {
                let lists = task["targets"].as_array().unwrap().iter().chain([task]);
                let calls = lists.flat_map(|list| list["calls"].as_array().into_iter().flatten());
                let shown = calls.map(|call| (call["path"].clone(), call["body"].clone())).collect();
                memory.yeses.push(Yes { run, by, at: world.now(), shown });
                "approve"
            }
            Some("happened") => {
                let said = world.systems.lock().outcome(&task["calls"][0], &run);
                return (if said.is_some() { "happened" } else { "did_not_happen" }, said);
            }
            Some("retry") => {
                // With no call to send again, later work or a pivot is in the way. That may pass, or may not.
                let retries = memory.retries.entry(run.clone()).or_default();
                *retries += usize::from(task["calls"][0].is_null() && !world.is_faulty());
                if *retries <= 1 {
                    return ("retry", None);
                }
                memory.accepted.insert(run);
                "accept"
            }
            _ => "go on",
        };
        (answer, None)
    }
}
