//! The command line. Each group of commands has a folder, and each command a file.

pub(crate) mod agent;
pub(crate) mod attention;
mod basic;
pub(crate) mod hosts;
pub(crate) mod terminal;
pub(crate) mod web;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::context::Context;
use crate::exit::Exit;

/// How an AI agent asks a person
///
/// An agent puts a question and really pauses. A person answers from a terminal, a browser or a
/// phone. The agent goes on with exactly that answer.
#[derive(Debug, Parser)]
#[command(name = "handraise", version, max_term_width = 100)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Subcommand)]
enum Command {
    #[command(flatten)]
    Basic(basic::Command),

    #[command(flatten)]
    Terminal(terminal::Command),

    #[command(flatten)]
    Hosts(hosts::Command),

    #[command(flatten)]
    Web(web::Command),

    #[command(flatten)]
    Agent(agent::Command),

    #[command(flatten)]
    Attention(attention::Command),
}

impl Cli {
    pub(crate) fn is_server(&self) -> bool {
        matches!(self.command, Some(Command::Web(_)))
    }

    pub(crate) async fn run(self, context: &Context) -> Result<Exit> {
        match self.command {
            None => terminal::run_bare(context).await,
            Some(Command::Basic(command)) => basic::run(command, context).await,
            Some(Command::Terminal(command)) => terminal::run(command, context).await,
            Some(Command::Hosts(command)) => hosts::run(command, context).await,
            Some(Command::Web(command)) => web::run(command, context).await,
            Some(Command::Agent(command)) => agent::run(command, context).await,
            Some(Command::Attention(command)) => attention::run(command, context).await,
        }
    }
}
