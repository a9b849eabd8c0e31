//! `handraise serve`

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Result;
use handraise_inbox::{Location, Surface};
use handraise_web::{Options, PublicUrl, Tls};

use crate::addresses::{self, Listen, USUAL_PORT};
use crate::context::Context;
use crate::exit::{Exit, bad_input};
use crate::server::push::ConfiguredPush;
use crate::server::{on_demand, serve_until, sign_in};
use crate::signals::stop_signal;
use crate::{announce, output, share};

/// Serve the inbox as a web page, an HTTP API and MCP
///
/// It prints `listening on URL`, and then a link that signs one browser in. Agents and other people
/// need a token from `handraise token create`.
///
/// Its defaults and limits are under `[server]` in config.toml, and are read at the start.
/// Channels, deadlines and rules follow that file while it runs. On SIGTERM, requests under way get
/// ten seconds to finish, and waiting agents reconnect when it is back.
#[derive(Debug, clap::Args)]
#[command(after_long_help = "Examples:
  handraise serve
  handraise serve --listen 4263 --public-url https://ask.example.com --no-link")]
pub(crate) struct ServeArgs {
    /// An IP address, a port or both [default: 127.0.0.1:4263, or a free port if that is taken]
    #[arg(long, value_name = "ADDR")]
    listen: Option<Listen>,
    /// The address that people and agents use, such as a reverse proxy's
    #[arg(long, value_name = "URL")]
    public_url: Option<PublicUrl>,
    /// Serve HTTPS with this PEM certificate chain
    #[arg(long, value_name = "PATH")]
    tls_cert: Option<PathBuf>,
    /// The PEM private key of that certificate
    #[arg(long, value_name = "PATH")]
    tls_key: Option<PathBuf>,
    /// Print no sign-in link, as for a service whose output is logged
    #[arg(long)]
    no_link: bool,
    /// Serve on loopback until idle, as `open` does when no server runs
    #[arg(long, hide = true, exclusive = true)]
    on_demand: bool,
}

pub(super) async fn run(args: ServeArgs, context: &Context) -> Result<Exit> {
    let inbox = context.inbox().await?;
    if inbox.is_remote() {
        return Err(bad_input(
            "the inbox is a server already: `handraise open` shows its page",
        ));
    }
    if args.on_demand {
        return on_demand::serve(context, inbox).await;
    }
    let settings = &context.config()?.server;
    let tls = tls(&args, context)?;
    let is_tls = tls.is_some();
    let listen = args.listen.or(settings.listen).unwrap_or(Listen::LOOPBACK);
    let mut server = listen.bind(USUAL_PORT)?;
    if let Some(tls) = tls {
        server = server.with_tls(tls);
    }

    let bound = server.address();
    let url =
        |address: SocketAddr| format!("{}://{address}", if is_tls { "https" } else { "http" });
    let public_url = args.public_url.or_else(|| settings.public_url.clone());
    let base =
        (public_url.as_ref()).map_or_else(|| url(addresses::outside(bound)), PublicUrl::to_string);
    let mut options = settings
        .other_urls
        .iter()
        .cloned()
        .fold(Options::new(), Options::other_url)
        .push(ConfiguredPush::new(context)?);
    if let Some(public_url) = &public_url {
        options = options.public_url(public_url.clone());
    }

    // Whoever reads the first line may go on at once, so all that can fail comes before it.
    let signal = stop_signal()?;
    let surface = inbox.show(Surface::Server(base.clone())).await?;
    let link = match args.no_link {
        true => None,
        false => Some(sign_in::link_at(&base, context, None).await?),
    };
    output::print(&format!("listening on {}", url(addresses::local(bound))))?;
    if is_exposed(bound, is_tls, public_url.as_ref()) {
        output::tell(
            "warning: this is plain HTTP beyond this machine, so whoever can read the network can read tokens and answers. Use --tls-cert and --tls-key, an HTTPS proxy or a private network.",
        );
    }
    if let Location::Folder(folder) = context.location()?
        && let Some(warning) = share::warning(&folder)
    {
        output::tell(&format!("warning: {warning}."));
    }
    if let Some(link) = link {
        output::print(
            "\nSign in with this link. It works once, for ten minutes (`handraise open` makes another):",
        )?;
        sign_in::print_link(&base, &link)?;
    }

    let stop = async {
        signal.await;
        surface.release().await;
    };
    tokio::select! {
        () = serve_until(stop, server, inbox.clone(), options, settings.limits()) => {}
        never = announce::run_channels(context, inbox) => match never {},
    }
    Ok(Exit::Success)
}

fn tls(args: &ServeArgs, context: &Context) -> Result<Option<Tls>> {
    let (settings, home) = (&context.config()?.server, context.home()?);
    let pick = |flag: &Option<PathBuf>, setting: &Option<PathBuf>| {
        flag.clone().or_else(|| Some(home.join(setting.as_ref()?)))
    };
    match (
        pick(&args.tls_cert, &settings.tls_cert),
        pick(&args.tls_key, &settings.tls_key),
    ) {
        (None, None) => Ok(None),
        (Some(certificate), Some(key)) => Tls::from_pem_files(&certificate, &key)
            .map(Some)
            .map_err(|error| bad_input(error.to_string())),
        _ => Err(bad_input(
            "TLS needs both a certificate and its key: give --tls-cert and --tls-key",
        )),
    }
}

/// Whether some leg between a client and this server is plain HTTP on a network.
fn is_exposed(bound: SocketAddr, is_tls: bool, public_url: Option<&PublicUrl>) -> bool {
    let is_open = !is_tls && !bound.ip().is_loopback();
    is_open || public_url.is_some_and(|url| !url.is_secure() && !url.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_exposed_only_beyond_loopback() {
        for (bound, is_tls, public_url, exposed) in [
            ("127.0.0.1:1", false, None, false),
            ("127.0.0.1:1", false, Some("https://ask.example"), false),
            ("127.0.0.1:1", false, Some("http://localhost:2"), false),
            ("127.0.0.1:1", false, Some("http://ask.example"), true),
            ("0.0.0.0:1", false, None, true),
            ("0.0.0.0:1", false, Some("https://ask.example"), true),
            ("0.0.0.0:1", true, None, false),
        ] {
            let url = public_url.map(|url| url.parse().unwrap());
            let found = is_exposed(bound.parse().unwrap(), is_tls, url.as_ref());
            assert_eq!(found, exposed, "{bound} {is_tls} {public_url:?}");
        }
    }
}
