//! What scenarios are written with, and what runs them.

mod aws;
mod caller;
mod cloud;
mod embedded;
mod lab;
pub mod model;
mod proxy;
mod reply;
mod scene;
mod subject;
mod suite;
mod world;

use std::{
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

pub use caller::Caller;
pub use cloud::{Asked, Trouble, row_size};
pub use embedded::Killed;
pub use lab::{BOOK, LEVEL, NOTIFY, RETRACT, Standing, UNBOOK};
pub use proxy::{Fault, Gate};
pub use reply::Reply;
pub use scene::Scene;
pub use serde_json::{Value, json};
pub use subject::Subject;
pub(crate) use suite::named;
pub use suite::{Topic, run};
use tokio::runtime::Runtime;

/// Scenarios are plain functions on threads of their own. The systems and the HTTP client run here.
pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

pub static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(|| {
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0);
    client.timeout(Duration::from_secs(90)).build().unwrap()
});

/// Looks until there is something to find. The error says what was there instead.
#[track_caller]
fn within<T>(patience: Duration, mut look: impl FnMut() -> Result<T, String>) -> T {
    let started = Instant::now();
    loop {
        match look() {
            Ok(found) => return found,
            Err(instead) => assert!(started.elapsed() < patience, "after {patience:?}, {instead}"),
        }
        thread::sleep((started.elapsed() / 4).clamp(Duration::from_millis(2), Duration::from_secs(1)));
    }
}

/// Starts `count` pieces of work at the same moment.
pub fn at_once<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (start, work) = (&std::sync::Barrier::new(count), &work);
    thread::scope(|scope| {
        let spawn = |number| {
            scope.spawn(move || {
                start.wait();
                work(number)
            })
        };
        (0..count).map(spawn).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}
