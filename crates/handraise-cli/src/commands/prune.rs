//! `handraise prune`

use std::time::Duration;

use anyhow::Result;
use handraise_inbox::{Error, Removal, duration};

use crate::context::Context;
use crate::describe::count;
use crate::exit::Exit;
use crate::output;

/// Remove old settled requests for good, with their files
///
/// Pending, uncollected and remembered ones stay, unless --all is given. A withdrawn request goes
/// whether or not it was collected. Of an approval under a rule, a trace stays in the log.
#[derive(Debug, clap::Args)]
pub(crate) struct PruneArgs {
    /// Those of any project that were settled longer ago than this (12h, 90d)
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    older_than: Duration,
    /// Only this agent's
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Also uncollected and remembered ones, and pending ones that were asked that long ago
    #[arg(long)]
    all: bool,
}

pub(super) async fn run(args: PruneArgs, context: &Context) -> Result<Exit> {
    let mut removal = Removal::older_than(args.older_than);
    (removal.agent, removal.everything) = (args.agent, args.all);
    let (inbox, tray) = (context.inbox().await?, context.tray()?);
    tray.sweep();
    let is_gone = async |id: &str| matches!(inbox.get(id).await, Err(Error::NotFound { .. }));
    // The tray may also hold the results of another inbox, which this one never had.
    let mut copied = Vec::new();
    for id in tray.requests() {
        if !is_gone(&id).await {
            copied.push(id);
        }
    }
    let earlier_traces = inbox.traces().await?.len();
    let pruned = inbox.remove(removal).await?;
    for id in copied {
        if is_gone(&id).await {
            tray.clear(&id)?;
        }
    }
    let requests = count(pruned, "request", "requests");
    output::print(&format!("Removed {requests}."))?;
    let traced = inbox.traces().await?.len().saturating_sub(earlier_traces);
    if traced > 0 {
        let approvals = count(traced as u64, "approval", "approvals");
        output::print(&format!(
            "A trace of the votes on {approvals} under a rule stays in `handraise log`."
        ))?;
    }
    Ok(Exit::Success)
}
