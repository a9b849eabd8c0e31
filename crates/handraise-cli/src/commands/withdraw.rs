//! `handraise withdraw`

use anyhow::Result;

use crate::context::Context;
use crate::describe::confirm;
use crate::exit::Exit;

/// Take back a question that needs no answer now
///
/// This is for the script or agent that asked. If a request is put to you and you will not answer
/// it, use `handraise decline`.
#[derive(Debug, clap::Args)]
#[command(after_long_help = r#"Example:
  id=$(handraise ask "Which port?" --no-wait)
  handraise withdraw "$id""#)]
pub(crate) struct WithdrawArgs {
    /// The request's id, or its start
    id: String,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(args: WithdrawArgs, context: &Context) -> Result<Exit> {
    let inbox = context.inbox().await?;
    let record = inbox.withdraw(&inbox.resolve(&args.id).await?).await?;
    confirm(&record, inbox.now(), args.json)
}
