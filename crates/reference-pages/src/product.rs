//! Runs the binary as a new user would.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use tempfile::TempDir;

/// The `handraise` binary, with an empty home folder of its own.
pub(crate) struct Product {
    binary: PathBuf,
    home: TempDir,
}

impl Product {
    pub(crate) fn new(binary: &Path) -> Result<Self> {
        Ok(Self {
            binary: binary.to_owned(),
            home: TempDir::new()?,
        })
    }

    /// The environment is emptied, so that no page depends on who generates it.
    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command
            .args(arguments)
            .env_clear()
            .env("HOME", self.home.path())
            .current_dir(self.home.path())
            .stdin(Stdio::null());
        command
    }

    /// Writes the home folder as `~`, and the binary's path as `/path/to/handraise`.
    pub(crate) fn with_neutral_paths(&self, text: &str) -> Result<String> {
        let binary = self.binary.canonicalize()?.display().to_string();
        // In a line for a shell, a path with a space or another mark is quoted.
        let text = text.replace(&format!("'{binary}'"), &binary);
        let text = text.replace(&binary, "/path/to/handraise");
        Ok(text.replace(&self.home.path().display().to_string(), "~"))
    }

    /// Gives the standard output of a command, which must succeed.
    pub(crate) fn run(&self, arguments: &[&str]) -> Result<String> {
        let output = self.command(arguments).output()?;
        ensure!(
            output.status.success(),
            "`handraise {}` failed: {}",
            arguments.join(" "),
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(String::from_utf8(output.stdout)?)
    }
}
