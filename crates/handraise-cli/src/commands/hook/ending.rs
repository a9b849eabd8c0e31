//! The ways in which Claude Code ends a hook that waits.

use std::io;

pub(super) enum Ending {
    /// The person pressed Esc, which arrives as SIGTERM.
    Interrupted,
    /// Claude Code died without a word, and nobody reads our output.
    HostGone,
}

pub(super) struct Endings {
    #[cfg(unix)]
    terminate: tokio::signal::unix::Signal,
}

#[cfg(unix)]
impl Endings {
    /// From here on, no signal is missed.
    pub(super) fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
        })
    }

    pub(super) async fn next(&mut self) -> Ending {
        tokio::select! {
            biased;
            _ = self.terminate.recv() => Ending::Interrupted,
            // A file cannot be watched, and has no reader to lose.
            Ok(()) = output_closed() => {
                // The signal may be just behind.
                let grace = std::time::Duration::from_millis(500);
                match tokio::time::timeout(grace, self.terminate.recv()).await {
                    Ok(_) => Ending::Interrupted,
                    Err(_) => Ending::HostGone,
                }
            }
        }
    }
}

#[cfg(unix)]
async fn output_closed() -> io::Result<()> {
    use std::os::fd::AsFd as _;
    use tokio::{io::Interest, net::unix::pipe::Sender};

    // It is only watched and never written to, so it may as well be a socket, and may block.
    let output = Sender::from_owned_fd_unchecked(io::stdout().as_fd().try_clone_to_owned()?)?;
    while !output.ready(Interest::WRITABLE).await?.is_write_closed() {
        // Forgets that it is writable, so that the next wait lasts until something changes.
        let _ = output.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into()));
    }
    Ok(())
}

#[cfg(not(unix))]
impl Endings {
    pub(super) fn listen() -> io::Result<Self> {
        Ok(Self {})
    }

    pub(super) async fn next(&mut self) -> Ending {
        match tokio::signal::ctrl_c().await {
            Ok(()) => Ending::Interrupted,
            Err(_) => Ending::HostGone,
        }
    }
}
