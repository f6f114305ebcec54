//! Checks an invocation's contract and policy, with no effect.

use std::process::ExitCode;

use ontact_functions::{Host, gateway, run};

fn main() -> ExitCode {
    run(async { gateway::serve(Host::read_only()?, ontact_api::validation_router).await })
}
