//! Wakes other processes through marker files. They have a folder of their own, because events on
//! the database come before their commit can be read.

use std::fs::OpenOptions;
use std::io::Write as _;
use std::path::Path;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::store::Listener;

const FOLDER: &str = "wake";

/// A failure only delays the others until their next check, and with no folder nobody watches.
pub(super) fn announce<'a>(home: &Path, markers: impl IntoIterator<Item = &'a str>) {
    for name in markers {
        let marker = OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(false)
            .open(home.join(FOLDER).join(name));
        let _ = marker.and_then(|mut marker| marker.write_all(b"."));
    }
}

/// None where the system has no watcher to spare.
pub(super) fn watch(home: &Path, listener: Listener) -> Option<RecommendedWatcher> {
    let folder = home.join(FOLDER);
    let on_event = move |event: notify::Result<Event>| match event {
        Ok(event) if !event.need_rescan() => {
            let markers = event.paths.iter().filter_map(|path| path.file_name());
            markers.for_each(|marker| listener.hear(&marker.to_string_lossy()));
        }
        _ => listener.wake.notify_one(),
    };
    let start = || {
        handraise::create_private_folder(&folder)?;
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let mut watcher = RecommendedWatcher::new(on_event, config)?;
        watcher.watch(&folder, RecursiveMode::NonRecursive)?;
        notify::Result::Ok(watcher)
    };
    start()
        .inspect_err(|error| {
            tracing::debug!("checking on a timer, for want of a file watcher: {error}")
        })
        .ok()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::time::Duration;

    use super::*;
    use crate::changes::Hub;

    /// With no timer behind it, as there is in an inbox.
    #[tokio::test]
    async fn a_settlement_wakes_its_waiter() {
        let home = tempfile::tempdir().unwrap();
        let listener = Listener {
            wake: Arc::default(),
            hub: Arc::new(Hub::new()),
        };
        let _waiter = listener.hub.subscribe("c3f9x2ab");
        let _watcher = watch(home.path(), listener.clone()).unwrap();
        announce(home.path(), ["c"]);
        tokio::time::timeout(Duration::from_secs(180), listener.wake.notified())
            .await
            .unwrap();
    }
}
