//! Wakes other processes through marker files. They have a folder of their own, because events on
//! the database come before their commit can be read.
//!
//! A marker's name says what happened: the first character of a settled request's id, or `changed`.
//! If every waiter read the database after every change, a crowd of them would starve the writers.

use std::collections::BTreeSet;
use std::fs::OpenOptions;
use std::io::Write as _;
use std::path::Path;
use std::sync::Arc;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use tokio::sync::Notify;

use crate::changes::Hub;
use crate::private::create_private_folder;
use crate::store::News;

const FOLDER: &str = "wake";

/// A failure only delays the others until their next check, and with no folder nobody watches.
pub(super) fn announce(home: &Path, news: &News) {
    for name in markers(news) {
        let marker = OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(false)
            .open(home.join(FOLDER).join(name));
        let _ = marker.and_then(|mut marker| marker.write_all(b"."));
    }
}

fn markers(news: &News) -> BTreeSet<&str> {
    match news.settled.is_empty() {
        true => news.has_changes.then_some("changed").into_iter().collect(),
        false => news.settled.iter().filter_map(|id| id.get(..1)).collect(),
    }
}

/// None where the system has no watcher to spare.
pub(super) fn watch(home: &Path, wake: Arc<Notify>, hub: Arc<Hub>) -> Option<RecommendedWatcher> {
    let folder = home.join(FOLDER);
    let on_event = move |event: notify::Result<Event>| {
        if event.map_or(true, |event| concerns(&event, &hub)) {
            wake.notify_one();
        }
    };
    let start = || {
        create_private_folder(&folder)?;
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

fn concerns(event: &Event, hub: &Hub) -> bool {
    let mut names = event
        .paths
        .iter()
        .filter_map(|path| path.file_name()?.to_str());
    hub.has_surfaces()
        || event.need_rescan()
        || names.any(|name| name.len() == 1 && hub.awaits(name))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn settling(ids: &[&str]) -> News {
        News {
            has_changes: true,
            settled: ids.iter().map(ToString::to_string).collect(),
        }
    }

    #[test]
    fn a_waiter_is_not_concerned_by_other_requests() {
        let hub = Hub::new();
        let _waiter = hub.subscribe("c3f9x2ab");
        for (settled, expected) in [
            (&[][..], false),
            (&["k3f9x2ab"], false),
            (&["k3f9x2ab", "c3f9x2ab"], true),
        ] {
            let news = settling(settled);
            let mut events = markers(&news)
                .into_iter()
                .map(|name| Event::default().add_path(name.into()));
            assert_eq!(
                events.any(|event| concerns(&event, &hub)),
                expected,
                "{settled:?}"
            );
        }
    }

    /// With no timer behind it, as there is in an inbox.
    #[tokio::test]
    async fn a_settlement_wakes_its_waiter() {
        let (home, wake, hub) = (
            tempfile::tempdir().unwrap(),
            Arc::<Notify>::default(),
            Arc::new(Hub::new()),
        );
        let _waiter = hub.subscribe("c3f9x2ab");
        let _watcher = watch(home.path(), Arc::clone(&wake), Arc::clone(&hub)).unwrap();
        announce(home.path(), &settling(&["c3f9x2ab"]));
        tokio::time::timeout(Duration::from_secs(180), wake.notified())
            .await
            .unwrap();
    }
}
