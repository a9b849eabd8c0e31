//! `handraise withdraw`

use anyhow::Result;

use crate::context::Context;
use crate::describe::confirm;
use crate::exit::Exit;

/// Take a request back, as its asker
#[derive(Debug, clap::Args)]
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
