//! Proves to a push service that a push is from the inbox that the browser subscribed to, as
//! RFC 8292 says.
//!
//! The key is made on first use and kept in the inbox, so all of that inbox's servers share it.

use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine as _};
use handraise_inbox::{Error, Inbox};
use jiff::Timestamp;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair as _};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use crate::ledger;

/// Half of the most that a service accepts, which leaves room for a wrong clock.
const LIFETIME: Duration = Duration::from_hours(12);
/// Apple asks that a token be renewed no more often than this.
const USED_FOR: Duration = Duration::from_hours(1);

/// Whom a push service can turn to about this sender.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Contact(String);

/// A signed token for one push service.
#[derive(Clone)]
pub(super) struct Authorization {
    pub(super) header: String,
    made_at: Timestamp,
}

/// The key that browsers subscribe with, in base64url.
pub(crate) async fn public_key(inbox: &Inbox) -> Result<String, Error> {
    Ok(BASE64.encode(key_pair(inbox).await?.public_key()))
}

async fn key_pair(inbox: &Inbox) -> Result<EcdsaKeyPair, Error> {
    let random = SystemRandom::new();
    let new = EcdsaKeyPair::generate_pkcs8(&ES256, &random).map_err(unusable)?;
    let kept = inbox.push_key(&BASE64.encode(new)).await?;
    let kept = BASE64.decode(kept).map_err(unusable)?;
    EcdsaKeyPair::from_pkcs8(&ES256, &kept, &random).map_err(unusable)
}

fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::Store(format!("the key for Web Push cannot be used: {cause}"))
}

impl Authorization {
    pub(super) async fn new(
        inbox: &Inbox,
        endpoint: &Url,
        contact: &Contact,
    ) -> Result<Self, Error> {
        let (key, made_at) = (key_pair(inbox).await?, inbox.now());
        let claims = json!({
            "aud": endpoint.origin().ascii_serialization(),
            "exp": ledger::later(made_at, LIFETIME).as_second(),
            "sub": contact,
        });
        let parts = [json!({"typ": "JWT", "alg": "ES256"}), claims];
        let token = parts.map(|part| BASE64.encode(part.to_string())).join(".");
        let signature = (key.sign(&SystemRandom::new(), token.as_bytes())).map_err(unusable)?;
        let (signature, key) = (BASE64.encode(signature), BASE64.encode(key.public_key()));
        let header = format!("vapid t={token}.{signature}, k={key}");
        Ok(Self { header, made_at })
    }

    pub(super) fn is_fresh(&self, now: Timestamp) -> bool {
        (self.made_at..ledger::later(self.made_at, USED_FOR)).contains(&now)
    }
}

/// Apple refuses a contact whose domain does not exist, such as `localhost`. This one exists, and
/// is reserved, so it is nobody's.
impl Default for Contact {
    fn default() -> Self {
        Self("mailto:handraise@example.com".to_owned())
    }
}

impl TryFrom<String> for Contact {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_uri = Url::parse(&text).is_ok_and(|url| matches!(url.scheme(), "mailto" | "https"));
        match is_uri && !text.contains([' ', '<']) {
            true => Ok(Self(text)),
            false => Err("write a contact as \"mailto:you@example.com\" or as an https:// URL"),
        }
    }
}
