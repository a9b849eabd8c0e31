//! Opens the page on a request that nobody is looking at.

use std::time::Duration;

use async_trait::async_trait;
use handraise_inbox::Surface;
use jiff::Timestamp;

use super::{Channel, Profile};
use crate::machine::Opener;
use crate::notice::Notice;
use crate::outlet::Outlet;
use crate::{Failure, ledger};

/// Time for the asker's own form, or its host's dialog, to come up.
const GRACE: Duration = Duration::from_secs(2);
/// Time for a browser to start. Until its page counts as a surface, a burst would open a tab each.
const LOADING: Duration = Duration::from_secs(30);
const TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) struct Page(pub(crate) Opener);

#[async_trait]
impl Channel for Page {
    fn profile(&self) -> Profile {
        Profile {
            kind: "page",
            destination: None,
            after: GRACE,
            text: true,
        }
    }

    async fn send(&self, notice: &Notice<'_>, outlet: &Outlet) -> Result<(), Failure> {
        let (inbox, record, key) = (notice.inbox, notice.record, &outlet.key);
        let shows_it = |surface: &Surface| match surface {
            Surface::Inbox => true,
            Surface::Form(id) => id == record.id(),
            _ => false,
        };
        if inbox.surfaces().await?.iter().any(shows_it) {
            return Ok(());
        }
        // A tab that was answered in may have been closed since, so only a pending one counts.
        let last: Option<(String, Timestamp)> = ledger::read(inbox, "", key).await?;
        if let Some((id, at)) = last
            && inbox.now() < ledger::later(at, LOADING)
            && !ledger::was_set_back(at, inbox.now())
            && (inbox.get(&id).await).is_ok_and(|shown| !shown.status().is_settled())
        {
            return Ok(());
        }
        self.open(Some(record.id())).await?;
        Ok(ledger::write(inbox, "", key, &(record.id(), inbox.now())).await?)
    }

    async fn test(&self, _: &Notice<'_>, _: &Outlet) -> Result<(), Failure> {
        self.open(None).await
    }
}

impl Page {
    async fn open(&self, id: Option<&str>) -> Result<(), Failure> {
        let Opener(open) = &self.0;
        match tokio::time::timeout(TIMEOUT, open(id.map(str::to_owned))).await {
            Ok(opened) => opened.map_err(Failure::new),
            Err(_) => Err(Failure::new("the page did not open in time")),
        }
    }
}
