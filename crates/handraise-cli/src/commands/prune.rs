//! `handraise prune`

use std::time::Duration;

use anyhow::Result;
use handraise_inbox::duration;

use crate::context::Context;
use crate::describe::count;
use crate::exit::Exit;
use crate::output;

/// Remove old settled requests, but no pending, uncollected or remembered ones
///
/// A withdrawn request goes whether or not it was collected.
#[derive(Debug, clap::Args)]
pub(crate) struct PruneArgs {
    /// Those of any project that were settled longer ago than this (12h, 90d)
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    older_than: Duration,
}

pub(super) async fn run(args: PruneArgs, context: &Context) -> Result<Exit> {
    let pruned = context.inbox().await?.prune(args.older_than).await?;
    let requests = count(pruned, "request", "requests");
    output::print(&format!("Removed {requests}."))?;
    Ok(Exit::Success)
}
