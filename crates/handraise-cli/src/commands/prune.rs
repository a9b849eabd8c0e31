//! `handraise prune`

use std::time::Duration;

use anyhow::Result;
use handraise_inbox::{Error, Removal, duration};

use crate::context::Context;
use crate::describe::count;
use crate::exit::Exit;
use crate::output;

/// Remove old requests for good
///
/// It removes requests of every project, with their answers and files. Unless --all is given, it
/// keeps those that are pending, those whose answer is remembered, and those whose result has not
/// reached their agent, unless that withdrew them. With a server, run it where the server runs.
///
/// A removed request leaves `handraise log`, and frees its --key. Only an approval under a rule
/// leaves a trace there. On SQLite the text is overwritten on disk. If a long read such as an
/// export still needs it, a warning says so, and the next prune wipes it.
#[derive(Debug, clap::Args)]
#[command(after_long_help = "Examples:
  handraise prune --older-than 90d
  handraise prune --agent ci --all --older-than 0s")]
pub(crate) struct PruneArgs {
    /// Remove requests that ended longer ago than this (12h, 90d)
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    older_than: Duration,
    /// Remove only this agent's requests
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Also remove those that it would keep. A pending request's age counts from when it was asked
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
