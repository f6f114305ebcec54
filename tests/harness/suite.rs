//! Turns each scenario into a test for each host, and brings the hosts up and down around them.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    process::ExitCode,
    sync::{Arc, OnceLock},
};

use axum::Router;
use libtest_mimic::{Arguments, Failed, Trial};
use parking_lot::RwLock;
use tokio::sync::Semaphore;

use super::{RUNTIME, Scene, world::World};

/// Scenarios mostly wait, so they need more threads than there are cores.
const AT_ONCE: usize = 6;
static PLACES: Semaphore = Semaphore::const_new(AT_ONCE);

pub type Named = (&'static str, fn(&Scene));

/// Lists scenarios under their functions' names. One that is left out is a dead-code warning.
macro_rules! named {
    ($($scenario:ident),* $(,)?) => {
        &[$((stringify!($scenario), $scenario as fn(&$crate::harness::Scene))),*]
    };
}
pub(crate) use named;

/// One file of scenarios.
#[derive(Default)]
pub struct Topic {
    /// These share a host, so each keeps to subjects and callers that it made itself.
    pub together: &'static [Named],
    /// These have a host to themselves, and may deploy to it or restart it.
    pub alone: &'static [Named],
    /// These have an embedded host to themselves, and don't apply to AWS.
    pub embedded_only: &'static [Named],
    /// These share the stack, and don't apply to the embedded host. They mostly wait, so they all start at once.
    pub aws_only: &'static [Named],
    /// These have the stack to themselves, after all the others.
    pub aws_last: &'static [Named],
    /// These are added to the mock behind the `lab` system.
    pub routes: Router,
}

/// A world that is started for the first scenario that needs it.
#[derive(Default)]
struct Shared {
    world: OnceLock<Option<Arc<World>>>,
    turn: RwLock<()>,
}

impl Shared {
    fn play(&self, scenario: fn(&Scene), alone: bool, start: impl FnOnce() -> World) -> Result<(), Failed> {
        let world = self.world.get_or_init(|| catch_unwind(AssertUnwindSafe(|| Arc::new(start()))).ok());
        let world = world.as_ref().ok_or("the host could not be started; the first error above says why")?;
        let _turn = if alone { (Some(self.turn.write()), None) } else { (None, Some(self.turn.read())) };
        world.deploy_as_written();
        scenario(&Scene::new(world.clone()));
        Ok(())
    }
}

pub fn run(topics: Vec<(&'static str, Topic)>) -> ExitCode {
    // Some scenarios open hundreds of connections.
    rlimit::increase_nofile_limit(10_000).unwrap();
    let mut arguments = Arguments::from_args();
    arguments
        .test_threads
        .get_or_insert(AT_ONCE + topics.iter().map(|(_, topic)| topic.aws_only.len()).sum::<usize>());
    let aws_named = arguments.filter.as_ref().is_some_and(|filter| filter.starts_with("aws"));
    let routes = topics.iter().fold(Router::new(), |routes, (_, topic)| routes.merge(topic.routes.clone()));
    let (embedded, aws) = (Arc::new(Shared::default()), Arc::new(Shared::default()));

    let on_embedded = |topic: &str, &(name, scenario): &Named, alone: bool| {
        let (shared, routes) = (if alone { Arc::default() } else { embedded.clone() }, routes.clone());
        Trial::test(format!("embedded::{topic}::{name}"), move || {
            let _place = RUNTIME.block_on(PLACES.acquire());
            shared.play(scenario, false, || World::embedded(routes))
        })
    };
    let on_aws = |topic: &str, &(name, scenario): &Named, alone: bool, needs_place: bool| {
        let (shared, routes) = (aws.clone(), routes.clone());
        Trial::test(format!("aws::{topic}::{name}"), move || {
            let _place = needs_place.then(|| RUNTIME.block_on(PLACES.acquire()));
            shared.play(scenario, alone, || World::aws(routes))
        })
        .with_ignored_flag(!aws_named)
    };
    let mut trials = Vec::new();
    for (name, topic) in &topics {
        trials.extend(topic.aws_only.iter().map(|one| on_aws(name, one, false, false)));
    }
    for (name, topic) in &topics {
        trials.extend(topic.alone.iter().chain(topic.embedded_only).map(|one| on_embedded(name, one, true)));
        trials.extend(topic.together.iter().map(|one| on_embedded(name, one, false)));
        trials.extend(topic.together.iter().map(|one| on_aws(name, one, false, true)));
    }
    // There is one stack, so those that need it to themselves go last.
    for (name, topic) in &topics {
        trials.extend(topic.alone.iter().map(|one| on_aws(name, one, true, true)));
    }
    for (name, topic) in &topics {
        trials.extend(topic.aws_last.iter().map(|one| on_aws(name, one, true, true)));
    }
    libtest_mimic::run(&arguments, trials).exit_code()
}
