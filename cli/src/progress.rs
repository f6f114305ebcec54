//! A progress bar on standard error, which shows only on a terminal and goes when it is dropped.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub struct Progress(ProgressBar);

impl Progress {
    pub fn start() -> Self {
        Self(ProgressBar::no_length().with_finish(ProgressFinish::AndClear))
    }

    /// With one thing to do, or an unknown number, there is only a spinner.
    pub fn show(&self, doing: &str, done: u64, total: u64) {
        let template = if total > 1 {
            "{spinner} {msg} {wide_bar} {human_pos}/{human_len} {elapsed}"
        } else {
            "{spinner} {msg} {elapsed}"
        };
        self.0.set_style(
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        self.0.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
        self.0.set_message(doing.to_owned());
        self.0.enable_steady_tick(Duration::from_millis(120));
    }

    /// For printing while it shows.
    pub fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.0.suspend(print)
    }
}
