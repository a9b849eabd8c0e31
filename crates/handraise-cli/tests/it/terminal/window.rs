//! A terminal window: a shell on a pseudo-terminal, and an emulator that reads what it shows.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{fs, thread};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};
use vt100::{Callbacks, MouseProtocolMode, Parser, Screen};

use crate::harness::{BINARY, User};

pub(crate) const ESC: &str = "\x1b";
pub(crate) const CTRL_C: &str = "\x03";
pub(crate) const PAGE_DOWN: &str = "\x1b[6~";

/// For a fault, not for a slow machine.
const PATIENCE: Duration = Duration::from_secs(120);
/// Longer than the time in which a second Enter counts as a held key.
const FINGER: Duration = Duration::from_millis(150);

pub(crate) struct Window {
    master: Box<dyn MasterPty + Send>,
    shell: Box<dyn Child + Send + Sync>,
    keyboard: Arc<Mutex<Box<dyn Write + Send>>>,
    emulator: Arc<Mutex<Parser<Heard>>>,
    first_settings: String,
    pid_file: tempfile::TempPath,
}

/// What a terminal takes in beside its screen.
#[derive(Clone, Default)]
pub(crate) struct Heard {
    pub(crate) bytes: Vec<u8>,
    pub(crate) bells: usize,
    pub(crate) title: String,
    replies: String,
}

impl Callbacks for Heard {
    fn audible_bell(&mut self, _: &mut Screen) {
        self.bells += 1;
    }

    fn set_window_title(&mut self, _: &mut Screen, title: &[u8]) {
        self.title = String::from_utf8_lossy(title).into_owned();
    }

    fn unhandled_csi(
        &mut self,
        screen: &mut Screen,
        _: Option<u8>,
        _: Option<u8>,
        parameters: &[&[u16]],
        command: char,
    ) {
        if command == 'n' && parameters == [[6]] {
            let (row, column) = screen.cursor_position();
            self.replies += &format!("\x1b[{};{}R", row + 1, column + 1);
        }
    }
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize {
        rows,
        cols,
        ..PtySize::default()
    }
}

fn some(number: u16) -> NonZeroU16 {
    NonZeroU16::new(number).unwrap()
}

impl Window {
    /// Runs a shell line at 80×24. The shell then prints its exit code, and the next line it reads.
    pub(crate) fn open(user: &User, line: &str) -> Self {
        let pair = native_pty_system().openpty(size(80, 24)).unwrap();
        let pid_file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let script = format!(
            r#"trap : INT
            handraise() {{ sh -c 'echo $$ >"$PID_FILE"; exec "$BINARY" "$@"' sh "$@"; }}
            {line}
            echo "[exit $?]"; read -r next; echo "[shell read: $next]"; read -r next"#
        );
        let mut command = CommandBuilder::new("/bin/sh");
        command.args(["-c", &script]);
        command.cwd(user.project());
        command.env_clear();
        command.env("TERM", "xterm-256color");
        command.env("BINARY", Path::new(BINARY));
        command.env("PID_FILE", &pid_file);
        for (name, value) in user.program("sh").get_envs() {
            command.env(name, value.unwrap());
        }

        let first_settings = settings(&*pair.master);
        let emulator = Parser::new_with_callbacks(some(24), some(80), 0, Heard::default());
        let window = Self {
            shell: pair.slave.spawn_command(command).unwrap(),
            keyboard: Arc::new(Mutex::new(pair.master.take_writer().unwrap())),
            emulator: Arc::new(Mutex::new(emulator)),
            master: pair.master,
            first_settings,
            pid_file,
        };
        window.emulate();
        window
    }

    fn emulate(&self) {
        let mut output = self.master.try_clone_reader().unwrap();
        let (emulator, keyboard) = (self.emulator.clone(), self.keyboard.clone());
        thread::spawn(move || {
            let mut bytes = [0; 1 << 14];
            while let Ok(length @ 1..) = output.read(&mut bytes) {
                let mut emulator = emulator.lock().unwrap();
                emulator.process(&bytes[..length]);
                let heard = emulator.callbacks_mut();
                heard.bytes.extend(&bytes[..length]);
                let replies = std::mem::take(&mut heard.replies);
                drop(emulator);
                if !replies.is_empty() {
                    let _ = keyboard.lock().unwrap().write_all(replies.as_bytes());
                }
            }
        });
    }

