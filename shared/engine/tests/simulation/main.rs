//! The real engine on simulated ports, with several workers and a clock that jumps ahead when all are idle.
//! One seed always gives one history.

#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic)]

mod costs;
mod payments;
mod process;
mod promise;
mod schedules;
mod systems;
mod world;
