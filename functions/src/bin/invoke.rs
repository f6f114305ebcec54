//! Serves the API, and runs work inline while time remains.

use std::process::ExitCode;

use ontact_functions::{Host, gateway, run};

fn main() -> ExitCode {
    run(async { gateway::serve(Host::open()?, ontact_api::router).await })
}
