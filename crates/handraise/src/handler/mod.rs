//! The one thing that an agent's author writes: how a request reaches a person.

mod channel;
mod console;
mod echo;
mod tool;

use std::future::ready;
use std::pin::Pin;
use std::sync::Arc;

use serde::Serialize;

pub use self::channel::{ChannelHandler, Requests, RespondError, Responder};
pub use self::console::ConsoleHandler;
pub use self::echo::NoEcho;
pub use self::tool::{AskTool, ToolError, ToolOutput};
use crate::{Answer, AnswerError, AskResult, Call, Outcome, Request, Status, Via, new_id};

/// Puts a request to a person, and waits.
///
/// `C` is the application's own context, such as which of its users this is. A closure that takes
/// an [`Ask`] is a handler, sync or async:
///
/// ```
/// use handraise::{Answer, Ask, AskTool, Response};
///
/// let sync = AskTool::new(|_: Ask| Response::declined("Ask me tomorrow"));
/// let with_context = AskTool::new(async |ask: Ask<u32>| {
///     Answer::new().text("q1", format!("user {} says yes", ask.context))
/// });
/// ```
///
/// What it returns decides the status of the result:
///
/// | It returns | Status |
/// |---|---|
/// | an [`Answer`] | `answered`, by `user` via `api` unless [`Response::by`] says otherwise |
/// | [`Response::declined`] | `declined` |
/// | `Response::from(Reaction::Unanswered)` | `pending`, which tells the model to stop and say what it needs |
/// | `Response::from(result)` | that of the [`AskResult`], for a handler that stores requests |
///
/// An `Answer` counts as a person's act, so never return a default as one. Only an async closure
/// may return a `Result`. A sync one blocks the thread that polls the call.
pub trait Handler<C = ()>: Send + Sync {
    /// Gets a person's response. An error means that nobody could be asked.
    fn handle(&self, ask: Ask<C>) -> HandlerFuture<'_>;

    /// Whether the person is shown a request's [`action`](Request::action). Unless they are, the
    /// built-in agent tells it in the request's question and context.
    fn shows_actions(&self) -> bool {
        false
    }
}

/// What a [`Handler`] returns.
pub type HandlerFuture<'a> =
    Pin<Box<dyn Future<Output = Result<Response, HandlerError>> + Send + 'a>>;

/// Why a [`Handler`] could ask nobody.
pub type HandlerError = Box<dyn std::error::Error + Send + Sync>;

/// What a [`Handler`] is given. It serialises as `{"id", "request"}`, for a front end.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ask<C = ()> {
    /// The id that the result will have, unless the handler keeps requests under its own.
    pub id: String,
    /// The call, as read and as sent.
    pub call: Call,
    /// The application's own context.
    pub context: C,
    /// Names this ask across restarts: a handler that stores requests gives the same one back.
    pub key: Option<String>,
    /// Who asks, where that is not the handler's usual asker, such as a subagent.
    pub agent: Option<String>,
    /// False lets a handler that stores requests return `pending` at once. It starts as the call's `wait`.
    pub wait: bool,
}

/// What came of asking.
#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    reaction: Reaction,
    name: String,
    via: Via,
}

/// The kinds of [`Response`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reaction {
    /// A person answered.
    Answered(Answer),
    /// A person chose not to answer, for this reason.
    Declined(Option<String>),
    /// Nobody answered, as when the console's input ended.
    Unanswered,
    /// The result from a handler that keeps requests itself, such as an inbox.
    Stored(Box<AskResult>),
}

impl<C> Ask<C> {
    /// An ask under a new id.
    pub fn new(call: Call, context: C) -> Self {
        Self {
            id: new_id(),
            wait: call.request.wait,
            call,
            context,
            key: None,
            agent: None,
        }
    }

    /// The questions.
    pub fn request(&self) -> &Request {
        &self.call.request
    }

    /// Hands this to `handler`, and makes a checked result of its response.
    ///
    /// # Errors
    ///
    /// If the handler fails, or gives an answer that does not fit the request.
    pub async fn send(self, handler: &(impl Handler<C> + ?Sized)) -> Result<AskResult, ToolError> {
        let (id, call) = (self.id.clone(), self.call.clone());
        let response = handler.handle(self).await.map_err(ToolError::Handler)?;
        Ok(response.into_result(id, &call)?)
    }
}

