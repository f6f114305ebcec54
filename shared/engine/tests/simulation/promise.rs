//! Nothing happens that wasn't allowed, nothing happens twice, nothing is left by a run that failed or was
//! cancelled, and once the faults stop no run is stuck and no lock is held.
//!
//! `ONTACT_SEEDS=FIRST..END` chooses the seeds.

use std::{
    collections::BTreeSet,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use ontact_engine::{Refusal, Reply, RunFilter, Selector};
use ontact_rdf::{Iri, View};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::world::{World, invocation, person};

const ITEMS: [&str; 4] = ["a", "b", "c", "sealed"];

/// The runs for which somebody has tried to say yes.
type Approved = Arc<Mutex<BTreeSet<String>>>;

pub async fn all_runs(world: &Arc<World>) -> Result<Vec<Value>, Refusal> {
    Ok(world.worker().runs(&person("olga", "operator"), RunFilter::default()).await?.items)
}

/// One thing that a user might do. Its answer doesn't matter: what it did is judged afterwards.
async fn act(world: Arc<World>) -> Result<(), Refusal> {
    let (ana, item) = (person("ana", "staff"), ITEMS[world.below(4) as usize]);
    let payload = json!({"level": 1 + world.below(100)});
    match world.below(10) {
        0..=2 => {
            // A caller that hears nothing tries again, under the same key.
            let key = world.below(u64::MAX).to_string();
            for _ in 0..=world.below(3) {
                let (world, ana, key, payload) = (world.clone(), ana.clone(), key.clone(), payload.clone());
                tokio::spawn(async move {
                    world
                        .worker()
                        .invoke(&ana, "Item.raise", invocation(Some(item), payload), Some(&key), world.wait())
                        .await
                });
            }
        }
        3 => {
            let plan = world
                .worker()
                .plan(
                    &ana,
                    "Item.raise",
                    Selector::Filter(Vec::new()),
                    payload.as_object().unwrap().clone(),
                    world.wait(),
                )
                .await?;
            let (id, first, second) = (plan["id"].as_str().unwrap(), world.worker(), world.worker());
            drop(tokio::join!(first.execute(&ana, id, world.wait()), second.execute(&ana, id, world.wait())));
        }
        4 => drop(
            world
                .worker()
                .invoke(&ana, "RaiseTwo", invocation(None, Value::Null), None, world.wait())
                .await?,
        ),
        5 if world.most_skew <= 2 => drop(
            world
                .worker()
                .invoke(&ana, "RefreshAll", invocation(None, Value::Null), None, world.wait())
                .await?,
        ),
        6 => world.deploy(),
        _ => {
            let runs = all_runs(&world).await?;
            if let Some(run) = runs.get(world.below(3) as usize) {
                world
                    .worker()
                    .cancel(&ana, run["id"].as_str().unwrap(), "changed my mind".into(), world.wait())
                    .await?;
            }
        }
    }
    Ok(())
}

/// People answer every open task. The operator looks the truth up in the systems.
async fn answer_tasks(world: Arc<World>, approved: Approved) -> Result<(), Refusal> {
    for actor in [person("ana", "staff"), person("olga", "operator")] {
        for task in world.worker().tasks(&actor, None).await?.items {
            let run = task["run"].as_str().unwrap();
            let (answer, response) = match task["choices"][0].as_str() {
                Some("approve") if world.below(4) == 0 => ("reject", None),
                Some("approve") => {
                    approved.lock().insert(run.to_owned());
                    ("approve", None)
                }
                Some("happened") => world
                    .systems
                    .lock()
                    .outcome(&task["calls"][0], run)
                    .map_or(("did_not_happen", None), |said| ("happened", Some(said))),
                // Later work stands in the way, and only a person can take that upon themselves.
                Some("retry") if task["calls"][0].is_null() => ("accept", None),
                Some("retry") => ("retry", None),
                _ => ("go on", None),
            };
            let (world, actor, id) = (world.clone(), actor.clone(), task["id"].as_str().unwrap().to_owned());
            let reply = Reply { answer: Some(answer.into()), response, ..Reply::default() };
            tokio::spawn(async move { world.worker().answer(&actor, &id, reply, world.wait()).await });
        }
    }
    Ok(())
}

async fn history(seed: u64) -> Vec<Value> {
    let (world, approved) = (World::new(seed), Approved::default());
    world.faulty.store(!seed.is_multiple_of(10), Relaxed);
    world.keep_sweeping();
    for _ in 0..12 {
        tokio::spawn(act(world.clone()));
        tokio::spawn(answer_tasks(world.clone(), approved.clone()));
        sleep(Duration::from_millis([5, 60, 400, 20_000][world.below(4) as usize])).await;
    }
    world.faulty.store(false, Relaxed);
    let is_over = |run: &Value| !run["ended_at"].is_null();
    let mut runs = Vec::new();
    for _ in 0..20 {
        sleep(Duration::from_secs(70)).await;
        answer_tasks(world.clone(), approved.clone()).await.unwrap();
        runs = all_runs(&world).await.unwrap();
        if runs.iter().all(is_over) {
            break;
        }
    }
    assert!(runs.iter().all(is_over), "a run is stuck: {}", json!(runs));
    for run in &mut runs {
        *run = json!(
            world.worker().get_run(&person("olga", "operator"), run["id"].as_str().unwrap()).await.unwrap()
        );
    }
    judge(&world, &runs, &approved.lock());
    world.deploy();
    runs
}

fn judge(world: &World, runs: &[Value], approved: &BTreeSet<String>) {
    let systems = world.systems.lock();
    for made in &systems.made {
        let run = runs
            .iter()
            .find(|run| run["id"] == made.run)
            .unwrap_or_else(|| panic!("{made:?} belongs to no run on record"));
        let level = run["payload"]["level"].as_i64().unwrap_or(if made.item == "b" { 77 } else { 11 });
        assert!(
            made.item != "sealed" && (level <= 70 || approved.contains(&made.run)),
            "{made:?} wasn't allowed"
        );
    }
    for (run, target) in
        runs.iter().flat_map(|run| run["targets"].as_array().unwrap().iter().map(move |target| (run, target)))
    {
        let items = match (run["action"].as_str().unwrap(), target["key"].as_str()) {
            ("sim:RaiseTwo", _) => vec!["a", "b"],
            (_, key) => key.into_iter().collect(),
        };
        for (kind, item) in
            ["tickets", "charges"].into_iter().flat_map(|kind| items.iter().map(move |item| (kind, *item)))
        {
            let made: Vec<_> = systems
                .made
                .iter()
                .filter(|made| run["id"] == made.run && made.kind == kind && made.item == item)
                .collect();
            assert!(
                made.len() <= 1 && made.iter().all(|made| made.undone <= 1),
                "done or undone twice: {made:?} in {run}"
            );
            let (stands, accepted) = (
                made.iter().any(|made| made.undone == 0),
                target["reason"].as_str().is_some_and(|why| why.contains("accepted")),
            );
            assert!(
                accepted || stands == (target["status"] == "succeeded"),
                "{kind} of {item}: {made:?} in {run}"
            );
        }
    }
    let graph = world.graph.read(Clone::clone);
    for item in ITEMS {
        let held = graph
            .values(&Iri::trusted(format!("urn:sim:{item}")).into(), &Iri::trusted("urn:sim:level"))[0]
            .text()
            .to_owned();
        assert_eq!(
            held,
            systems.levels.get(item).copied().unwrap_or(0).to_string(),
            "the graph and the system disagree on {item}: {}",
            json!(runs)
        );
    }
    for (key, item) in world.store.items().iter().filter(|(key, _)| key.starts_with("lock/")) {
        assert!(!String::from_utf8_lossy(&item.body).contains("holder"), "{key} is still held");
    }
}

fn simulate(seed: u64) -> Vec<Value> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    let ran = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| runtime.block_on(history(seed))));
    ran.unwrap_or_else(|_| panic!("replay it with ONTACT_SEEDS={seed}..{}", seed + 1))
}

pub fn seeds() -> std::ops::Range<u64> {
    let seeds = std::env::var("ONTACT_SEEDS").unwrap_or_else(|_| "0..150".into());
    let (first, end) = seeds.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn the_promise_holds_whatever_fails() {
    let runs: Vec<Value> = seeds().flat_map(simulate).collect();
    let statuses: BTreeSet<&str> = runs.iter().filter_map(|run| run["status"].as_str()).collect();
    assert!(
        runs.len() < 500 || statuses.len() == 4,
        "the workload no longer reaches every ending: {statuses:?}"
    );
}

#[test]
fn a_seed_replays_its_history() {
    assert_eq!(simulate(7), simulate(7));
}
