//! Links that sign a browser in, and the ways to show one.

use std::io::{self, IsTerminal as _, Write as _};

use anyhow::Result;
use handraise::Via;
use handraise_web::link;
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};

use super::browser;
use super::on_demand::{ensure_server, is_loopback};
use crate::context::Context;
use crate::environment::has_display;
use crate::output;

/// Opens the page on a request in the person's browser, and starts a server if none runs.
pub(crate) async fn open_page(context: &Context, request: Option<&str>) -> Result<()> {
    let base = ensure_server(context).await?;
    browser::show(&link_at(&base, context, request).await?)
}

/// A new sign-in link to the server at `base`, for the person at this machine.
pub(crate) async fn link_at(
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

/// Prints the link on standard output, and beside it what helps to use it on another device.
pub(crate) fn print_link(base: &str, link: &str) -> Result<()> {
    output::print(link)?;
    if !is_loopback(base) {
        show_qr_code(link);
    } else if !has_display()
        && let Some(port) = url::Url::parse(base)?.port()
    {
        output::tell(&format!(
            "From another machine, forward the port first: ssh -L {port}:127.0.0.1:{port} THIS-MACHINE"
        ));
    }
    Ok(())
}

pub(crate) fn show_qr_code(link: &str) {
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
