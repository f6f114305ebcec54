//! Small projects, and what the compiler makes of them.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

mod action_files;
mod constants;
mod model;
mod project;
mod real_systems;
mod settings;
mod valid;
