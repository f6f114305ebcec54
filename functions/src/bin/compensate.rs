//! Undoes, from a queue of its own so that undo never starves behind new work.

use std::process::ExitCode;

use ontact_functions::{Host, run, worker};

fn main() -> ExitCode {
    run(async { worker::serve(Host::open()?, worker::Duty::Compensate).await })
}
