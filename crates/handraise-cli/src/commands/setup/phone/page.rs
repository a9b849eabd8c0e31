//! The page: an address, a server behind it, and a link that signs the phone in.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::{Context as _, Result, anyhow};
use handraise::Via;
use handraise_hosts::Edit;
use handraise_inbox::Location;
use handraise_web::PublicUrl;
use serde_json::json;

use super::{Walk, prompt};
use crate::addresses::{self, Listen};
use crate::config::Config;
use crate::exit::bad_input;
use crate::output;
use crate::server::{address, sign_in};

pub(super) const ADDRESS: &str = "the page's address";
pub(super) const LISTEN: &str = "server.listen";
pub(super) const PUBLIC_URL: &str = "server.public_url";

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "The page")]
#[group(conflicts_with = "TelegramArgs")]
pub(super) struct PageArgs {
    /// Answer on the page, at the address in the config or in these flags
    #[arg(long)]
    page: bool,
    /// The address that the phone uses, such as a proxy's or a tunnel's. If it has a path, the
    /// proxy must strip that
    #[arg(long, value_name = "URL")]
    url: Option<PublicUrl>,
    /// Where the server listens [default: 127.0.0.1:4263]. With no --url, 0.0.0.0 serves the local
    /// network in plain HTTP
    #[arg(long, value_name = "ADDR")]
    pub(super) listen: Option<Listen>,
}

/// Where the server listens, and where the phone finds it.
struct Place {
    listen: SocketAddr,
    url: PublicUrl,
}

impl Walk<'_> {
    pub(super) async fn page(&mut self, args: &PageArgs) -> Result<()> {
        let config = self.context.config()?;
        let Place { listen, url } = match Place::given(args, config)? {
            Some(place) => place,
            None => {
                let also = match self.args.service || self.args.no_service {
                    true => "",
                    false => ", and --service or --no-service",
                };
                prompt::require(&format!("--url or --listen{also}"))?;
                Place::ask(config).await?
            }
        };
        let service = self.choose_service().await?;
        let has_server = match &service {
            Some(service) => service.is_running().await,
            None if self.args.dry_run => false,
            None => address::is_served(&self.context.inbox().await?, &url).await?,
        };
        if !has_server {
            self.check_free(listen)?;
        }
        let edits = [
            Edit::Set(LISTEN.to_owned(), json!(listen)),
            Edit::Set(PUBLIC_URL.to_owned(), json!(url.to_string())),
        ];
        let is_new = self.store(ADDRESS, &edits)?;
        match &service {
            Some(service) => self.run_service(service).await?,
            None if has_server && is_new => output::print(
                "server: one runs already, and will read these settings when you start it again",
            )?,
            None => {}
        }
        if url.is_secure() && !listen.ip().is_loopback() && config.server.tls_cert.is_none() {
            output::tell(&format!(
                "warning: the server also takes plain HTTP on {listen}. `--listen {}` keeps that to this machine",
                listen.port()
            ));
        }
        if self.args.dry_run {
            warn(address::shortcoming(&url));
            return Ok(());
        }
        let started = self.await_server(&url, service.as_ref()).await?;
        let checked = address::check(&self.context.inbox().await?, &url).await;
        // A server that stayed would keep its port from the next run, which may give another address.
        if let Some(mut server) = started.filter(|_| checked.is_err()) {
            server.kill().await?;
            output::print("server: stopped again")?;
        }
        let warnings = checked.map_err(|error| anyhow!(
            "{error:#}\nGive another --url, or point that one at {listen}. If only this machine cannot reach it, `handraise open --print` signs the phone in while a server runs"
        ))?;
        if warnings.is_empty() {
            output::print(&format!("address: {url} leads to this inbox"))?;
        }
        warn(warnings);
        if config.rule.iter().next().is_some() {
            output::print("To vote under a rule, sign in with your own token, and not this link.")?;
        }
        self.sign_in(&url).await
    }

    /// A server has its own settings, so all that can be done from here is to sign the phone in.
    pub(super) async fn sign_in_to_remote(&mut self) -> Result<()> {
        let Location::Server { url: server, .. } = self.context.location()? else {
            unreachable!("the caller has seen a server");
        };
        let given = self.args.page.as_ref().and_then(|page| page.url.clone());
        let own = server.parse().ok();
        let url = given.or(own.filter(|url: &PublicUrl| !url.is_loopback()));
        let url = url.ok_or_else(|| bad_input(
            "a phone cannot reach the inbox's server where this machine does: give its outside address as --url, or run `handraise setup phone` on the server to set one up",
        ))?;
        let may_sign_in = self.context.inbox().await?.check_can_answer();
        may_sign_in.context("run `handraise open --print` on the server, and scan that link")?;
        output::print(
            "The inbox is on a server. To set up Telegram or its address, run this there.",
        )?;
        warn(address::shortcoming(&url));
        match self.args.dry_run {
            true => Ok(()),
            false => self.sign_in(&url).await,
        }
    }

    async fn sign_in(&mut self, url: &PublicUrl) -> Result<()> {
        let context = self.context;
        let show_link = async |request: Option<&str>| {
            let link = sign_in::link_at(&url.to_string(), context, request).await?;
            output::print(&format!(
                "\nThis link signs one phone in, within ten minutes:\n{link}"
            ))?;
            sign_in::show_qr_code(&link);
            anyhow::Ok(())
        };
        match self.args.no_test {
            true => show_link(None).await?,
            false => {
                let lead_there = async |id: &str| {
                    show_link(Some(id)).await?;
                    output::print("Scan it, and answer the test question. Waiting…")
                };
                self.test(Via::Web, lead_there).await?;
            }
        }
        output::print(match url.is_secure() {
            true => {
                "For notices while the page is closed, add it to the home screen, open it\nthere, and turn on Settings, Show notifications."
            }
            false => {
                "Without HTTPS the page is silent while it is closed. For notices, add Telegram\nwith `handraise setup phone --telegram`."
            }
        })
    }
}

