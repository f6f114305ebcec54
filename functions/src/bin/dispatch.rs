//! Advances runs from the work, human and healing queues, starts triggered ones, and sweeps on a schedule.

use std::process::ExitCode;

use ontact_functions::{Host, run, worker};

fn main() -> ExitCode {
    run(async { worker::serve(Host::open()?, worker::Duty::Dispatch).await })
}
