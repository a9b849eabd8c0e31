//! How much one token may store in an hour.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;

use crate::store::json;
use crate::{Inbox, NewRequest, lock};

const HOUR: Duration = Duration::from_hours(1);

/// How much a token may add in an hour. It may use all of that at once, and then gets it back at an
/// even pace. A call that finds an earlier request costs nothing, and is never refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allowance {
    /// New requests.
    pub requests: u64,
    /// The bytes of their calls, with their files.
    pub bytes: u64,
}

/// What each token has used, by its name.
pub(crate) struct Meter {
    allowance: Allowance,
    accounts: Mutex<HashMap<String, Account>>,
}

/// Of requests and of bytes, the shares of the allowance that were in use at a time.
struct Account {
    used: [f64; 2],
    at: Instant,
}

pub(crate) struct Charge<'a> {
    meter: &'a Meter,
    name: &'a str,
    shares: [f64; 2],
}

impl Allowance {
    /// So many requests, of so many bytes in all.
    pub fn per_hour(requests: u64, bytes: u64) -> Self {
        Self { requests, bytes }
    }
}

impl Inbox {
    /// A handle from which each [token's handle](Self::as_holder_of) gets this allowance. Past it,
    /// an ask fails with [`Error::TooFast`](crate::Error::TooFast). It is kept in this process.
    #[must_use]
    pub fn allowing(&self, allowance: Allowance) -> Self {
        let mut inbox = self.clone();
        inbox.meter = Some(Arc::new(Meter {
            allowance,
            accounts: Mutex::default(),
        }));
        inbox
    }
}

impl Meter {
    /// Charges before the call is stored, so that calls in parallel cannot pass the limit. A call
    /// that does not fit is marked as too fast.
    pub(crate) fn charge<'a>(&'a self, name: &'a str, new: &mut NewRequest) -> Charge<'a> {
        let files: u64 = new.call.request.files().map(|file| file.size).sum();
        let bytes = json(&(&new.call.sent, &new.asker)).len() as u64 + files;
        // A call that is larger than the whole allowance takes all of it.
        let share = |(cost, limit): (u64, u64)| (cost as f64 / limit as f64).min(1.0);
        let mut shares = [(1, self.allowance.requests), (bytes, self.allowance.bytes)].map(share);
        self.with_account(name, |used| {
            let excess = (used[0] + shares[0]).max(used[1] + shares[1]) - 1.0;
            // The last call of an allowance must not be refused for how its shares were rounded.
            if excess > 1e-9 {
                (new.too_fast, shares) = (Some(HOUR.mul_f64(excess)), [0.0; 2]);
            }
            *used = [used[0] + shares[0], used[1] + shares[1]];
        });
        Charge {
            meter: self,
            name,
            shares,
        }
    }

    fn with_account(&self, name: &str, change: impl FnOnce(&mut [f64; 2])) {
        let (mut accounts, at) = (lock(&self.accounts), Instant::now());
        let new = Account { used: [0.0; 2], at };
        let account = accounts.entry(name.to_owned()).or_insert(new);
        let regained = (at - account.at).div_duration_f64(HOUR);
        (account.used, account.at) = (account.used.map(|used| (used - regained).max(0.0)), at);
        change(&mut account.used);
    }
}

impl Charge<'_> {
    /// For a call that stored nothing.
    pub(crate) fn refund(self) {
        let [requests, bytes] = self.shares;
        (self.meter).with_account(self.name, |used| {
            *used = [used[0] - requests, used[1] - bytes]
        });
    }
}

#[cfg(test)]
mod tests {
    use handraise::Call;

    use super::*;
    use crate::Asker;

    #[tokio::test(start_paused = true)]
    async fn an_allowance_comes_back_evenly_and_each_token_has_its_own() {
        let meter = Meter {
            allowance: Allowance::per_hour(6, 1 << 20),
            accounts: Mutex::default(),
        };
        let wait = |name| {
            let call = Call::read(r#"{"question": "Why?"}"#).unwrap();
            let mut new = NewRequest::new(call, Asker::new(name));
            meter.charge(name, &mut new);
            new.too_fast.map(|wait| wait.as_secs_f64().round())
        };
        assert_eq!([(); 6].map(|()| wait("ci")), [None; 6]);
        assert_eq!([wait("ci"), wait("other")], [Some(600.0), None]);
        tokio::time::advance(Duration::from_secs(601)).await;
        assert_eq!([wait("ci"), wait("ci")], [None, Some(599.0)]);
    }
}
