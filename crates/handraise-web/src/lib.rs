//! The HTTP API and the web page of a handraise [`Inbox`](handraise_inbox::Inbox).
//!
//! An [`App`] is the routes. Serve it with a [`Server`], or mount it in an application of your own,
//! which can then use the same inbox as its [`Handler`](handraise::Handler):
//!
//! ```no_run
//! use handraise::AskTool;
//! use handraise_inbox::Inbox;
//! use handraise_web::{App, Options};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let inbox = Inbox::open("inbox").await?;
//! let options = Options::new().public_url("https://example.com/questions".parse()?);
//! let questions = App::new(inbox.clone(), options);
//! let application: axum::Router = axum::Router::new().nest_service("/questions", questions.router());
//! let tool: AskTool = AskTool::new(inbox);
//! # Ok(())
//! # }
//! ```
//!
//! The `own_front_end` example needs neither this page nor an inbox. It is an application in which
//! each user sees only their own questions.

mod access;
mod api;
mod app;
mod body;
mod extract;
pub mod link;
mod markdown;
mod metrics;
mod options;
mod page;
pub mod pipe;
mod problem;
mod push;
mod server;
mod stall;
mod tls;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use app::App;
pub use options::{InvalidUrl, Limits, Options, PublicUrl};
pub use push::PushSender;
pub use server::{Activity, Server};
pub use tls::{Tls, TlsError};

/// Every mutex here guards a plain collection, which a panic cannot leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
