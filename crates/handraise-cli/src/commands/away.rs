//! `handraise away`

use anyhow::Result;

use crate::context::Context;
use crate::exit::Exit;
use crate::server::on_demand;
use crate::{away, output};

/// Make coding agents wait for you in the inbox
///
/// An agent that ends its turn now sends you its last message, and goes on with your reply. Notices
/// go out at once. Headless runs wait for you too, at each permission prompt and before they exit.
/// For a job that must never wait, set a deadline, or give it a HANDRAISE_HOME of its own and run
/// `handraise setup` there.
///
/// It holds for every agent on this machine, and lasts through a reboot, until you run `handraise
/// back`. It works with any inbox, even one that is down.
#[derive(Debug, clap::Args)]
pub(crate) struct AwayArgs {}

pub(super) async fn run(_: &AwayArgs, context: &Context) -> Result<Exit> {
    let Some(inbox) = away::switch(true, context).await? else {
        return Ok(Exit::Success);
    };
    let server = on_demand::running(&inbox).await.unwrap_or_default();
    let has_page = server.is_some_and(|url| !on_demand::is_loopback(&url));
    if !has_page && !context.config()?.notify.has_channels() {
        output::tell("Nothing reaches you beyond this machine yet: run `handraise setup phone`.");
    }
    Ok(Exit::Success)
}
