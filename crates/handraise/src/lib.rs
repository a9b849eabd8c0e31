//! How an AI agent asks a person.
//!
//! This crate gives an agent an ask tool. The model's raw arguments go in, a [`Handler`] puts the
//! questions to a person, and the tool's result comes out. This tool asks on the console:
//!
//! ```no_run
//! use handraise::{AskTool, ConsoleHandler, Provider};
//!
//! let tool = AskTool::new(ConsoleHandler::new());
//! let definition = tool.definition().for_provider(Provider::Anthropic); // for the model's tools
//! let guidance = tool.prompt(); // for its system prompt
//!
//! // When the model calls the tool, pass on its arguments as they are.
//! let output = tool.call_blocking(r#"{"question": "Which store?", "options": ["SQLite", "Redis"]}"#);
//! println!("{}", output.text); // for the model
//! ```
//!
//! What the model sends is a [`Call`]. It is read into a [`Request`] of [`Question`]s, and [near
//! misses are repaired](Call#repairs) on the way. The person gives an [`Answer`], and the model
//! gets an [`AskResult`]. With a [`Dialect`], the tool has the name and the formats of another
//! harness's, such as Claude Code's `AskUserQuestion`.
//!
//! The crate needs no async runtime and stores nothing, so its questions end with the process. The
//! `handraise-inbox` crate has a handler whose questions outlive it.
//!
//! # Write a handler
//!
//! A closure that takes an [`Ask`] is a handler, sync or async. Its `context` is whatever you pass
//! along with the call, such as which of your users this is.
//!
//! ```
//! use handraise::{Answer, Ask, AskTool, Response, Via};
//!
//! let tool = AskTool::new(async |ask: Ask<String>| {
//!     let question = &ask.request().questions[0];
//!     // Show the question to the user `ask.context`, and await their reply.
//!     let answer = Answer::new().select(&question.id, ["SQLite"]).note_on(&question.id, "for now");
//!     Response::from(answer).by(ask.context, Via::Web)
//! });
//!
//! # pollster::block_on(async {
//! let call = r#"{"question": "Which store?", "options": ["SQLite", "Redis"]}"#;
//! let output = tool.call_with(call, "ada".to_owned()).await;
//! assert!(output.result.unwrap().person_chose("q1", "SQLite"));
//! # });
//! ```
//!
//! If the answer arrives somewhere else, such as in a route of your web server, use a
//! [`ChannelHandler`]. For a whole program, run `cargo run -p handraise --example handler`.
//!
//! # Ask for approval
//!
//! Your own code can ask too, with no model. Gate on [`AskResult::action`] or
//! [`AskResult::is_approved`], and never on the status, since a denial is an answer too.
//!
//! ```
//! use handraise::{Action, Answer, Ask, Call, Request};
//!
//! let handler = |ask: Ask| {
//!     // Show the person the whole action, and take their choice.
//!     println!("{}", ask.request().action.as_ref().unwrap().to_plain_text());
//!     Answer::new().select("q1", ["Allow"])
//! };
//!
//! # pollster::block_on(async {
//! let request = Request::approval(Action::new("refund").with("cents", 500));
//! let result = Ask::new(Call::from_request(&request)?, ()).send(&handler).await?;
//! let approved = result.action().expect("the person allowed it");
//! assert_eq!(approved.input["cents"], 500);
//! # Ok::<_, Box<dyn std::error::Error>>(())
//! # }).unwrap();
//! ```
//!
//! # Use the parts on their own
//!
//! | To | Use |
//! |---|---|
//! | read a call | [`Call::read`], [`Call::read_strict`] or [`Call::from_value`] |
//! | read the files that it names | [`Call::load_files`], in the asker's own process |
//! | pass a call to a server | [`Call::to_wire`], and on the server [`Call::check_files`] |
//! | show an action | [`Action::lines`], [`Action::to_plain_text`] or [`Action::gist`] |
//! | build a form of your own | [`Draft`], which holds the rules of answering |
//! | read a typed line | [`Question::read_reply`], or [`Dialogue`] for a whole request |
//! | check an answer | [`Request::check`] |
//! | put a result in a dialect | [`Dialect::render`] or [`Dialect::render_for_model`] |
//! | say what became of a request | [`AskResult::outcome`] and [`AskResult::summary`] |
//!
//! Requests and results hold text exactly as it was written, control characters included. Pass it
//! through [`text::printable`] before it reaches a terminal. [`Dialogue`],
//! [`Question::to_plain_text`], repairs and refusals do that for you.
//!
//! # Cargo features
//!
//! - `markdown` adds the `markdown` module, which reads a request's context for a front end that
//!   renders it.
//! - `openapi` derives utoipa's schemas of requests, answers and results.

mod action;
mod answer;
mod approval;
mod attachment;
mod by;
mod check;
mod dialect;
mod dialogue;
mod draft;
mod handler;
mod input;
pub mod limits;
#[cfg(feature = "markdown")]
pub mod markdown;
mod merge;
mod next;
mod private;
mod prompt;
mod reader;
mod reply;
mod request;
mod result;
mod schema;
mod secret;
mod stop;
pub mod text;
mod vote;
mod wording;

pub use action::{Action, ActionLine, ApprovedAction, EditableValue, LineKind};
pub use answer::{Answer, AnswerError, QuestionAnswer};
pub use attachment::{Attachment, AttachmentError, Tray};
pub use by::{By, Decider, Via};
pub use check::CheckedAnswer;
pub use dialect::{Dialect, UnknownName};
pub use dialogue::{Dialogue, Step};
pub use draft::{Draft, Field, Progress};
pub use handler::{
    Ask, AskTool, ChannelHandler, ConsoleHandler, Handler, HandlerError, HandlerFuture,
    IntoResponse, NoEcho, Reaction, Requests, RespondError, Responder, Response, ToolError,
    ToolOutput,
};
pub use input::{Input, InputError, InputKind};
pub use private::{create_private_folder, write_private_file};
pub use reader::{Call, Reach, Refusal};
pub use reply::{Reply, ReplyError};
pub use request::{Choice, Kind, Mode, Question, Request, new_id};
pub use result::{AskResult, Assumption, Outcome, QuestionResult, Status};
pub use schema::{Provider, ToolDefinition};
pub use secret::{MASK, Secrets};
pub use stop::HostStop;
pub use vote::Vote;

/// Runs the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/guides/your-own-agent.md")]
struct Manual;
