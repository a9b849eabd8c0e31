//! Tells people of the requests in a handraise inbox: on the desktop, through a command, a signed
//! webhook, ntfy or Web Push, and on Telegram and Slack, where they can also answer. A webhook can
//! also tell a program that a request was settled.
//!
//! ```no_run
//! use handraise_notify::{Machine, Notifier, Settings};
//!
//! # async fn example(inbox: handraise_inbox::Inbox) -> Result<(), Box<dyn std::error::Error>> {
//! let settings: Settings = serde_json::from_str(r#"{"command": {"run": ["./ring"], "after": "2m"}}"#)?;
//! Notifier::new(inbox, settings.channels(&Machine::new("."))).run().await;
//! # Ok(())
//! # }
//! ```
//!
//! What has been announced is kept in the inbox, so any number of notifiers can run on it, and any
//! of them can be killed. A crash may repeat a notice; it never drops one.

mod agenda;
mod announcer;
mod burst;
mod channel;
mod chat;
mod failure;
mod filter;
mod http;
mod ledger;
mod machine;
mod notice;
mod notifier;
mod outlet;
mod settings;
mod subscription;
mod worker;

pub use channel::telegram::{TelegramBot, TelegramUser};
pub use failure::Failure;
pub use machine::Machine;
pub use notifier::Notifier;
// Users never see the trait of that name, which an outlet holds.
pub use outlet::Outlet as Channel;
pub use settings::{People, Settings};
