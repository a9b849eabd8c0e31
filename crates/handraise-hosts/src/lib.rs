//! The coding agents that handraise works in.
//!
//! A [`Host`] describes one: its settings files, its limits as an MCP client, and the codec of its
//! hooks. [`Installation`] puts handraise into those files, and [`Host::run_hook`] handles an event.
//!
//! This crate reads no environment. It is handed a [`Machine`] or a [`HookProcess`].

mod error;
mod hook;
mod hosts;
mod install;
mod installers;
mod machine;
mod private;
mod settings;
mod trouble;

pub use error::Error;
pub use hook::{Ending, HookProcess, LONGEST_CHECK, OpenChoice};
pub use hosts::{Host, McpClient};
pub use install::{Finding, Installation, Rewrite};
pub use machine::Machine;
pub use settings::{Change, Edit, SettingsFile};
pub use trouble::Trouble;
