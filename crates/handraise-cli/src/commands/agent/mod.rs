//! The built-in coding agent.

mod display;
mod eval;
mod handler;
mod resume;
mod run;
mod settings;
mod work;

use anyhow::Result;
use handraise_agent::Error;

pub(crate) use self::settings::Settings;
use crate::context::Context;
use crate::exit::{Exit, bad_input};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Run(run::RunArgs),
    Resume(resume::ResumeArgs),
    Eval(eval::EvalArgs),
}

pub(crate) async fn run(command: Command, context: &Context) -> Result<Exit> {
    let outcome = match command {
        Command::Run(args) => run::run(args, context).await,
        Command::Resume(args) => resume::run(args, context).await,
        Command::Eval(args) => eval::run(args, context).await,
    };
    outcome.map_err(|error| match error.downcast_ref() {
        Some(Error::Invalid(_) | Error::NoSuchRun(_) | Error::MissingKey { .. }) => {
            bad_input(format!("{error:#}"))
        }
        _ => error,
    })
}
