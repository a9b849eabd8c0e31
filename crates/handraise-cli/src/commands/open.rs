//! `handraise open`

use anyhow::Result;

use crate::context::Context;
use crate::exit::Exit;
use crate::output;
use crate::server::browser;
use crate::server::on_demand::ensure_server;
use crate::server::sign_in::{link_at, print_link};

/// Open the inbox in a browser
///
/// Prints a link that signs one browser in, within ten minutes, and opens it. If no server runs, one
/// is started on loopback, and it exits when it is idle.
#[derive(Debug, clap::Args)]
pub(crate) struct OpenArgs {
    /// The request to show
    id: Option<String>,
    /// Leave the link unopened, to use on another device
    #[arg(long)]
    print: bool,
}

pub(super) async fn run(args: OpenArgs, context: &Context) -> Result<Exit> {
    let id = match &args.id {
        Some(prefix) => Some(context.inbox().await?.resolve(prefix).await?),
        None => None,
    };
    let base = ensure_server(context).await?;
    let link = link_at(&base, context, id.as_deref()).await?;
    if !args.print {
        match browser::show(&link) {
            Ok(()) => return output::print(&link).map(|()| Exit::Success),
            Err(why) => output::tell(&format!("Open this link yourself, because {why}.")),
        }
    }
    print_link(&base, &link)?;
    Ok(Exit::Success)
}
