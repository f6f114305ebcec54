//! Runs a request's work to its end even if the caller hangs up, which would otherwise drop it in mid-call.

use std::{
    panic::AssertUnwindSafe,
    pin::Pin,
    task::{Context, Poll, ready},
};

use futures_util::{FutureExt, future::BoxFuture};
use ontact_engine::{Refusal, Trace};
use tokio::runtime::Handle;
use tracing::Instrument;

use crate::answer::{Answer, Problem};

/// The work is done in the request's own task, and gets one of its own only if it is dropped unfinished.
pub(crate) struct Detached(Option<BoxFuture<'static, std::thread::Result<Answer>>>);

pub(crate) fn detached(work: impl Future<Output = Answer> + Send + 'static) -> Detached {
    Detached(Some(Box::pin(Trace::within(Trace::current(), AssertUnwindSafe(work).catch_unwind()))))
}

impl Future for Detached {
    type Output = Answer;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Answer> {
        let Some(work) = &mut self.0 else { return Poll::Pending };
        let answer = ready!(work.poll_unpin(context));
        self.0 = None;
        Poll::Ready(answer.unwrap_or_else(|_| {
            Err(Problem(Refusal::Unavailable("the request was cut short by a fault in Ontact".into())))
        }))
    }
}

impl Drop for Detached {
    fn drop(&mut self) {
        if let Some(work) = self.0.take()
            && let Ok(runtime) = Handle::try_current()
        {
            runtime.spawn(work.in_current_span());
        }
    }
}
