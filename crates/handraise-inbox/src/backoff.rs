//! Pauses between tries to reach a server or a database.

use std::time::Duration;

use tokio::time::Instant;

const FIRST: Duration = Duration::from_millis(50);
const LONGEST: Duration = Duration::from_secs(3);
/// Covers a restart. An operation gives up after this; a wait never does.
const PATIENCE: Duration = Duration::from_secs(15);

pub(crate) struct Backoff {
    next: Duration,
    end: Instant,
}

impl Backoff {
    pub(crate) fn new() -> Self {
        Self::lasting(PATIENCE)
    }

    pub(crate) fn lasting(patience: Duration) -> Self {
        Self {
            next: FIRST,
            end: Instant::now() + patience,
        }
    }

    /// Each is about twice the last, and random, so that a crowd does not come back at once.
    pub(crate) async fn pause(&mut self) {
        let share = f64::from(getrandom::u32().unwrap_or_default()) / f64::from(u32::MAX);
        tokio::time::sleep(self.next.mul_f64(0.5 + share / 2.0)).await;
        self.next = (self.next * 2).min(LONGEST);
    }

    pub(crate) fn is_spent(&self) -> bool {
        Instant::now() >= self.end
    }
}
