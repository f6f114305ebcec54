//! Real time and real chance.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ontact_ports::{Clock, Time, async_trait};

#[derive(Debug, Clone, Copy, Default)]
pub struct SystemClock;

#[async_trait]
impl Clock for SystemClock {
    fn now(&self) -> Time {
        Time(0) + SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
    }

    async fn sleep(&self, duration: Duration) {
        tokio::time::sleep(duration).await;
    }

    /// From the thread's ChaCha generator, which the operating system seeds.
    fn random(&self) -> u64 {
        rand::random()
    }
}
