//! Posts the record, signed as Standard Webhooks sets out, so that its libraries can verify it.

use std::time::Duration;

use async_trait::async_trait;
use base64::Engine as _;
use handraise_inbox::duration;
use hmac::{Hmac, KeyInit as _, Mac as _};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
use sha2::Sha256;

use super::{Channel, Destination, Profile};
use crate::ledger::digest;
use crate::notice::Notice;
use crate::outlet::Outlet;
use crate::settings::values::{Address, hide_from_debug, yes};
use crate::{Failure, http};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Webhook {
    url: Address,
    secret: SigningKey,
    #[serde(default, deserialize_with = "duration::deserialize")]
    after: Duration,
    #[serde(default = "yes")]
    text: bool,
}

#[async_trait]
impl Channel for Webhook {
    fn profile(&self) -> Profile {
        let destination = Destination {
            label: self.url.0.host_str().unwrap_or_default().to_owned(),
            key: digest(&self.url.0.as_str()),
            revision: digest(&self.secret.0),
        };
        Profile {
            kind: "webhook",
            destination: Some(destination),
            after: self.after,
            text: self.text,
        }
    }

    async fn send(&self, notice: &Notice<'_>, outlet: &Outlet) -> Result<(), Failure> {
        let record = notice.record;
        let event = json!({
            "type": "request.pending",
            "timestamp": record.asked_at,
            "data": notice.to_json(),
        });
        let body = event.to_string();
        // The same on every try, so a receiver can drop a repeat; another for a later reminder.
        let id = format!("msg_{}_{}", record.id(), self.after.as_secs());
        // The receiver compares this with its own clock, so it is not the inbox's.
        let sent_at = Timestamp::now().as_second();
        let signature = sign(&self.secret.0, &id, sent_at, &body);
        let request = (outlet.http.post(&self.url.0)?)
            .header("content-type", "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", sent_at)
            .header("webhook-signature", signature);
        http::send(request.body(body)).await
    }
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
