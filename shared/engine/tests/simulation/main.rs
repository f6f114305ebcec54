//! The real engine on simulated ports, with several workers and a clock that jumps ahead when all are idle.
//! One seed always gives one history.

#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic)]

mod costs;
mod payments;
mod process;
mod promise;
mod schedules;
mod systems;
mod versions;
mod world;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Those that `ONTACT_SEEDS` names, or else this many from the first.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    let Ok(seeds) = std::env::var("ONTACT_SEEDS") else { return 0..usual };
    let (first, end) = seeds.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}
