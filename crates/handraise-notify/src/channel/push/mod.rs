//! Web Push, to the browsers that have turned notifications on.
//!
//! Each device is worked as a channel of its own. So it has its own retries, pace and digests, is
//! told only what it may see, and cannot hold another up.

mod device;
mod encryption;
mod services;
mod vapid;

use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::{join_all, try_join_all};
use handraise_inbox::{Device, Error, Guard, Inbox, PushSubscription, Record, duration};
use jiff::Timestamp;
use serde::Deserialize;

use self::device::DeviceChannel;
use self::services::Services;
use self::vapid::Contact;
pub(crate) use self::vapid::public_key;
use super::{Channel, Destination, Profile};
use crate::Failure;
use crate::ledger::digest;
use crate::notice::Notice;
use crate::outlet::Outlet;
use crate::worker::{Until, Worker};

/// How often to look for devices that have come or gone.
const LOOK: Duration = Duration::from_secs(2);

/// Push notifications reach a browser while the page is closed. They need a running
/// `handraise serve` at an HTTPS address or on `localhost`. Nothing is sent until you turn on
/// **Show notifications** in the page's **Settings**. An iPhone or iPad needs iOS 16.4 or later,
/// and the page on its home screen.
///
/// ```toml
/// [notify.push]
/// after = "2m"
/// ```
///
/// A device is told of the requests that its sign-in may see, and under a rule only if its person
/// may vote. Each push is encrypted for that one browser. Backups made with `handraise export`
/// leave subscriptions out, so after a move to another inbox, open the page once on each device.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct WebPush {
    /// How long a request must be pending before this channel tells of it. Default: `"0s"`.
    #[serde(deserialize_with = "duration::deserialize")]
    after: Duration,
    /// `false` says who is waiting, but not what they ask. Default: `true`.
    text: bool,
    /// More push services to allow, besides those of Chrome, Edge, Firefox and Safari. Write each
    /// as in `"push.example.com:8443"`, where `*` is any text. Default: `[]`.
    hosts: Services,
    /// A `mailto:` or `https:` address at which a push service can reach you. Apple answers
    /// `BadJwtToken` if its domain does not exist. Default: `"mailto:handraise@example.com"`.
    contact: Contact,
}

impl Default for WebPush {
    fn default() -> Self {
        Self {
            after: Duration::ZERO,
            text: true,
            hosts: Services::default(),
            contact: Contact::default(),
        }
    }
}

#[async_trait]
impl Channel for WebPush {
    fn profile(&self) -> Profile {
        self.profile_to("subscribed browsers".to_owned(), "")
    }

    /// Only its devices' channels announce.
    fn concerns_from(&self, _: &Record) -> Option<Timestamp> {
        None
    }

    /// Sends to every device, which only a test does.
    async fn send(&self, notice: &Notice<'_>, outlet: &Outlet) -> Result<(), Failure> {
        let outlets = self.outlets(notice.inbox, &notice.inbox.devices().await?, outlet);
        if outlets.is_empty() {
            return Err(Failure::new(
                "no browser has subscribed: on the page of `handraise serve`, turn on Settings, Show notifications",
            ));
        }
        let sends = outlets.iter().map(async |outlet| {
            let failure = outlet.channel.send(notice, outlet).await.err()?;
            Some(format!("{outlet}: {failure}"))
        });
        let failures = Vec::from_iter(join_all(sends).await.into_iter().flatten());
        if failures.is_empty() {
            return Ok(());
        }
        let (failed, all, causes) = (failures.len(), outlets.len(), failures.join("; "));
        Err(Failure::new(format!(
            "{failed} of {all} did not get it. {causes}"
        )))
    }

    fn as_web_push(&self) -> Option<&Self> {
        Some(self)
    }
}

impl WebPush {
    /// Runs a worker for each device, for as long as there are any.
    pub(crate) async fn work(
        &self,
        inbox: &Inbox,
        outlet: &Outlet,
        claim: &Guard,
        until: Until,
    ) -> Result<(), Error> {
        loop {
            let devices = inbox.devices().await?;
            let outlets = self.outlets(inbox, &devices, outlet);
            let workers = outlets
                .iter()
                .map(|it| Worker::new(inbox, it).run(claim, until));
            tokio::select! {
                ended = try_join_all(workers) => return ended.map(drop),
                changed = await_change(inbox, &devices) => changed?,
            }
        }
    }

    /// Whether a subscription could be sent to.
    pub(crate) fn check(&self, subscription: &PushSubscription) -> Result<(), Failure> {
        self.hosts.admit(&subscription.endpoint)?;
        encryption::encrypt(&[], &subscription.keys).map(drop)
    }

    fn outlets(&self, inbox: &Inbox, devices: &[Device], of: &Outlet) -> Vec<Outlet> {
        let channels = devices.iter().map(|device| {
            let channel = DeviceChannel::new(self.clone(), inbox.clone(), device.clone());
            (Box::new(channel) as Box<dyn Channel>, of.filter.clone())
        });
        Outlet::all(channels.collect(), &of.machine, None)
    }

    fn profile_to(&self, label: String, endpoint: &str) -> Profile {
        let destination = Destination {
            label,
            key: digest(&endpoint),
            revision: digest(&(&self.hosts, &self.contact)),
        };
        Profile {
            kind: "push",
            destination: Some(destination),
            after: self.after,
            text: self.text,
        }
    }
}

async fn await_change(inbox: &Inbox, known: &[Device]) -> Result<(), Error> {
    loop {
        tokio::time::sleep(LOOK).await;
        if inbox.devices().await? != known {
            return Ok(());
        }
    }
}
