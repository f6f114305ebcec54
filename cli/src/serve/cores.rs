//! One thread for each core, each with a runtime of its own.
//!
//! A connection stays on one of them, with its runs and their calls. Work that moves between cores takes a
//! third more processor time, since a run touches more code and data than a core's cache holds.

use std::{io, num::NonZero, thread};

use ontact_compiler::STACK;
use tokio::runtime::{Builder, Handle};

/// The threads last as long as the process, so that a host which is stopping can hear out its calls.
pub fn start() -> io::Result<Vec<Handle>> {
    let start = |_| {
        let runtime = Builder::new_current_thread().enable_all().thread_stack_size(STACK).build()?;
        let handle = runtime.handle().clone();
        let thread = thread::Builder::new().name("requests".into()).stack_size(STACK);
        thread.spawn(move || runtime.block_on(std::future::pending::<()>()))?;
        Ok(handle)
    };
    (0..thread::available_parallelism().map_or(1, NonZero::get)).map(start).collect()
}
