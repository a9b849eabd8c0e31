//! The commands that put handraise inside a host.

mod doctor;
mod hook;
mod install;
mod mcp;
mod private;
mod setup;

use anyhow::Result;

use crate::context::Context;
use crate::exit::Exit;

pub(crate) use self::mcp::Settings;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Setup(setup::SetupArgs),
    Doctor(doctor::DoctorArgs),
    Mcp(mcp::McpArgs),
    Hook(hook::HookArgs),
}

pub(crate) async fn run(command: Command, context: &Context) -> Result<Exit> {
    match command {
        Command::Setup(args) => setup::run(args, context),
        Command::Doctor(args) => doctor::run(args, context).await,
        Command::Mcp(args) => mcp::run(args, context).await,
        Command::Hook(args) => Ok(hook::run(args, context).await),
    }
}
