//! How an AI agent asks a person.
//!
//! A model sends a [`Call`], in any [`Dialect`]. It is read into a [`Request`] of [`Question`]s.
//! A [`Handler`] gets an [`Answer`] from a person, and the model gets an [`AskResult`].
//! [`AskTool`] does all of that:
//!
//! ```
//! use handraise::{Answer, Ask, AskTool, Dialect};
//!
//! let tool = AskTool::new(|_: Ask| Answer::new().select("q1", ["SQLite"])).dialect(Dialect::Vercel);
//! let output = tool.call_blocking(r#"{"question": "Which store?", "options": ["SQLite", "Postgres"]}"#);
//! assert_eq!(output.text, "SQLite");
//! ```
//!
//! This crate needs no async runtime and stores nothing. The `handraise-inbox` crate adds a
//! handler whose questions outlive the process.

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
