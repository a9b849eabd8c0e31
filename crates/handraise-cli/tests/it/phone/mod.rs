//! `setup phone`, against the fake Telegram, servers on loopback and stand-in service managers.

mod page;
mod service;
mod telegram;

use std::fs;
use std::os::unix::fs::PermissionsExt as _;
use std::path::Path;

use rustix::process::{Pid, Signal, kill_process};

use crate::harness::{Output, User, eventually};

/// A user whose `PATH` has only `~/bin`, so that the machine's own service manager is never run.
fn newcomer() -> User {
    let mut user = User::new();
    let programs = user.home().join("bin");
    fs::create_dir(&programs).unwrap();
    // A terminal window starts the command through this.
    std::os::unix::fs::symlink("/bin/sh", programs.join("sh")).unwrap();
    (user.variables).push(("PATH".into(), programs.display().to_string()));
    user
}

fn phone<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [&["setup", "phone"], flags].concat()
}

fn config(user: &User) -> String {
    fs::read_to_string(user.state().join("config.toml")).unwrap_or_default()
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

/// What follows `start` on a line, once all of that line is in the `text`.
#[track_caller]
fn rest_of_line(start: &str, text: impl Fn() -> String) -> String {
    eventually(start, || {
        let text = text();
        let (rest, _) = text.split_once(start)?.1.split_once('\n')?;
        Some(rest.trim().to_owned())
    })
}

/// A server that the command has started. It is killed when this is dropped.
struct Background(Pid);

impl Background {
    #[track_caller]
    fn named_in(text: impl Fn() -> String) -> Self {
        let rest = rest_of_line("as process ", text);
        let id = rest.split(',').next().unwrap().parse().unwrap();
        Self(Pid::from_raw(id).unwrap())
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = kill_process(self.0, Signal::KILL);
    }
}

impl Output {
    /// Checks that standard output holds `text`.
    #[track_caller]
    fn shows(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "expected {text:?} in {self:#?}");
        self
    }
}

#[test]
fn with_no_terminal_it_names_the_flags_that_are_missing() {
    let user = newcomer();
    for (flags, missing) in [
        (&[][..], "--telegram or --page"),
        (&["--telegram"], "--token-file or --token-env"),
        (&["--page"], "--url or --listen, and --service or"),
        (
            &["--url", "http://127.0.0.1:1"],
            "--service or --no-service",
        ),
        (&["--listen", "8080"], "as --url"),
        (&["--listen", "127.0.0.1:0"], "not 0"),
        (&["--token-env", "UNSET"], "that one is not set"),
        (&["--telegram", "--page"], "cannot be used with"),
    ] {
        user.run(&phone(flags)).exits(2).says(missing);
    }
    assert!(!user.state().exists());
}
