//! A queue in memory. It forgets everything when the process ends, and the sweeper makes up for that.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use ontact_ports::{Lane, Queue, Unavailable, async_trait};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, mpsc};

/// A longer wait is left to the sweeper, so that timers don't pile up.
const LONGEST_DELAY: Duration = Duration::from_secs(30);
/// Of each lane.
const WORKERS: usize = 256;

type Nudge = (Lane, String);

pub struct LocalQueue {
    sender: mpsc::UnboundedSender<Nudge>,
    receiver: Mutex<Option<mpsc::UnboundedReceiver<Nudge>>>,
    waiting: Arc<Mutex<BTreeSet<String>>>,
}

impl Default for LocalQueue {
    fn default() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self { sender, receiver: Mutex::new(Some(receiver)), waiting: Arc::default() }
    }
}

impl LocalQueue {
    /// How many keys wait for a worker.
    pub fn waiting(&self) -> usize {
        self.waiting.lock().len()
    }

    /// Calls `work` with each key that is nudged, for ever. A key that is already waiting isn't added again.
    pub async fn serve<F: Future<Output = ()> + Send>(
        &self,
        work: impl Fn(String) -> F + Send + Sync + 'static,
    ) {
        let Some(mut nudges) = self.receiver.lock().take() else { return };
        let lanes = Lane::ALL.map(|lane| (lane, Arc::new(Semaphore::new(WORKERS))));
        let (work, waiting) = (Arc::new(work), &self.waiting);
        while let Some((lane, key)) = nudges.recv().await {
            let Some((_, workers)) = lanes.iter().find(|(own, _)| *own == lane) else { continue };
            if waiting.lock().insert(key.clone()) {
                let (work, waiting, workers) = (work.clone(), waiting.clone(), workers.clone());
                tokio::spawn(async move {
                    let _worker = workers.acquire().await;
                    waiting.lock().remove(&key);
                    Box::pin(work(key)).await;
                });
            }
        }
    }
}

#[async_trait]
impl Queue for LocalQueue {
    async fn nudge(&self, lane: Lane, key: &str, delay: Duration) -> Result<(), Unavailable> {
        let (sender, nudge) = (self.sender.clone(), (lane, key.to_owned()));
        if delay.is_zero() {
            return sender.send(nudge).map_err(|_| Unavailable("the workers have stopped".into()));
        }
        if delay <= LONGEST_DELAY {
            tokio::spawn(async move {
                tokio::time::sleep(delay).await;
                sender.send(nudge)
            });
        }
        Ok(())
    }
}
