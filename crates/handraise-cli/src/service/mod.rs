//! `handraise serve` as a service of the user's own, which starts at login and after a crash.

mod launchd;
mod systemd;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use futures_util::future::LocalBoxFuture;
use tokio::process::Command;

use self::launchd::Launchd;
use self::systemd::Systemd;
use crate::context::Context;
use crate::hosts;

/// These words tell our file from one that the user wrote under the same name.
const MARK: &str = "Written by `handraise setup phone`";
/// A server takes up to ten seconds to stop, and a manager waits for that.
const MANAGER_TIME: Duration = Duration::from_secs(30);

/// A program that runs a user's services.
trait Manager {
    /// Where the service's file belongs.
    fn path(&self, user_home: &Path) -> PathBuf;
    /// The whole file. It holds [`MARK`] and the [`home_setting`](Self::home_setting).
    fn text(&self, program: &str, home: &str) -> Result<String>;
    fn home_setting(&self, home: &str) -> String;
    /// Where the server's messages go, in words that follow "see".
    fn log(&self, home: &str) -> String;
    /// A sentence on when the service runs.
    fn lifetime(&self) -> &'static str;
    /// Fails where the manager is installed but runs no services for this user.
    fn check(&self) -> LocalBoxFuture<'_, Result<()>>;
    fn is_running(&self) -> LocalBoxFuture<'_, bool>;
    /// Starts the service as its file now describes it, in place of any that runs.
    fn restart<'a>(&'a self, path: &'a Path) -> LocalBoxFuture<'a, Result<()>>;
    /// Stops the service, and keeps it from starting again once its file is gone.
    fn stop(&self) -> LocalBoxFuture<'_, Result<()>>;
}

/// The service for one home folder, whether or not it is installed.
pub(crate) struct Service {
    pub(crate) path: PathBuf,
    manager: Box<dyn Manager>,
    home: String,
}

impl Service {
    /// Fails, and says what to do instead, on a system with neither systemd nor launchd.
    pub(crate) fn find(context: &Context) -> Result<Self> {
        let machine = hosts::this_machine()?;
        let has = |program| !machine.on_path(program).is_empty();
        let manager: Box<dyn Manager> = if cfg!(windows) {
            bail!(
                "Windows has no user services: have Task Scheduler run `handraise serve --no-link` when you log on"
            )
        } else if has(launchd::PROGRAM) {
            Box::new(Launchd)
        } else if has(systemd::PROGRAM) {
            Box::new(Systemd)
        } else {
            bail!(
                "this machine has neither systemd nor launchd: have its own start-up run `handraise serve --no-link`"
            )
        };
        let user_home = std::env::home_dir().context("there is no home folder: set HOME")?;
        Ok(Self {
            path: manager.path(&user_home),
            home: context.home()?.display().to_string(),
            manager,
        })
    }

    /// The service, if `setup phone` has installed it for this home folder.
    pub(crate) fn installed(context: &Context) -> Option<Self> {
        Self::find(context).ok().filter(Self::is_ours)
    }

    fn is_ours(&self) -> bool {
        let text = fs::read_to_string(&self.path).unwrap_or_default();
        text.contains(MARK) && text.contains(&self.manager.home_setting(&self.home))
    }

    /// Fails with whatever would keep the service from being installed, or from working.
    pub(crate) async fn check_fit(&self, context: &Context) -> Result<()> {
        ensure!(
            !self.path.exists() || self.is_ours(),
            "{} is there already, written by hand or for another HANDRAISE_HOME: remove it first",
            self.path.display()
        );
        if let Some(name) = context.unstored() {
            bail!("a service would not get {name}: store it with `handraise setup --inbox URL`");
        }
        self.text()?;
        let checked = self.manager.check().await;
        checked.context("no user service can be started here")
    }

    fn text(&self) -> Result<String> {
        let machine = hosts::this_machine()?;
        machine.check_program_lasts()?;
        for path in [machine.program(), &self.home] {
            // A path that is not UTF-8 has come to hold the replacement character.
            let is_unfit = |c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER;
            ensure!(
                !path.contains(is_unfit),
                "a service's file cannot name {path:?}: move it to a plainer path"
            );
        }
        self.manager.text(machine.program(), &self.home)
    }

    /// Whether the file is as [`write`](Self::write) would leave it.
    pub(crate) fn is_current(&self) -> Result<bool> {
        Ok(fs::read_to_string(&self.path).ok() == Some(self.text()?))
    }

    pub(crate) fn write(&self) -> Result<()> {
        let written = handraise::write_private_file(&self.path, self.text()?);
        written.with_context(|| format!("could not write {}", self.path.display()))
    }

    pub(crate) async fn is_running(&self) -> bool {
        self.manager.is_running().await
    }

    pub(crate) async fn restart(&self) -> Result<()> {
        self.manager.restart(&self.path).await
    }

    pub(crate) async fn remove(&self) -> Result<()> {
        self.manager.stop().await?;
        fs::remove_file(&self.path)
            .with_context(|| format!("could not remove {}", self.path.display()))
    }

    pub(crate) fn log(&self) -> String {
        self.manager.log(&self.home)
    }

    pub(crate) fn lifetime(&self) -> &'static str {
        self.manager.lifetime()
    }
}

/// Runs a manager's command, and gives what it printed.
async fn run(program: &str, arguments: &[&str]) -> Result<String> {
    let line = format!("`{program} {}`", arguments.join(" "));
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null());
    let output = tokio::time::timeout(MANAGER_TIME, command.kill_on_drop(true).output()).await;
    let output = (output.with_context(|| format!("{line} did not end"))?)
        .with_context(|| format!("could not run {line}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{line} failed: {}",
        complaint.trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
