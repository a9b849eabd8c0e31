//! What each channel has done about each request, kept in the inbox's memos.

use std::time::Duration;

use handraise_inbox::{Error, Inbox};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// How a channel stands with a request. With no memo, the notice is owed: so nothing has to be
/// written along with the request, and no crash can fall between the two.
///
/// For a settling it is the other way round. The inbox leaves an empty memo as it settles the
/// request, and the event is owed for as long as there is a memo.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Announcement {
    Sent,
    /// A digest stood for it.
    Folded,
    Failed {
        #[serde(flatten)]
        retry: Retry,
        /// A digest of the settings that failed. Mended ones start afresh.
        settings: String,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Retry {
    pub(crate) failures: usize,
    last: Timestamp,
    /// None once the tries are used up.
    pub(crate) next: Option<Timestamp>,
}

/// How far the clocks of machines on one inbox may differ.
const SKEW: Duration = Duration::from_secs(60);

/// The pauses between tries, in seconds.
pub(crate) const PATIENT: &[u64] = &[1, 5, 15, 60, 300, 900, 3600];
/// The pauses for this machine's display, since what it lacks now it will also lack later.
pub(crate) const BRIEF: &[u64] = &[1, 5];

impl Retry {
    /// The state after one more failure.
    pub(crate) fn after(
        earlier: Option<Self>,
        pauses: &[u64],
        at_least: Option<Duration>,
        now: Timestamp,
    ) -> Self {
        let failures = earlier.map_or(0, |retry| retry.failures);
        let pause = pauses.get(failures).copied().map(Duration::from_secs);
        Self {
            failures: failures + 1,
            last: now,
            next: pause.map(|pause| later(now, pause.max(at_least.unwrap_or_default()))),
        }
    }

    /// When to try again.
    pub(crate) fn due(&self, now: Timestamp) -> Option<Timestamp> {
        self.next.map(|next| end_of_wait(self.last, next, now))
    }
}

/// A wait that began in the future has lasted for an unknown time, so it ends at once: an early
/// notice does less harm than one that waits for a clock to catch up.
pub(crate) fn end_of_wait(began: Timestamp, ends: Timestamp, now: Timestamp) -> Timestamp {
    if was_set_back(began, now) { now } else { ends }
}

pub(crate) fn was_set_back(earlier: Timestamp, now: Timestamp) -> bool {
    earlier > later(now, SKEW)
}

pub(crate) fn later(time: Timestamp, by: Duration) -> Timestamp {
    time.checked_add(by).unwrap_or(Timestamp::MAX)
}

/// A memo that cannot be read counts as none, which at worst repeats a notice.
pub(crate) async fn read<T: DeserializeOwned>(
    inbox: &Inbox,
    id: &str,
    name: &str,
) -> Result<Option<T>, Error> {
    let memo = inbox.owner()?.memo(id, name).await?;
    Ok(memo.and_then(|memo| serde_json::from_str(&memo).ok()))
}

pub(crate) async fn write(
    inbox: &Inbox,
    id: &str,
    name: &str,
    value: &(impl Serialize + Sync),
) -> Result<(), Error> {
    let memo = serde_json::json!(value).to_string();
    inbox.owner()?.set_memo(id, name, Some(&memo)).await
}

/// A short name for a value, which is the same in every process and release.
pub(crate) fn digest(value: &impl Serialize) -> String {
    hex::encode(&Sha256::digest(serde_json::json!(value).to_string())[..6])
}
