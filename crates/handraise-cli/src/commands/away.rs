//! `handraise away`

use anyhow::Result;

use crate::context::Context;
use crate::exit::Exit;
use crate::server::on_demand;
use crate::{away, output};

/// Make agents that stop or end a turn wait for you in the inbox, until `handraise back`
///
/// It holds for every agent on this machine, and headless runs wait too.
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
