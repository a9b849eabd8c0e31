//! A launchd agent.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use futures_util::future::LocalBoxFuture;
use tokio::time::{Instant, sleep};

use super::{MANAGER_TIME, MARK, Manager, run};
use crate::server::on_demand::LOG;

pub(super) const PROGRAM: &str = "launchctl";
const LABEL: &str = "handraise";

pub(super) struct Launchd;

impl Manager for Launchd {
    fn path(&self, user_home: &Path) -> PathBuf {
        user_home.join(format!("Library/LaunchAgents/{LABEL}.plist"))
    }

    fn text(&self, program: &str, home: &str) -> Result<String> {
        let (program, log) = (string(program), string(&self.log(home)));
        let home = self.home_setting(home);
        Ok(format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<!-- {MARK}. -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key>
  <array>{program}<string>serve</string><string>--no-link</string></array>
  <key>EnvironmentVariables</key>
  <dict>{home}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>StandardErrorPath</key>{log}
</dict>
</plist>
"#
        ))
    }

    fn home_setting(&self, home: &str) -> String {
        format!("<key>HANDRAISE_HOME</key>{}", string(home))
    }

    fn log(&self, home: &str) -> String {
        format!("{home}/{LOG}")
    }

    fn lifetime(&self) -> &'static str {
        "It runs while you are logged in and this Mac is awake."
    }

    fn check(&self) -> LocalBoxFuture<'_, Result<()>> {
        Box::pin(async { run(PROGRAM, &["print", &domain()]).await.map(drop) })
    }

    fn is_running(&self) -> LocalBoxFuture<'_, bool> {
        Box::pin(async { (state().await).is_some_and(|state| state.contains("state = running")) })
    }

    fn restart<'a>(&'a self, path: &'a Path) -> LocalBoxFuture<'a, Result<()>> {
        Box::pin(async move {
            self.stop().await?;
            let end = Instant::now() + MANAGER_TIME;
            loop {
                // For some seconds after a `bootout`, launchd refuses the same label.
                match run(PROGRAM, &["bootstrap", &domain(), &path.to_string_lossy()]).await {
                    Err(_) if Instant::now() < end => sleep(Duration::from_millis(500)).await,
                    ended => return ended.map(drop),
                }
            }
        })
    }

    fn stop(&self) -> LocalBoxFuture<'_, Result<()>> {
        Box::pin(async {
            if state().await.is_some() {
                run(PROGRAM, &["bootout", &target()]).await?;
            }
            Ok(())
        })
    }
}

/// What launchd says of the agent, if it has loaded it.
async fn state() -> Option<String> {
    run(PROGRAM, &["print", &target()]).await.ok()
}

fn target() -> String {
    format!("{}/{LABEL}", domain())
}

/// The user's login session.
fn domain() -> String {
    #[cfg(unix)]
    return format!("gui/{}", rustix::process::getuid().as_raw());
    #[cfg(not(unix))]
    unreachable!("`Service::find` chooses launchd only on Unix")
}

fn string(text: &str) -> String {
    let escaped = text.replace('&', "&amp;").replace('<', "&lt;");
    format!("<string>{}</string>", escaped.replace('>', "&gt;"))
}
