//! `handraise decline`

use anyhow::Result;
use handraise::Via;

use crate::context::Context;
use crate::describe::confirm;
use crate::exit::Exit;

/// Choose not to answer a request
#[derive(Debug, clap::Args)]
pub(crate) struct DeclineArgs {
    /// The request's id, or its start
    id: String,
    /// Why, for the agent
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(args: DeclineArgs, context: &Context) -> Result<Exit> {
    let inbox = context.inbox().await?;
    let id = inbox.resolve(&args.id).await?;
    let record = inbox
        .decline(&id, args.reason.as_deref(), &context.person(Via::Cli)?)
        .await?;
    confirm(&record, inbox.now(), args.json)
}
