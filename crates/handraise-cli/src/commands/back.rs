//! `handraise back`

use anyhow::Result;

use crate::away;
use crate::context::Context;
use crate::exit::Exit;

/// End `handraise away`, and hand held stops back to the hosts' own dialogs
#[derive(Debug, clap::Args)]
pub(crate) struct BackArgs {}

pub(super) async fn run(_: &BackArgs, context: &Context) -> Result<Exit> {
    away::switch(false, context).await?;
    Ok(Exit::Success)
}
