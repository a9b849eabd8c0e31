//! `handraise delete`

use anyhow::Result;

use crate::context::Context;
use crate::exit::Exit;
use crate::output;

/// Remove one request for good
///
/// Its answer, drafts and files go too, as with `handraise prune`. An agent that still waits for it
/// gets an error, so to tell the agent no, use `handraise decline`. An approval under a rule leaves
/// a trace in `handraise log`, which says who voted and when. With a server, run it where the
/// server runs.
#[derive(Debug, clap::Args)]
#[command(after_long_help = "Example:
  handraise delete k3f9")]
pub(crate) struct DeleteArgs {
    /// The request's id, or the start of it
    id: String,
}

pub(super) async fn run(args: DeleteArgs, context: &Context) -> Result<Exit> {
    let inbox = context.inbox().await?;
    let id = inbox.resolve(&args.id).await?;
    inbox.delete(&id).await?;
    context.tray()?.clear(&id)?;
    output::print(&format!("Removed request {id}."))?;
    if inbox.traces().await?.iter().any(|trace| trace.id == id) {
        output::print(
            "It was an approval under a rule, so a trace of its votes stays in `handraise log`.",
        )?;
    }
    Ok(Exit::Success)
}