    fn emulator(&self) -> MutexGuard<'_, Parser<Heard>> {
        self.emulator.lock().unwrap()
    }

    pub(crate) fn text(&self) -> String {
        let emulator = self.emulator();
        let rows: Vec<_> = emulator.screen().rows(0, u16::MAX).collect();
        rows.join("\n")
    }

    pub(crate) fn heard(&self) -> Heard {
        self.emulator().callbacks().clone()
    }

    /// All that was ever written to it, escape codes included.
    pub(crate) fn transcript(&self) -> String {
        String::from_utf8_lossy(&self.heard().bytes).into_owned()
    }

    #[track_caller]
    pub(crate) fn until(&self, what: &str, holds: impl Fn(&Self) -> bool) -> &Self {
        let start = Instant::now();
        while !holds(self) {
            assert!(start.elapsed() < PATIENCE, "never {what}:\n{}", self.text());
            thread::sleep(Duration::from_millis(10));
        }
        self
    }

    #[track_caller]
    pub(crate) fn shows(&self, text: &str) -> &Self {
        self.until(&format!("showed {text:?}"), |window| {
            window.text().contains(text)
        })
    }

    #[track_caller]
    pub(crate) fn hides(&self, text: &str) -> &Self {
        self.until(&format!("hid {text:?}"), |window| {
            !window.text().contains(text)
        })
    }

    /// Wait for a key's effect before the next, or a slow machine may read both as one paste.
    pub(crate) fn press(&self, keys: &str) -> &Self {
        let mut keyboard = self.keyboard.lock().unwrap();
        keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub(crate) fn enter(&self) -> &Self {
        thread::sleep(FINGER);
        self.press("\r")
    }

    /// Types a line of plain mode at its prompt.
    #[track_caller]
    pub(crate) fn reply(&self, line: &str) -> &Self {
        self.until("prompted", |window| window.transcript().ends_with("> "));
        self.press(line).enter()
    }

    /// Clicks where the screen first says `text`.
    #[track_caller]
    pub(crate) fn click(&self, text: &str) -> &Self {
        let screen = self.shows(text).text();
        let mut places = (1..).zip(screen.lines()).filter_map(|(row, line)| {
            let column = line[..line.find(text)?].chars().count() + 1;
            Some(format!("\x1b[<0;{column};{row}"))
        });
        let place = places.next().unwrap();
        self.press(&format!("{place}M{place}m"))
    }

    pub(crate) fn resize(&self, columns: u16, rows: u16) -> &Self {
        self.emulator().set_size(some(rows), some(columns));
        self.master.resize(size(columns, rows)).unwrap();
        self
    }

    /// Signals the `handraise` that the shell last started.
    pub(crate) fn signal(&self, signal: Signal) -> &Self {
        let pid = fs::read_to_string(&self.pid_file).unwrap();
        kill_process(Pid::from_raw(pid.trim().parse().unwrap()).unwrap(), signal).unwrap();
        self
    }

    pub(crate) fn is_raw(&self) -> bool {
        settings(&*self.master) != self.first_settings
    }

    /// Checks the exit code, that the terminal is as it was found, and that no key reached the shell.
    #[track_caller]
    pub(crate) fn exits(&self, code: i32) -> &Self {
        self.until("ended", |window| window.transcript().ends_with("]\r\n"));
        let text = self.text();
        assert!(text.contains(&format!("[exit {code}]")), "{text}");
        assert_eq!(settings(&*self.master), self.first_settings);
        let screen = self.emulator().screen().clone();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), MouseProtocolMode::None);
        let transcript = self.transcript();
        let is_left = |changed, back| transcript.rfind(changed) > transcript.rfind(back);
        assert!(!is_left("\x1b[?1004h", "\x1b[?1004l"), "focus reports");
        assert!(!is_left("\x1b[?7l", "\x1b[?7h"), "line wrap");
        self.press("next\r").shows("[shell read: next]")
    }
}

fn settings(master: &dyn MasterPty) -> String {
    let all = master.get_termios().unwrap();
    format!("{:?}", (all.input_flags, all.output_flags, all.local_flags))
}

/// The end of the shell hangs up on whatever it still runs.
impl Drop for Window {
    fn drop(&mut self) {
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}
