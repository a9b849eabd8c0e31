//! A second client of Codex's background server, which sees each stop beside the terminal's dialog.
//!
//! It knows nothing of the inbox. As opencode's plugin does, it hands each stop to a hook, and
//! passes on the reply. Any hook starts it, and it ends when the server has no thread left.
//!
//! The server outlives its terminals. A thread that waits at an approval stays there, and goes on
//! when that is answered. An idle one is dropped a minute after its terminal has closed, and until
//! then a reply still reaches it.
//!
//! Codex marks the server's protocol as experimental, so a call that it refuses is kept for
//! `doctor`. The relay logs to `hooks.log` in handraise's folder.

#[cfg(unix)]
mod server;
#[cfg(unix)]
mod watch;

use std::fs::File;
use std::path::{Path, PathBuf};

use tokio::process::Command;

use crate::error::{Error, Result};
use crate::{HookProcess, Host, Machine, Trouble, private};

impl Host {
    /// Relays the stops of this host's background server, unless another process does. `hook`
    /// prepares a process that handles one event.
    pub async fn relay(
        &self,
        home: &Path,
        machine: &Machine,
        hook: impl Fn() -> Result<Command>,
    ) -> Result<()> {
        let Some(socket) = socket(self, machine) else {
            return Ok(());
        };
        let Some(_only_one) = claim(&socket, home)? else {
            return Ok(());
        };
        let trouble = Trouble::of(self, home);
        #[cfg(unix)]
        let relayed = watch::run(&socket, &hook, &trouble).await;
        #[cfg(not(unix))]
        let relayed = hook().map(drop);
        relayed.inspect_err(|error| trouble.note(error))
    }
}

pub(crate) fn start_if_needed(
    host: &Host,
    home: &Path,
    machine: &Machine,
    process: &impl HookProcess,
) -> Result<()> {
    let Some(socket) = socket(host, machine) else {
        return Ok(());
    };
    if claim(&socket, home)?.is_none() {
        return Ok(());
    }
    process.start_apart(&["hook", host.name, "--relay"])
}

/// Whether this conversation runs on the server, and so has its stops filed by the relay.
#[cfg(unix)]
pub(crate) async fn covers(host: &Host, machine: &Machine, conversation: &str) -> bool {
    let ask = async {
        let mut server = server::Server::connect(&socket(host, machine)?)
            .await
            .ok()??;
        server.loaded_threads().await.ok()
    };
    // A server that is only slow has its relay, and a hook that waited would hide its dialog.
    let threads = tokio::time::timeout(std::time::Duration::from_secs(5), ask).await;
    threads.map_or(true, |threads| {
        threads.into_iter().flatten().any(|id| id == conversation)
    })
}

#[cfg(not(unix))]
pub(crate) async fn covers(_: &Host, _: &Machine, _: &str) -> bool {
    false
}

/// Gives the real path of the server's socket, since the link to it may be too long for a socket.
fn socket(host: &Host, machine: &Machine) -> Option<PathBuf> {
    let link = host.server_socket.filter(|_| cfg!(unix))?(machine).ok()?;
    link.canonicalize().ok()
}

/// Takes the lock that the one relay of a server holds, or gives none if that is running.
fn claim(socket: &Path, home: &Path) -> Result<Option<File>> {
    let name = private::name_for(socket);
    let path = home.join("hooks").join(format!("relay.{name}.lock"));
    let file =
        handraise::create_private_folder(&home.join("hooks")).and_then(|()| File::create(&path));
    let file = file.map_err(Error::cannot("write", &path))?;
    Ok(file.try_lock().is_ok().then_some(file))
}
