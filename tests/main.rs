//! Scenarios: what a user does over HTTP, written once and run on both hosts. README.md says how.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

mod harness;
mod scenarios;

fn main() -> std::process::ExitCode {
    harness::run(scenarios::topics())
}