impl<C> Serialize for Ask<C> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Shown<'a> {
            id: &'a str,
            request: &'a Request,
        }
        Shown {
            id: &self.id,
            request: self.request(),
        }
        .serialize(serializer)
    }
}

impl Response {
    /// A person chose not to answer. The reason may be empty.
    pub fn declined(reason: impl Into<String>) -> Self {
        Reaction::Declined(Some(reason.into())).into()
    }

    /// Names the person and the way in, which are otherwise `user` and `api`.
    #[must_use]
    pub fn by(mut self, name: impl Into<String>, via: Via) -> Self {
        (self.name, self.via) = (name.into(), via);
        self
    }

    fn into_result(self, id: String, call: &Call) -> Result<AskResult, AnswerError> {
        let Self {
            reaction,
            name,
            via,
        } = self;
        let outcome = match reaction {
            Reaction::Answered(answer) => Outcome::Answered {
                answer: call.request.check(&answer)?,
                name,
                via,
            },
            Reaction::Declined(reason) => Outcome::Declined { reason, name, via },
            Reaction::Unanswered => {
                let mut result = AskResult::new(id, call, Outcome::Pending);
                // Nothing keeps this request, so there is nothing to wait on.
                result.next = format!(
                    "Request {} is pending: nobody answered, and nobody can be reached now. Do not guess: stop, and say what you need to know.",
                    result.id
                );
                return Ok(result);
            }
            Reaction::Stored(mut result) => {
                if result.status == Status::Answered || !result.answers.is_empty() {
                    call.request.check_result(&result)?;
                }
                result.reconsider(&call.request);
                return Ok(*result);
            }
        };
        Ok(AskResult::new(id, call, outcome))
    }
}

impl From<Reaction> for Response {
    fn from(reaction: Reaction) -> Self {
        Self {
            reaction,
            name: "user".to_owned(),
            via: Via::Api,
        }
    }
}

impl From<Answer> for Response {
    fn from(answer: Answer) -> Self {
        Reaction::Answered(answer).into()
    }
}

impl From<AskResult> for Response {
    fn from(result: AskResult) -> Self {
        Reaction::Stored(Box::new(result)).into()
    }
}

/// What a closure may return to be a [`Handler`]: an [`Answer`], a [`Response`], or a future of
/// either, or of a `Result` of either. (A sync closure that can fail is written `async`.)
pub trait IntoResponse {
    /// Does the conversion.
    fn into_response(self) -> HandlerFuture<'static>;
}

impl IntoResponse for Response {
    fn into_response(self) -> HandlerFuture<'static> {
        Box::pin(ready(Ok(self)))
    }
}

impl IntoResponse for Answer {
    fn into_response(self) -> HandlerFuture<'static> {
        Response::from(self).into_response()
    }
}

impl<F: Future<Output: sealed::Output> + Send + 'static> IntoResponse for F {
    fn into_response(self) -> HandlerFuture<'static> {
        Box::pin(async { sealed::Output::into_result(self.await) })
    }
}

mod sealed {
    use super::{Answer, HandlerError, Response};

    pub trait Output {
        fn into_result(self) -> Result<Response, HandlerError>;
    }

    impl Output for Response {
        fn into_result(self) -> Result<Response, HandlerError> {
            Ok(self)
        }
    }

    impl Output for Answer {
        fn into_result(self) -> Result<Response, HandlerError> {
            Ok(self.into())
        }
    }

    impl<T: Into<Response>, E: Into<HandlerError>> Output for Result<T, E> {
        fn into_result(self) -> Result<Response, HandlerError> {
            self.map(Into::into).map_err(Into::into)
        }
    }
}

impl<C, F, R> Handler<C> for F
where
    F: Fn(Ask<C>) -> R + Send + Sync,
    R: IntoResponse,
{
    fn handle(&self, ask: Ask<C>) -> HandlerFuture<'_> {
        self(ask).into_response()
    }
}

impl<C, H: Handler<C> + ?Sized> Handler<C> for Arc<H> {
    fn handle(&self, ask: Ask<C>) -> HandlerFuture<'_> {
        (**self).handle(ask)
    }

    fn shows_actions(&self) -> bool {
        (**self).shows_actions()
    }
}
