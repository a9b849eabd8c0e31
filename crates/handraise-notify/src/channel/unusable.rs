//! Stands in for a channel that cannot be set up, so that its fault is reported as any other is.

use std::time::Duration;

use async_trait::async_trait;

use super::{Channel, Destination, Profile};
use crate::Failure;
use crate::ledger::digest;
use crate::notice::Notice;
use crate::outlet::Outlet;

pub(crate) struct Unusable {
    pub(crate) kind: &'static str,
    pub(crate) cause: Failure,
}

#[async_trait]
impl Channel for Unusable {
    fn profile(&self) -> Profile {
        // Its memos are its own, so a process that has the real channel still owes every notice.
        let destination = Destination {
            label: "not set up".to_owned(),
            key: digest(&self.cause.to_string()),
            revision: String::new(),
        };
        Profile {
            kind: self.kind,
            destination: Some(destination),
            after: Duration::ZERO,
            text: false,
        }
    }

    async fn send(&self, _: &Notice<'_>, _: &Outlet) -> Result<(), Failure> {
        Err(self.cause.clone())
    }

    async fn check(&self, _: &Outlet) -> Result<Option<&'static str>, Failure> {
        Err(self.cause.clone())
    }
}
