//! A schedule's watermark, over more minutes than a scenario can wait.

use std::time::Duration;

use ontact_engine::RunFilter;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::world::{World, invocation, person};

#[tokio::test(start_paused = true)]
async fn a_schedule_passes_the_cache_by_and_its_watermark_moves_only_with_a_success() {
    let (world, mut seen) = (World::new(1), Vec::new());
    let (engine, start) = (world.worker(), world.now());
    engine
        .invoke(&person("ana", "staff"), "Item.changes", invocation(None, Value::Null), None, world.wait())
        .await
        .unwrap();
    for minute in 0..4 {
        world.systems.lock().is_refusing = minute == 1;
        drop(world.take_counts());
        engine.fire_schedules().await.unwrap();
        sleep(Duration::from_secs(60)).await;
        let run =
            engine.runs(&person("olga", "operator"), RunFilter::default()).await.unwrap().items.remove(0);
        seen.push(json!([run["status"], run["payload"]["since"], world.take_counts()("call")]));
    }
    let at = |minute: u64| ontact_ports::Time(start.seconds() * 1_000_000) + Duration::from_secs(60 * minute);
    let (first, third) = (at(0).to_string(), at(2).to_string());
    assert_eq!(
        json!(seen),
        json!([
            ["succeeded", null, 1],
            ["failed", first, 1],
            ["succeeded", first, 1],
            ["succeeded", third, 1]
        ])
    );
}
