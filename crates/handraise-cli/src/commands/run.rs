//! `handraise run`

use std::path::PathBuf;

use anyhow::Result;
use handraise_agent::{Approval, AskLevel};

use crate::agent::{self, ModelArgs, WorkArgs};
use crate::context::Context;
use crate::exit::Exit;

/// Run a coding agent that asks on ambiguous tasks and acts on specific ones
///
/// Its questions and approvals show on this terminal, and can be answered from any surface. The
/// run is stored: if it stops, `handraise resume` goes on from there. Keys come from
/// OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY, and defaults from `[agent]` in config.toml.
///
/// Exit codes: 0 finished, 1 failure, 2 bad input, 3 stopped at a request that is still pending.
#[derive(Debug, clap::Args)]
pub(crate) struct RunArgs {
    /// The project's folder
    dir: PathBuf,
    /// What to do
    task: String,
    #[command(flatten)]
    model: ModelArgs,
    /// For commands that do more than read: interactive asks, delegated refuses, background runs them
    #[arg(long, value_name = "MODE")]
    approval: Option<Approval>,
    /// Run commands that start with these words without approval; repeat it for each
    #[arg(long, value_name = "COMMAND")]
    allow: Vec<String>,
    /// How readily to ask: never, rarely, balanced or eager
    #[arg(long, value_name = "LEVEL")]
    ask: Option<AskLevel>,
    #[command(flatten)]
    work: WorkArgs,
}

pub(super) async fn run(args: RunArgs, context: &Context) -> Result<Exit> {
    let config = &context.config()?.agent;
    let mut settings = config.for_run();
    settings.ask = args.ask.unwrap_or(settings.ask);
    settings.approval = args.approval.unwrap_or(settings.approval);
    settings.allow.extend(args.allow);
    let model = args.model.model(config)?;
    let run = agent::runs(context)?.create(args.task)?;
    agent::work(context, run, &args.dir, model, settings, args.work).await
}
