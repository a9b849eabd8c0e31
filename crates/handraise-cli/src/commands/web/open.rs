//! `handraise open`

use std::io::{self, IsTerminal as _, Write as _};

use anyhow::Result;
use handraise::Via;
use handraise_web::link;
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};

use super::browser;
use super::on_demand::{ensure_server, is_loopback};
use crate::context::Context;
use crate::exit::Exit;
use crate::output;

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

/// Opens the page on a request in the person's browser, and starts a server if none runs.
pub(crate) async fn open_page(context: &Context, request: Option<&str>) -> Result<()> {
    let base = ensure_server(context).await?;
    browser::show(&link_at(&base, context, request).await?)
}

/// A new sign-in link to the server at `base`, for the person at this machine.
pub(super) async fn link_at(
    base: &str,
    context: &Context,
    request: Option<&str>,
) -> Result<String> {
    let name = context.person(Via::Web)?.name;
    let secret = context
        .inbox()
        .await?
        .create_sign_in(&name, link::SIGN_IN_TIME)
        .await?;
    Ok(link::sign_in(base, &secret, request))
}

/// The link on standard output, and beside it what helps to use it on another device.
pub(super) fn print_link(base: &str, link: &str) -> Result<()> {
    output::print(link)?;
    if !is_loopback(base) {
        show_qr_code(link);
    } else if !browser::has_display()
        && let Some(port) = url::Url::parse(base)?.port()
    {
        output::tell(&format!(
            "From another machine, forward the port first: ssh -L {port}:127.0.0.1:{port} THIS-MACHINE"
        ));
    }
    Ok(())
}

fn show_qr_code(link: &str) {
    // It fails only for a link that is too long for one.
    let Ok(code) = QrCode::with_error_correction_level(link, EcLevel::L) else {
        return;
    };
    // A camera needs dark on light, whatever the terminal's theme is.
    let (start, end) = match io::stderr().is_terminal() {
        true => ("\x1b[30;107m", "\x1b[0m"),
        false => ("", ""),
    };
    for line in code.render::<Dense1x2>().build().lines() {
        let _ = writeln!(io::stderr(), "{start}{line}{end}");
    }
}
