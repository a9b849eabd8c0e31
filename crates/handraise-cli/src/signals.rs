//! The ways in which this process is told to end. Each function listens from the moment that it is
//! called, and not only once its future is polled.

#[cfg(unix)]
use std::io::IsTerminal as _;

use anyhow::{Context as _, Result};
use futures_util::FutureExt as _;
use handraise_hosts::Ending;
#[cfg(unix)]
use tokio::signal::unix::{Signal as Listener, SignalKind, signal};
#[cfg(not(unix))]
use tokio::signal::windows::CtrlC as Listener;

#[cfg(unix)]
const DEADLY: [SignalKind; 3] = [
    SignalKind::terminate(),
    SignalKind::hangup(),
    SignalKind::quit(),
];

/// Waits for the order to stop, in a command that has work to finish first.
#[cfg(unix)]
pub(crate) fn stop_signal() -> Result<impl Future<Output = ()>> {
    Ok(first_of([SignalKind::interrupt(), SignalKind::terminate()])?.map(drop))
}

#[cfg(not(unix))]
pub(crate) fn stop_signal() -> Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c().context("could not listen for Ctrl-C")?;
    Ok(async move { interrupt.recv().await }.map(drop))
}

/// The signals on which an asker takes its request back.
pub(crate) struct Cancels(Vec<Listener>);

impl Cancels {
    /// Listens for Ctrl-C, and with `job_ends` for the signals that end a job as well.
    #[cfg(unix)]
    pub(crate) fn listen(job_ends: bool) -> Result<Self> {
        // A listener would undo `nohup`, which also takes the terminal away from standard error.
        let counts =
            |kind: &SignalKind| *kind != SignalKind::hangup() || std::io::stderr().is_terminal();
        let endings = DEADLY.into_iter().filter(|kind| job_ends && counts(kind));
        let listeners = endings.chain([SignalKind::interrupt()]).map(signal);
        let listeners: std::io::Result<_> = listeners.collect();
        Ok(Self(listeners.context("could not listen for signals")?))
    }

    #[cfg(not(unix))]
    pub(crate) fn listen(_job_ends: bool) -> Result<Self> {
        let interrupt = tokio::signal::windows::ctrl_c().context("could not listen for Ctrl-C")?;
        Ok(Self(vec![interrupt]))
    }

    pub(crate) async fn next(&mut self) {
        let arrivals = self.0.iter_mut().map(|listener| Box::pin(listener.recv()));
        futures_util::future::select_all(arrivals).await;
    }

    /// Waits for Ctrl-C alone. A job is often sent several signals at once, and only a person who
    /// presses again means to give up.
    pub(crate) async fn again(&mut self) {
        if let Some(interrupts) = self.0.last_mut() {
            // A launcher such as npx passes on a Ctrl-C that the terminal has sent here as well.
            tokio::time::sleep(std::time::Duration::from_millis(500)).await;
            interrupts.recv().now_or_never();
            interrupts.recv().await;
        }
    }
}

/// Waits for a signal that should end the process, and gives its number.
pub(crate) fn deadly_signal() -> Result<impl Future<Output = i32>> {
    #[cfg(not(unix))]
    return Ok(std::future::pending());
    #[cfg(unix)]
    first_of(DEADLY)
}

/// Waits for a host to end its hook. Esc arrives as SIGTERM.
#[cfg(unix)]
pub(crate) fn hook_ending() -> Result<impl Future<Output = Ending>> {
    let terminate = first_of([SignalKind::terminate()])?;
    // A closed terminal must not kill the hook before it has withdrawn its request. Its host may
    // outlive that, as under `nohup`, so only the closed output counts.
    drop(first_of([SignalKind::hangup()])?);
    let host_gone = async {
        output_closed().await?;
        // The signal may be just behind.
        tokio::time::sleep(std::time::Duration::from_millis(500)).await;
        anyhow::Ok(Ending::HostGone)
    };
    Ok(async move {
        tokio::select! {
            biased;
            _ = terminate => Ending::Interrupted,
            // It fails for a file, which cannot be watched and has no reader to lose.
            Ok(ending) = host_gone => ending,
        }
    })
}

/// Waits for a host to end its hook. Windows has no signal for that, so a host that does not kill
/// the hook outright kills the shell around it, and stops reading.
#[cfg(windows)]
pub(crate) fn hook_ending() -> Result<impl Future<Output = Ending>> {
    let interrupt = stop_signal()?;
    // With a listener, a closed window leaves a few seconds in which to withdraw the request.
    let mut window =
        tokio::signal::windows::ctrl_close().context("could not listen for signals")?;
    Ok(async move {
        tokio::select! {
            () = interrupt => Ending::Interrupted,
            _ = window.recv() => Ending::HostGone,
            () = output_closed() => Ending::HostGone,
        }
    })
}

#[cfg(unix)]
fn first_of<const N: usize>(kinds: [SignalKind; N]) -> Result<impl Future<Output = i32>> {
    let mut arrivals = Vec::new();
    for kind in kinds {
        let mut listener = signal(kind).context("could not listen for signals")?;
        arrivals.push(Box::pin(async move { listener.recv().await }));
    }
    Ok(futures_util::future::select_all(arrivals)
        .map(move |(_, first, _)| kinds[first].as_raw_value()))
}

#[cfg(unix)]
async fn output_closed() -> Result<()> {
    use std::{io, os::fd::AsFd as _};
    use tokio::{io::Interest, net::unix::pipe::Sender};

    // It is only watched and never written to, so it may as well be a socket, and may block.
    let output = Sender::from_owned_fd_unchecked(io::stdout().as_fd().try_clone_to_owned()?)?;
    while !output.ready(Interest::WRITABLE).await?.is_write_closed() {
        // This forgets that it is writable, so that the next wait lasts until something changes.
        let _ = output.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into()));
    }
    Ok(())
}

/// Windows has no event for this, so it is looked for.
#[cfg(windows)]
async fn output_closed() {
    while !crate::handles::is_output_closed() {
        tokio::time::sleep(std::time::Duration::from_millis(250)).await;
    }
}
