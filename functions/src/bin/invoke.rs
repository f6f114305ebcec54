//! Answers API requests, and drives their runs itself for as long as it has time.

use std::process::ExitCode;

use ontact_functions::{Host, gateway, run};

fn main() -> ExitCode {
    run(async { gateway::serve(Host::open()?, ontact_api::router).await })
}
