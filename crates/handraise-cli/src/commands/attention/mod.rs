//! Spending less of a person's attention: notices, remembered answers and the record of decisions.

mod announce;
mod forget;
mod log;
mod markdown;
mod notify;
mod prune;
mod remembered;

use anyhow::Result;
pub(crate) use handraise_notify::Settings;

pub(crate) use self::announce::{asked, run_channels, watch};
use crate::context::Context;
use crate::exit::Exit;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    #[command(subcommand)]
    Notify(notify::NotifyCommand),
    Remembered(remembered::RememberedArgs),
    Forget(forget::ForgetArgs),
    Log(log::LogArgs),
    Prune(prune::PruneArgs),
}

pub(crate) async fn run(command: Command, context: &Context) -> Result<Exit> {
    match command {
        Command::Notify(command) => notify::run(command, context).await,
        Command::Remembered(args) => remembered::run(args, context).await,
        Command::Forget(args) => forget::run(args, context).await,
        Command::Log(args) => log::run(args, context).await,
        Command::Prune(args) => prune::run(args, context).await,
    }
}
