//! The desktop's own notifications.

use std::time::Duration;

use async_trait::async_trait;
use handraise_inbox::duration;
use notify_rust::Notification;
use serde::Deserialize;
use tokio::sync::oneshot;

use super::{Channel, Profile, Push};
use crate::Failure;
use crate::burst::Digest;
use crate::notice::Notice;
use crate::outlet::Outlet;

const TIMEOUT: Duration = Duration::from_secs(15);

/// The desktop's notifications need no table, unless you want to delay or filter them.
///
/// ```toml
/// [notify.desktop]
/// after = "30s"
/// ```
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Desktop {
    /// How long a request must be pending before this channel tells of it. Default: `"0s"`.
    #[serde(deserialize_with = "duration::deserialize")]
    after: Duration,
    /// `false` says who is waiting, but not what they ask. Default: `true`.
    text: bool,
}

impl Default for Desktop {
    fn default() -> Self {
        Self {
            after: Duration::ZERO,
            text: true,
        }
    }
}

#[async_trait]
impl Channel for Desktop {
    fn profile(&self) -> Profile {
        Profile {
            kind: "desktop",
            destination: None,
            after: self.after,
            text: self.text,
        }
    }

    async fn send(&self, notice: &Notice<'_>, _: &Outlet) -> Result<(), Failure> {
        notify(notice.title(), notice.summary(300)).await
    }

    fn as_push(&self) -> Option<&dyn Push> {
        Some(self)
    }
}

#[async_trait]
impl Push for Desktop {
    async fn send_digest(&self, digest: &Digest, _: &Outlet) -> Result<(), Failure> {
        notify(digest.title.clone(), digest.body.clone()).await
    }
}

async fn notify(title: String, body: String) -> Result<(), Failure> {
    let (done, shown) = oneshot::channel();
    // Not `spawn_blocking`: a desktop that hangs would keep the runtime from shutting down.
    std::thread::Builder::new()
        .spawn(move || {
            let _ = done.send(show(&title, body));
        })
        .map_err(|error| Failure::of(&error))?;
    match tokio::time::timeout(TIMEOUT, shown).await {
        Ok(Ok(Ok(()))) => Ok(()),
        Ok(Ok(Err(why))) => Err(Failure::new(format!(
            "no notification service could be reached: {why}"
        ))),
        Ok(Err(_)) | Err(_) => Err(Failure::new("the notification service did not respond")),
    }
}

fn show(title: &str, body: String) -> Result<(), String> {
    #[cfg(target_os = "macos")]
    name_the_sender()?;
    let mut notification = Notification::new();
    notification.appname("handraise").icon("dialog-question");
    let shown = notification.summary(title).body(&as_text(body)).show();
    shown.map(drop).map_err(|error| error.to_string())
}

/// macOS takes notifications only from an application. With none named, the library looks for one
/// called `use_default`, which opens a chooser. This is also the only step of its sending that can
/// fail, and it would drop the error.
#[cfg(target_os = "macos")]
fn name_the_sender() -> Result<(), String> {
    // The library refuses a second call, even after a failure.
    static NAMED: std::sync::LazyLock<Result<(), String>> = std::sync::LazyLock::new(|| {
        notify_rust::set_application("com.apple.Terminal").map_err(|error| error.to_string())
    });
    NAMED.clone()
}

/// Most freedesktop services read the body as markup, with links and images.
#[cfg(all(unix, not(target_os = "macos")))]
fn as_text(body: String) -> String {
    let is_literal =
        || notify_rust::get_capabilities().is_ok_and(|can| !can.iter().any(|c| c == "body-markup"));
    if !body.contains(['&', '<', '>']) || is_literal() {
        return body;
    }
    body.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

#[cfg(not(all(unix, not(target_os = "macos"))))]
fn as_text(body: String) -> String {
    body
}
