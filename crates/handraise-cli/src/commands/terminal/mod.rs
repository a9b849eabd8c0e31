//! The commands that fill a terminal.

mod demo;
mod inbox;

use std::io::{self, IsTerminal as _};

use anyhow::Result;
use serde::Deserialize;

use crate::context::Context;
use crate::exit::{Exit, bad_input};
use crate::surface::Preference;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Inbox(inbox::InboxArgs),
    Demo(demo::DemoArgs),
}

/// The `[terminal]` table of `config.toml`.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// Numbered lines in place of every form, as under `TERM=dumb`.
    pub(crate) plain: bool,
    pub(crate) mouse: bool,
    pub(crate) bell: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            plain: false,
            mouse: true,
            bell: true,
        }
    }
}

pub(crate) async fn run(command: Command, context: &Context) -> Result<Exit> {
    match command {
        Command::Inbox(args) => inbox::run(args, context).await,
        Command::Demo(args) => demo::run(args, context).await,
    }
}

/// `handraise` with no command: the inbox on a terminal, and the help anywhere else.
pub(crate) async fn run_bare(context: &Context) -> Result<Exit> {
    if io::stdout().is_terminal() && Preference::default().can_show() {
        return inbox::run(inbox::InboxArgs::default(), context).await;
    }
    <super::Cli as clap::CommandFactory>::command().print_help()?;
    Ok(Exit::Success)
}

fn screen_options(plain: bool, context: &Context) -> Result<handraise_terminal::Options> {
    let preference = Preference {
        plain,
        ..Preference::default()
    };
    if !preference.can_show() {
        return Err(bad_input(
            "there is no terminal to show the inbox on: --plain reads lines from standard input, and `handraise list` prints the requests",
        ));
    }
    preference.options(context)
}
