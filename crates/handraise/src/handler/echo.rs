//! Keeps a terminal from showing a secret that is typed as a line.

#[cfg(not(unix))]
use self::other as system;
pub use self::system::NoEcho;
pub(crate) use self::system::SecretEntry;
#[cfg(unix)]
use self::unix as system;

/// What ended the typing of a secret.
#[cfg_attr(not(unix), expect(dead_code))]
pub(crate) enum Entered {
    Line,
    /// A paste went on after the first line. The rest is dropped.
    Lines,
    /// Ctrl-C, which the process has lived through.
    Interrupt,
}

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::io::{self, BufRead as _};
    use std::os::fd::AsFd as _;

    use rustix::process::{Signal, kill_current_process_group};
    use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios};

    use super::Entered;

    /// The value that takes its meaning from a special key.
    const NO_KEY: u8 = if cfg!(target_os = "linux") { 0 } else { 0xff };

    /// While this lives, a terminal echoes only the ends of lines. Dropping it puts the terminal
    /// back, and discards what is unread, so that no part of a secret reaches the next prompt.
    #[derive(Debug)]
    pub struct NoEcho {
        terminal: File,
        before: Termios,
    }

    impl NoEcho {
        /// Turns the echo of `terminal` off. Ctrl-C still sends its signal: catch it, and drop this.
        ///
        /// # Errors
        ///
        /// If it is no terminal, and always on Windows.
        pub fn start(terminal: &File) -> io::Result<Self> {
            let hidden = Self {
                terminal: terminal.try_clone()?,
                before: termios::tcgetattr(terminal)?,
            };
            hidden.change(|settings| {
                settings.local_modes -= LocalModes::ECHO;
                settings.local_modes |= LocalModes::ECHONL;
                // These keys would leave the process with no chance to bring the echo back.
                settings.special_codes[SpecialCodeIndex::VSUSP] = NO_KEY;
                settings.special_codes[SpecialCodeIndex::VQUIT] = NO_KEY;
            })?;
            Ok(hidden)
        }

        fn change(&self, change: impl FnOnce(&mut Termios)) -> io::Result<()> {
            let mut settings = termios::tcgetattr(&self.terminal)?;
            change(&mut settings);
            Ok(termios::tcsetattr(
                &self.terminal,
                OptionalActions::Now,
                &settings,
            )?)
        }
    }

    impl Drop for NoEcho {
        fn drop(&mut self) {
            let _ = termios::tcsetattr(&self.terminal, OptionalActions::Flush, &self.before);
        }
    }

    /// A secret on its way in from standard input. A library must catch no signal, so here Ctrl-C
    /// ends the line, and its signal is sent once the terminal is put back.
    pub(crate) struct SecretEntry(NoEcho);

    impl SecretEntry {
        pub(crate) fn start() -> io::Result<Self> {
            let entry = Self(NoEcho::start(
                &io::stdin().as_fd().try_clone_to_owned()?.into(),
            )?);
            entry.0.change(|settings| {
                settings.special_codes[SpecialCodeIndex::VEOL] = entry.interrupt();
                settings.special_codes[SpecialCodeIndex::VINTR] = NO_KEY;
            })?;
            Ok(entry)
        }

        /// The byte that Ctrl-C sends.
        pub(crate) fn interrupt(&self) -> u8 {
            self.0.before.special_codes[SpecialCodeIndex::VINTR]
        }

        /// Reads up to a line's end, the `interrupt` or the end of the input.
        pub(crate) fn read_line(interrupt: u8) -> io::Result<Vec<u8>> {
            let (mut input, mut line) = (io::stdin().lock(), Vec::new());
            while !line.ends_with(b"\n") && !line.ends_with(&[interrupt]) {
                let piece = match input.fill_buf() {
                    Ok([]) => break,
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    piece => piece?,
                };
                line.extend(piece);
                let length = piece.len();
                input.consume(length);
            }
            Ok(line)
        }

        /// Puts the terminal back, and says what ended the `line`.
        pub(crate) fn finish(self, line: &[u8]) -> Entered {
            if line.ends_with(&[self.interrupt()]) {
                drop(self);
                let _ = kill_current_process_group(Signal::INT);
                return Entered::Interrupt;
            }
            // A last line with no end is counted only outside the mode that waits for whole lines.
            let _ = (self.0).change(|settings| settings.local_modes -= LocalModes::ICANON);
            match rustix::io::ioctl_fionread(&self.0.terminal) {
                Ok(1..) => Entered::Lines,
                _ => Entered::Line,
            }
        }
    }
}

/// A secret that cannot be hidden is not asked for.
#[cfg(not(unix))]
mod other {
    use std::fs::File;
    use std::io;

    use super::Entered;

    fn unsupported() -> io::Error {
        let cause = "this console cannot hide a secret while it is typed";
        io::Error::new(io::ErrorKind::Unsupported, cause)
    }

    /// A terminal without its echo, which this system does not have.
    #[derive(Debug)]
    pub enum NoEcho {}

    impl NoEcho {
        /// # Errors
        ///
        /// Always.
        pub fn start(_terminal: &File) -> io::Result<Self> {
            Err(unsupported())
        }
    }

    pub(crate) enum SecretEntry {}

    impl SecretEntry {
        pub(crate) fn start() -> io::Result<Self> {
            Err(unsupported())
        }

        pub(crate) fn interrupt(&self) -> u8 {
            match *self {}
        }

        pub(crate) fn read_line(_interrupt: u8) -> io::Result<Vec<u8>> {
            Err(unsupported())
        }

        pub(crate) fn finish(self, _line: &[u8]) -> Entered {
            match self {}
        }
    }
}
