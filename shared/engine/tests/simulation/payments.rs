//! Runs that race to refresh a subject, pass a pivot and wait for an event. Whatever goes wrong, no event is
//! missed, no run fails after its pivot, and policy is never asked about stale data.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use ontact_engine::{Refusal, Reply};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::world::{World, invocation, on_a_paused_clock, person};

async fn bank(world: Arc<World>) {
    let mut seen = 0;
    for _ in 0..5000 {
        sleep(Duration::from_millis(if world.faulty.load(Relaxed) { 50 } else { 2000 })).await;
        let systems = world.systems.lock();
        for (charge, _) in
            systems.made.iter().enumerate().skip(seen).filter(|(_, made)| made.kind == "charges")
        {
            world.announce(json!({"type": "settled", "source": "bank", "id": charge.to_string(), "data": {"charge": charge}}));
        }
        seen = systems.made.len();
    }
}

async fn operate(world: Arc<World>) -> Result<(), Refusal> {
    let olga = person("olga", "operator");
    for task in world.worker().tasks(&olga, None).await?.items {
        let (answer, response) = match task["choices"][0].as_str() {
            Some("happened") => {
                let outcome = world.systems.lock().outcome(&task["calls"][0], task["run"].as_str().unwrap());
                (if outcome.is_some() { "happened" } else { "did_not_happen" }, outcome)
            }
            _ => ("retry", None),
        };
        let reply = Reply { answer: Some(answer.into()), response, ..Reply::default() };
        world.worker().answer(&olga, task["id"].as_str().unwrap(), reply, world.wait()).await?;
    }
    Ok(())
}

async fn pay_or_cancel(world: Arc<World>) -> Result<(), Refusal> {
    let ana = person("ana", "staff");
    if world.below(4) > 0 {
        world
            .worker()
            .invoke(&ana, "Item.pay", invocation(Some("a"), Value::Null), None, world.wait())
            .await?;
    } else if let Some(run) = world.runs().await?.first() {
        world.worker().cancel(&ana, run["id"].as_str().unwrap(), "no".into(), world.wait()).await?;
    }
    Ok(())
}

/// Says how many runs succeeded.
async fn history(seed: u64) -> usize {
    let world = World::new(seed);
    world.faulty.store(true, Relaxed);
    world.keep_sweeping();
    tokio::spawn(bank(world.clone()));
    for _ in 0..8 {
        tokio::spawn(pay_or_cancel(world.clone()));
        tokio::spawn(operate(world.clone()));
        sleep(Duration::from_millis([1, 60, 400, 20_000][world.below(4) as usize])).await;
    }
    world.faulty.store(false, Relaxed);
    let (mut runs, is_over) = (Vec::new(), |run: &Value| !run["ended_at"].is_null());
    for _ in 0..30 {
        sleep(Duration::from_secs(100)).await;
        tokio::spawn(operate(world.clone()));
        runs = world.runs().await.unwrap();
        if runs.iter().all(is_over) {
            break;
        }
    }
    world.deploy();
    let systems = world.systems.lock();
    for run in &runs {
        let charges =
            systems.made.iter().filter(|made| made.kind == "charges" && run["id"] == made.run).count();
        assert!(
            is_over(run) && charges == usize::from(run["status"] == "succeeded"),
            "seed {seed}: {charges} charges for {run}"
        );
    }
    let succeeded = runs.iter().filter(|run| run["status"] == "succeeded").count();
    assert!(
        succeeded <= 3 && systems.levels.get("a").copied().unwrap_or(0) == succeeded as i64,
        "seed {seed}: {systems:?}"
    );
    succeeded
}

#[test]
fn racing_payments_are_each_made_once_and_never_past_the_limit() {
    let run = |seed| on_a_paused_clock(history(seed));
    assert!(crate::seeds(150).step_by(3).map(run).max() > Some(0), "no run ever succeeded");
}
