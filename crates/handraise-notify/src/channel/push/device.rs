//! The channel to one browser: what it is told, and how that is posted to its push service.

use std::time::Duration;

use async_trait::async_trait;
use handraise_inbox::{Device, Inbox, Record};
use jiff::Timestamp;
use reqwest::{StatusCode, header};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use url::Url;

use super::vapid::Authorization;
use super::{WebPush, encryption};
use crate::burst::Digest;
use crate::channel::{Channel, Profile, Push};
use crate::ledger::{self, digest};
use crate::notice::{Notice, name};
use crate::outlet::Outlet;
use crate::{Failure, http};

/// Even with every character escaped in JSON, this leaves room in a push for the other fields.
const EXCERPT_BYTES: usize = 1000;
/// How long a service keeps a push for a device that is offline.
const LIFETIME: Duration = Duration::from_hours(24);
/// How long before a device's sign-in ends its notices begin to say so.
const WARNING: Duration = Duration::from_hours(5 * 24);
/// The pause after a 429 that names none, in seconds.
const DEFAULT_PAUSE: u64 = 60;

pub(super) struct DeviceChannel {
    settings: WebPush,
    inbox: Inbox,
    device: Device,
    service: Mutex<Service>,
}

/// How things stand with the device's push service.
#[derive(Default)]
struct Service {
    authorization: Option<Authorization>,
    /// From when until when it has asked to be left alone.
    pause: Option<(Timestamp, Timestamp)>,
}

/// One push. `page/worker.js` of handraise-web reads its content.
struct Message {
    /// A later message with this tag takes its place, at the service and on the screen.
    tag: String,
    content: Value,
    urgency: &'static str,
    lifetime: Duration,
}

#[async_trait]
impl Channel for DeviceChannel {
    fn profile(&self) -> Profile {
        let endpoint = &self.device.subscription.endpoint;
        let url = Url::parse(endpoint).ok();
        let host = url.as_ref().and_then(Url::host_str).unwrap_or_default();
        let label = format!("{} at {host}", name(&self.device.name));
        self.settings.profile_to(label, endpoint)
    }

    /// A rule's request is for that rule's people, each from when they may vote.
    fn concerns_from(&self, record: &Record) -> Option<Timestamp> {
        if !self.device.credential.sees(&record.asker) {
            return None;
        }
        let Some(rule) = &record.rule else {
            return Some(Timestamp::MIN);
        };
        let own = rule.voters().filter(|(name, _)| *name == self.device.name);
        own.map(|(_, from)| from).min()
    }

    async fn send(&self, notice: &Notice<'_>, outlet: &Outlet) -> Result<(), Failure> {
        let record = notice.record;
        let mut body = notice.excerpt(EXCERPT_BYTES);
        if notice.is_sample() {
            body += &(notice.where_to_answer() + "\n");
        }
        let mut message = self.notification(record.id().to_owned(), &notice.title(), body);
        if !notice.is_sample() {
            message.content["request"] = record.id().into();
        }
        if let Some(end) = record.expires_at {
            message.lifetime = message.lifetime.min(self.time_until(end));
        }
        self.post(message, outlet).await
    }

    /// Safari and Firefox end a subscription whose pushes show nothing, so they are sent none, and
    /// their notice stays until the page is next opened. Chrome allows a few such pushes a day, and
    /// after those shows a silent note of its own.
    async fn retract(&self, record: &Record, outlet: &Outlet) -> Result<(), Failure> {
        if !self.device.subscription.can_retract {
            return Ok(());
        }
        let message = Message {
            tag: record.id().to_owned(),
            content: json!({"retract": true}),
            urgency: "normal",
            lifetime: LIFETIME,
        };
        self.post(message, outlet).await
    }

    fn as_push(&self) -> Option<&dyn Push> {
        Some(self)
    }
}

#[async_trait]
impl Push for DeviceChannel {
    async fn send_digest(&self, burst: &Digest, outlet: &Outlet) -> Result<(), Failure> {
        let tag = format!("digest-{}", digest(&burst.title));
        let message = self.notification(tag, &burst.title, burst.excerpt.clone());
        self.post(message, outlet).await
    }
}

impl DeviceChannel {
    pub(super) fn new(settings: WebPush, inbox: Inbox, device: Device) -> Self {
        Self {
            settings,
            inbox,
            device,
            service: Mutex::default(),
        }
    }

    fn notification(&self, tag: String, title: &str, mut lines: String) -> Message {
        // Pushes end with the sign-in, and a person would not notice their absence.
        if (self.device.credential.expires_at).is_some_and(|end| self.time_until(end) < WARNING) {
            lines +=
                "This device's sign-in ends soon, and its notifications with it. Sign in again.";
        }
        Message {
            tag,
            content: json!({"title": title, "body": lines.trim_end()}),
            urgency: "high",
            lifetime: LIFETIME,
        }
    }

    fn time_until(&self, time: Timestamp) -> Duration {
        (time.duration_since(self.inbox.now()).try_into()).unwrap_or_default()
    }

    async fn post(&self, mut message: Message, outlet: &Outlet) -> Result<(), Failure> {
        let (inbox, subscription) = (&self.inbox, &self.device.subscription);
        // Its worker may run on for a moment after a revocation, and nothing may go out in that.
        if !inbox.devices().await?.contains(&self.device) {
            return Err(Failure::new("it has signed out, or ended its subscription"));
        }
        let url = self.settings.hosts.admit(&subscription.endpoint)?;
        let (mut service, now) = (self.service.lock().await, inbox.now());
        if let Some((began, ends)) = service.pause
            && ledger::end_of_wait(began, ends, now) > now
        {
            let seconds = self.time_until(ends).as_secs() + 1;
            return Err(
                Failure::new("its service has asked for a pause").retry_after(Some(seconds))
            );
        }
        let authorization = match service.authorization.take().filter(|it| it.is_fresh(now)) {
            Some(fresh) => fresh,
            None => Authorization::new(inbox, &url, &self.settings.contact).await?,
        };
        let authorization = service.authorization.insert(authorization);

        message.content["tag"] = message.tag.clone().into();
        let content = message.content.to_string();
        let mut request = (outlet.http.post(&url)?)
            .header(header::AUTHORIZATION, &authorization.header)
            .header(header::CONTENT_ENCODING, "aes128gcm")
            .header(header::CONTENT_TYPE, "application/octet-stream")
            .header("ttl", message.lifetime.as_secs())
            .header("urgency", message.urgency)
            .body(encryption::encrypt(content.as_bytes(), &subscription.keys)?);
        // A topic lets a retraction overtake its notice. Apple, which gets none, refuses some topics.
        if subscription.can_retract {
            request = request.header("topic", digest(&message.tag));
        }
        let response = request.send().await.map_err(http::failure)?;
        let status = response.status();
        if let StatusCode::NOT_FOUND | StatusCode::GONE = status {
            inbox.remove_device(&subscription.endpoint).await?;
            return Err(Failure::new(
                "its subscription has ended, and is renewed when the page is next opened there",
            ));
        }
        http::check(response).await.map_err(|mut failure| {
            if status == StatusCode::TOO_MANY_REQUESTS && failure.retry_after.is_none() {
                failure = failure.retry_after(Some(DEFAULT_PAUSE));
            }
            service.pause = (failure.retry_after).map(|pause| (now, ledger::later(now, pause)));
            failure
        })
    }
}
