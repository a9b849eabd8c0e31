//! `handraise open`

use anyhow::Result;
use handraise_inbox::{Error, request_link};

use crate::context::Context;
use crate::exit::Exit;
use crate::output;
use crate::server::browser;
use crate::server::on_demand::ensure_server;
use crate::server::sign_in::{link_at, print_link};

/// Open the inbox in a browser
///
/// It prints a link and opens it. The link signs one browser in, if it is used within ten minutes.
/// If no server runs, one is started on loopback, and that exits when it is idle.
///
/// With an agent token, the link signs nobody in. Sign in on the page with your person token.
#[derive(Debug, clap::Args)]
#[command(after_long_help = "Examples:
  handraise open
  handraise open k3f9 --print")]
pub(crate) struct OpenArgs {
    /// The id of a request to show, or its start
    id: Option<String>,
    /// Only print the link, to use on another device. An address that a phone can reach also gets a
    /// QR code
    #[arg(long)]
    print: bool,
}

pub(super) async fn run(args: OpenArgs, context: &Context) -> Result<Exit> {
    let inbox = context.inbox().await?;
    let id = match args.id {
        Some(prefix) => match inbox.resolve(&prefix).await {
            // An agent token sees only its own requests, but the person who signs in sees all.
            Err(Error::NotFound { .. }) if !inbox.can_answer() && may_be_id(&prefix) => {
                Some(prefix)
            }
            resolved => Some(resolved?),
        },
        None => None,
    };
    let base = ensure_server(context).await?;
    let link = if inbox.can_answer() {
        link_at(&base, context, id.as_deref()).await?
    } else {
        output::tell("This is an agent token, so sign in on the page with your person token.");
        // Behind a proxy's path, the page finds its files only if the address ends in a slash.
        let page = format!("{}/", base.trim_end_matches('/'));
        id.map_or(page, |id| request_link(&base, &id))
    };
    if !args.print {
        match browser::show(&link) {
            Ok(()) => return output::print(&link).map(|()| Exit::Success),
            Err(why) => output::tell(&format!("Open this link yourself, because {why}.")),
        }
    }
    print_link(&base, &link)?;
    Ok(Exit::Success)
}

fn may_be_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}
