//! What surrounds every route: the caller's trace, and the headers that confine a browser.

use std::{
    convert::Infallible,
    task::{Context, Poll},
};

use axum::{extract::Request, response::Response, routing::Route};
use futures_util::{TryFutureExt, future::BoxFuture};
use ontact_engine::Trace;
use tower::Service;

use crate::console::confine;

#[derive(Clone)]
pub(crate) struct Around(pub Route);

impl Service<Request> for Around {
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request) -> Self::Future {
        Box::pin(Trace::within(Trace::from_headers(request.headers()), self.0.call(request)).map_ok(confine))
    }
}
