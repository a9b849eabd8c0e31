//! The ways in which this process is told to end. Each function listens from the moment that it is
//! called, and not only once its future is polled.

use anyhow::{Context as _, Result};
use futures_util::FutureExt as _;
use handraise_hosts::Ending;
#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};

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

/// Waits for a signal that should end the process, and gives its number.
pub(crate) fn deadly_signal() -> Result<impl Future<Output = i32>> {
    #[cfg(not(unix))]
    return Ok(std::future::pending());
    #[cfg(unix)]
    first_of([
        SignalKind::terminate(),
        SignalKind::hangup(),
        SignalKind::quit(),
    ])
}

/// Waits for a host to end its hook. Esc arrives as SIGTERM.
#[cfg(unix)]
pub(crate) fn hook_ending() -> Result<impl Future<Output = Ending>> {
    let terminate = first_of([SignalKind::terminate()])?;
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

#[cfg(not(unix))]
pub(crate) fn hook_ending() -> Result<impl Future<Output = Ending>> {
    Ok(stop_signal()?.map(|()| Ending::Interrupted))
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
