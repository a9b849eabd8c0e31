//! A systemd user unit.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use futures_util::future::LocalBoxFuture;

use super::{MARK, Manager, run};
use crate::environment::variable;

pub(super) const PROGRAM: &str = "systemctl";
const UNIT: &str = "handraise.service";

pub(super) struct Systemd;

impl Manager for Systemd {
    fn path(&self, user_home: &Path) -> PathBuf {
        let given = variable("XDG_CONFIG_HOME").map(PathBuf::from);
        let config = given.filter(|folder| folder.is_absolute());
        (config.unwrap_or_else(|| user_home.join(".config")))
            .join("systemd/user")
            .join(UNIT)
    }

    fn text(&self, program: &str, home: &str) -> Result<String> {
        ensure!(
            !program.contains(['"', '\'', '\\']),
            "systemd starts no program with a quote or a backslash in its path, as {program} has: install handraise elsewhere"
        );
        let (program, home) = (quoted(program), self.home_setting(home));
        Ok(format!(
            "\
# {MARK}. `systemctl --user edit handraise` keeps changes of your own.
[Unit]
Description=handraise: where agents ask people

[Service]
ExecStart={program} serve --no-link
{home}
Restart=always
RestartSec=5
# A browser that the server opened must outlive it.
KillMode=process

[Install]
WantedBy=default.target
"
        ))
    }

    fn home_setting(&self, home: &str) -> String {
        format!("Environment={}", quoted(&format!("HANDRAISE_HOME={home}")))
    }

    fn log(&self, _: &str) -> String {
        "`journalctl --user -u handraise`".to_owned()
    }

    fn lifetime(&self) -> &'static str {
        "It runs while you are logged in, and after `loginctl enable-linger` from boot on."
    }

    fn check(&self) -> LocalBoxFuture<'_, Result<()>> {
        Box::pin(systemctl(&["show-environment"]))
    }

    fn is_running(&self) -> LocalBoxFuture<'_, bool> {
        Box::pin(async { systemctl(&["is-active", UNIT]).await.is_ok() })
    }

    fn restart<'a>(&'a self, _: &'a Path) -> LocalBoxFuture<'a, Result<()>> {
        Box::pin(async {
            systemctl(&["daemon-reload"]).await?;
            systemctl(&["enable", UNIT]).await?;
            systemctl(&["restart", UNIT]).await
        })
    }

    fn stop(&self) -> LocalBoxFuture<'_, Result<()>> {
        Box::pin(systemctl(&["disable", "--now", UNIT]))
    }
}

async fn systemctl(arguments: &[&str]) -> Result<()> {
    (run(PROGRAM, &[&["--user"], arguments].concat()).await).map(drop)
}

/// One word of a unit. A `$` stays single, since systemd expands variables only in arguments, and
/// neither in a program's path nor in `Environment`.
fn quoted(word: &str) -> String {
    let escaped = word.replace('\\', r"\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace('%', "%%"))
}
