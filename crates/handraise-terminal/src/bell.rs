//! When an inbox rings for the requests that arrive in it.

use std::collections::HashSet;
use std::time::Duration;

use handraise_inbox::{Record, duration};
use jiff::Timestamp;

/// The requests that have not been rung for yet, each with the time from which it may be.
#[derive(Default)]
pub(crate) struct Bell(Vec<(String, Timestamp)>);

impl Bell {
    pub(crate) fn note_arrival(&mut self, record: &Record) {
        let due = record.quiet_until().unwrap_or(Timestamp::MIN);
        self.0.push((record.id().to_owned(), due));
    }

    /// How soon [`rings`](Self::rings) should be asked again.
    pub(crate) fn due_in(&self, now: Timestamp) -> Option<Duration> {
        let due = self.0.iter().map(|(_, due)| *due).min()?;
        Some(duration::between(now, due))
    }

    /// Whether the time has come for one that is still among `pending`. Each rings once.
    pub(crate) fn rings<'a>(
        &mut self,
        now: Timestamp,
        mut pending: impl Iterator<Item = &'a Record>,
    ) -> bool {
        let due = self.0.extract_if(.., |(_, due)| *due <= now);
        let ids: HashSet<_> = due.map(|(id, _)| id).collect();
        !ids.is_empty() && pending.any(|record| ids.contains(record.id()))
    }
}
