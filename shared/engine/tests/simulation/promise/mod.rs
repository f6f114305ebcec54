//! Nothing happens that wasn't allowed, nothing happens twice, nothing is left by a run that failed or was
//! cancelled, and once the faults stop no run is stuck and no lock is held.
//!
//! `ONTACT_SEEDS=FIRST..END` chooses the seeds, and `ONTACT_THREADS` how many are played at once.

mod design;
mod judge;
mod people;

use std::{collections::BTreeMap, env, sync::Arc, thread, time::Duration};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::sleep;

use self::{design::Design, judge::Evidence, people::People};
use crate::{
    versions::Project,
    world::{Planted, World, on_a_paused_clock, person},
};

/// So many seeds share a generated project, since compiling one takes longer than playing a seed.
const SEEDS_FOR_A_PROJECT: u64 = 100;
const VIOLATIONS_SHOWN: usize = 8;

fn is_over(run: &Value) -> bool {
    ["succeeded", "partial", "failed", "cancelled"].iter().any(|status| run["status"] == *status)
}

/// Every run as it ended, or how the promise was broken.
async fn history(design: &Design, world: Arc<World>) -> Result<Vec<Value>, String> {
    let people = Arc::new(People { world: world.clone(), memory: Mutex::default() });
    world.keep_sweeping();
    for _ in 0..2 + world.below(5) {
        world.spawn(people.clone().act());
        let pause = [2, 30, 150, 150, 1000, 40_000][world.below(6) as usize];
        sleep(Duration::from_millis(pause)).await;
        if pause >= 150 {
            world.spawn(people.clone().answer_tasks());
        }
    }
    sleep(Duration::from_secs(world.below(60))).await;
    world.calm();
    // Whoever was frozen has their say first.
    sleep(Duration::from_secs(100)).await;
    let mut runs = Vec::new();
    for _ in 0..60 {
        runs = world.runs().await.unwrap();
        if runs.iter().all(is_over) && !world.has_work() {
            break;
        }
        world.spawn(people.clone().answer_tasks());
        sleep(Duration::from_secs(100)).await;
    }
    for run in runs.iter_mut().filter(|run| !run["plan"].is_null()) {
        *run = json!(
            world.worker().get_run(&person("olga", "operator"), run["id"].as_str().unwrap()).await.unwrap()
        );
    }
    if env::var_os("ONTACT_TELL").is_some() {
        tell(&world, &runs).await;
    }
    world.end()?;
    let (systems, memory) = (&world.systems.lock(), &people.memory.lock());
    Evidence { design, world: &world, systems, memory, runs: &runs }.judge().map(|()| runs)
}

/// For whoever replays a seed.
async fn tell(world: &Arc<World>, runs: &[Value]) {
    let mut lines = Vec::new();
    for run in runs {
        let id = run["id"].as_str().unwrap();
        println!("{id} {} {} {}", run["action"], run["payload"], run["status"]);
        let events = world.worker().run_events(&person("olga", "operator"), id, None).await.unwrap().items;
        let text = |event: &Value, key: &str| event[key].as_str().unwrap_or_default().to_owned();
        let line = |event| {
            [
                text(event, "at"),
                id[26..].into(),
                text(event, "subject"),
                text(event, "kind"),
                text(event, "step"),
                text(event, "detail"),
            ]
            .join(" ")
        };
        lines.extend(events.iter().map(line));
    }
    lines.extend(world.systems.lock().heard.iter().cloned());
    lines.sort();
    println!("{}", lines.join("\n"));
}

fn play(
    seed: u64,
    (design, project): &(Design, Arc<Project>),
    planted: Option<Planted>,
) -> Result<Vec<Value>, String> {
    on_a_paused_clock(async { history(design, World::hostile(seed, project.clone(), planted)).await })
}

fn project_for(seed: u64) -> (Design, Arc<Project>) {
    let design = Design::generate(seed / SEEDS_FOR_A_PROJECT);
    let project = Arc::new(design.compile());
    (design, project)
}

#[test]
fn the_promise_holds_whatever_fails() {
    let seeds = crate::seeds(2000);
    let blocks = Mutex::new(seeds.start / SEEDS_FOR_A_PROJECT..seeds.end.div_ceil(SEEDS_FOR_A_PROJECT));
    let (endings, violations) = (Mutex::new(BTreeMap::<String, usize>::new()), Mutex::new(Vec::new()));
    let work = || {
        while let Some(first) = { blocks.lock().next() }.map(|block| block * SEEDS_FOR_A_PROJECT) {
            if violations.lock().len() >= VIOLATIONS_SHOWN {
                return;
            }
            let project = project_for(first);
            for seed in seeds.start.max(first)..seeds.end.min(first + SEEDS_FOR_A_PROJECT) {
                match play(seed, &project, None) {
                    Ok(runs) => runs.iter().for_each(|run| {
                        let kind = run["action"].as_str().unwrap().trim_end_matches(char::is_numeric);
                        *endings
                            .lock()
                            .entry(format!("{kind} {}", run["status"].as_str().unwrap()))
                            .or_default() += 1;
                    }),
                    Err(violation) => {
                        println!("ONTACT_TELL=1 ONTACT_SEEDS={seed}..{} replays this: {violation}", seed + 1);
                        violations.lock().push(seed);
                    }
                }
            }
        }
    };
    let threads = env::var("ONTACT_THREADS").map_or(2, |threads| threads.parse().unwrap());
    thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    assert_eq!(*violations.lock(), [0; 0], "these seeds broke the promise");

    let endings = endings.into_inner();
    println!("{endings:#?}");
    let kinds = ["sim:Item.s", "sim:Script", "sim:Agent"];
    let wanted = kinds
        .iter()
        .flat_map(|kind| ["succeeded", "failed", "cancelled"].map(|status| format!("{kind} {status}")));
    for ending in wanted.chain(["sim:Item.s partial".into()]).filter(|_| seeds.end - seeds.start >= 2000) {
        assert!(endings.contains_key(&ending), "the workload no longer reaches `{ending}`");
    }
}

#[test]
fn a_seed_replays_its_history() {
    let project = project_for(0);
    let histories = || (0..20).map(|seed| play(seed, &project, None)).collect::<Vec<_>>();
    assert_eq!(histories(), histories());
}

#[test]
fn each_planted_fault_is_caught() {
    let mut uncaught = vec![
        (Planted::NoIntent, "twice"),
        (Planted::NoVersionCheck, "twice"),
        (Planted::NoLock, "untrue"),
        (Planted::NewKeyEachTime, "twice"),
        (Planted::NoUndo, "left"),
        (Planted::NoApproval, "not allowed"),
        (Planted::NoSweep, "stuck"),
    ];
    for first in (0..20).map(|block| block * SEEDS_FOR_A_PROJECT) {
        let project = project_for(first);
        uncaught.retain(|(planted, violation)| {
            let mut seeds = first..first + SEEDS_FOR_A_PROJECT;
            !seeds.any(|seed| {
                play(seed, &project, Some(*planted)).is_err_and(|found| found.starts_with(violation))
            })
        });
        println!("{uncaught:?} are left after seed {}", first + SEEDS_FOR_A_PROJECT);
        if uncaught.is_empty() {
            return;
        }
    }
    panic!("the simulation didn't notice {uncaught:?}");
}
