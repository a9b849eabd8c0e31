//! A small coding agent that asks on ambiguous tasks and acts on specific ones.
//!
//! An [`Agent`] joins a folder, a [`Model`] and a [`handraise::Handler`], through which its
//! questions and approvals reach a person. It works on a [`Run`], which [`Runs`] can keep on disk
//! so that another process takes it up later.
//!
//! ```no_run
//! use handraise::ConsoleHandler;
//! use handraise_agent::{Agent, Model, Run};
//!
//! # async fn example() -> Result<(), handraise_agent::Error> {
//! let model = Model::new("ollama/qwen3".parse()?, None, None)?;
//! let agent = Agent::new(".", model, ConsoleHandler::new())?
//!     .environment(std::env::vars_os())
//!     .subscribe(|event| eprintln!("{event:?}"));
//! let outcome = agent.run(&mut Run::new("Add caching")).await?;
//! println!("{}", outcome.text);
//! # Ok(())
//! # }
//! ```

mod agent;
mod approval;
mod check;
mod driver;
mod error;
mod event;
mod fit;
mod folder;
mod git;
mod hook;
mod model;
mod prompt;
mod questions;
mod settings;
mod shell;
mod state;
mod store;
mod tools;
mod transcript;

pub use agent::{Agent, Outcome};
pub use check::{Check, Verdict};
pub use driver::Context;
pub use error::Error;
pub use event::Event;
pub use hook::{Decision, Hook, HookFuture};
pub use model::{Model, ModelId, Retry};
pub use questions::OpenAssumption;
pub use settings::{Approval, AskLevel, Settings};
pub use store::{Run, Runs, Setup};
pub use transcript::{Message, Reply, ToolCall, ToolResult, Usage};
