//! Posts the record, signed as Standard Webhooks sets out, so that its libraries can verify it.

use std::fmt;
use std::time::Duration;

use async_trait::async_trait;
use base64::Engine as _;
use handraise_inbox::duration;
use hmac::{Hmac, KeyInit as _, Mac as _};
use jiff::Timestamp;
use reqwest::Method;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::json;
use sha2::Sha256;

use super::{Channel, Destination, Event, Profile};
use crate::ledger::digest;
use crate::notice::Notice;
use crate::outlet::Outlet;
use crate::settings::token::Token;
use crate::settings::values::{Address, hide_from_debug, unquoted_mismatch, yes};
use crate::{Failure, Machine, http};

/// A webhook gets each event as a POST of `{"type": EVENT, "timestamp": TIME, "data": RECORD}`. Any
/// 2xx status is a success, and redirects are not followed.
///
/// ```toml
/// [notify.webhook]
/// url = "https://example.com/hooks/handraise"
/// secret = "whsec_…"
/// events = ["request.pending", "request.settled"]
/// ```
///
/// For `request.pending`, the [record](json.md) has `title`, `summary` and `url` added. For
/// `request.settled`, it has `url` added. That event comes for every ending, at least once and in
/// no fixed order, so check `status`, and for an approval `approved`. Requests that were settled
/// before you added the webhook are not sent.
///
/// Each post is signed as Standard Webhooks specifies. The header `webhook-signature` is `v1,` and
/// the base64 of the HMAC-SHA256 of `ID.TIMESTAMP.BODY`. `ID` is the header `webhook-id`, which is
/// the same on each try, and `TIMESTAMP` is the header `webhook-timestamp`, in Unix seconds.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Webhook {
    /// The address to post to. Required.
    url: Address,
    /// The key of the signature. Make one with `echo whsec_$(openssl rand -base64 32)`. What
    /// follows `whsec_` is decoded from base64, and a secret without that prefix is the key as it
    /// stands. Required.
    secret: Token<SigningKey>,
    /// How long a request must be pending before `request.pending` is posted. It never delays
    /// `request.settled`. Default: `"0s"`.
    #[serde(default, deserialize_with = "duration::deserialize")]
    after: Duration,
    /// `false` leaves only `id`, `status`, `asker`, the record's times and the added fields.
    /// Default: `true`.
    #[serde(default = "yes")]
    text: bool,
    /// Which events to post: `"request.pending"`, `"request.settled"` or both. Default:
    /// `["request.pending"]`.
    #[serde(default = "only_pending", deserialize_with = "events")]
    events: Vec<Event>,
}

/// A webhook as the channel for one of its events.
struct Poster {
    webhook: Webhook,
    event: Event,
    /// Without its key it stays this channel, so that its events are kept until that can be read.
    key: Result<SigningKey, Failure>,
}

impl Webhook {
    pub(crate) fn channels(
        &self,
        machine: &Machine,
    ) -> impl Iterator<Item = impl Channel + 'static> {
        let wanted = Event::ALL.into_iter().filter(|it| self.events.contains(it));
        wanted.map(|event| Poster {
            webhook: self.clone(),
            event,
            key: self.secret.read(machine),
        })
    }
}

#[async_trait]
impl Channel for Poster {
    fn profile(&self) -> Profile {
        let (webhook, event) = (&self.webhook, self.event);
        let url = &webhook.url.0;
        let host = url.host_str().unwrap_or_default();
        let (label, key, after) = match event {
            Event::Pending => (host.to_owned(), digest(&url.as_str()), webhook.after),
            Event::Settled => (
                format!("{host}, {}", event.name()),
                digest(&(url.as_str(), event.name())),
                Duration::ZERO,
            ),
        };
        let destination = Destination {
            label,
            key,
            revision: digest(&self.key.as_ref().ok().map(|key| &key.0)),
        };
        Profile {
            kind: "webhook",
            destination: Some(destination),
            after,
            text: webhook.text,
        }
    }

    fn event(&self) -> Event {
        self.event
    }

