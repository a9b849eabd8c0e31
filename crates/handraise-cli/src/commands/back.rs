//! `handraise back`

use anyhow::Result;

use crate::away;
use crate::context::Context;
use crate::exit::Exit;

/// Let coding agents stop in their own terminals again
///
/// This ends `handraise away`. Each prompt that was held for you goes back to its agent's own
/// dialog, or is denied if the run is headless. Agents that had ended their turn rest.
#[derive(Debug, clap::Args)]
pub(crate) struct BackArgs {}

pub(super) async fn run(_: &BackArgs, context: &Context) -> Result<Exit> {
    away::switch(false, context).await?;
    Ok(Exit::Success)
}
