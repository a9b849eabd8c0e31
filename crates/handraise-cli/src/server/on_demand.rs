//! The server that starts when a page is wanted and none runs, and that leaves when it is idle.

use std::fs::{self, File};
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use handraise_inbox::{Inbox, Location, Surface};
use handraise_web::{Options, PublicUrl, link};
use tokio::net::TcpStream;
use tokio::process::Child;
use tokio::time::{Instant, sleep};

use super::serve_until;
use crate::addresses::{Listen, USUAL_PORT};
use crate::context::Context;
use crate::environment::{own_command, spawn_to_outlive};
use crate::exit::Exit;
use crate::signals::stop_signal;

/// The usual port stays free for `serve`. This one is fixed too, because a browser keeps its
/// permissions and drafts by port.
const PORT: u16 = USUAL_PORT + 1;
pub(crate) const START_TIME: Duration = Duration::from_secs(60);
pub(crate) const LOG: &str = "server.log";

/// The address of a server for this inbox, which is started if none runs.
pub(crate) async fn ensure_server(context: &Context) -> Result<String> {
    if let Location::Server { url, .. } = context.location()? {
        return Ok(url);
    }
    let inbox = context.inbox().await?;
    let (end, mut started) = (Instant::now() + START_TIME, None::<Child>);
    while Instant::now() < end {
        if let Some(url) = running(&inbox).await? {
            return Ok(url);
        }
        match started.as_mut().map(Child::try_wait).transpose()? {
            None => started = Some(start(context)?),
            Some(None) => sleep(Duration::from_millis(20)).await,
            // It gave way to another, which may be starting or leaving.
            Some(Some(status)) if status.success() => {
                started = None;
                sleep(Duration::from_millis(250)).await;
            }
            Some(Some(status)) => {
                let log = fs::read_to_string(context.home()?.join(LOG)).unwrap_or_default();
                bail!(
                    "could not start a server for the page ({status}): {}",
                    log.trim()
                );
            }
        }
    }
    bail!("the server for the page did not start within a minute: try `handraise serve`")
}

/// The address of a running server. One that a phone can reach is preferred.
pub(crate) async fn running(inbox: &Inbox) -> Result<Option<String>> {
    let mut loopback = Vec::new();
    for surface in inbox.surfaces().await? {
        match surface {
            Surface::Server(url) if is_loopback(&url) => loopback.push(url),
            Surface::Server(url) => return Ok(Some(url)),
            _ => {}
        }
    }
    for url in loopback {
        // On a shared database it may be another machine's. Knocking also restarts its idle time.
        let addresses = url::Url::parse(&url)?
            .socket_addrs(|| None)
            .unwrap_or_default();
        if TcpStream::connect(&addresses[..]).await.is_ok() {
            return Ok(Some(url));
        }
    }
    Ok(None)
}

pub(crate) fn is_loopback(url: &str) -> bool {
    url.parse().is_ok_and(|url: PublicUrl| url.is_loopback())
}

fn start(context: &Context) -> Result<Child> {
    let home = context.home()?;
    let log = File::create(home.join(LOG));
    let mut command = own_command(&["serve", "--on-demand"], &home, log)?;
    spawn_to_outlive(command.current_dir(std::env::temp_dir()))
        .context("could not start a server for the page")
}

pub(crate) async fn serve(context: &Context, inbox: Inbox) -> Result<Exit> {
    // It leaves its starter's process group and terminal, so that it outlives both.
    #[cfg(unix)]
    let _ = rustix::process::setsid();
    let machine = crate::asker::machine().unwrap_or_default();
    let Some(claim) = inbox
        .owner()?
        .claim(&format!("on-demand server on {machine}"))
        .await?
    else {
        return Ok(Exit::Success);
    };
    let settings = &context.config()?.server;
    let server = Listen::LOOPBACK.bind(PORT)?;
    let (signal, mut activity) = (stop_signal()?, server.activity());
    let surface = inbox
        .show(Surface::Server(format!("http://{}", server.address())))
        .await?;
    let stop = async {
        // By default it stays for as long as a link that leads here can be used.
        let idle_time = settings.exit_when_idle.unwrap_or(link::SIGN_IN_TIME);
        tokio::select! {
            () = signal => {}
            () = activity.idle_for(idle_time.max(Duration::from_secs(1))) => {}
        }
        surface.release().await;
    };
    serve_until(stop, server, inbox, Options::new(), settings.limits()).await;
    claim.release().await;
    Ok(Exit::Success)
}