    /// It knocks at the server's root, since any request to the hook itself might set that off.
    async fn check(&self, outlet: &Outlet) -> Result<Option<&'static str>, Failure> {
        self.key.as_ref().map_err(Failure::clone)?;
        let root = self.webhook.url.0.join("/");
        let root = root.map_err(|error| Failure::of(&error))?;
        let knocked = outlet.http.request(Method::HEAD, &root)?.send().await;
        knocked.map_err(|error| Failure::new(format!("{}. Check `url`", http::failure(error))))?;
        Ok(Some(
            "its server responds. `handraise notify test` tries the hook",
        ))
    }

    async fn send(&self, notice: &Notice<'_>, outlet: &Outlet) -> Result<(), Failure> {
        let (webhook, record) = (&self.webhook, notice.record);
        // The id is the same on every try, so a receiver can drop a repeat. A reminder has its own.
        let (id, timestamp, data) = match self.event {
            Event::Pending => (
                format!("msg_{}_{}", record.id(), webhook.after.as_secs()),
                Some(record.asked_at),
                notice.to_json(),
            ),
            Event::Settled => (
                format!("msg_{}_settled", record.id()),
                record.settled_at,
                notice.to_settled_json(),
            ),
        };
        let event = json!({"type": self.event.name(), "timestamp": timestamp, "data": data});
        let body = event.to_string();
        // The receiver compares this with its own clock, so it is not the inbox's.
        let sent_at = Timestamp::now().as_second();
        let signature = sign(&self.key.clone()?.0, &id, sent_at, &body);
        let request = (outlet.http.post(&webhook.url.0)?)
            .header("content-type", "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", sent_at)
            .header("webhook-signature", signature);
        http::send(request.body(body)).await
    }
}

fn only_pending() -> Vec<Event> {
    vec![Event::Pending]
}

fn events<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Event>, D::Error> {
    struct Names;

    impl<'de> Visitor<'de> for Names {
        type Value = Vec<Event>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "a list such as [{:?}]", Event::Settled.name())
        }

        fn visit_str<E: de::Error>(self, _: &str) -> Result<Vec<Event>, E> {
            Err(unquoted_mismatch(&self))
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut names: A) -> Result<Vec<Event>, A::Error> {
            let refuse = |cause: &str| {
                let [pending, settled] = Event::ALL.map(Event::name);
                de::Error::custom(format!("{cause}: list {pending:?}, {settled:?} or both"))
            };
            let mut events = Vec::new();
            while let Some(name) = names.next_element::<String>()? {
                let event = Event::ALL.into_iter().find(|it| it.name() == name.trim());
                events.push(event.ok_or_else(|| refuse(&format!("there is no event {name:?}")))?);
            }
            if events.is_empty() {
                return Err(refuse("`events` is empty, so nothing would be sent"));
            }
            Ok(events)
        }
    }

    from.deserialize_any(Names)
}

fn sign(key: &[u8], id: &str, sent_at: i64, body: &str) -> String {
    let mut mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.update(format!("{id}.{sent_at}.").as_bytes());
    mac.update(body.as_bytes());
    let code = base64::engine::general_purpose::STANDARD.encode(mac.finalize().into_bytes());
    format!("v1,{code}")
}

/// The key of a webhook's signature.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
struct SigningKey(Vec<u8>);

hide_from_debug!(SigningKey);

impl TryFrom<String> for SigningKey {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let key = match text.trim().strip_prefix("whsec_") {
            Some(encoded) => base64::engine::general_purpose::STANDARD_NO_PAD
                .decode(encoded.trim_end_matches('='))
                .map_err(|_| "what follows whsec_ must be base64")?,
            None => text.into_bytes(),
        };
        if key.is_empty() {
            return Err(
                "the secret is empty: make one with `echo whsec_$(openssl rand -base64 32)`",
            );
        }
        Ok(Self(key))
    }
}

#[cfg(test)]
mod tests {
    use super::SigningKey;

    #[test]
    fn signs_the_example_of_the_standard_webhooks_libraries() {
        let secret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw".to_owned();
        let key = SigningKey::try_from(secret).unwrap();
        let id = "msg_p5jXN8AQM9LWM0D4loKWxJek";
        assert_eq!(
            super::sign(&key.0, id, 1_614_265_330, r#"{"test": 2432232314}"#),
            "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
        );
    }
}
