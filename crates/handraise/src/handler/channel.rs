//! A handler that hands each request to the application, for a front end of its own.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_channel::{mpsc, oneshot};
use futures_core::Stream;

use super::{Ask, Handler, HandlerFuture, Reaction, Response};
use crate::{AnswerError, Request};

/// Sends each [`Ask`] down a channel, with a [`Responder`] that ends the wait.
///
/// Use it for a front end of your own. An `Ask` serialises as `{"id", "request"}`, so send that to
/// the browser, and keep the responder under the id. The route that takes the answer parses it with
/// [`Answer::read`](crate::Answer::read), and passes it to [`Responder::respond`].
///
/// ```
/// use handraise::{Answer, AskTool, ChannelHandler};
///
/// let (handler, mut requests) = ChannelHandler::new();
/// std::thread::spawn(move || {
///     while let Some((ask, mut responder)) = requests.recv_blocking() {
///         println!("{}", serde_json::to_string(&ask).unwrap()); // to the front end
///         responder.respond(Answer::new().text("q1", "atlas")).unwrap();
///     }
/// });
/// let output = AskTool::new(handler).call_blocking(r#"{"question": "Project name?"}"#);
/// assert_eq!(output.result.unwrap().answer.unwrap(), "atlas");
/// ```
#[derive(Debug)]
pub struct ChannelHandler<C = ()> {
    sender: mpsc::UnboundedSender<(Ask<C>, Responder)>,
}

/// The application's end of a [`ChannelHandler`]. It is also a `Stream`.
#[derive(Debug)]
pub struct Requests<C = ()> {
    receiver: mpsc::UnboundedReceiver<(Ask<C>, Responder)>,
}

/// Answers one request, once. Dropping it is no answer: the result is then `pending`.
#[derive(Debug)]
pub struct Responder {
    request: Request,
    sender: Option<oneshot::Sender<Response>>,
}

/// Why a response did not reach the asker.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RespondError {
    /// The answer does not fit. The request still waits, and can be answered again.
    #[error(transparent)]
    Answer(#[from] AnswerError),
    /// An earlier response won.
    #[error("the request was settled already")]
    Settled,
    /// The asker stopped waiting.
    #[error("the asker is no longer waiting")]
    Gone,
}

impl<C> ChannelHandler<C> {
    /// The handler, and the end at which its requests come out.
    pub fn new() -> (Self, Requests<C>) {
        let (sender, receiver) = mpsc::unbounded();
        (Self { sender }, Requests { receiver })
    }
}

impl<C> Clone for ChannelHandler<C> {
    fn clone(&self) -> Self {
        Self {
            sender: self.sender.clone(),
        }
    }
}

impl<C: Send> Handler<C> for ChannelHandler<C> {
    fn handle(&self, ask: Ask<C>) -> HandlerFuture<'_> {
        Box::pin(async move {
            let (sender, receiver) = oneshot::channel();
            let responder = Responder {
                request: ask.request().clone(),
                sender: Some(sender),
            };
            self.sender
                .unbounded_send((ask, responder))
                .map_err(|_| "the application takes no more requests")?;
            Ok(receiver
                .await
                .unwrap_or_else(|_| Reaction::Unanswered.into()))
        })
    }
}

impl<C> Requests<C> {
    /// The next request, or none once every handler is dropped.
    pub async fn recv(&mut self) -> Option<(Ask<C>, Responder)> {
        poll_fn(|context| Pin::new(&mut *self).poll_next(context)).await
    }

    /// As [`Requests::recv`], for a thread with no async runtime.
    pub fn recv_blocking(&mut self) -> Option<(Ask<C>, Responder)> {
        pollster::block_on(self.recv())
    }
}

impl<C> Stream for Requests<C> {
    type Item = (Ask<C>, Responder);

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        Pin::new(&mut self.receiver).poll_next(context)
    }
}

impl Responder {
    /// Sends an [`Answer`](crate::Answer) or any other [`Response`] to the asker.
    ///
    /// # Errors
    ///
    /// If the answer does not fit, an earlier one won, or the asker is gone.
    pub fn respond(&mut self, response: impl Into<Response>) -> Result<(), RespondError> {
        let response = response.into();
        if let (Some(_), Reaction::Answered(answer)) = (&self.sender, &response.reaction) {
            self.request.check(answer)?;
        }
        self.sender
            .take()
            .ok_or(RespondError::Settled)?
            .send(response)
            .map_err(|_| RespondError::Gone)
    }

    /// Whether the asker still waits, so that a front end can drop a request that it left.
    pub fn is_awaited(&self) -> bool {
        self.sender
            .as_ref()
            .is_some_and(|sender| !sender.is_canceled())
    }
}
