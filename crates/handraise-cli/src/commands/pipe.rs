//! `handraise pipe`

use anyhow::Result;
use handraise_inbox::Error;
use handraise_web::pipe;
use serde_json::json;

use crate::context::Context;
use crate::exit::Exit;
use crate::output;

/// Serve the Python or TypeScript library that came with this copy
#[derive(Debug, clap::Args)]
pub(crate) struct PipeArgs {}

pub(super) async fn run(_: &PipeArgs, context: &Context) -> Result<Exit> {
    let inbox = match context.inbox().await {
        Ok(inbox) => inbox,
        // A line with no id fails every request, so that the library can raise the cause.
        Err(error) => {
            let code = match error.downcast_ref() {
                Some(Error::Unavailable(_)) => "unavailable",
                Some(Error::Forbidden(_)) => "unauthorized",
                _ => "bad_settings",
            };
            output::print_json(&json!({"code": code, "detail": format!("{error:#}")}))?;
            return Ok(Exit::Failure);
        }
    };
    let asker = |agent: &str| context.asker(agent, None);
    let tray = context.tray()?;
    tray.sweep();
    let disk = pipe::Disk::new(tray, context.reach()?);
    pipe::serve(inbox, asker, disk, tokio::io::stdin(), tokio::io::stdout()).await?;
    Ok(Exit::Success)
}
