//! `handraise resume`

use std::path::Path;

use anyhow::{Context as _, Result};

use crate::agent::{self, ModelArgs, WorkArgs};
use crate::context::Context;
use crate::exit::Exit;

/// Go on with a run that was stopped
///
/// It keeps the run's folder, model and settings, unless a flag says otherwise. Nothing is asked
/// twice, and a command that was under way is not started again. If the run finished on an
/// assumption that you have not answered, it waits for your answer, and redoes the work if that
/// differs.
///
/// Its output and exit codes are those of `handraise run`.
#[derive(Debug, clap::Args)]
#[command(after_long_help = "Examples:
  handraise resume
  handraise resume 4q0n --model openai/gpt-5")]
pub(crate) struct ResumeArgs {
    /// The run's id, or the start of it [default: this folder's last run]
    run: Option<String>,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    work: WorkArgs,
}

pub(super) async fn run(args: ResumeArgs, context: &Context) -> Result<Exit> {
    let runs = agent::runs(context)?;
    let run = match &args.run {
        Some(id) => runs.open(id)?,
        None => runs.last_in(Path::new("."))?,
    };
    let setup = run.setup().cloned().context("that run never started")?;
    if run.is_over() {
        crate::output::tell(&format!("Run {} is already finished.", run.id()));
        return Ok(Exit::Success);
    }
    let config = &context.config()?.agent;
    let model = args
        .model
        .model_or(Some(&setup.model), setup.base_url.as_deref(), config)?;
    agent::work(
        context,
        run,
        &setup.folder,
        model,
        setup.settings,
        args.work,
    )
    .await
}
