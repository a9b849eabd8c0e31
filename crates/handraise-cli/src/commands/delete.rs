//! `handraise delete`

use anyhow::Result;

use crate::context::Context;
use crate::exit::Exit;
use crate::output;

/// Remove one request for good, with its answer, its drafts and its files
///
/// An agent that still waits for it gets an error. To tell the agent no, use `decline`. Of an
/// approval under a rule, a trace stays in the log: who voted and when, with none of its text.
#[derive(Debug, clap::Args)]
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