impl Place {
    /// What the flags say, with the rest from the config. None if neither names an address.
    fn given(args: &PageArgs, config: &Config) -> Result<Option<Self>> {
        let listen = args.listen.map(Listen::fixed);
        if listen.is_some_and(|listen| listen.port() == 0) {
            return Err(bad_input(
                "--listen needs a port that stays the same, so not 0",
            ));
        }
        let direct = listen.and_then(|listen| Self::on_network(listen, config));
        let stored = config.server.public_url.clone();
        let url = match (args.url.clone(), stored) {
            (Some(url), _) => url,
            // A proxy on another machine may be the reason to listen on the network.
            (None, Some(stored)) if direct.is_none() || stored.is_secure() => stored,
            (None, _) if listen.is_some() && direct.is_none() => {
                return Err(bad_input(
                    "no phone can reach what --listen names: give the address that leads there as --url",
                ));
            }
            (None, _) => return Ok(direct),
        };
        // At a terminal, the stored address is only offered.
        let is_asked = !args.page && args.url.is_none() && listen.is_none();
        Ok((!is_asked || !prompt::is_possible()).then(|| Self::at(url, listen, config)))
    }

    async fn ask(config: &Config) -> Result<Self> {
        let port = stored_listen(config).port();
        let everywhere = SocketAddr::new(Ipv4Addr::UNSPECIFIED.into(), port);
        let stored = config.server.public_url.clone();
        let mut offers = Vec::from_iter(
            stored.map(|url| (format!("{url}, as now."), Some(Self::at(url, None, config)))),
        );
        offers.push((
            format!("At an address of your own: a proxy, a tunnel or a private network\nthat leads to port {port} here, as after `tailscale serve --bg {port}`."),
            None,
        ));
        offers.extend(Self::on_network(everywhere, config).map(|place| {
            let risk = match place.url.is_secure() {
                true => "",
                false => " That is plain HTTP:\nit gets no Web Push, and others on the network can read it.",
            };
            (format!("At {}, on this network only.{risk}", place.url), Some(place))
        }));
        let (labels, mut places): (Vec<_>, Vec<_>) = offers.into_iter().unzip();
        let choice = prompt::choose("Where will the phone find this machine?", &labels).await?;
        if let Some(place) = places.swap_remove(choice) {
            return Ok(place);
        }
        loop {
            match prompt::line("Address").await?.parse() {
                Ok(url) => return Ok(Self::at(url, None, config)),
                Err(mistake) => output::tell(&mistake.to_string()),
            }
        }
    }

    /// A server that the phone reaches with nothing in between. None if that is only on loopback.
    fn on_network(listen: SocketAddr, config: &Config) -> Option<Self> {
        let url = config.server.url_at(addresses::outside(listen))?;
        (!url.is_loopback()).then_some(Self { listen, url })
    }

    /// With no `listen`, a new address that names a port of this very machine is listened on itself.
    fn at(url: PublicUrl, listen: Option<SocketAddr>, config: &Config) -> Self {
        let stored = &config.server;
        let is_kept = stored.listen.is_some() && stored.public_url.as_ref() == Some(&url);
        let direct = socket_in(&url).filter(|&socket| {
            !is_kept
                && addresses::is_own(socket.ip())
                && stored.url_at(socket).as_ref() == Some(&url)
        });
        let listen = listen.or(direct).unwrap_or_else(|| stored_listen(config));
        Self { listen, url }
    }
}

fn stored_listen(config: &Config) -> SocketAddr {
    let stored = config.server.listen.map(Listen::fixed);
    (stored.filter(|listen| listen.port() != 0)).unwrap_or(Listen::LOOPBACK.fixed())
}

/// The IP address and the port, in a URL that spells out both and has no path.
fn socket_in(url: &PublicUrl) -> Option<SocketAddr> {
    url.to_string().split_once("://")?.1.parse().ok()
}

fn warn(warnings: impl IntoIterator<Item = String>) {
    for warning in warnings {
        output::tell(&format!("warning: {warning}"));
    }
}
