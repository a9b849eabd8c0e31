//! `handraise decline`

use anyhow::Result;
use handraise::Via;

use crate::context::Context;
use crate::describe::confirm;
use crate::exit::Exit;

/// Choose not to answer a request
///
/// This ends the request, and its agent is told that you declined. An approval that you decline is
/// not granted.
#[derive(Debug, clap::Args)]
#[command(after_long_help = r#"Example:
  handraise decline k3f9 --reason "Decide this yourself""#)]
pub(crate) struct DeclineArgs {
    /// The request's id, or its start
    id: String,
    /// Your reason, which the agent reads
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(args: DeclineArgs, context: &Context) -> Result<Exit> {
    let inbox = context.inbox_to_answer().await?;
    let id = inbox.resolve(&args.id).await?;
    let record = inbox
        .decline(&id, args.reason.as_deref(), &context.person(Via::Cli)?)
        .await?;
    confirm(&record, inbox.now(), args.json)
}
