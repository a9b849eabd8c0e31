//! Posts the record, signed as Standard Webhooks sets out, so that its libraries can verify it.

use base64::Engine as _;
use hmac::{Hmac, KeyInit as _, Mac as _};
use jiff::Timestamp;
use serde_json::json;
use sha2::Sha256;

use crate::http::{self, Http};
use crate::ledger::digest;
use crate::notice::Notice;
use crate::{Failure, settings};

pub(crate) struct Webhook {
    settings: settings::Webhook,
    http: Http,
}

impl Webhook {
    pub(super) fn new(settings: &settings::Webhook) -> Self {
        Self {
            settings: settings.clone(),
            http: Http::default(),
        }
    }

    pub(super) fn host(&self) -> &str {
        self.settings.url.0.host_str().unwrap_or_default()
    }

    pub(super) fn revision(&self) -> String {
        digest(&self.settings.secret.0)
    }

    pub(super) async fn post(&self, notice: &Notice<'_>) -> Result<(), Failure> {
        let record = notice.record;
        let event = json!({
            "type": "request.pending",
            "timestamp": record.asked_at,
            "data": notice.to_json(),
        });
        let body = event.to_string();
        // The same on every try, so a receiver can drop a repeat; another for a later reminder.
        let id = format!("msg_{}_{}", record.id(), self.settings.after.as_secs());
        // The receiver compares this with its own clock, so it is not the inbox's.
        let sent_at = Timestamp::now().as_second();
        let signature = sign(&self.settings.secret.0, &id, sent_at, &body);
        let request = (self.http.post(&self.settings.url.0)?)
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

#[cfg(test)]
mod tests {
    use crate::settings::SigningKey;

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
