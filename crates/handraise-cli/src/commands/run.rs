//! `handraise run`

use std::path::PathBuf;

use anyhow::Result;
use handraise_agent::{Approval, AskLevel};

use crate::agent::{self, ModelArgs, WorkArgs};
use crate::context::Context;
use crate::exit::Exit;

/// Run a coding agent that asks when a task is unclear
///
/// Its questions and approvals show on this terminal, and can also be answered anywhere else in the
/// inbox. The model's words go to standard output, and tool calls and token use to standard error.
/// Each step is saved, so if the run stops, `handraise resume` goes on from there.
///
/// The provider's key comes from OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY, and Ollama
/// needs none. Defaults come from `[agent]` in config.toml.
#[derive(Debug, clap::Args)]
#[command(after_long_help = r#"Examples:
  handraise run . "Add authentication" --model anthropic/claude-sonnet-4-6
  handraise run . "Fix the build" --model ollama/qwen3 --allow "cargo test"

Exit codes:
  0  The run finished
  1  It failed, ran out of steps or was interrupted
  2  The input was bad, or the provider's key is missing
  3  It stopped at a request that is still pending

With --json, each line is an event with one of these types, and its fields:
  started           run, task, folder, model, resumed
  checked           the verdict, as `handraise check --json` prints it
  text              text, which is a piece of the model's words
  toolCall          id, name, arguments
  toolResult        id, name, text, isError
  asking            request
  settled           result, once that request is answered or has ended
  subagentStarted   name
  subagentFinished  name
  usage             step, total, each of which counts tokens
  retry             attempt, seconds, reason; the reply's text so far is void
  warning           text
  finished          text, openAssumptions, usage
  stopped           run, error"#)]
pub(crate) struct RunArgs {
    /// The project's folder
    dir: PathBuf,
    /// What to do
    task: String,
    #[command(flatten)]
    model: ModelArgs,
    /// What happens to a command that does more than read: interactive asks you, delegated refuses
    /// it, and background runs it [default: interactive]
    #[arg(long, value_name = "MODE")]
    approval: Option<Approval>,
    /// Run commands that start with these words without approval. Repeat it for each command
    #[arg(long, value_name = "COMMAND")]
    allow: Vec<String>,
    /// How readily to ask: never, rarely, balanced or eager [default: balanced]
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
