//! The order to stop, for commands that have work to finish first.

use anyhow::{Context as _, Result};
use handraise_hosts::Ending;
#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};

/// Listens from now on, and not only once the future is polled.
#[cfg(unix)]
pub(crate) fn stop_signal() -> Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (
        listen(SignalKind::interrupt())?,
        listen(SignalKind::terminate())?,
    );
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub(crate) fn stop_signal() -> Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c().context("could not listen for Ctrl-C")?;
    Ok(async move {
        interrupt.recv().await;
    })
}

/// Waits for a host to end its hook, and listens from now on. Esc arrives as SIGTERM.
#[cfg(unix)]
pub(crate) fn hook_ending() -> Result<impl Future<Output = Ending>> {
    let mut terminate = listen(SignalKind::terminate())?;
    let host_gone = async {
        output_closed().await?;
        // The signal may be just behind.
        tokio::time::sleep(std::time::Duration::from_millis(500)).await;
        anyhow::Ok(Ending::HostGone)
    };
    Ok(async move {
        tokio::select! {
            biased;
            _ = terminate.recv() => Ending::Interrupted,
            // It fails for a file, which cannot be watched and has no reader to lose.
            Ok(ending) = host_gone => ending,
        }
    })
}

#[cfg(not(unix))]
pub(crate) fn hook_ending() -> Result<impl Future<Output = Ending>> {
    Ok(futures_util::FutureExt::map(stop_signal()?, |()| {
        Ending::Interrupted
    }))
}

#[cfg(unix)]
fn listen(kind: SignalKind) -> Result<Signal> {
    signal(kind).context("could not listen for signals")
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
