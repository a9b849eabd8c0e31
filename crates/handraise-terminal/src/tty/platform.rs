//! What differs between systems.

#[cfg(not(unix))]
pub(crate) use self::other::*;
#[cfg(unix)]
pub(crate) use self::unix::*;

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::io::{self, Read, Write};
    use std::os::fd::AsFd;
    use std::path::Path;

    use rustix::process::{Pid, Signal, getpgrp, kill_current_process_group, kill_process};
    use rustix::termios::{
        self, LocalModes, OptionalActions, QueueSelector, SpecialCodeIndex, Termios,
    };
    use tokio::process::{Child, Command};

    /// A terminal's settings as they were, which are put back when this is dropped.
    pub(crate) struct Saved(File, Termios);

    impl Drop for Saved {
        fn drop(&mut self) {
            let _ = termios::tcsetattr(&self.0, OptionalActions::Now, &self.1);
        }
    }

    fn save(device: &File) -> Option<Saved> {
        let settings = termios::tcgetattr(device).ok()?;
        Some(Saved(device.try_clone().ok()?, settings))
    }

    pub(crate) fn save_settings() -> Option<Saved> {
        save(&open().ok()?)
    }

    /// Makes a read give what has come, whole lines or not, and wait for nothing.
    pub(crate) fn unbuffer(device: &File) -> Option<Saved> {
        read_within(device, 0)
    }

    fn read_within(device: &File, tenths_of_a_second: u8) -> Option<Saved> {
        let saved = save(device)?;
        let mut timed = saved.1.clone();
        timed.local_modes -= LocalModes::ICANON;
        timed.special_codes[SpecialCodeIndex::VMIN] = 0;
        timed.special_codes[SpecialCodeIndex::VTIME] = tenths_of_a_second;
        termios::tcsetattr(device, OptionalActions::Now, &timed).ok()?;
        Some(saved)
    }

    /// Standard input, if it is a terminal.
    pub(crate) fn standard_input() -> io::Result<Option<File>> {
        let input = io::stdin();
        let copy = termios::isatty(&input).then(|| input.as_fd().try_clone_to_owned());
        Ok(copy.transpose()?.map(File::from))
    }

    pub(crate) fn open() -> io::Result<File> {
        File::options().read(true).write(true).open("/dev/tty")
    }

    pub(crate) fn open_input() -> io::Result<File> {
        open()
    }

    /// A background job that took the terminal would be stopped.
    pub(crate) fn is_in_foreground() -> bool {
        open().is_ok_and(|device| termios::tcgetpgrp(device) == Ok(getpgrp()))
    }

    pub(crate) fn discard_input(device: &File) {
        let _ = termios::tcflush(device, QueueSelector::IFlush);
    }

    pub(crate) fn suspend() {
        let _ = kill_current_process_group(Signal::TSTP);
    }

    /// Asks a terminal in raw mode which row its cursor is on, from 0.
    pub(crate) fn cursor_row(mut device: &File) -> Option<u16> {
        let _timed = read_within(device, 10)?;
        let (mut reply, mut byte) = (String::new(), [0]);
        if device.write_all(b"\x1b[6n").is_ok() {
            while matches!(device.read(&mut byte), Ok(1)) && byte != *b"R" {
                reply.push(byte[0].into());
            }
        }
        let (row, _column) = reply.rsplit_once("\x1b[")?.1.split_once(';')?;
        row.parse::<u16>().ok()?.checked_sub(1)
    }

    /// The editor is the user's own shell words, as it is for git. The path is an argument.
    /// If those words are a script or several commands, a signal reaches only their shell.
    pub(crate) fn editor_command(editor: Option<&str>, path: &Path) -> io::Result<Command> {
        let editor = editor.unwrap_or("vi");
        // Where it is one command, it takes the shell's place, so that a signal reaches it.
        let sets_variable = (editor.split_whitespace().next()).is_some_and(|it| it.contains('='));
        let is_compound = editor.contains([';', '&', '|', '(', '\n']);
        let exec = if sets_variable || is_compound {
            ""
        } else {
            "exec "
        };
        let mut command = Command::new("/bin/sh");
        command
            .arg("-c")
            .arg(format!("{exec}{editor} \"$1\""))
            .arg("sh")
            .arg(path);
        command.stdin(open()?).stdout(open()?).stderr(open()?);
        Ok(command)
    }

    /// Editors take this signal as the moment to write out what is unsaved.
    pub(crate) fn ask_to_end(child: &mut Child) {
        if let Some(pid) = child.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            let _ = kill_process(pid, Signal::TERM);
        }
    }
}

#[cfg(not(unix))]
mod other {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    use tokio::process::{Child, Command};

    pub(crate) enum Saved {}

    pub(crate) fn save_settings() -> Option<Saved> {
        None
    }

    pub(crate) fn unbuffer(_: &File) -> Option<Saved> {
        None
    }

    pub(crate) fn standard_input() -> io::Result<Option<File>> {
        Ok(None)
    }

    pub(crate) fn ask_to_end(child: &mut Child) {
        let _ = child.start_kill();
    }

    pub(crate) fn open() -> io::Result<File> {
        File::options().read(true).write(true).open("CONOUT$")
    }

    pub(crate) fn is_in_foreground() -> bool {
        open().is_ok()
    }

    pub(crate) fn discard_input(_: &File) {}

    pub(crate) fn open_input() -> io::Result<File> {
        File::open("CONIN$")
    }

    pub(crate) fn suspend() {}

    pub(crate) fn cursor_row(_: &File) -> Option<u16> {
        crossterm::cursor::position().ok().map(|(_, row)| row)
    }

    pub(crate) fn editor_command(editor: Option<&str>, path: &Path) -> io::Result<Command> {
        let (program, arguments) = crate::tty::editor_words::split(editor.unwrap_or("notepad"));
        // `Command` finds only an `.exe`, and `code` is `code.cmd`.
        let mut command = Command::new(which::which(&program).unwrap_or_else(|_| program.into()));
        let input = File::options().read(true).write(true).open("CONIN$")?;
        command.args(arguments).arg(path);
        command.stdin(input).stdout(open()?).stderr(open()?);
        Ok(command)
    }
}
