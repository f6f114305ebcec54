//! One HTTP/1 connection. Whoever sends on it also drives it, so an exchange wakes no other task or thread.

use std::{
    future::poll_fn,
    pin::{Pin, pin},
    task::{Context, Poll, Waker},
};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::{body::Body, client::conn::http1};
use ontact_ports::{HttpError, HttpRequest, HttpResponse};
use tokio::task::coop::unconstrained;

use super::explain;

pub(super) trait Stream: hyper::rt::Read + hyper::rt::Write + Send + Unpin {}

impl<T: hyper::rt::Read + hyper::rt::Write + Send + Unpin> Stream for T {}

type Driver = http1::Connection<Box<dyn Stream>, Full<Bytes>>;

pub(super) struct Connection {
    sender: http1::SendRequest<Full<Bytes>>,
    /// `None` once the connection has closed.
    driver: Option<Box<Driver>>,
}

pub(super) enum Exchanged {
    Answer(HttpResponse),
    /// The connection had closed, and none of this was written.
    Unsent(HttpRequest),
}

fn lost(cause: &hyper::Error) -> HttpError {
    HttpError::Lost(format!("the connection was lost: {}", explain(cause)))
}

impl Connection {
    pub async fn over(stream: Box<dyn Stream>) -> hyper::Result<Self> {
        let (sender, driver) = http1::handshake(stream).await?;
        Ok(Self { sender, driver: Some(Box::new(driver)) })
    }

    /// Whether it can take a request. Until it is given one, it wakes nobody.
    pub fn is_ready(&mut self) -> bool {
        self.drive(&mut Context::from_waker(Waker::noop()));
        self.driver.is_some() && self.sender.is_ready()
    }

    fn drive(&mut self, context: &mut Context<'_>) {
        self.driver.take_if(|driver| Pin::new(driver).poll(context).is_ready());
    }

    pub async fn exchange(&mut self, request: HttpRequest, max_body: usize) -> Result<Exchanged, HttpError> {
        let body = request.body().clone();
        let head = self.sender.try_send_request(request.map(Full::new));
        let answer = async {
            let (head, mut incoming) = match head.await {
                Ok(response) => response.into_parts(),
                Err(mut error) => {
                    let unsent = error.take_message().ok_or_else(|| lost(error.error()))?;
                    return Ok(Exchanged::Unsent(unsent.map(|_| body)));
                }
            };
            let mut bytes = Vec::new();
            loop {
                if incoming.size_hint().lower().saturating_add(bytes.len() as u64) > max_body as u64 {
                    return Err(HttpError::TooLarge(head.status));
                }
                let Some(frame) = incoming.frame().await else { break };
                bytes
                    .extend_from_slice(&frame.map_err(|cause| lost(&cause))?.into_data().unwrap_or_default());
            }
            Ok(Exchanged::Answer(HttpResponse::from_parts(head, bytes.into())))
        };
        // Only the driver can bring the answer any further, so only the driver needs to wake this task.
        let mut answer = pin!(unconstrained(answer));
        let exchanged = poll_fn(|context| {
            self.drive(context);
            answer.as_mut().poll(&mut Context::from_waker(Waker::noop()))
        })
        .await?;
        if matches!(&exchanged, Exchanged::Answer(answer) if answer.status().is_success()) {
            self.finish().await;
        }
        Ok(exchanged)
    }

    /// A server may say yes before it has read a large body, and still wants the rest.
    async fn finish(&mut self) {
        poll_fn(|context| {
            if self.driver.is_some() && !self.sender.is_ready() {
                self.drive(context);
            }
            if self.driver.is_none() || self.sender.is_ready() { Poll::Ready(()) } else { Poll::Pending }
        })
        .await
    }
}
