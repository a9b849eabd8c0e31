//! A throwaway user: a home folder, a project folder and a bare environment.

use std::ffi::OsStr;
use std::fs;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_handraise");

pub(crate) struct User {
    root: TempDir,
    /// Added to the environment of each command.
    pub(crate) variables: Vec<(String, String)>,
}

/// A command that has ended.
#[derive(Debug)]
pub(crate) struct Output {
    /// None if a signal ended it.
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// A command that still runs. It is killed when dropped.
pub(crate) struct Running {
    pub(crate) child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

/// Waits for `check` to give something. The limit is for a fault, not for a slow machine.
#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let (start, mut pause) = (Instant::now(), Duration::from_millis(2));
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(
            start.elapsed() < Duration::from_secs(180),
            "gave up waiting until {what}"
        );
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(100));
    }
}

impl User {
    pub(crate) fn new() -> Self {
        let user = Self {
            root: TempDir::new().unwrap(),
            variables: Vec::new(),
        };
        fs::create_dir(user.project()).unwrap();
        user
    }

    /// `$HOME`.
    pub(crate) fn home(&self) -> PathBuf {
        dunce::canonicalize(self.root.path()).unwrap()
    }

    /// `~/.handraise`.
    pub(crate) fn state(&self) -> PathBuf {
        self.home().join(".handraise")
    }

    /// Where commands run.
    pub(crate) fn project(&self) -> PathBuf {
        self.home().join("project")
    }

    pub(crate) fn configure(&self, toml: impl AsRef<[u8]>) {
        fs::create_dir_all(self.state()).unwrap();
        fs::write(self.state().join("config.toml"), toml).unwrap();
    }

    /// Any program, in this user's environment. It has no display, so no desktop is reached.
    pub(crate) fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", self.home())
            .env("PATH", std::env::var_os("PATH").unwrap());
        if cfg!(any(target_os = "macos", windows)) {
            // These always have a display, except over SSH.
            command.env("SSH_CONNECTION", "test");
        }
        if cfg!(windows) {
            // Without this, the home folder would be the real one.
            command.env("USERPROFILE", self.home());
            for name in ["SystemRoot", "COMPUTERNAME", "PATHEXT", "TEMP"] {
                command.env(name, std::env::var_os(name).unwrap());
            }
        }
        command
            .envs(self.variables.iter().cloned())
            .current_dir(self.project())
            .stdin(Stdio::null());
        command
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(args);
        command
    }

    pub(crate) fn start(&self, args: &[&str]) -> Running {
        Running::start(&mut self.command(args))
    }

    #[track_caller]
    pub(crate) fn run(&self, args: &[&str]) -> Output {
        self.start(args).finish()
    }

    #[track_caller]
    pub(crate) fn run_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Output {
        Running::with_input(&mut self.command(args), input).finish()
    }

    /// Asks with `--no-wait`, and gives the id.
    #[track_caller]
    pub(crate) fn ask(&self, args: &[&str]) -> String {
        self.run(&[&["ask", "--no-wait"], args].concat())
            .succeeds()
            .stdout
            .trim()
            .to_owned()
    }

    #[track_caller]
    pub(crate) fn token(&self, role: &str, name: &str) -> String {
        let created = self.run(&["token", "create", "--role", role, "--name", name]);
        created.succeeds().stdout.trim().to_owned()
    }

    #[track_caller]
    pub(crate) fn record(&self, id: &str) -> Value {
        self.run(&["show", id, "--json"]).succeeds().json()
    }

    /// The ids of the pending requests, once there are exactly `count`.
    #[track_caller]
    pub(crate) fn pending(&self, count: usize) -> Vec<String> {
        eventually(&format!("{count} requests are pending"), || {
            let records = self.run(&["list", "--json"]).succeeds().json();
            let ids = records
                .as_array()
                .unwrap()
                .iter()
                .map(|record| record["id"].as_str().unwrap().to_owned());
            Some(ids.collect::<Vec<_>>()).filter(|ids| ids.len() == count)
        })
    }
}

impl Running {
    /// Its output goes to files, so that it never blocks and can be read at any time.
    pub(crate) fn start(command: &mut Command) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        let child = command
            .stdout(stdout.reopen().unwrap())
            .stderr(stderr.reopen().unwrap())
            .spawn()
            .unwrap();
        Self {
            child,
            stdout,
            stderr,
        }
    }

    pub(crate) fn with_input(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut running = Self::start(command.stdin(Stdio::piped()));
        let mut stdin = running.child.stdin.take().unwrap();
        // A command may refuse its input before it has read all of it.
        let _ = stdin.write_all(input.as_ref());
        running
    }

    pub(crate) fn stdout(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stdout).unwrap()).into_owned()
    }

    pub(crate) fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned()
    }

    #[cfg(unix)]
    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    #[track_caller]
    pub(crate) fn finish(mut self) -> Output {
        let status = eventually("the command ends", || self.child.try_wait().unwrap());
        Output {
            code: status.code(),
            stdout: self.stdout(),
            stderr: self.stderr(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Output {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    #[track_caller]
    pub(crate) fn succeeds(self) -> Self {
        self.exits(0)
    }

    /// Checks that standard error holds `text`.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected {text:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:#?}"))
    }
}

/// Gives every file in this folder, and in the folders within it.
pub(crate) fn files_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| files_under(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path.to_owned()],
    }
}
